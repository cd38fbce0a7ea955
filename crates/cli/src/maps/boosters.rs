//! Judges each `trigger_push` of one map. The types here are the `--json` output.

use std::path::Path;

use anyhow::{Result, ensure};
use glam::DVec3;
use nojump_formats::map_rules::Bounds;
use serde::Serialize;

use super::brushes::{ANY_CONTENTS, Brushes};
use super::budget::Budget;
use super::collision::Aabb;
use super::entities::{self, Entity};
use super::lumps::{Bsp, Lump};
use super::physics;
use super::runs::{self, Contact, Contacts, Push};
use super::world::World;

/// The spawn flags "clients", "everything" and "only clients not in vehicles".
const TOUCHES_PLAYERS: u32 = 0x1 | 0x40 | 0x200;
const ONLY_IN_VEHICLES: u32 = 0x20;
const PUSHES_ONCE: u32 = 0x80;
/// What the game makes of a speed of 0.
const DEFAULT_SPEED: f64 = 100.0;
/// A direction's part that is smaller than this is rounding.
const NEGLIGIBLE: f64 = 1e-6;
/// As many entities as the engine can have in play.
const MAX_BOOSTERS: usize = 4096;
/// Two ticks at 66 a second: room for a slower server or a faster player.
const LEAD_SECONDS: f64 = 0.03;
/// The fastest that the lead allows for: twice sv_maxvelocity.
const MAX_LEAD_SPEED: f64 = 7000.0;

