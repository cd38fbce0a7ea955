//! Clients coming and going.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use crate::Result;
use crate::ffi::{GAME, Pointer, SOURCEMOD, Text, c_string};
use crate::registry::{self, Kind};

const MAX_CLIENTS: u32 = 64;

#[repr(C)]
#[derive(Clone, Copy)]
pub enum ClientEvent {
    ServerActivated,
    Connected,
    PutInServer,
    Disconnecting,
    Disconnected,
}

thread_local! {
    static ENTITIES: RefCell<BTreeMap<u32, Pointer>> = RefCell::default();
    /// Each slot's last entity. It outlives its client, who may be kicked in the middle of a move.
    static REMOVED: RefCell<BTreeMap<u32, Pointer>> = RefCell::default();
    static SELECTED: Cell<u32> = const { Cell::new(1) };
    static SERIAL: Cell<u32> = const { Cell::new(0) };
}

fn entity(client: u32) -> Result<Pointer> {
    let found = ENTITIES.with_borrow(|entities| entities.get(&client).copied());
    Ok(found.ok_or_else(|| format!("client {client} is not in game"))?)
}

/// The entity of the client who moves.
pub fn mover() -> Result<Pointer> {
    entity(SELECTED.get())
}

pub fn select(client: u32) -> Result {
    entity(client).map(|_| SELECTED.set(client))
}

pub fn tell_listeners(event: ClientEvent, client: u32) {
    registry::for_each(Kind::ClientListener, |listener| {
        (SOURCEMOD.mock_tell_listener)(listener, event, client)
    });
}

pub fn connect(client: u32) -> Result {
    if !(1..=MAX_CLIENTS).contains(&client) || entity(client).is_ok() {
        return Err(format!("slot {client} is not free").into());
    }
    let name = c_string(&format!("Player{client}"));
    (SOURCEMOD.mock_set_client)(client, Text::of(&name), Pointer::default());
    tell_listeners(ClientEvent::Connected, client);
    SERIAL.set(SERIAL.get() % 1000 + 1);
    let player = (GAME.mock_new_player)(client, SERIAL.get());
    ENTITIES.with_borrow_mut(|entities| entities.insert(client, player));
    (SOURCEMOD.mock_set_client)(client, Text::of(&name), player);
    tell_listeners(ClientEvent::PutInServer, client);
    Ok(())
}

pub fn disconnect(client: u32) -> Result {
    let player = entity(client)?;
    ENTITIES.with_borrow_mut(|entities| entities.remove(&client));
    tell_listeners(ClientEvent::Disconnecting, client);
    (SOURCEMOD.mock_set_client)(client, Text::of(c""), Pointer::default());
    tell_listeners(ClientEvent::Disconnected, client);
    if let Some(older) = REMOVED.with_borrow_mut(|removed| removed.insert(client, player)) {
        (GAME.mock_free_player)(older);
    }
    Ok(())
}

/// Returns who was connected.
pub fn disconnect_all() -> Vec<u32> {
    (1..=MAX_CLIENTS)
        .filter(|&client| disconnect(client).is_ok())
        .collect()
}
