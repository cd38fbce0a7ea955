//! Jedi Academy's landing rule, as a Source movement style: most landings halve X and Y velocity.

use std::cell::Cell;

use crate::step::{Motion, SLIDE_SPEED, Vector, same};

/// The share of horizontal speed that a halved landing keeps.
const SPEED_KEPT: f32 = 0.5;

/// Source grounds a player up to this far above the floor, so a smaller drop is a level one.
const LEVEL_DROP: f32 = 2.0;
const LONGEST_SAFE_DROP: f32 = 96.0;
const SOFT_LANDING_SPEED: f32 = 100.0;

/// A player found this far from where the last move ended was teleported. Platforms carry a
/// grounded player between moves, and nothing but a teleport moves an airborne one as far.
const TELEPORT_IN_AIR: f32 = 4.0;
const TELEPORT_ON_GROUND: f32 = 32.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Takeoff {
    Jump {
        height: f32,
        backwards: bool,
    },
    WalkOff {
        height: f32,
    },
    /// Thrown upwards without a jump, which leaves no takeoff height.
    #[default]
    Launch,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Landing {
    pub height: f32,
    /// At the start of the landing tick.
    pub vertical_speed: f32,
    pub crouched: bool,
}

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

/// A player as their landing move ended, to tell their own speed from what a map adds afterwards.
#[derive(Clone, Copy, Debug, Default)]
pub struct Landed {
    velocity: [f32; 2],
    /// The speed of the fall, if the move ended above the ground. RNGFix then rebuilds the velocity.
    unspent_fall: Option<f32>,
}

impl Landed {
    pub fn new(start: &Motion, end: &Motion) -> Self {
        let ([x, y, _], fall) = (end.velocity, -start.velocity[2]);
        let [across, along, rise] = [0, 1, 2].map(|axis| end.origin[axis] - start.origin[axis]);
        // The move's distance and speed give its time.
        let met_the_ground =
            -rise * (x * x + y * y).sqrt() < fall * (across * across + along * along).sqrt();
        Self {
            velocity: [x, y],
            unspent_fall: (!met_the_ground).then_some(fall.abs()),
        }
    }

    /// For a velocity that only triggers and RNGFix have had the chance to change.
    pub fn was_pushed_to(&self, velocity: &Vector) -> bool {
        velocity[..2] != self.velocity
            && !(self.unspent_fall.is_some() && self.could_slow_or_slide_to(velocity))
    }

    /// Whether sliding along some surface could give this velocity. A plugin's speed limit can too.
    pub fn could_slow_or_slide_to(&self, &[x, y, _]: &Vector) -> bool {
        /// More than a tick of gravity adds to the fall.
        const SLACK: f32 = 25.0;
        let fall = self.unspent_fall.map_or(0.0, |fall| fall + SLACK);
        x * (x - self.velocity[0]) + y * (y - self.velocity[1]) <= fall * fall / 4.0
    }

    /// Halves the player's own speed, which without a push is all of it.
    pub fn halve(&self, velocity: &mut Vector, was_pushed: bool) {
        for (part, landed) in velocity.iter_mut().zip(self.velocity) {
            *part -= (1.0 - SPEED_KEPT) * if was_pushed { landed } else { *part };
        }
    }
}

/// The keys held during a tick, as the engine's `IN_` bits.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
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

/// A player at the start or the end of a move. Most ticks need only part of this.
pub trait Player {
    fn origin(&self) -> &Vector;
    fn vertical_speed(&self) -> f32;
    fn is_grounded(&self) -> bool;
    /// False on a ladder, in noclip, dead, or in water to the waist.
    fn is_on_foot(&self) -> bool;
    fn buttons(&self) -> Buttons;
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Phase {
    /// No takeoff is known, so the next landing is exempt.
    #[default]
    Unknown,
    /// As the last move ended. A trigger may yet throw the player before the next.
    Landed,
    /// As this move began, so it may be a jump.
    Standing,
    Flying,
}

/// Follows one player from takeoff to landing.
#[derive(Debug, Default)]
pub struct Flight {
    phase: Cell<Phase>,
    /// Meaningful while flying.
    takeoff: Cell<Takeoff>,
    /// Within a move, as it began. Between moves, as the last ended.
    origin: Cell<Vector>,
}

impl Flight {
    pub fn forget(&self) {
        self.phase.set(Phase::Unknown);
    }

    /// Returns false, and forgets the flight, if the player has been teleported since the last move.
    pub fn begin(&self, player: &impl Player) -> bool {
        if player.is_grounded() {
            self.phase.set(Phase::Standing);
        }
        same(player.origin(), &self.origin.get()) || self.follow_to(player.origin())
    }

    fn follow_to(&self, origin: &Vector) -> bool {
        let limit = match self.phase.get() {
            Phase::Flying => TELEPORT_IN_AIR,
            _ => TELEPORT_ON_GROUND,
        };
        let is_near = (0..3).all(|axis| (origin[axis] - self.origin.get()[axis]).abs() <= limit);
        // Even if grounded: a teleport by a plugin leaves the flag of the old place set.
        if !is_near {
            self.forget();
        }
        self.origin.set(*origin);
        is_near
    }

    /// Returns whether this move was a landing that halves the player's speed.
    #[inline(always)]
    pub fn end(&self, player: &impl Player, start_vertical_speed: impl FnOnce() -> f32) -> bool {
        let mut halved = false;
        if !player.is_on_foot() {
            self.forget();
        } else if player.is_grounded() {
            if self.phase.get() == Phase::Flying {
                halved = halves(
                    self.takeoff.get(),
                    Landing {
                        height: player.origin()[2],
                        vertical_speed: start_vertical_speed(),
                        crouched: player.buttons().holds(Buttons::DUCK),
                    },
                );
            }
            self.phase.set(Phase::Landed);
        } else if matches!(self.phase.get(), Phase::Landed | Phase::Standing) {
            self.takeoff.set(self.judge_takeoff(player));
            self.phase.set(Phase::Flying);
        }
        self.origin.set(*player.origin());
        halved
    }

    fn judge_takeoff(&self, player: &impl Player) -> Takeoff {
        let (height, buttons) = (self.origin.get()[2], player.buttons());
        if player.vertical_speed() <= SLIDE_SPEED {
            Takeoff::WalkOff { height }
        } else if self.phase.get() == Phase::Standing && buttons.holds(Buttons::JUMP) {
            let backwards = buttons.holds(Buttons::BACK) && !buttons.holds(Buttons::FORWARD);
            Takeoff::Jump { height, backwards }
        } else {
            Takeoff::Launch
        }
    }
}
