//! Judges each booster of one map. The types here are the `--json` output.

use std::path::Path;

use anyhow::{Result, ensure};
use glam::Vec3;
use nojump_movement::simulation::{Effect, LIFT_SPEED, Settings, World};
use nojump_movement::step::SLIDE_SPEED;
use serde::Serialize;

use super::aabb::Aabb;
use super::collision::Role;
use super::entities::{self, Entity};
use super::lumps::{Bsp, Lump};
use super::ride::{Corners, Ride, Rider, round, rounded};
use super::search::{Course, MAX_GAPS};
use super::start::Place;
use super::triggers;
use super::world::{Also, Map};

/// A direction's part that is smaller than this is rounding.
const NEGLIGIBLE: f32 = 1e-6;
/// As many entities as the engine can have in play.
const MAX_BOOSTERS: usize = 4096;
const LEAST_GAPS: f32 = 4.0;
pub const FEWER_LANES: &str = "fewer lanes";

#[derive(Clone, Copy)]
pub struct Options {
    pub settings: Settings,
    pub from: Option<Place>,
    pub draws: bool,
}

#[derive(Serialize)]
pub struct Scan {
    entry_speed: f64,
    pub boosters: Vec<Booster>,
    #[serde(flatten)]
    pub from: Option<RideFrom>,
}

#[derive(Serialize)]
pub struct RideFrom {
    pub from: &'static str,
    pub ride: Option<Ride>,
    pub ride_note: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Booster {
    classname: String,
    pub name: String,
    pub model: String,
    bounds: Option<Corners>,
    direction: [f64; 3],
    pub speed: f64,
    flagged: bool,
    verdict: Verdict,
    pub notes: Vec<&'static str>,
    pub launch: Option<Ride>,
}

#[derive(Serialize, Clone, Copy)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Slides,
    NoSlide,
    Vertical,
    Lifts,
    IgnoresPlayers,
    NoModel,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Push,
    Impulse,
    Conveyor,
    /// A trigger that sends `AddOutput basevelocity`.
    Pad,
}

/// An entity that pushes.
struct Pusher<'a> {
    index: usize,
    entity: &'a Entity<'a>,
    kind: Kind,
    direction: Vec3,
    speed: f32,
}

