//! Both flights from one start, and what the fix changes. [`Ride`] is `launch` and `ride` in the JSON.

use glam::Vec3;
use nojump_movement::simulation::{End, Fix, Flight, Player, Settings, Slide, World};
use serde::Serialize;

use super::aabb::Aabb;
use super::picture;
use super::start::Start;
use super::world::Map;

/// Into how many starts one tick's travel is divided.
const PHASES: usize = 8;
/// Around a boost, in units and in travel: room for a slower server or a faster player.
const SPARE_UNITS: f32 = 32.0;
const SPARE_SECONDS: f32 = 0.03;
/// The fastest that is allowed for: twice sv_maxvelocity.
const MAX_SPEED: f32 = 7000.0;

#[derive(Serialize)]
pub struct Ride {
    pub slope_degrees: f64,
    normal: [f64; 3],
    position: [f64; 3],
    distance_after_trigger: f64,
    speed_at_slope: f64,
    pub speed_with_fix: f64,
    pub speed_without_fix: f64,
    rise_with_fix: f64,
    rise_without_fix: f64,
    pub end_with_fix: Ending,
    pub end_without_fix: Ending,
    pub distance_between_ends: f64,
    pub depends_on_phase: bool,
    pub kept_by_default: bool,
    pub make_up_push_speed: Option<f64>,
    pub setpos: String,
    pub exempt: Option<Corners>,
    /// The speed at the slope that the flight with the fix lacks.
    #[serde(skip)]
    pub shortfall: f32,
    /// As SVG, if it was asked for.
    #[serde(skip)]
    pub picture: Box<str>,
}

#[derive(Serialize)]
pub struct Ending {
    pub outcome: &'static str,
    position: [f64; 3],
}

#[derive(Serialize, Clone, Copy)]
pub struct Corners {
    pub min: [f64; 3],
    pub max: [f64; 3],
}

impl From<Aabb> for Corners {
    fn from(Aabb { min, max }: Aabb) -> Self {
        Self {
            min: rounded(min, 2),
            max: rounded(max, 2),
        }
    }
}

pub fn round(value: f32, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    // Adding zero turns -0 into 0.
    (f64::from(value) * scale).round() / scale + 0.0
}

pub fn rounded(vector: Vec3, decimals: i32) -> [f64; 3] {
    vector.to_array().map(|value| round(value, decimals))
}

fn outcome(end: End) -> &'static str {
    match end {
        End::Lands => "lands",
        End::Teleported => "teleported",
        End::Adrift => "adrift",
    }
}

/// Opposite corners of the room that a boost needs in a box.
pub fn room_for(origin: Vec3, velocity: Vec3) -> [Vec3; 2] {
    let margin = SPARE_UNITS + velocity.truncate().length().min(MAX_SPEED) * SPARE_SECONDS;
    [origin - margin, origin + margin]
}

pub struct Rider<'a> {
    pub map: &'a Map,
    pub settings: Settings,
    pub draws: bool,
}

impl<'a> Rider<'a> {
    pub fn player(&self, start: Start, fix: Fix) -> Player<'a, Map> {
        Player::new(self.map, self.settings, fix, start.origin, start.yaw)
    }

    /// The same start at other phases of the tick: further on, by parts of one tick's travel.
    pub fn phases(&self, start: Start, speed: f32) -> impl Iterator<Item = Start> {
        let trace = |from, to| self.map.trace(self.settings.hull, from, to);
        let step = speed.min(MAX_SPEED) * self.settings.tick / PHASES as f32;
        (1..PHASES).filter_map(move |phase| {
            let shift = step * phase as f32;
            let ahead = start.origin + start.heading() * shift;
            if !trace(ahead, ahead).starts_solid {
                return Some(Start::new(ahead, start.yaw));
            }
            let down = trace(ahead + Vec3::Z * (shift + 1.0), ahead);
            (!down.starts_solid).then(|| Start::new(down.end + Vec3::Z, start.yaw))
        })
    }

    /// The first slide, within as many ticks.
    fn slide(&self, start: Start, ticks: usize) -> Option<Slide> {
        let mut player = self.player(start, Fix::Off);
        (0..ticks).find_map(|_| {
            player.tick();
            player.slide
        })
    }

    /// The box is `exempt` and what this ride needs. `None` if the player is never launched.
    pub fn ride(&self, start: Start, exempt: Aabb) -> Option<Ride> {
        let flights @ [with_fix, without_fix] =
            &[Fix::Everywhere, Fix::Off].map(|fix| self.player(start, fix).fly());
        let launch = without_fix.launch.or(with_fix.launch)?;
        let [fixed, boosted] = flights
            .each_ref()
            .map(|it| it.launch.unwrap_or(launch).velocity);
        let (position, normal, approach) = match launch.contact {
            Some(contact) => (contact.origin, contact.normal, contact.velocity),
            None => (
                without_fix.path[launch.tick.min(without_fix.path.len() - 1)],
                Vec3::Z,
                boosted,
            ),
        };

        let others = self.phases(start, approach.length());
        let slides: Vec<_> = others
            .filter_map(|it| self.slide(it, launch.tick + 2))
            .collect();
        let kept_by_default = without_fix.boosts.iter().all(|it| it.is_map_pushing);
        let is_pushed = without_fix.boosts.first().map(|it| it.is_map_pushing);
        let depends_on_phase = slides
            .iter()
            .any(|slide| slide.is_boosted().then_some(slide.is_map_pushing) != is_pushed);
        // With every boost of the flight in the box, a ride through the box repeats the flight.
        let own = (slides.iter().filter(|slide| slide.is_boosted())).chain(&without_fix.boosts);
        let rooms = own.flat_map(|boost| room_for(boost.origin, boost.without_fix));
        let Aabb { min, max } = exempt.including(rooms);
        let exempt = Aabb {
            min: min.floor(),
            max: max.ceil(),
        };

        // The next tick turns both velocities along the slope, and what is left decides the flight.
        let [fixed_slide, boosted_slide] =
            [fixed, boosted].map(|it| it.reject_from_normalized(normal).length());
        let ending = |flight: &Flight| Ending {
            outcome: outcome(flight.end),
            position: rounded(flight.last_origin(), 2),
        };
        Some(Ride {
            slope_degrees: round(normal.z.min(1.0).acos().to_degrees(), 2),
            normal: rounded(normal, 6),
            position: rounded(position, 2),
            distance_after_trigger: round(launch.coasted, 2),
            speed_at_slope: round(approach.length(), 2),
            speed_with_fix: round(fixed.length(), 2),
            speed_without_fix: round(boosted.length(), 2),
            rise_with_fix: round(with_fix.rise(), 2),
            rise_without_fix: round(without_fix.rise(), 2),
            end_with_fix: ending(with_fix),
            end_without_fix: ending(without_fix),
            distance_between_ends: round(
                with_fix.last_origin().distance(without_fix.last_origin()),
                2,
            ),
            depends_on_phase,
            kept_by_default,
            make_up_push_speed: None,
            setpos: start.to_string(),
            exempt: (!exempt.is_empty()).then(|| exempt.into()),
            shortfall: approach.length() * (boosted_slide / fixed_slide - 1.0),
            picture: if self.draws {
                picture::draw(self.map, start, flights).into()
            } else {
                Box::default()
            },
        })
    }
}

impl Ride {
    pub fn changes_outcome(&self) -> bool {
        let is_teleported = |ending: &Ending| ending.outcome == outcome(End::Teleported);
        is_teleported(&self.end_with_fix) != is_teleported(&self.end_without_fix)
    }
}
