//! A standing player who holds forward, moved tick by tick as the game would move them.
//!
//! The arithmetic is `f32` and in the game's order, since a rounding can decide which of StepMove's
//! two moves goes further. Jumping, ducking and ladders are left out.

mod collide;
mod flight;
mod triggers;
mod world;

use glam::Vec3;

use crate::step::{SLIDE_SPEED, is_ground};
pub use collide::{Contact, Slide};
pub use flight::{End, Flight, Launch};
pub use triggers::{Change, Effect, Event, Output, Trigger};
pub use world::{Hull, Trace, World};

pub const STEP_HEIGHT: f32 = 18.0;
/// The gap that the engine leaves between a hull and what stopped it.
pub const GAP: f32 = 1.0 / 32.0;
/// How far below the feet the game looks for ground.
pub const GROUND_REACH: f32 = 2.0;
pub const MAX_VELOCITY: f32 = 3500.0;
const MAX_IMPULSE: f32 = 4000.0;
const GRAVITY: f32 = 800.0;
const FRICTION: f32 = 4.0;
const STOP_SPEED: f32 = 75.0;
/// As on most surf servers.
const ACCELERATE: f32 = 10.0;
const AIR_ACCELERATE: f32 = 10.0;
const AIR_SPEED: f32 = 30.0;
/// A player who rises faster than this is off the ground before the move begins.
pub const LIFT_SPEED: f32 = 250.0;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Seconds per tick.
    pub tick: f32,
    pub hull: Hull,
    /// The speed at which the player starts, and which they try to keep.
    pub run_speed: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fix {
    Off,
    /// As with `nojump_keep_boosters 0`.
    Everywhere,
}

pub struct Player<'a, W> {
    world: &'a W,
    settings: Settings,
    fix: Fix,
    facing: Vec3,
    pub origin: Vec3,
    /// Without base velocity.
    pub velocity: Vec3,
    pub base_velocity: Vec3,
    /// The velocity of the belt underfoot: zero on other ground, and `None` in the air.
    pub ground: Option<Vec3>,
    /// FL_BASEVELOCITY: a trigger has renewed the base velocity since the last move.
    pub is_pushed: bool,
    /// Something other than movement has changed the origin since the last move.
    was_moved: bool,
    gravity: f32,
    grip: f32,
    touches: triggers::Touches,
    /// The slope that turned the player upward in the last tick.
    pub contact: Option<Contact>,
    /// The step move of the last tick, if it started a slide.
    pub slide: Option<Slide>,
    /// Whether the last tick ended in a teleport, which is not followed.
    pub is_teleported: bool,
}

impl<'a, W: World> Player<'a, W> {
    /// Puts a player down as `setpos` does, running along `yaw` degrees.
    pub fn new(world: &'a W, settings: Settings, fix: Fix, origin: Vec3, yaw: f32) -> Self {
        let (sin, cos) = yaw.to_radians().sin_cos();
        let facing = Vec3::new(cos, sin, 0.0);
        Self {
            world,
            settings,
            fix,
            facing,
            origin,
            velocity: facing * settings.run_speed,
            base_velocity: Vec3::ZERO,
            ground: None,
            is_pushed: false,
            was_moved: true,
            gravity: 1.0,
            grip: 1.0,
            touches: triggers::Touches::default(),
            contact: None,
            slide: None,
            is_teleported: false,
        }
    }

    pub fn tick(&mut self) {
        (self.contact, self.slide) = (None, None);
        self.renew_base_velocity();
        if std::mem::take(&mut self.was_moved) {
            self.find_ground();
        } else if self.velocity.z > LIFT_SPEED {
            self.set_ground(None);
        }
        if self.is_swimming() {
            self.swim();
            self.find_ground();
        } else {
            self.fall_half_a_tick(self.base_velocity.z);
            self.base_velocity.z = 0.0;
            if self.ground.is_some() {
                self.walk();
            } else {
                let gain = AIR_ACCELERATE * self.settings.run_speed;
                self.accelerate(self.settings.run_speed.min(AIR_SPEED), gain);
                self.with_base_velocity(|player| _ = player.slide_along(None));
            }
            self.find_ground();
            self.limit_velocity();
            if !self.is_swimming() {
                self.fall_half_a_tick(0.0);
            }
        }
        if self.ground.is_some() {
            self.velocity.z = 0.0;
        }
        self.touch_triggers();
    }

    pub fn is_swimming(&self) -> bool {
        let waist = self.settings.hull.max.z / 2.0;
        [1.0, waist]
            .into_iter()
            .all(|height| self.world.is_water(self.origin + Vec3::Z * height))
    }

    /// A push that has ended becomes the player's own velocity.
    fn renew_base_velocity(&mut self) {
        let is_pushed = std::mem::take(&mut self.is_pushed);
        match self.ground.filter(|&belt| belt != Vec3::ZERO) {
            Some(belt) if is_pushed => self.base_velocity += belt,
            Some(belt) => self.base_velocity = belt,
            None if is_pushed => {}
            None => {
                self.throw(self.base_velocity * (1.0 + self.settings.tick * 0.5));
                self.base_velocity = Vec3::ZERO;
            }
        }
    }

