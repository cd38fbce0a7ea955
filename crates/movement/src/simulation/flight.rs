//! Follows a player from a standing start, through the launch, to where they come down.

use glam::Vec3;

use super::{Contact, Player, Slide, World};

/// A slide, less the gravity of the rest of its tick.
const LAUNCH_RISE: f32 = 125.0;
const SECONDS_TO_LAUNCH: f32 = 6.0;
const SECONDS_IN_ALL: f32 = 30.0;

#[derive(Clone, Debug)]
pub struct Flight {
    /// The origin at the start, and after each tick.
    pub path: Vec<Vec3>,
    pub launch: Option<Launch>,
    /// Each step move that the fix changes, or would change.
    pub boosts: Vec<Slide>,
    pub end: End,
}

/// The first tick that ends with the player off the ground and rising fast.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// An index into the path.
    pub tick: usize,
    /// With base velocity.
    pub velocity: Vec3,
    /// `None` if no slope had a part in it.
    pub contact: Option<Contact>,
    /// How far the player had come since the last push.
    pub coasted: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// On ground or in water.
    Lands,
    Teleported,
    /// Time ran out.
    Adrift,
}

impl Flight {
    pub fn last_origin(&self) -> Vec3 {
        self.path[self.path.len() - 1]
    }

    /// The height gained after the launch.
    pub fn rise(&self) -> f32 {
        let after = &self.path[self.launch.map_or(0, |launch| launch.tick)..];
        (after.iter()).fold(0.0, |rise, at| rise.max(at.z - after[0].z))
    }
}

impl<W: World> Player<'_, W> {
    /// Whether a trigger or a belt will push the player in the next tick.
    pub fn is_carried(&self) -> bool {
        self.is_pushed || self.ground.is_some_and(|belt| belt != Vec3::ZERO)
    }

    pub fn is_launched(&self) -> bool {
        self.ground.is_none() && self.velocity.z > LAUNCH_RISE
    }

    pub fn fly(mut self) -> Flight {
        let mut flight = Flight {
            path: vec![self.origin],
            launch: None,
            boosts: Vec::new(),
            end: End::Adrift,
        };
        let (mut coasted, mut seconds) = (0.0, SECONDS_TO_LAUNCH);
        while flight.path.len() as f32 * self.settings.tick < seconds {
            let (from, was_pushed) = (self.origin, self.is_carried());
            let was_thrown = self.base_velocity != Vec3::ZERO;
            self.tick();
            let to = self.contact.map_or(self.origin, |contact| contact.origin);
            coasted = match (was_pushed, was_thrown) {
                (true, _) => 0.0,
                (false, true) => (to - from).truncate().length(),
                (false, false) => coasted + (to - from).truncate().length(),
            };
            flight.path.push(self.origin);
            flight.boosts.extend(self.slide.filter(Slide::is_boosted));
            if self.is_teleported {
                flight.end = End::Teleported;
                break;
            }
            if flight.launch.is_some() {
                let sinks = self.velocity.z <= 0.0 && self.is_swimming();
                // A curved ramp can catch the player and throw them again.
                let goes_on = self.is_carried() && self.origin.distance(from) > 1.0;
                if (self.ground.is_some() || sinks) && !goes_on {
                    flight.end = End::Lands;
                    break;
                }
            } else if self.is_launched() {
                seconds = SECONDS_IN_ALL;
                flight.launch = Some(Launch {
                    tick: flight.path.len() - 1,
                    velocity: self.velocity + self.base_velocity.with_z(0.0),
                    contact: self.contact,
                    coasted,
                });
            }
        }
        flight
    }
}
