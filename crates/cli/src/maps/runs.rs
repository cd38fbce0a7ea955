//! Sends a grounded player through a booster in parallel lanes, to find where sliding starts.

use anyhow::Result;
use glam::DVec3;

use super::budget::Budget;
use super::collision::{Aabb, HALF_HULL, Side, Solid, Solids, Trace};
use super::physics::{is_walkable, slides};
use super::world::World;

/// Short enough to follow the steepest walkable slope by stairs.
const STRIDE: f64 = 16.0;
/// Close enough for a lane to run through any gap of a hull and a half.
const LANE_SPACING: f64 = HALF_HULL.x;
/// No floor or trigger is so thin that a hull touches it over less than this.
const START_SPACING: f64 = 2.0 * HALF_HULL.x;
/// Lanes, and starts within a lane, spread out in a trigger too large for this many.
const MAX_SAMPLES: f64 = 256.0;
const STEP_HEIGHT: f64 = 18.0;
/// sv_friction. Losing this share of one's speed per second is losing this much per unit travelled.
const FRICTION: f64 = 4.0;
/// How far past the trigger a slope still counts.
const MAX_COAST: f64 = 512.0;

pub struct Push {
    /// A level unit vector.
    pub heading: DVec3,
    /// The level part of the trigger's speed.
    pub speed: f64,
    /// The player's own speed along `heading`.
    pub entry_speed: f64,
    /// A single impulse, on which friction works from the first touch.
    pub once: bool,
}

impl Push {
    fn velocity_after(&self, coasted: f64) -> DVec3 {
        self.heading * (self.entry_speed + self.speed - FRICTION * coasted)
    }

    /// The distance after which friction has used up the push.
    fn reach(&self) -> f64 {
        (self.speed / FRICTION).min(MAX_COAST)
    }
}

#[derive(Clone, Copy)]
pub struct Contact {
    /// Where the player stood in the trigger.
    pub start: DVec3,
    /// The player's origin on meeting the slope.
    pub origin: DVec3,
    pub velocity: DVec3,
    pub side: Side,
    /// The distance travelled since the push ended.
    pub coasted: f64,
}

pub struct Contacts {
    /// The first of each lane that has any, from one side to the other.
    pub first: Vec<Contact>,
    /// Around the origins of all contacts, and of those that would lie between the samples.
    pub origins: Aabb,
}

pub fn find(
    push: &Push,
    trigger: &mut [Solid],
    bounds: Aabb,
    world: &World,
    budget: &Budget,
) -> Result<Contacts> {
    let inside = bounds.touching_origins();
    let (along, along_gap) = samples(inside, push.heading, START_SPACING);
    let sideways = DVec3::Z.cross(push.heading);
    let (across, across_gap) = samples(inside, sideways, LANE_SPACING);

    let range = push.reach() + 2.0 * STRIDE;
    let beyond = inside.shifted(push.heading * range);
    // A walkable slope rises or falls about one unit per unit.
    let rise = DVec3::Z * (range + STEP_HEIGHT);
    let space = Aabb::around([inside.min, inside.max, beyond.min, beyond.max]).grown(rise);
    let mut nearby = world.solids_in(&space.hulls(), budget)?;
    let steep_enough = |normal| slides(push.velocity_after(0.0), normal);
    let (mut first, mut origins) = (Vec::new(), Aabb::around([]));
    if nearby.iter().any(|solid| solid.has_side(steep_enough)) {
        let course = Course {
            push,
            inside,
            next_start: along_gap,
            trigger: Solids::new(trigger, budget),
            world: Solids::new(&mut nearby, budget),
            budget,
        };
        for lane in across {
            let mut contacts = Vec::new();
            for station in &along {
                for start in course.starts(sideways * lane + push.heading * station)? {
                    contacts.extend(course.run(start)?);
                }
            }
            first.extend(contacts.first());
            origins = origins.including(contacts.iter().map(|contact| contact.origin));
        }
    }
    Ok(Contacts {
        first,
        origins: origins.grown(DVec3::splat(along_gap.max(across_gap))),
    })
}

