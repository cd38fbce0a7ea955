//! Clients coming and going.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::CString;

use crate::Result;
use crate::ffi::{GAME, Pointer, SOURCEMOD, Text};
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

/// What a client keeps through a map change.
pub struct Client {
    slot: u32,
    name: CString,
    user_id: i32,
}

thread_local! {
    static ENTITIES: RefCell<BTreeMap<u32, (Pointer, Client)>> = RefCell::default();
    /// Each slot's last entity. It outlives its client, who may be kicked in the middle of a move.
    static REMOVED: RefCell<BTreeMap<u32, Pointer>> = RefCell::default();
    static SELECTED: Cell<u32> = const { Cell::new(1) };
    /// As in the engine, the first is 2.
    static NEXT_USER_ID: Cell<i32> = const { Cell::new(2) };
    static SERIAL: Cell<u32> = const { Cell::new(0) };
}

fn entity(client: u32) -> Result<Pointer> {
    let found = ENTITIES.with_borrow(|entities| Some(entities.get(&client)?.0));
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

/// Reads C's escapes, with two digits after `\x`.
fn unescape(text: &str) -> Result<CString> {
    let mut bytes = Vec::new();
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        let number =
            |from, to, radix| Some((u8::from_str_radix(escape.get(from..to)?, radix).ok()?, to));
        let named = "abefnrtv\\'".find(escape.chars().next().unwrap_or_default());
        let (byte, length) = match named {
            Some(index) => Some((b"\x07\x08\x1b\x0c\n\r\t\x0b\\'"[index], 1)),
            None if escape.starts_with('x') => number(1, 3, 16),
            None => (1..=3).rev().find_map(|digits| number(0, digits, 8)),
        }
        .ok_or("the name has an unknown escape")?;
        bytes.extend(plain.bytes().chain([byte]));
        rest = &escape[length..];
    }
    bytes.extend(rest.bytes());
    Ok(CString::new(bytes)?)
}

pub fn connect(slot: u32, name: Option<&str>) -> Result {
    admit(Client {
        slot,
        name: unescape(name.unwrap_or(&format!("Player{slot}")))?,
        user_id: NEXT_USER_ID.replace(NEXT_USER_ID.get() + 1),
    })
}

pub fn admit(client: Client) -> Result {
    let Client { slot, user_id, .. } = client;
    if !(1..=MAX_CLIENTS).contains(&slot) || entity(slot).is_ok() {
        return Err(format!("slot {slot} is not free").into());
    }
    (SOURCEMOD.mock_set_client)(slot, Text::of(&client.name), user_id, Pointer::default());
    tell_listeners(ClientEvent::Connected, slot);
    SERIAL.set(SERIAL.get() % 1000 + 1);
    let player = (GAME.mock_new_player)(slot, SERIAL.get());
    (SOURCEMOD.mock_set_client)(slot, Text::of(&client.name), user_id, player);
    ENTITIES.with_borrow_mut(|entities| entities.insert(slot, (player, client)));
    tell_listeners(ClientEvent::PutInServer, slot);
    Ok(())
}

pub fn disconnect(client: u32) -> Result<Client> {
    let (player, who) = ENTITIES
        .with_borrow_mut(|entities| entities.remove(&client))
        .ok_or_else(|| format!("client {client} is not in game"))?;
    tell_listeners(ClientEvent::Disconnecting, client);
    (SOURCEMOD.mock_set_client)(client, Text::of(c""), -1, Pointer::default());
    tell_listeners(ClientEvent::Disconnected, client);
    if let Some(older) = REMOVED.with_borrow_mut(|removed| removed.insert(client, player)) {
        (GAME.mock_free_player)(older);
    }
    Ok(who)
}

/// Returns who was connected.
pub fn disconnect_all() -> Vec<Client> {
    (1..=MAX_CLIENTS)
        .filter_map(|client| disconnect(client).ok())
        .collect()
}
