//! Fields of a player's entity, at the offsets that the game's own datamap gives.

use nojump_core::gamedata::Gamedata;
use nojump_core::landing::Buttons;
use nojump_core::step::Vector;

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
        Ok(Self(
            host.field_offset(player, name).ok_or_else(missing)?,
            std::marker::PhantomData,
        ))
    }

    #[inline(always)]
    pub fn of(self, player: Entity) -> T {
        // SAFETY: the game describes this field of a player, and `T` is plain data.
        unsafe { player.0.0.byte_add(self.0).cast::<T>().read_unaligned() }
    }
}

pub fn origin_field(host: &Host, gamedata: &Gamedata, player: Entity) -> Result<Field<Vector>> {
    Field::find(host, gamedata, player, "CBaseEntity::m_vecAbsOrigin")
}

#[derive(Clone, Copy)]
pub struct PlayerFields {
    pub origin: Field<Vector>,
    pub velocity: Field<Vector>,
    pub buttons: Field<Buttons>,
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
    pub fn is_grounded(&self, player: Entity) -> bool {
        const FL_ONGROUND: u32 = 1;
        self.flags.of(player) & FL_ONGROUND != 0
    }

    #[inline(always)]
    pub fn is_walking(&self, player: Entity) -> bool {
        const MOVETYPE_WALK: u8 = 2;
        self.move_type.of(player) == MOVETYPE_WALK
    }

    #[inline(always)]
    pub fn is_in_deep_water(&self, player: Entity) -> bool {
        const WL_WAIST: u8 = 2;
        self.water_level.of(player) >= WL_WAIST
    }
}
