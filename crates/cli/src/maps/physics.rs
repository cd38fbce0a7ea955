//! What a slope does to a grounded player's level velocity.

use glam::DVec3;
use nojump_movement::step::{SLIDE_SPEED, WALKABLE_NORMAL_Z};

pub fn is_walkable(normal: DVec3) -> bool {
    normal.z >= WALKABLE_NORMAL_Z
}

pub fn leaves_ground(velocity: DVec3) -> bool {
    velocity.z > f64::from(SLIDE_SPEED)
}

/// Whether the player walks into the slope fast enough to leave the ground.
pub fn slides(velocity: DVec3, normal: DVec3) -> bool {
    is_walkable(normal) && leaves_ground(with_fix(velocity, normal))
}

/// The velocity along the slope after the move along the ground.
pub fn with_fix(velocity: DVec3, normal: DVec3) -> DVec3 {
    velocity.reject_from_normalized(normal)
}

/// The engine adds that move's rise to the whole level velocity, and the slope clips the sum.
pub fn without_fix(velocity: DVec3, normal: DVec3) -> DVec3 {
    velocity
        .with_z(with_fix(velocity, normal).z)
        .reject_from_normalized(normal)
}
