//! The rule: StepMove keeps one whole trial move.
//!
//! StepMove tries a move along the ground ("down") and a raised one ("up"). When it prefers up, it
//! keeps up's X and Y velocity with down's Z, which is speed from nowhere.

pub type Vector = [f32; 3];

/// A player who rises faster than this leaves the ground and slides.
pub const SLIDE_SPEED: f32 = 140.0;

/// The least Z of a surface's normal that a player can stand on.
pub const WALKABLE_NORMAL_Z: f64 = 0.7;

/// The engine's closed trace code steps the up move back down, and may round X and Y as it does.
const DROP_DRIFT: f32 = 1.0 / 32.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    pub origin: Vector,
    pub velocity: Vector,
}

/// What StepMove did. `up` is the raised move before it is stepped back down.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    pub down: &'a Motion,
    pub up: &'a Motion,
    /// The engine's result.
    pub origin: &'a Vector,
    pub velocity: &'a Vector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The engine's result is already one whole move.
    Stands,
    /// The result is not made of the two moves, so someone else has had a hand in it.
    Unexplained,
    /// Down slides, so all of down is kept.
    TakeDown,
    /// Up is kept, and gets its own Z velocity back.
    TakeUp,
}

impl Step<'_> {
    /// `up_found_ground` is asked only when both moves end at one spot, where nothing else tells
    /// which of them the engine chose.
    #[inline(always)]
    pub fn verdict(self, up_found_ground: impl FnOnce() -> bool) -> Verdict {
        let Self {
            down,
            up,
            origin,
            velocity,
        } = self;
        let mixed = || {
            same(
                velocity,
                &[up.velocity[0], up.velocity[1], down.velocity[2]],
            )
        };
        let slides = || down.velocity[2] > SLIDE_SPEED;
        let up_differs = || up.velocity[2].to_bits() != down.velocity[2].to_bits();
        let near_up = |drift: f32| {
            let copied = |axis: usize| origin[axis].to_bits() == up.origin[axis].to_bits();
            copied(0) && copied(1) || is_above_or_below(origin, &up.origin, drift)
        };

        if same(velocity, &down.velocity) && same(origin, &down.origin) {
            if up_differs() && mixed() && near_up(0.0) && !slides() && up_found_ground() {
                Verdict::TakeUp
            } else {
                Verdict::Stands
            }
        } else if !(mixed() && near_up(DROP_DRIFT)) {
            Verdict::Unexplained
        } else if slides() {
            Verdict::TakeDown
        } else if up_differs() {
            Verdict::TakeUp
        } else {
            Verdict::Stands
        }
    }
}

#[cold]
#[inline(never)]
fn is_above_or_below(a: &Vector, b: &Vector, drift: f32) -> bool {
    (0..2).all(|axis| (a[axis] - b[axis]).abs() <= drift)
}

/// `m_outStepHeight` after a move from height `from` to height `to`.
#[inline(always)]
pub fn step_height(before: f32, from: f32, to: f32) -> f32 {
    let rise = to - from;
    if rise > 0.0 { before + rise } else { before }
}

#[inline(always)]
pub fn is_ground(normal_z: f32) -> bool {
    f64::from(normal_z) >= WALKABLE_NORMAL_Z
}

/// Whether one vector is a copy of the other, down to the signs of its zeros.
#[inline(always)]
pub fn same(a: &Vector, b: &Vector) -> bool {
    (0..3).all(|axis| a[axis].to_bits() == b[axis].to_bits())
}
