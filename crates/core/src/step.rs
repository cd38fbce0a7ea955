//! The rule: StepMove keeps one whole trial move.

pub type Vector = [f32; 3];

/// A player who rises faster than this leaves the ground and slides.
pub const SLIDE_SPEED: f32 = 140.0;

/// The least Z of a surface's normal that a player can stand on.
pub const WALKABLE_NORMAL_Z: f64 = 0.7;
