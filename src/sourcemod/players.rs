//! Clients and their entities.

use std::ptr::NonNull;

use super::Host;
use crate::abi::{Object, c_text, slot};
use crate::clients::Client;

impl Host {
    pub fn max_clients(&self) -> Client {
        // SAFETY: IPlayerManager::GetMaxClients.
        Client::try_from(unsafe { self.players.call::<i32>(7, ()) }).unwrap_or(0)
    }

    /// The player in that place, if one is connected.
    pub fn player(&self, client: Client) -> Option<Player<'_>> {
        if !(1..=self.max_clients()).contains(&client) {
            return None;
        }
        // SAFETY: IPlayerManager::GetGamePlayer(int).
        let object = unsafe {
            self.players
                .call::<Option<Object>>(slot(5, 6), (i32::from(client),))
        }?;
        // SAFETY: IGamePlayer::IsConnected.
        unsafe { object.call::<bool>(5, ()) }.then_some(Player {
            host: self,
            object,
            client,
        })
    }

    pub fn players(&self) -> impl Iterator<Item = Player<'_>> {
        (1..=self.max_clients()).filter_map(|client| self.player(client))
    }

    /// Where the game's own description of an entity's class puts a field.
    pub fn field_offset(&self, entity: Entity, name: &str) -> Option<usize> {
        #[repr(C)]
        #[derive(Default)]
        struct Info {
            description: usize,
            offset: u32,
        }
        let mut info = Info::default();
        // SAFETY: IGameHelpers::GetDataMap and FindDataMapInfo, on a live entity.
        let found: bool = unsafe {
            let map = self.helpers.call::<Option<NonNull<()>>>(6, (entity.0,))?;
            self.helpers
                .call(31, (map, c_text(name).as_ptr(), &raw mut info))
        };
        found.then_some(info.offset as usize)
    }
}

/// A live `CBaseEntity`. It must not be kept past the call in which it was obtained.
#[derive(Clone, Copy)]
pub struct Entity(pub Object);

pub struct Player<'a> {
    host: &'a Host,
    object: Object,
    pub client: Client,
}

impl Player<'_> {
    pub fn name(&self) -> String {
        // SAFETY: IGamePlayer::GetName.
        unsafe { self.object.text(0) }
    }

    /// None until the player is in the game.
    pub fn entity(&self) -> Option<Entity> {
        // SAFETY: IGamePlayer::IsInGame and IGameHelpers::ReferenceToEntity.
        unsafe {
            let in_game: bool = self.object.call(4, ());
            in_game
                .then(|| {
                    self.host
                        .helpers
                        .call::<Option<Object>>(17, (i32::from(self.client),))
                })?
                .map(Entity)
        }
    }
}
