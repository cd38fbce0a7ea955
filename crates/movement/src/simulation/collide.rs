//! Moves that meet something: the game's TryPlayerMove and StepMove.

use glam::Vec3;

use super::{Fix, GAP, Player, STEP_HEIGHT, Trace, World};
use crate::step::{Motion, SLIDE_SPEED, is_ground, is_pushing, settled};

const MAX_BUMPS: usize = 4;

/// The player's meeting with a slope.
#[derive(Clone, Copy, Debug)]
pub struct Contact {
    pub origin: Vec3,
    /// Before the slope turned it, with base velocity.
    pub velocity: Vec3,
    pub normal: Vec3,
    pub is_edge: bool,
}

/// A step move that throws the player off the ground.
#[derive(Clone, Copy, Debug)]
pub struct Slide {
    /// At the start of the move, which is where an exempt box is tested.
    pub origin: Vec3,
    pub is_map_pushing: bool,
    /// The velocities after the move, with base velocity.
    pub without_fix: Vec3,
    pub with_fix: Vec3,
}

impl Slide {
    pub fn is_boosted(&self) -> bool {
        self.without_fix != self.with_fix
    }
}

/// What is left of `velocity` along a plane.
fn clip(velocity: Vec3, normal: Vec3) -> Vec3 {
    let along = velocity - normal * velocity.dot(normal);
    along - normal * along.dot(normal).min(0.0)
}

/// What is left of `velocity` among planes that all touch the player.
fn clip_to_all(velocity: Vec3, planes: &[Vec3]) -> Vec3 {
    let mut along = velocity;
    for (index, &plane) in planes.iter().enumerate() {
        along = clip(velocity, plane);
        let mut others = planes.iter().enumerate().filter(|&(at, _)| at != index);
        if others.all(|(_, &other)| along.dot(other) >= 0.0) {
            return along;
        }
    }
    match *planes {
        [first, second] => along.project_onto_normalized(first.cross(second).normalize_or_zero()),
        _ => Vec3::ZERO,
    }
}

impl<W: World> Player<'_, W> {
    /// Moves for one tick, along whatever is in the way. `ahead` is the first trace, if it is known.
    pub(super) fn slide_along(&mut self, mut ahead: Option<Trace>) -> Motion {
        let (first_velocity, mut unclipped) = (self.velocity, self.velocity);
        let (mut planes, mut plane_count) = ([Vec3::ZERO; MAX_BUMPS], 0);
        let (mut time_left, mut has_moved) = (self.settings.tick, false);
        for _ in 0..MAX_BUMPS {
            if self.velocity == Vec3::ZERO {
                break;
            }
            let goal = self.origin + self.velocity * time_left;
            let trace = ahead.take().unwrap_or_else(|| self.trace(goal));
            let ends_solid = || (self.world.trace(self.settings.hull, goal, goal)).starts_solid;
            if trace.stays_solid || trace.fraction == 1.0 && ends_solid() {
                self.velocity = Vec3::ZERO;
                break;
            }
            if trace.fraction > 0.0 {
                (self.origin, unclipped) = (trace.end, self.velocity);
                (plane_count, has_moved) = (0, true);
            }
            if trace.fraction == 1.0 {
                break;
            }
            time_left -= time_left * trace.fraction;
            planes[plane_count] = trace.normal;
            plane_count += 1;
            let velocity = self.velocity;
            self.velocity = clip_to_all(unclipped, &planes[..plane_count]);
            if plane_count == 1 && self.ground.is_none() {
                unclipped = self.velocity;
            } else if self.velocity.dot(first_velocity) <= 0.0 {
                self.velocity = Vec3::ZERO;
            }
            if trace.normal.z > 0.0 && self.velocity.z > SLIDE_SPEED {
                self.contact.get_or_insert(Contact {
                    origin: self.origin,
                    velocity,
                    normal: trace.normal,
                    is_edge: trace.is_edge,
                });
            }
        }
        if !has_moved {
            self.velocity = Vec3::ZERO;
        }
        self.motion()
    }

    /// Tries a move along the ground and a raised one, and lets the fix have its say.
    pub(super) fn step(&mut self, ahead: Trace) {
        let (origin, start) = (self.origin, self.motion());
        let down = self.slide_along(Some(ahead));
        self.set_motion(start);
        self.shift(STEP_HEIGHT + GAP);
        let up = self.slide_along(None);
        let found_ground = is_ground(self.shift(-(STEP_HEIGHT + GAP)).normal.z);

        let reach = |end: Vec3| (end - origin).truncate().length_squared();
        if !found_ground || reach(down.origin.into()) > reach(self.origin) {
            self.set_motion(down);
        }
        self.velocity.z = down.velocity[2];

        let result = self.motion();
        let (_, fixed) = settled([start, down, up, result], found_ground);
        if result.velocity[2].max(fixed.velocity[2]) > SLIDE_SPEED {
            self.slide = Some(Slide {
                origin,
                is_map_pushing: is_pushing(&self.base_velocity.into(), &start.velocity),
                without_fix: result.velocity.into(),
                with_fix: fixed.velocity.into(),
            });
        }
        if self.fix == Fix::Everywhere {
            self.set_motion(fixed);
        }
    }

    /// Moves straight up or down, as far as there is room.
    fn shift(&mut self, height: f32) -> Trace {
        let trace = self.trace(self.origin + Vec3::Z * height);
        if !trace.starts_solid {
            self.origin = trace.end;
        }
        trace
    }

    fn motion(&self) -> Motion {
        Motion {
            origin: self.origin.into(),
            velocity: self.velocity.into(),
        }
    }

    fn set_motion(&mut self, motion: Motion) {
        (self.origin, self.velocity) = (motion.origin.into(), motion.velocity.into());
    }
}
