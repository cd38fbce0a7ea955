//! Jedi Academy's landing rule, as a Source movement style: most landings halve X and Y velocity.

use std::cell::Cell;

use crate::step::{SLIDE_SPEED, Vector, same};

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

/// Halves the speed that a player landed with, and leaves what a map's push has added since.
///
/// `landed` is their velocity as the landing move ended, with the fall's vertical speed. RNGFix
/// rebuilds it by sliding it along the ground, so any velocity that such a slide could give is the
/// player's own, unless the game is known to have folded base velocity into it.
pub fn halve(velocity: &mut Vector, landed: &Vector, has_folded: bool) {
    /// More than a tick of gravity adds to the fall.
    const SLACK: f32 = 25.0;
    let [x, y, _] = *velocity;
    let gain = x * (x - landed[0]) + y * (y - landed[1]);
    let is_own = !has_folded && gain <= ((landed[2].abs() + SLACK) / 2.0).powi(2);
    for axis in 0..2 {
        velocity[axis] -= (1.0 - SPEED_KEPT) * if is_own { velocity[axis] } else { landed[axis] };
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

/// A player at the start or the end of a move. Most ticks need only part of this.
pub trait Player {
    fn origin(&self) -> &Vector;
    fn vertical_speed(&self) -> f32;
    fn is_grounded(&self) -> bool;
    /// False on a ladder, in noclip, or dead.
    fn is_walking(&self) -> bool;
    fn is_in_deep_water(&self) -> bool;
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
    /// Within a move, these two are as it began. Between moves, the origin is as the last ended.
    origin: Cell<Vector>,
    vertical_speed: Cell<f32>,
}

impl Flight {
    /// For a player whose last move was not followed.
    pub fn place(&self, origin: &Vector) {
        self.origin.set(*origin);
    }

    /// As the last move began.
    pub fn vertical_speed(&self) -> f32 {
        self.vertical_speed.get()
    }

    pub fn forget(&self) {
        self.phase.set(Phase::Unknown);
    }

    /// Returns false, and forgets the flight, if the player has been teleported since the last move.
    pub fn begin(&self, player: &impl Player) -> bool {
        self.vertical_speed.set(player.vertical_speed());
        if player.is_grounded() {
            self.phase.set(Phase::Standing);
        }
        same(player.origin(), &self.origin.get()) || self.follow_to(player.origin())
    }

    #[cold]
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
        self.place(origin);
        is_near
    }

    /// Returns whether this move was a landing that halves the player's speed.
    #[inline(always)]
    pub fn end(&self, player: &impl Player) -> bool {
        let mut halved = false;
        if !player.is_walking() || player.is_in_deep_water() {
            self.forget();
        } else if player.is_grounded() {
            if self.phase.get() == Phase::Flying {
                halved = halves(self.takeoff.get(), self.landing(player));
            }
            self.phase.set(Phase::Landed);
        } else if matches!(self.phase.get(), Phase::Landed | Phase::Standing) {
            self.takeoff.set(self.judge_takeoff(player));
            self.phase.set(Phase::Flying);
        }
        self.place(player.origin());
        halved
    }

    fn landing(&self, player: &impl Player) -> Landing {
        Landing {
            height: player.origin()[2],
            vertical_speed: self.vertical_speed.get(),
            crouched: player.buttons().holds(Buttons::DUCK),
        }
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
