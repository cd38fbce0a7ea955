//! Clients and their entities.

use super::Host;
use super::interfaces::{FieldInfo, IGamePlayer};
use crate::sys::abi::{Object, c_text, read_text};

/// A client's index. 0 is no one.
pub type Client = u8;

impl Host {
    pub fn max_clients(&self) -> Client {
        // SAFETY: a checked slot.
        Client::try_from(unsafe { self.players.GetMaxClients() }).unwrap_or(0)
    }

    /// The player in that place, if one is connected.
    pub fn player(&self, client: Client) -> Option<Connection> {
        // SAFETY: checked slots. An index out of range gives null.
        let object =
            unsafe { (self.players.GetGamePlayer(client.into())).filter(|it| it.IsConnected()) }?;
        Some(Connection { object, client })
    }

    pub fn players(&self) -> impl Iterator<Item = Connection> {
        (1..=self.max_clients()).filter_map(|client| self.player(client))
    }

    /// None until the player is in the game.
    pub fn entity(&self, client: Client) -> Option<Entity> {
        // SAFETY: checked slots.
        unsafe {
            self.player(client).filter(|it| it.object.IsInGame())?;
            self.helpers.ReferenceToEntity(client.into()).map(Entity)
        }
    }

    /// Where the game's own description of an entity's class puts a field.
    pub fn field_offset(&self, entity: Entity, name: &str) -> Option<usize> {
        let (mut info, name) = (FieldInfo::default(), c_text(name));
        // SAFETY: checked slots, and a live entity.
        let found = unsafe {
            let map = self.helpers.GetDataMap(entity.0)?;
            self.helpers.FindDataMapInfo(map, name.as_ptr(), &mut info)
        };
        found.then_some(info.offset as usize)
    }
}

/// A live `CBaseEntity`. It must not be kept past the call in which it was obtained.
#[derive(Clone, Copy)]
pub struct Entity(Object);

impl Entity {
    pub fn address(self) -> usize {
        self.0.address()
    }
}

/// A client who is connected, but may not be in the game yet. SourceMod never frees the object.
pub struct Connection {
    object: IGamePlayer,
    pub client: Client,
}

impl Connection {
    pub fn name(&self) -> String {
        // SAFETY: a checked slot.
        unsafe { read_text(self.object.GetName()) }
    }

    pub fn user_id(&self) -> i32 {
        // SAFETY: a checked slot.
        unsafe { self.object.GetUserId() }
    }
}
