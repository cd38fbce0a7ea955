//! Which entity is whose, and the fields of a player, at the offsets that the game's datamap gives.

use std::cell::Cell;
use std::num::NonZeroUsize;

use nojump_formats::gamedata::{Gamedata, keys};
use nojump_movement::landing::Buttons;
use nojump_movement::step::{Motion, Vector};

use crate::sys::sourcemod::{Client, Entity, Host};

pub const CLIENT_SLOTS: usize = 1 << Client::BITS;

/// Going by the entity's address needs no offset from gamedata, and takes no pointer for a player
/// that SourceMod has not vouched for.
pub struct Roster {
    /// 0 for a client who is not in the game.
    entities: [Cell<usize>; CLIENT_SLOTS],
    /// Each is None until a player has entered, or if the game has no such field.
    origin: Cell<Option<usize>>,
    base_velocity: Cell<Option<NonZeroUsize>>,
    /// Zeros until then. Ticks are not hooked without them.
    tick_fields: Cell<TickFields>,
}

#[derive(Clone, Copy, Default)]
struct TickFields {
    origin: usize,
    velocity: usize,
    buttons: usize,
    flags: usize,
    move_type: usize,
    water_level: usize,
}

/// Why some of a player's fields cannot be read.
#[derive(Default)]
pub struct MissingFields {
    pub base_velocity: Option<String>,
    pub for_ticks: Option<String>,
}

impl Default for Roster {
    fn default() -> Self {
        Self {
            entities: [const { Cell::new(0) }; _],
            origin: Cell::default(),
            base_velocity: Cell::default(),
            tick_fields: Cell::default(),
        }
    }
}

impl Roster {
    pub fn look_up_fields(
        &self,
        host: &Host,
        gamedata: &Gamedata,
        player: Entity,
    ) -> MissingFields {
        let find = |key: &str, alignment: usize| {
            let name = gamedata.key(key).map_err(|error| error.to_string())?;
            let offset = host
                .field_offset(player, name)
                .filter(|offset| offset.is_multiple_of(alignment));
            offset.ok_or_else(|| {
                format!("players have no field {name:?}. Correct \"{key}\" in the gamedata.")
            })
        };
        let origin = find("CBaseEntity::m_vecAbsOrigin", 4);
        let base_velocity = find(keys::BASE_VELOCITY, 4);
        let tick_fields = origin.clone().and_then(|origin| {
            Ok(TickFields {
                origin,
                velocity: find("CBaseEntity::m_vecAbsVelocity", 4)?,
                buttons: find("CBasePlayer::m_nButtons", 4)?,
                flags: find("CBaseEntity::m_fFlags", 4)?,
                move_type: find("CBaseEntity::m_MoveType", 1)?,
                water_level: find("CBaseEntity::m_nWaterLevel", 1)?,
            })
        });
        self.origin.set(origin.ok());
        self.base_velocity
            .set(NonZeroUsize::new(*base_velocity.as_ref().unwrap_or(&0)));
        let tick_fields = tick_fields.map(|fields| self.tick_fields.set(fields));
        MissingFields {
            base_velocity: base_velocity.err(),
            for_ticks: tick_fields.err(),
        }
    }

    /// It must be set to None again when the client leaves.
    pub(super) fn set(&self, client: Client, entity: Option<Entity>) {
        self.entities[usize::from(client)].set(entity.map_or(0, Entity::address));
    }

    pub fn is_empty(&self) -> bool {
        self.entities.iter().all(|entity| entity.get() == 0)
    }

    pub fn get(&self, client: Client) -> Option<Player<'_>> {
        let entity = self.entities[usize::from(client)].get();
        (entity != 0).then_some(Player {
            client,
            entity,
            roster: self,
        })
    }

    /// The player whose entity is at this address, if any.
    pub(super) fn search(&self, entity: usize) -> Option<Player<'_>> {
        self.get(self.entities.iter().position(|held| held.get() == entity)? as Client)
    }

    /// The same at once, or None. In every known game, the move data's fifth byte is the client's index.
    ///
    /// # Safety
    /// The move data can be read, and `entity` is not 0.
    pub(super) unsafe fn guess(&self, entity: usize, move_data: usize) -> Option<Player<'_>> {
        // SAFETY: the caller's promise.
        let client = unsafe { *((move_data + 4) as *const Client) };
        (self.entities[usize::from(client)].get() == entity).then_some(Player {
            client,
            entity,
            roster: self,
        })
    }
}

/// A client who is in the game.
#[derive(Clone, Copy)]
pub struct Player<'a> {
    pub client: Client,
    entity: usize,
    roster: &'a Roster,
}

impl Player<'_> {
    fn field<T: Copy>(&self, offset: usize) -> T {
        // SAFETY: the entity is alive, the game describes this field of it, and `T` is plain data.
        unsafe { ((self.entity + offset) as *const T).read() }
    }

    pub fn origin(&self) -> Option<Vector> {
        Some(self.field(self.roster.origin.get()?))
    }

    pub fn base_velocity(&self) -> Option<Vector> {
        Some(self.field(self.roster.base_velocity.get()?.get()))
    }

    /// False if none of it is level. If it cannot be read, the vtable pointer is, which is not zero.
    pub fn may_have_base_velocity(&self) -> bool {
        let offset = self.roster.base_velocity.get().map_or(0, NonZeroUsize::get);
        // Without the sign, as zero has two.
        (self.field::<u32>(offset) | self.field::<u32>(offset + 4)) << 1 != 0
    }

    /// During a move, this is as it began.
    pub fn motion(&self) -> Motion {
        Motion {
            origin: self.field(self.roster.tick_fields.get().origin),
            velocity: self.field(self.roster.tick_fields.get().velocity),
        }
    }

    pub fn is_grounded(&self) -> bool {
        const FL_ONGROUND: u32 = 1;
        self.field::<u32>(self.roster.tick_fields.get().flags) & FL_ONGROUND != 0
    }

    pub fn is_walking(&self) -> bool {
        const MOVETYPE_WALK: u8 = 2;
        self.field::<u8>(self.roster.tick_fields.get().move_type) == MOVETYPE_WALK
    }

    pub fn is_in_deep_water(&self) -> bool {
        const WL_WAIST: u8 = 2;
        self.field::<u8>(self.roster.tick_fields.get().water_level) >= WL_WAIST
    }

    pub fn buttons(&self) -> Buttons {
        Buttons(self.field(self.roster.tick_fields.get().buttons))
    }
}