/// Evenly spread distances along `axis` that span `space`, and the gap between them.
fn samples(space: Aabb, axis: DVec3, spacing: f64) -> (Vec<f64>, f64) {
    let size = (space.max - space.min).dot(axis.abs());
    let low = (space.min.midpoint(space.max)).dot(axis) - size / 2.0;
    let count = (size / spacing).ceil().clamp(1.0, MAX_SAMPLES);
    let gap = size / count;
    (
        (0..count as u32)
            .map(|i| low + gap * (f64::from(i) + 0.5))
            .collect(),
        gap,
    )
}

struct Course<'a> {
    push: &'a Push,
    inside: Aabb,
    /// How far apart the starts of a lane are.
    next_start: f64,
    trigger: Solids<'a>,
    world: Solids<'a>,
    budget: &'a Budget,
}

impl Course<'_> {
    /// Every floor above or below `point` on which a player touches the trigger.
    fn starts(&self, point: DVec3) -> Result<Vec<DVec3>> {
        let mut starts = Vec::new();
        let mut from = point.with_z(self.inside.max.z);
        if !self.inside.overlaps(&Aabb::around([from])) {
            return Ok(starts);
        }
        while from.z > self.inside.min.z {
            self.budget.check()?;
            let path = DVec3::Z * (self.inside.min.z - from.z);
            match self.world.trace(from, path) {
                Trace::Clear => break,
                Trace::Stuck { until } => from.z += path.z * until - 1.0,
                Trace::Hit { fraction, side } => {
                    from += path * fraction;
                    if is_walkable(side.normal) && self.trigger.touch(from) {
                        starts.push(from);
                    }
                    from.z -= 2.0 * HALF_HULL.z;
                }
            }
        }
        Ok(starts)
    }

    /// Ends at a slide, a wall, a drop, the end of the push, or where the next start takes over.
    fn run(&self, start: DVec3) -> Result<Option<Contact>> {
        const ROUNDING: f64 = 1e-6;
        let stride = self.push.heading * STRIDE;
        let mut origin = start;
        let mut coasted = self.push.once.then_some(0.0);
        while coasted.map_or(
            origin.truncate().distance(start.truncate()) + ROUNDING < self.next_start,
            |far| far < self.push.reach(),
        ) {
            self.budget.check()?;
            let ahead = self.world.trace(origin, stride);
            if let Trace::Hit { fraction, side } = ahead {
                let met = origin + stride * fraction;
                let coasted = self.coast(coasted, origin, met).unwrap_or(0.0);
                let velocity = self.push.velocity_after(coasted);
                if slides(velocity, side.normal) {
                    return Ok(Some(Contact {
                        start,
                        origin: met,
                        velocity,
                        side,
                        coasted,
                    }));
                }
            }
            let Some(next) = self.step(origin, stride, ahead) else {
                break;
            };
            (coasted, origin) = (self.coast(coasted, origin, next), next);
        }
        Ok(None)
    }

    /// The distance coasted after moving on to `to`, or `None` while the trigger still pushes.
    fn coast(&self, coasted: Option<f64>, from: DVec3, to: DVec3) -> Option<f64> {
        let length = from.truncate().distance(to.truncate());
        match coasted {
            Some(coasted) => Some(coasted + length),
            None => match self.trigger.trace(to, from - to) {
                Trace::Stuck { .. } => None,
                back => Some(back.fraction() * length),
            },
        }
    }

    /// One stride on foot, up or down a stair if need be.
    fn step(&self, origin: DVec3, stride: DVec3, ahead: Trace) -> Option<DVec3> {
        let mut raised = origin;
        if !matches!(ahead, Trace::Clear) {
            raised.z += STEP_HEIGHT
                * self
                    .world
                    .trace(origin, DVec3::Z * STEP_HEIGHT)
                    .fraction()
                    .max(0.0);
            if !matches!(self.world.trace(raised, stride), Trace::Clear) {
                return None;
            }
        }
        let down = DVec3::Z * (origin.z - STEP_HEIGHT - raised.z);
        match self.world.trace(raised + stride, down) {
            Trace::Hit { fraction, side } if is_walkable(side.normal) => {
                Some(raised + stride + down * fraction)
            }
            _ => None,
        }
    }
}