    fn throw(&mut self, impulse: Vec3) {
        let is_too_fast = impulse.abs().max_element() >= MAX_IMPULSE;
        self.velocity += impulse
            * if is_too_fast {
                MAX_IMPULSE / impulse.length()
            } else {
                1.0
            };
    }

    fn with_base_velocity(&mut self, action: impl FnOnce(&mut Self)) {
        self.velocity += self.base_velocity;
        action(self);
        self.velocity -= self.base_velocity;
    }

    /// The game takes the upward part of a push as an acceleration.
    fn fall_half_a_tick(&mut self, lift: f32) {
        self.velocity.z -= self.gravity * GRAVITY * 0.5 * self.settings.tick;
        self.velocity.z += lift * self.settings.tick;
        self.limit_velocity();
    }

    fn limit_velocity(&mut self) {
        let limit = Vec3::splat(MAX_VELOCITY);
        self.velocity = self.velocity.clamp(-limit, limit);
    }

    /// Friction, which acts as if the speed were at least `least`. Returns the speed that is left.
    fn brake(&mut self, least: f32) -> f32 {
        let speed = self.velocity.length();
        let left = speed - speed.max(least) * (FRICTION * self.grip) * self.settings.tick;
        self.velocity *= if left > 0.0 { left / speed } else { 0.0 };
        left.max(0.0)
    }

    /// Speeds up towards `wish` along the view, by at most `gain` a second.
    fn accelerate(&mut self, wish: f32, gain: f32) {
        self.gain_speed(wish - self.velocity.dot(self.facing), gain);
    }

    fn gain_speed(&mut self, lack: f32, gain: f32) {
        self.velocity += self.facing * lack.min(gain * self.settings.tick * self.grip).max(0.0);
    }

    fn walk(&mut self) {
        self.velocity.z = 0.0;
        self.brake(STOP_SPEED);
        let wish = self.settings.run_speed;
        self.accelerate(wish, ACCELERATE * wish);
        self.with_base_velocity(|player| {
            let ahead = player.trace(player.origin + player.velocity * player.settings.tick);
            if ahead.fraction == 1.0 {
                player.origin = ahead.end;
            } else {
                player.step(ahead);
            }
        });
        self.stay_on_ground();
    }

    fn swim(&mut self) {
        let wish = self.settings.run_speed * 0.8;
        let speed = self.brake(0.0);
        self.gain_speed(wish - speed, ACCELERATE * wish);
        self.with_base_velocity(|player| {
            let goal = player.origin + player.velocity * player.settings.tick;
            let ahead = player.trace(goal);
            if ahead.fraction == 1.0 {
                let above = goal + Vec3::Z * (STEP_HEIGHT + 1.0);
                let down = player.world.trace(player.settings.hull, above, goal);
                player.origin = if down.starts_solid { goal } else { down.end };
            } else if player.ground.is_some() {
                player.step(ahead);
            } else {
                player.slide_along(Some(ahead));
            }
        });
    }

    /// Keeps a walking player on stairs and slopes that lead down.
    fn stay_on_ground(&mut self) {
        let above = self.trace(self.origin + Vec3::Z * GROUND_REACH).end;
        let below = self.origin - Vec3::Z * STEP_HEIGHT;
        let down = self.world.trace(self.settings.hull, above, below);
        let moves = (self.origin.z - down.end.z).abs() > GAP / 2.0;
        if down.fraction > 0.0 && !down.starts_solid && is_ground(down.normal.z) && moves {
            self.origin = down.end;
        }
    }

    fn find_ground(&mut self) {
        self.grip = 1.0;
        if self.velocity.z > SLIDE_SPEED {
            return self.set_ground(None);
        }
        let below = self.origin - Vec3::Z * GROUND_REACH;
        let whole = self.trace(below);
        // Against something too steep, a quarter of the hull may still stand on ground.
        let quarters = (self.settings.hull.quarters().into_iter())
            .filter(|_| whole.fraction < 1.0 || whole.starts_solid)
            .map(|hull| self.world.trace(hull, self.origin, below));
        let mut traces = std::iter::once(whole).chain(quarters);
        let ground = traces.find(|trace| is_ground(trace.normal.z));
        self.set_ground(ground.map(|trace| trace.belt));
        if ground.is_none() && self.velocity.z > 0.0 {
            self.grip = 0.25;
        }
    }

    fn set_ground(&mut self, ground: Option<Vec3>) {
        if ground.is_some() != self.ground.is_some() {
            self.base_velocity.z = 0.0;
        }
        if ground.is_some() {
            self.velocity.z = 0.0;
        }
        self.ground = ground;
    }

    fn trace(&self, to: Vec3) -> Trace {
        self.world.trace(self.settings.hull, self.origin, to)
    }
}
