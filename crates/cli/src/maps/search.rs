//! Sends players through a booster in parallel lanes, to find where the boost is given.

use std::cmp::Reverse;

use anyhow::Result;
use glam::Vec3;
use nojump_movement::simulation::{Contact, Fix, GROUND_REACH, STEP_HEIGHT, Slide, World};
use nojump_movement::step::{SLIDE_SPEED, is_ground};

use super::aabb::Aabb;
use super::collision::Role;
use super::ride::{Ride, Rider, room_for};
use super::start::{Start, looks_like_eyes};

/// Close enough for a lane to run through any gap of a hull and a half.
const LANE_SPACING: f32 = 16.0;
/// No floor or trigger is so thin that a hull touches it over less than this.
const START_SPACING: f32 = 32.0;
/// Lanes and starts spread out in a trigger that is too large for this many gaps between them.
pub const MAX_GAPS: f32 = 256.0;
/// The same for starts in the air.
const MAX_AIR_GAPS: f32 = 16.0;
/// Of all that fly out of a trigger, a few will come down before some slope by chance.
const LEAST_AIR_SHARE: f32 = 0.025;
/// How far above a trigger a player falls into it from.
const DROP: f32 = 48.0;
/// After this long in the booster, a start on the floor leaves the rest to those further on.
const RELAY_SECONDS: f32 = 1.0;
/// How far a launched player is followed, for a second boost.
const REACH: f32 = 512.0;
/// Another push that is further from the booster than this is no part of it.
const CHAIN_REACH: f32 = 1024.0;
const MAX_SECONDS: f32 = 6.0;

pub struct Course<'a> {
    pub rider: &'a Rider<'a>,
    /// The booster's brushes, and their bounds.
    pub role: Role,
    pub bounds: Aabb,
    /// The way that it pushes: a level unit vector.
    pub heading: Vec3,
    /// [`MAX_GAPS`], or fewer on a map that is too much work.
    pub max_gaps: f32,
}

/// A start from which a step move launches the player.
#[derive(Clone, Copy)]
struct Hit {
    start: Start,
    slide: Slide,
    contact: Contact,
}

/// The lane whose first start loses most, nearest the middle among equals.
fn worst(lanes: &[Vec<Hit>]) -> Option<&[Hit]> {
    // Some players at the sides may slip out of a trigger that keeps the boost for the rest.
    let kept = lanes.iter().filter(|hits| hits[0].slide.is_map_pushing);
    let loses_most = 2 * kept.count() < lanes.len();
    let (_, hits) = lanes.iter().enumerate().max_by_key(|&(lane, hits)| {
        let Hit { slide, contact, .. } = hits[0];
        let loss = (slide.without_fix.length() - slide.with_fix.length()).round() as i64;
        let off_middle = lane.abs_diff(lanes.len() / 2);
        // A lane that only grazes a ramp's edge does not speak for the ramp.
        let shows_loss = loses_most && !slide.is_map_pushing;
        (shows_loss, !contact.is_edge, loss, Reverse(off_middle))
    })?;
    Some(hits)
}

/// Evenly spread distances along `axis` that span `space` from edge to edge, and the gap between them.
fn samples(space: Aabb, axis: Vec3, spacing: f32, max_gaps: f32) -> (Vec<f32>, f32) {
    let size = (space.max - space.min).dot(axis.abs()) - 2.0 * GROUND_REACH;
    let low = space.min.midpoint(space.max).dot(axis) - size / 2.0;
    // An even number of gaps puts a sample in the middle.
    let gaps = 2.0 * (size / spacing / 2.0).ceil().clamp(1.0, max_gaps / 2.0);
    let gap = size / gaps;
    (
        (0..=gaps as u32).map(|i| low + gap * i as f32).collect(),
        gap,
    )
}

