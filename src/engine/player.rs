//! Fields of a player's entity, at the offsets that the game's own datamap gives.

use nojump_formats::gamedata::Gamedata;
use nojump_movement::landing::{Buttons, Player};
use nojump_movement::step::Vector;

use crate::Result;
use crate::sourcemod::{Entity, Host};

/// The offset of a `T` in every player.
#[derive(Clone, Copy)]
pub struct Field<T>(usize, std::marker::PhantomData<T>);

impl<T: Copy> Field<T> {
    fn find(host: &Host, gamedata: &Gamedata, player: Entity, key: &str) -> Result<Self> {
        let name = gamedata.key(key)?;
        let missing =
            || format!("players have no field \"{name}\". Correct \"{key}\" in the gamedata");
        let offset = host
            .field_offset(player, name)
            .filter(|offset| offset.is_multiple_of(align_of::<T>()));
        Ok(Self(offset.ok_or_else(missing)?, std::marker::PhantomData))
    }

    #[inline(always)]
    pub fn of(self, player: &Entity) -> &T {
        // SAFETY: the game describes this field of a player, and `T` is plain data.
        unsafe { player.0.0.byte_add(self.0).cast().as_ref() }
    }
}

pub fn origin_field(host: &Host, gamedata: &Gamedata, player: Entity) -> Result<Field<Vector>> {
    Field::find(host, gamedata, player, "CBaseEntity::m_vecAbsOrigin")
}

#[derive(Clone, Copy)]
pub struct PlayerFields {
    origin: Field<Vector>,
    velocity: Field<Vector>,
    buttons: Field<u32>,
    flags: Field<u32>,
    move_type: Field<u8>,
    water_level: Field<u8>,
}

impl PlayerFields {
    pub fn find(host: &Host, gamedata: &Gamedata, player: Entity) -> Result<Self> {
        Ok(Self {
            origin: origin_field(host, gamedata, player)?,
            velocity: Field::find(host, gamedata, player, "CBaseEntity::m_vecAbsVelocity")?,
            buttons: Field::find(host, gamedata, player, "CBasePlayer::m_nButtons")?,
            flags: Field::find(host, gamedata, player, "CBaseEntity::m_fFlags")?,
            move_type: Field::find(host, gamedata, player, "CBaseEntity::m_MoveType")?,
            water_level: Field::find(host, gamedata, player, "CBaseEntity::m_nWaterLevel")?,
        })
    }

    #[inline(always)]
    pub fn view<'a>(&'a self, entity: &'a Entity) -> PlayerView<'a> {
        PlayerView {
            fields: self,
            entity,
            origin: self.origin.of(entity),
            velocity: self.velocity.of(entity),
        }
    }
}

/// During a move, the origin and velocity that count are in the move data, not the entity.
pub struct PlayerView<'a> {
    fields: &'a PlayerFields,
    entity: &'a Entity,
    pub origin: &'a Vector,
    pub velocity: &'a Vector,
}

impl Player for PlayerView<'_> {
    #[inline(always)]
    fn origin(&self) -> &Vector {
        self.origin
    }

    #[inline(always)]
    fn vertical_speed(&self) -> f32 {
        self.velocity[2]
    }

    #[inline(always)]
    fn is_grounded(&self) -> bool {
        const FL_ONGROUND: u32 = 1;
        self.fields.flags.of(self.entity) & FL_ONGROUND != 0
    }

    #[inline(always)]
    fn is_walking(&self) -> bool {
        const MOVETYPE_WALK: u8 = 2;
        *self.fields.move_type.of(self.entity) == MOVETYPE_WALK
    }

    #[inline(always)]
    fn is_in_deep_water(&self) -> bool {
        const WL_WAIST: u8 = 2;
        *self.fields.water_level.of(self.entity) >= WL_WAIST
    }

    #[inline(always)]
    fn buttons(&self) -> Buttons {
        Buttons(*self.fields.buttons.of(self.entity))
    }
}