impl<'a> Pusher<'a> {
    fn new((index, entity): (usize, &'a Entity)) -> Option<Self> {
        let from_key = |key| triggers::direction_and_speed(entity, key);
        let (kind, (direction, speed)) = if entity.class() == "func_conveyor" {
            (Kind::Conveyor, from_key("movedir"))
        } else {
            let trigger = triggers::read(entity)?;
            match trigger.effect {
                Some(Effect::Push(_)) => (Kind::Push, from_key("pushdir")),
                Some(Effect::Impulse(_)) => (Kind::Impulse, from_key("pushdir")),
                _ => (
                    Kind::Pad,
                    triggers::push_of(&trigger)?.normalize_and_length(),
                ),
            }
        };
        Some(Self {
            index,
            entity,
            kind,
            direction,
            speed,
        })
    }

    /// The brushes that push, if they push players.
    fn role(&self) -> Option<Role> {
        if self.kind == Kind::Conveyor {
            let belt = triggers::belt(self.entity);
            (self.entity.is_solid() && belt != Vec3::ZERO).then_some(Role::Solid { belt })
        } else {
            triggers::touches_players(self.entity).then_some(Role::Trigger(self.index))
        }
    }

    /// Only a change of their own velocity takes players off the ground for longer than a tick.
    fn lifts(&self) -> bool {
        let rise = self.direction.z * self.speed;
        self.kind == Kind::Impulse && rise > SLIDE_SPEED
            || self.kind == Kind::Pad && rise > LIFT_SPEED
    }

    fn judge(&self, rider: &Rider, max_gaps: f32) -> Result<Booster> {
        let (entity, map) = (self.entity, rider.map);
        let (direction, speed) = (self.direction, self.speed);
        let model = entity.model().filter(|&model| map.brushes.has_model(model));
        let bounds = model.map(|model| map.brushes.bounds(model, &entity.placement()));
        let (bounds, level) = (bounds.transpose()?, direction.with_z(0.0));
        let mut launch = None;
        let verdict = match (bounds, self.role()) {
            (None, _) => Verdict::NoModel,
            (_, None) => Verdict::IgnoresPlayers,
            _ if level.length() < NEGLIGIBLE => Verdict::Vertical,
            _ if self.lifts() => Verdict::Lifts,
            _ if !map.has_slopes => Verdict::NoSlide,
            (Some(bounds), Some(role)) => {
                map.also.set(Also::Entity(self.index));
                let course = Course {
                    rider,
                    role,
                    bounds,
                    heading: level.normalize() * speed.signum(),
                    max_gaps,
                };
                launch = course.search()?;
                map.check()?;
                launch
                    .as_ref()
                    .map_or(Verdict::NoSlide, |_| Verdict::Slides)
            }
        };
        if let Some(ride) = &mut launch {
            let extra = ride.shortfall / level.length() * speed.signum();
            ride.make_up_push_speed = extra.is_finite().then(|| round(speed + extra, 2));
        }
        let notes = [
            (self.kind == Kind::Conveyor, "conveyor"),
            (self.kind == Kind::Pad, "pad"),
            (entity.starts_disabled(), "starts disabled"),
            (!entity.text("filtername").is_empty(), "has a filter"),
            (!entity.text("parentname").is_empty(), "has a parent"),
            (self.kind == Kind::Impulse, "pushes once"),
            (direction.z * speed.signum() > NEGLIGIBLE, "pushes upward"),
            (max_gaps < MAX_GAPS, FEWER_LANES),
        ];
        Ok(Booster {
            classname: entity.class(),
            name: entity.text("targetname").into_owned(),
            model: entity.text("model").into_owned(),
            bounds: bounds.map(Corners::from),
            direction: rounded(direction, 6),
            speed: round(speed, 2),
            flagged: launch.is_some(),
            verdict,
            notes: notes
                .into_iter()
                .filter_map(|(applies, note)| applies.then_some(note))
                .collect(),
            launch,
        })
    }
}

pub fn scan(path: &Path, options: Options) -> Result<Scan> {
    let mut bsp = Bsp::open(path)?;
    let text = bsp.take(Lump::Entities)?;
    let entities = entities::parse(&text)?;
    let pushers: Vec<_> = entities
        .iter()
        .enumerate()
        .filter_map(Pusher::new)
        .collect();
    ensure!(
        pushers.len() <= MAX_BOOSTERS,
        "over the limit of {MAX_BOOSTERS} boosters"
    );
    let mut scan = Scan {
        entry_speed: round(options.settings.run_speed, 2),
        boosters: Vec::new(),
        from: None,
    };
    if pushers.is_empty() && options.from.is_none() {
        return Ok(scan);
    }
    let mut rider = Rider {
        map: &Map::read(&mut bsp, &entities)?,
        settings: options.settings,
        draws: options.draws,
    };
    if let Some(place) = options.from {
        scan.from = Some(ride_from(place, &rider));
        rider.map.check()?;
        rider.draws = false;
    }
    // Fewer lanes are better than no answer.
    let mut max_gaps = MAX_GAPS;
    scan.boosters = loop {
        let judged = pushers.iter().map(|pusher| pusher.judge(&rider, max_gaps));
        match judged.collect() {
            Err(_) if rider.map.budget.is_spent() && max_gaps > LEAST_GAPS => max_gaps /= 4.0,
            boosters => break boosters?,
        }
        rider.map.budget.renew();
    };
    Ok(scan)
}

fn ride_from(place: Place, rider: &Rider) -> RideFrom {
    let (map, hull) = (rider.map, rider.settings.hull);
    let (start, from) = place.resolve(map, hull);
    let ride_with = |also| {
        map.also.set(also);
        rider.ride(start, Aabb::EMPTY)
    };
    let (ride, ride_note) = if map.trace(hull, start.origin, start.origin).starts_solid {
        (None, Some("the start is inside something solid"))
    } else if let Some(ride) = ride_with(Also::Nothing) {
        (Some(ride), None)
    } else if let Some(ride) = ride_with(Also::AllBoosters) {
        (
            Some(ride),
            Some("needs a booster that starts disabled or has a filter"),
        )
    } else {
        (None, Some("nothing launches the player"))
    };
    RideFrom {
        from,
        ride,
        ride_note,
    }
}
