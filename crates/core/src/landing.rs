//! Jedi Academy's landing rule, as a Source movement style: most landings halve X and Y velocity.

use crate::step::{SLIDE_SPEED, Vector};

/// The share of horizontal speed that a halved landing keeps.
pub const SPEED_KEPT: f32 = 0.5;

/// Source grounds a player up to this far above the floor, so a smaller drop is a level one.
const LEVEL_DROP: f32 = 2.0;
const LONGEST_SAFE_DROP: f32 = 96.0;
const SOFT_LANDING_SPEED: f32 = 100.0;

/// A player found this far from where the last move ended was teleported. Platforms carry a
/// grounded player between moves, and nothing but a teleport moves an airborne one as far.
const TELEPORT_IN_AIR: f32 = 4.0;
const TELEPORT_ON_GROUND: f32 = 32.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Takeoff {
    Jump {
        height: f32,
        backwards: bool,
    },
    WalkOff {
        height: f32,
    },
    /// Thrown upwards without a jump, which leaves no takeoff height.
    Launch,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Landing {
    pub height: f32,
    /// At the start of the landing tick.
    pub vertical_speed: f32,
    pub crouched: bool,
}

#[inline]
pub fn halves(takeoff: Takeoff, landing: Landing) -> bool {
    if landing.crouched {
        return false;
    }
    match takeoff {
        Takeoff::Jump { height, backwards } => {
            let drop = height - landing.height;
            backwards || drop <= LEVEL_DROP || drop > LONGEST_SAFE_DROP
        }
        Takeoff::WalkOff { height } => height - landing.height > LONGEST_SAFE_DROP,
        Takeoff::Launch => landing.vertical_speed.abs() > SOFT_LANDING_SPEED,
    }
}

/// The keys held during a tick, as the engine's `IN_` bits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Buttons(pub u32);

impl Buttons {
    pub const JUMP: u32 = 1 << 1;
    pub const DUCK: u32 = 1 << 2;
    pub const FORWARD: u32 = 1 << 3;
    pub const BACK: u32 = 1 << 4;

    fn holds(self, button: u32) -> bool {
        self.0 & button != 0
    }
}

/// A player as a move begins.
#[derive(Clone, Copy, Debug, Default)]
pub struct TickStart {
    pub origin: Vector,
    pub vertical_speed: f32,
    pub grounded: bool,
}

/// The same player as it ends.
#[derive(Clone, Copy, Debug)]
pub struct TickEnd {
    pub origin: Vector,
    pub vertical_speed: f32,
    pub grounded: bool,
    /// False on a ladder, in noclip, or dead.
    pub walking: bool,
    pub deep_water: bool,
    pub buttons: Buttons,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Phase {
    /// No takeoff is known, so the next landing is exempt.
    #[default]
    Unknown,
    Grounded,
    Flying(Takeoff),
}

/// Follows one player from takeoff to landing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flight {
    phase: Phase,
    last_origin: Vector,
}

impl Flight {
    /// Returns false, and forgets the flight, if the player has been teleported since the last move.
    #[inline(always)]
    pub fn begin(&mut self, start: &TickStart) -> bool {
        let limit = if matches!(self.phase, Phase::Flying(_)) {
            TELEPORT_IN_AIR
        } else {
            TELEPORT_ON_GROUND
        };
        let continuous = crate::step::same(&start.origin, &self.last_origin)
            || (0..3).all(|axis| (start.origin[axis] - self.last_origin[axis]).abs() <= limit);
        if !continuous {
            self.phase = Phase::Unknown;
        }
        continuous
    }

    /// Returns whether this tick was a landing that halves the player's speed.
    #[inline(always)]
    pub fn end(&mut self, start: &TickStart, end: &TickEnd) -> bool {
        self.last_origin = end.origin;
        if !end.walking || end.deep_water {
            self.phase = Phase::Unknown;
        } else if end.grounded {
            let landing = Landing {
                height: end.origin[2],
                vertical_speed: start.vertical_speed,
                crouched: end.buttons.holds(Buttons::DUCK),
            };
            let phase = std::mem::replace(&mut self.phase, Phase::Grounded);
            return matches!(phase, Phase::Flying(takeoff) if halves(takeoff, landing));
        } else if start.grounded || self.phase == Phase::Grounded {
            self.phase = Phase::Flying(takeoff(start, end));
        }
        false
    }
}

fn takeoff(start: &TickStart, end: &TickEnd) -> Takeoff {
    let height = start.origin[2];
    if end.vertical_speed <= SLIDE_SPEED {
        Takeoff::WalkOff { height }
    } else if start.grounded && end.buttons.holds(Buttons::JUMP) {
        let backwards = end.buttons.holds(Buttons::BACK) && !end.buttons.holds(Buttons::FORWARD);
        Takeoff::Jump { height, backwards }
    } else {
        Takeoff::Launch
    }
}