#[derive(Serialize)]
pub struct Booster {
    pub name: String,
    pub model: String,
    bounds: Option<Corners>,
    direction: [f64; 3],
    pub speed: f64,
    flagged: bool,
    verdict: Verdict,
    pub notes: Vec<&'static str>,
    pub launch: Option<Launch>,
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

#[derive(Serialize)]
pub struct Launch {
    pub slope_degrees: f64,
    normal: [f64; 3],
    position: [f64; 3],
    distance_after_trigger: f64,
    speed_at_slope: f64,
    pub speed_with_fix: f64,
    pub speed_without_fix: f64,
    pub make_up_push_speed: f64,
    pub setpos: String,
    pub exempt: Corners,
}

#[derive(Serialize, Clone, Copy)]
pub struct Corners {
    min: [f64; 3],
    max: [f64; 3],
}

impl From<Aabb> for Corners {
    fn from(Aabb { min, max }: Aabb) -> Self {
        Self {
            min: rounded(min, 2),
            max: rounded(max, 2),
        }
    }
}

impl From<Corners> for Bounds {
    fn from(Corners { min, max }: Corners) -> Self {
        let [min, max] = [min, max].map(|corner| corner.map(|value| value as f32));
        Self { min, max }
    }
}

fn round(value: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    // Adding zero turns -0 into 0.
    (value * scale).round() / scale + 0.0
}

fn rounded(vector: DVec3, decimals: i32) -> [f64; 3] {
    vector.to_array().map(|value| round(value, decimals))
}

pub fn scan(path: &Path, entry_speed: f64) -> Result<Vec<Booster>> {
    let mut bsp = Bsp::open(path)?;
    let text = bsp.take(Lump::Entities)?;
    let entities = entities::parse(&text)?;
    let triggers: Vec<_> = entities
        .iter()
        .filter(|it| it.class() == "trigger_push")
        .collect();
    if triggers.is_empty() {
        return Ok(Vec::new());
    }
    ensure!(
        triggers.len() <= MAX_BOOSTERS,
        "over the limit of {MAX_BOOSTERS} boosters"
    );
    let budget = Budget::default();
    let mut brushes = Brushes::read(&mut bsp)?;
    let world = World::read(&mut bsp, &mut brushes, &entities, &budget)?;
    let judge = |trigger| judge(trigger, entry_speed, &mut brushes, &world, &budget);
    triggers.into_iter().map(judge).collect()
}

fn judge(
    trigger: &Entity,
    entry_speed: f64,
    brushes: &mut Brushes,
    world: &World,
    budget: &Budget,
) -> Result<Booster> {
    // The game turns this into the trigger's own axes at spawn, and back on each touch.
    let direction = trigger.rotation("pushdir").x_axis;
    let speed = Some(trigger.number("speed"))
        .filter(|&speed| speed != 0.0)
        .unwrap_or(DEFAULT_SPEED);
    let level = direction.with_z(0.0);
    let once = trigger.has_any_flag(PUSHES_ONCE);
    let placement = trigger.placement();
    let model = trigger.model().filter(|&model| brushes.has_model(model));
    let bounds = model
        .map(|model| brushes.bounds(model, &placement))
        .transpose()?;

    let mut launch = None;
    let verdict = match model.zip(bounds) {
        None => Verdict::NoModel,
        _ if !trigger.has_any_flag(TOUCHES_PLAYERS) || trigger.has_any_flag(ONLY_IN_VEHICLES) => {
            Verdict::IgnoresPlayers
        }
        _ if level.length() < NEGLIGIBLE => Verdict::Vertical,
        // Only an impulse takes a player off the ground for longer than the rest of the tick.
        _ if once && physics::leaves_ground(direction * speed) => Verdict::Lifts,
        Some((model, bounds)) => {
            let push = Push {
                heading: level.normalize() * speed.signum(),
                speed: level.length() * speed.abs(),
                entry_speed,
                once,
            };
            let mut volume = brushes.solids(model, &placement, ANY_CONTENTS, budget)?;
            let contacts = runs::find(&push, &mut volume, bounds, world, budget)?;
            launch = Launch::worst(&contacts, &push, speed);
            if launch.is_some() {
                Verdict::Slides
            } else {
                Verdict::NoSlide
            }
        }
    };
    let notes = [
        (trigger.starts_disabled(), "starts disabled"),
        (!trigger.text("filtername").is_empty(), "has a filter"),
        (!trigger.text("parentname").is_empty(), "has a parent"),
        (once, "pushes once"),
        (direction.z * speed.signum() > NEGLIGIBLE, "pushes upward"),
    ];
    Ok(Booster {
        name: trigger.text("targetname").into_owned(),
        model: trigger.text("model").into_owned(),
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

/// The launch speeds with the fix and without it.
fn speeds(contact: &Contact) -> [f64; 2] {
    [physics::with_fix, physics::without_fix]
        .map(|launch| launch(contact.velocity, contact.side.normal).length())
}

impl Launch {
    /// The figures of the lane that loses most, nearest the middle among equals.
    fn worst(contacts: &Contacts, push: &Push, trigger_speed: f64) -> Option<Self> {
        let middle = contacts.first.len() / 2;
        let (_, contact) = contacts
            .first
            .iter()
            .enumerate()
            .max_by_key(|(lane, contact)| {
                let [with_fix, without_fix] = speeds(contact);
                // A lane that only grazes a ramp's edge does not speak for the ramp.
                (
                    !contact.side.bevel,
                    (without_fix - with_fix).round() as i64,
                    std::cmp::Reverse(lane.abs_diff(middle)),
                )
            })?;
        let [with_fix, without_fix] = speeds(contact);
        let speed = contact.velocity.length();
        // The launch speed is in proportion to the speed at the slope.
        let shortfall = speed * (without_fix / with_fix - 1.0);
        // The move that meets the slope starts up to one tick before it.
        let lead = (push.entry_speed + push.speed).min(MAX_LEAD_SPEED) * LEAD_SECONDS;
        let exempt = contacts.origins.grown(DVec3::splat(lead));
        let [x, y, z] = rounded(contact.start + DVec3::Z, 2);
        let yaw = round(push.heading.truncate().to_angle().to_degrees(), 0);
        Some(Self {
            slope_degrees: round(contact.side.normal.angle_between(DVec3::Z).to_degrees(), 2),
            normal: rounded(contact.side.normal, 6),
            position: rounded(contact.origin, 2),
            distance_after_trigger: round(contact.coasted, 2),
            speed_at_slope: round(speed, 2),
            speed_with_fix: round(with_fix, 2),
            speed_without_fix: round(without_fix, 2),
            make_up_push_speed: round(trigger_speed * (1.0 + shortfall / push.speed), 2),
            setpos: format!("setpos {x} {y} {z}; setang 0 {yaw} 0"),
            exempt: Aabb {
                min: exempt.min.floor(),
                max: exempt.max.ceil(),
            }
            .into(),
        })
    }

    pub fn loss(&self) -> f64 {
        self.speed_without_fix - self.speed_with_fix
    }
}