impl Course<'_> {
    /// The ride that loses most, with a box for all of them. `None` if no ride is boosted.
    pub fn search(&self) -> Result<Option<Ride>> {
        let inside = (self.bounds.touching_origins(self.rider.settings.hull)).grown(1.0);
        let (lanes, gap) = match self.on_foot(inside)? {
            Some(found) => found,
            None => (self.by_air(inside)?, 0.0),
        };
        let Some(worst) = worst(&lanes) else {
            return Ok(None);
        };
        let slides = lanes.iter().flatten().map(|hit| hit.slide);
        let mut exempt = Aabb::around(slides.flat_map(|it| room_for(it.origin, it.without_fix)));
        for hit in [worst[0], worst[worst.len() - 1]] {
            exempt = exempt.union(self.slide_after(hit.start));
        }
        let Hit { start, contact, .. } = worst[0];
        let top = self.top_of_slope(contact, inside);
        exempt = exempt.including(room_for(top, contact.velocity));
        let exempt = exempt.grown((gap - START_SPACING).max(0.0));
        // Where a push ends at the slope's foot, the default keeps only some phases. Show one that it loses.
        let phases = self.rider.phases(start, contact.velocity.length());
        let lost = (std::iter::once(start).chain(phases))
            .filter_map(|start| self.run(start, MAX_SECONDS, &mut Vec::new()))
            .find(|hit| hit.slide.is_boosted() && !hit.slide.is_map_pushing);
        Ok(self.rider.ride(lost.map_or(start, |hit| hit.start), exempt))
    }

    /// The boosted starts of each lane that has any, and the gap between starts. `None` without a floor.
    fn on_foot(&self, inside: Aabb) -> Result<Option<(Vec<Vec<Hit>>, f32)>> {
        let sideways = Vec3::Z.cross(self.heading);
        let (along, along_gap) = samples(inside, self.heading, START_SPACING, self.max_gaps);
        let (across, across_gap) = samples(inside, sideways, LANE_SPACING, self.max_gaps);
        let (mut lanes, mut has_floor) = (Vec::new(), false);
        // Every other lane is tried first, the middle one among them, and that usually suffices.
        for first in [across.len() / 2 % 2, 1 - across.len() / 2 % 2] {
            for lane in across.iter().skip(first).step_by(2) {
                let points = along.iter().map(|it| sideways * lane + self.heading * it);
                let floors = self.floors(points, inside)?;
                has_floor |= !floors.is_empty();
                lanes.push(self.hits(&floors, RELAY_SECONDS)?);
            }
            lanes.retain(|hits| !hits.is_empty());
            if !lanes.is_empty() {
                break;
            }
        }
        Ok(has_floor.then_some((lanes, along_gap.max(2.0 * across_gap))))
    }

    /// The boosted starts in and above the trigger, each as a lane of its own.
    fn by_air(&self, inside: Aabb) -> Result<Vec<Vec<Hit>>> {
        let (map, hull) = (self.rider.map, self.rider.settings.hull);
        let is_free = |&origin: &Vec3| {
            // A trigger that only just clears the heads of those who run under it is not flown into.
            let down = map.trace(hull, origin, origin.with_z(inside.min.z - STEP_HEIGHT));
            !(down.starts_solid
                || is_ground(down.normal.z)
                || looks_like_eyes(map, hull, origin + Vec3::Z))
        };
        let mut places = vec![Vec3::ZERO];
        for axis in [Vec3::Z.cross(self.heading), self.heading, Vec3::Z] {
            let (steps, _) = samples(inside, axis, LANE_SPACING, MAX_AIR_GAPS);
            places = Vec::from_iter(
                places
                    .iter()
                    .flat_map(|at| steps.iter().map(move |it| at + axis * it)),
            );
        }
        let touching = places.into_iter().filter(|&it| self.touches(it));
        let free = Vec::from_iter(
            touching
                .flat_map(|it| [it, it + Vec3::Z * DROP])
                .filter(is_free),
        );
        // These rides are long, so only some are made. An even stride would take one of each pair.
        let chosen = free.chunks(free.len().div_ceil(self.max_gaps as usize / 2) | 1);
        let mut lanes = chosen
            .map(|places| self.hits(&places[..1], MAX_SECONDS))
            .collect::<Result<Vec<_>>>()?;
        let least = lanes.len() as f32 * LEAST_AIR_SHARE;
        lanes.retain(|hits| !hits.is_empty());
        Ok(if lanes.len() as f32 >= least {
            lanes
        } else {
            Vec::new()
        })
    }

    fn touches(&self, origin: Vec3) -> bool {
        let is_belt = matches!(self.role, Role::Solid { .. });
        let origin = origin - Vec3::Z * if is_belt { GROUND_REACH } else { 0.0 };
        (self.rider.map).touches(self.rider.settings.hull, origin, self.role)
    }

    /// Every floor above or below the points on which a player touches the booster.
    fn floors(&self, points: impl Iterator<Item = Vec3>, inside: Aabb) -> Result<Vec<Vec3>> {
        let (map, hull) = (self.rider.map, self.rider.settings.hull);
        let mut floors = Vec::new();
        for point in points {
            let (mut from, bottom) = (point.with_z(inside.max.z), point.with_z(inside.min.z));
            while from.z > bottom.z && inside.overlaps(&Aabb::around([from])) {
                map.check()?;
                let down = map.trace(hull, from, bottom);
                if down.fraction == 1.0 || down.stays_solid {
                    break;
                }
                let is_free =
                    || !(down.starts_solid && map.trace(hull, down.end, down.end).starts_solid);
                if is_ground(down.normal.z) && self.touches(down.end) && is_free() {
                    floors.push(down.end);
                }
                from = down.end - Vec3::Z * hull.max.z;
            }
        }
        Ok(floors)
    }

    /// The boosted starts of one lane.
    fn hits(&self, origins: &[Vec3], relay: f32) -> Result<Vec<Hit>> {
        let yaw = self.heading.truncate().to_angle().to_degrees();
        let (mut hits, mut walked) = (Vec::new(), Vec::<Aabb>::new());
        for &origin in origins {
            walked
                .retain(|it| (it.min.midpoint(it.max) - origin).dot(self.heading) > -START_SPACING);
            self.rider.map.budget.spend(walked.len());
            // A ride from there would only repeat a part of an earlier one.
            if walked.iter().any(|it| it.holds(&Aabb::around([origin]))) {
                continue;
            }
            if let Some(hit) = self.run(Start::new(origin + Vec3::Z, yaw), relay, &mut walked) {
                // Where a slope rises more than a stair in one tick, only some phases are boosted.
                let others = self.rider.phases(hit.start, hit.slide.without_fix.length());
                let others = others.filter(|start| self.touches(start.origin));
                let others = others.filter_map(|start| self.run(start, relay, &mut Vec::new()));
                hits.extend(
                    std::iter::once(hit)
                        .chain(others)
                        .find(|it| it.slide.is_boosted()),
                );
            }
            self.rider.map.check()?;
        }
        Ok(hits)
    }

    /// Rides until the launch, unless the push is spent or blocked.
    fn run(&self, start: Start, relay: f32, walked: &mut Vec<Aabb>) -> Option<Hit> {
        let mut player = self.rider.player(start, Fix::Off);
        // No slope gives a rise of more than half the speed.
        let spent = (2.0 * SLIDE_SPEED).max(self.rider.settings.run_speed + 1.0);
        let reach = self.bounds.grown(CHAIN_REACH);
        let (mut has_entered, mut was_in_other) = (self.touches(start.origin), false);
        for tick in 0..self.max_ticks() {
            let from = player.origin;
            player.tick();
            if player.is_teleported {
                break;
            } else if player.is_launched() {
                let (slide, contact) = (player.slide.filter(|_| has_entered)?, player.contact?);
                return Some(Hit {
                    start,
                    slide,
                    contact,
                });
            } else if player.velocity.z == 0.0 {
                walked.push(Aabb::around([from, player.origin]).grown(GROUND_REACH));
            }
            let is_over = if self.touches(player.origin) {
                has_entered = true;
                if tick as f32 * self.rider.settings.tick > relay {
                    break;
                }
                tick > 0 && player.origin.distance(from) < 0.1
            } else if !has_entered {
                player.origin.z < start.origin.z - 2.0 * DROP || player.ground.is_some()
            } else {
                // What another booster gives is for its own search to find.
                let leaves_other = was_in_other && !player.is_carried();
                was_in_other = player.is_carried();
                let due = if was_in_other {
                    Vec3::ZERO
                } else {
                    player.base_velocity
                };
                let is_far = !reach.holds(&Aabb::around([player.origin]));
                leaves_other
                    || was_in_other && is_far
                    || (player.velocity + due).truncate().length() < spent
            };
            if is_over && !player.awaits_output() {
                break;
            }
        }
        None
    }

    /// The room for a whole slide, on which a slower player lands and is boosted again.
    fn slide_after(&self, start: Start) -> Aabb {
        let mut player = self.rider.player(start, Fix::Off);
        let (mut room, mut flown) = (Aabb::EMPTY, 0.0);
        for _ in 0..self.max_ticks() {
            let from = player.origin;
            player.tick();
            if player.contact.is_some() {
                room = room.including(room_for(from, player.velocity + player.base_velocity));
            }
            flown += if room.is_empty() {
                0.0
            } else {
                player.origin.distance(from).max(1.0)
            };
            if flown > REACH || player.is_teleported {
                break;
            }
        }
        room
    }

    /// How far up the slope goes within `inside`. A player can come down anywhere on it.
    fn top_of_slope(&self, Contact { origin, normal, .. }: Contact, inside: Aabb) -> Vec3 {
        let stride = Vec3::Z.reject_from_normalized(normal).normalize_or_zero() * START_SPACING;
        let is_on_slope = |&at: &Vec3| {
            let down = (self.rider.map).trace(self.rider.settings.hull, at + Vec3::Z, at - Vec3::Z);
            down.normal == normal && inside.holds(&Aabb::around([at]))
        };
        let places = (1..MAX_GAPS as u32).map(|i| origin + stride * i as f32);
        places.take_while(is_on_slope).last().unwrap_or(origin)
    }

    fn max_ticks(&self) -> u32 {
        (MAX_SECONDS / self.rider.settings.tick) as u32
    }
}
