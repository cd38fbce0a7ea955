//! The rule: StepMove keeps one whole trial move.
//!
//! StepMove tries a move along the ground ("down") and a raised one ("up"). When it prefers up, it
//! keeps up's X and Y velocity with down's Z, which is speed from nowhere.

use std::hint::cold_path;

pub type Vector = [f32; 3];

/// A player who rises faster than this leaves the ground and slides.
pub const SLIDE_SPEED: f32 = 140.0;

/// The least Z of a surface's normal that a player can stand on.
pub const WALKABLE_NORMAL_Z: f64 = 0.7;

/// Below the weakest booster found on community maps (220), and above breezes and most currents.
pub const PUSH_SPEED: f32 = 150.0;

/// The engine's closed trace code steps the up move back down, and may round X and Y as it does.
const DROP_DRIFT: f32 = 1.0 / 32.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Motion {
    pub origin: Vector,
    pub velocity: Vector,
}

/// One call of StepMove. Velocities include base velocity.
#[derive(Debug)]
pub struct Step<'a> {
    pub start: &'a Motion,
    pub start_step_height: &'a f32,
    pub down: &'a Motion,
    /// The raised move, before it is stepped back down.
    pub up: &'a Motion,
    /// These three hold the engine's result, until [`Self::settle`] replaces it.
    pub origin: &'a mut Vector,
    pub velocity: &'a mut Vector,
    pub step_height: &'a mut f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The engine's result is already one whole move.
    Stands,
    /// The result is not made of the two moves, so someone else has had a hand in it.
    Unexplained,
    /// Down slides, so all of down is kept. This is the boost.
    TakeDown,
    /// Up is kept, and gets its own Z velocity back.
    TakeUp,
}

impl Step<'_> {
    /// `up_found_ground` is asked only when both moves end at one spot, where nothing else tells
    /// which of them the engine chose.
    #[inline]
    pub fn verdict(&self, up_found_ground: impl FnOnce() -> bool) -> Verdict {
        let (down, up, origin, velocity) = (self.down, self.up, &*self.origin, &*self.velocity);
        let is_mix = || {
            same(
                velocity,
                &[up.velocity[0], up.velocity[1], down.velocity[2]],
            )
        };
        let slides = || down.velocity[2] > SLIDE_SPEED;
        let up_differs = || up.velocity[2].to_bits() != down.velocity[2].to_bits();
        let is_copy = |axis: usize| origin[axis].to_bits() == up.origin[axis].to_bits();

        // On slopes and stairs the height tells at once, whichever way the player runs.
        let is_level_with_down = origin[2].to_bits() == down.origin[2].to_bits();
        if is_level_with_down && same(origin, &down.origin) && same(velocity, &down.velocity) {
            cold_path();
            let is_tie = up_differs() && is_mix() && origin[..2] == up.origin[..2];
            return if is_tie && !slides() && up_found_ground() {
                Verdict::TakeUp
            } else {
                Verdict::Stands
            };
        }
        if !(is_copy(0) && is_copy(1) || is_near(origin, &up.origin)) {
            Verdict::Unexplained
        } else if !is_mix() {
            cold_path();
            // A game that gives no boost keeps all of up.
            if same(velocity, &up.velocity) {
                Verdict::Stands
            } else {
                Verdict::Unexplained
            }
        } else if slides() {
            Verdict::TakeDown
        } else if up_differs() {
            cold_path();
            Verdict::TakeUp
        } else {
            Verdict::Stands
        }
    }

    /// Replaces the engine's result with one whole move.
    #[inline]
    pub fn settle(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::Stands | Verdict::Unexplained => {}
            Verdict::TakeUp => self.velocity[2] = self.up.velocity[2],
            Verdict::TakeDown => {
                let [from, to] = [self.start.origin[2], self.down.origin[2]];
                *self.step_height = step_height(*self.start_step_height, from, to);
                *self.origin = self.down.origin;
                *self.velocity = self.down.velocity;
            }
        }
    }
}

/// The verdict on a call, and what the fix makes of the engine's result.
pub fn settled(
    [start, down, up, mut result]: [Motion; 4],
    up_found_ground: bool,
) -> (Verdict, Motion) {
    let mut step = Step {
        start: &start,
        start_step_height: &0.0,
        down: &down,
        up: &up,
        origin: &mut result.origin,
        velocity: &mut result.velocity,
        step_height: &mut 0.0,
    };
    let verdict = step.verdict(|| up_found_ground);
    step.settle(verdict);
    (verdict, result)
}

#[cold]
#[inline(never)]
fn is_near(a: &Vector, b: &Vector) -> bool {
    (0..2).all(|axis| (a[axis] - b[axis]).abs() <= DROP_DRIFT)
}

/// Whether the map pushes a player who moves with this velocity, base velocity included. Mappers
/// tuned such pushes with the boost in place.
#[inline]
pub fn is_pushing(base_velocity: &Vector, velocity: &Vector) -> bool {
    let ([push_x, push_y, _], [x, y, _]) = (*base_velocity, *velocity);
    push_x * x + push_y * y > PUSH_SPEED * (x * x + y * y).sqrt()
}

/// `m_outStepHeight` after a move from height `from` to height `to`.
pub fn step_height(before: f32, from: f32, to: f32) -> f32 {
    // Adding a negative zero changes nothing, not even the sign of a zero.
    let rise = to - from;
    before + if rise > -0.0 { rise } else { -0.0 }
}

pub fn is_ground(normal_z: f32) -> bool {
    f64::from(normal_z) >= WALKABLE_NORMAL_Z
}

/// Whether one vector is a copy of the other, down to the signs of its zeros.
#[inline]
pub fn same(a: &Vector, b: &Vector) -> bool {
    (0..3).all(|axis| a[axis].to_bits() == b[axis].to_bits())
}
