//! What the simulation asks of a map.

use glam::Vec3;

use super::Trigger;

pub trait World {
    /// Sweeps `hull` until it meets something that stops players.
    fn trace(&self, hull: Hull, from: Vec3, to: Vec3) -> Trace;

    fn is_water(&self, point: Vec3) -> bool;

    /// The triggers that `hull` touches at `origin`, each with a number that tells it from the rest.
    fn triggers(&self, hull: Hull, origin: Vec3) -> Vec<(usize, &Trigger)>;
}

/// A box, relative to the player's origin.
#[derive(Clone, Copy, Debug)]
pub struct Hull {
    pub min: Vec3,
    pub max: Vec3,
}

impl Hull {
    pub const fn standing(height: f32) -> Self {
        Self {
            min: Vec3::new(-16.0, -16.0, 0.0),
            max: Vec3::new(16.0, 16.0, height),
        }
    }

    pub(super) fn quarters(self) -> [Self; 4] {
        let (low, high) = (self.min, self.max);
        let corners = [
            (low.x, low.y),
            (high.x, high.y),
            (low.x, high.y),
            (high.x, low.y),
        ];
        corners.map(|(x, y)| Self {
            min: Vec3::new(x.min(0.0), y.min(0.0), low.z),
            max: Vec3::new(x.max(0.0), y.max(0.0), high.z),
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Trace {
    pub fraction: f32,
    pub end: Vec3,
    /// Zero if nothing was hit.
    pub normal: Vec3,
    /// What was hit is an edge, and `normal` belongs to no face.
    pub is_edge: bool,
    /// The velocity of what was hit, if that is a conveyor.
    pub belt: Vec3,
    pub starts_solid: bool,
    pub stays_solid: bool,
}

impl Trace {
    pub fn clear(end: Vec3) -> Self {
        Self {
            fraction: 1.0,
            end,
            ..Self::default()
        }
    }
}
