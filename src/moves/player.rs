//! Which entity is whose, and the fields of a player, at the offsets that the game's datamap gives.

use std::cell::Cell;

use enum_map::{Enum, EnumMap};
use nojump_formats::gamedata::{Gamedata, keys};
use nojump_movement::step::{Motion, Vector};

use crate::sys::sourcemod::{Client, Entity, Host};

/// Going by the entity's address needs no offset from gamedata, and takes no pointer for a player
/// that SourceMod has not vouched for.
#[derive(Default)]
pub struct Roster {
    /// 0 for a client who is not in the game.
    pub(super) entities: EnumMap<Client, Cell<usize>>,
    /// Each is 0 until a player has entered, or if the game has no such field.
    offsets: EnumMap<Field, Cell<usize>>,
}

#[derive(Enum)]
pub(super) enum Field {
    BaseVelocity,
    Origin,
    Velocity,
    Buttons,
    Flags,
    MoveType,
    WaterLevel,
}

/// Why some of a player's fields cannot be read.
pub struct MissingFields {
    pub base_velocity: Option<String>,
    /// Ticks are not hooked without these.
    pub for_ticks: Option<String>,
}

impl Roster {
    pub fn look_up_fields(
        &self,
        host: &Host,
        gamedata: &Gamedata,
        player: Entity,
    ) -> MissingFields {
        let find = |field: Field, key: &str, alignment: usize| {
            let name = gamedata.key(key).map_err(|error| error.to_string())?;
            let offset =
                (host.field_offset(player, name)).filter(|it| it.is_multiple_of(alignment));
            let missing =
                || format!("players have no field {name:?}. Correct \"{key}\" in the gamedata.");
            offset
                .map(|it| self.offsets[field].set(it))
                .ok_or_else(missing)
        };
        let for_ticks = find(Field::Origin, "CBaseEntity::m_vecAbsOrigin", 4)
            .and(find(Field::Velocity, "CBaseEntity::m_vecAbsVelocity", 4))
            .and(find(Field::Buttons, "CBasePlayer::m_nButtons", 4))
            .and(find(Field::Flags, "CBaseEntity::m_fFlags", 4))
            .and(find(Field::MoveType, "CBaseEntity::m_MoveType", 1))
            .and(find(Field::WaterLevel, "CBaseEntity::m_nWaterLevel", 1));
        MissingFields {
            base_velocity: find(Field::BaseVelocity, keys::BASE_VELOCITY, 4).err(),
            for_ticks: for_ticks.err(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entities.values().all(|entity| entity.get() == 0)
    }

    fn player(&self, client: Client) -> Player<'_> {
        let (entity, offsets) = (self.entities[client].get(), &self.offsets);
        Player {
            client,
            entity,
            offsets,
        }
    }

    pub fn get(&self, client: Client) -> Option<Player<'_>> {
        Some(self.player(client)).filter(|it| it.entity != 0)
    }

    /// The player whose entity is at this address, if any.
    pub(super) fn search(&self, entity: usize) -> Option<Player<'_>> {
        self.get(self.entities.values().position(|it| it.get() == entity)? as Client)
    }

    /// The same at once, or None. In every known game, the move data's fifth byte is the client's index.
    ///
    /// # Safety
    /// The move data can be read, and `entity` is not 0.
    pub(super) unsafe fn guess(&self, entity: usize, move_data: usize) -> Option<Player<'_>> {
        // SAFETY: the caller's promise.
        let client = unsafe { *((move_data + 4) as *const Client) };
        Some(self.player(client)).filter(|it| it.entity == entity)
    }
}

/// A client who is in the game.
#[derive(Clone, Copy)]
pub struct Player<'a> {
    pub client: Client,
    entity: usize,
    offsets: &'a EnumMap<Field, Cell<usize>>,
}

impl Player<'_> {
    /// In place of a missing field it reads the vtable pointer.
    pub(super) fn field<T: Copy>(&self, field: Field) -> T {
        // SAFETY: the entity is alive, the game describes this field of it, and `T` is plain data.
        unsafe { ((self.entity + self.offsets[field].get()) as *const T).read() }
    }

    pub fn origin(&self) -> Option<Vector> {
        (self.offsets[Field::Origin].get() != 0).then(|| self.field(Field::Origin))
    }

    pub fn base_velocity(&self) -> Option<Vector> {
        (self.offsets[Field::BaseVelocity].get() != 0).then(|| self.field(Field::BaseVelocity))
    }

    /// False if none of it is level.
    pub fn may_have_base_velocity(&self) -> bool {
        let [x, y]: [u32; 2] = self.field(Field::BaseVelocity);
        // Without the sign, as zero has two.
        (x | y) << 1 != 0
    }

    /// During a move, this is as it began.
    pub fn motion(&self) -> Motion {
        let (origin, velocity) = (self.field(Field::Origin), self.field(Field::Velocity));
        Motion { origin, velocity }
    }
}
