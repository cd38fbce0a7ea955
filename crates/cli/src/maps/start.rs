//! Where a ride starts, in the words of the game's console.

use std::fmt;
use std::str::FromStr;

use glam::{Vec2, Vec3};
use nojump_movement::simulation::{GROUND_REACH, Hull, World};
use nojump_movement::step::is_ground;

/// Above the feet, in both games.
const EYES: f32 = 64.0;
const DUCKED_EYES: f32 = 46.0;
/// Twice the engine's largest coordinate.
const FAR: f32 = 32768.0;

/// The player's feet, and the way they run.
#[derive(Clone, Copy)]
pub struct Start {
    pub origin: Vec3,
    pub yaw: f32,
}

impl Start {
    /// Rounded as it is printed, so that the printed start gives the same ride.
    pub fn new(origin: Vec3, yaw: f32) -> Self {
        // Adding zero turns -0 into 0.
        let round = |value: f32| (value * 100.0).round() / 100.0 + 0.0;
        Self {
            origin: origin.map(round),
            yaw: round(yaw),
        }
    }

    pub fn heading(self) -> Vec3 {
        Vec2::from_angle(self.yaw.to_radians()).extend(0.0)
    }
}

impl fmt::Display for Start {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Vec3 { x, y, z }, yaw) = (self.origin, self.yaw);
        write!(f, "setpos {x} {y} {z}; setang 0 {yaw} 0")
    }
}

/// A `setpos` that the user gave, which may be of the eyes or of the feet.
#[derive(Clone, Copy)]
pub struct Place {
    given: Start,
    /// `getpos_exact` gives the feet.
    is_exact: bool,
    /// `getpos` prints six decimals, and we never do.
    has_six_decimals: bool,
}

impl FromStr for Place {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "give 'setpos X Y Z; setang PITCH YAW ROLL', as getpos prints it";
        let text = text.to_ascii_lowercase().replace(';', " ");
        let words: Vec<_> = text.split_whitespace().collect();
        let [
            verb @ ("setpos" | "setpos_exact"),
            x,
            y,
            z,
            "setang" | "setang_exact",
            pitch,
            yaw,
            ref roll @ ..,
        ] = words[..]
        else {
            return Err(FORM);
        };
        let number = |word: &str| {
            word.parse()
                .ok()
                .filter(|it: &f32| it.abs() <= FAR)
                .ok_or(FORM)
        };
        if roll.len() > 1 || roll.iter().chain([&pitch]).any(|it| number(it).is_err()) {
            return Err(FORM);
        }
        Ok(Self {
            given: Start {
                origin: Vec3::new(number(x)?, number(y)?, number(z)?),
                yaw: number(yaw)?,
            },
            is_exact: verb == "setpos_exact",
            has_six_decimals: z.split_once('.').is_some_and(|(_, it)| it.len() == 6),
        })
    }
}

impl Place {
    /// The start, and which part of the body was given. The floor decides. In the air, the way of writing does.
    pub fn resolve(self, world: &impl World, hull: Hull) -> (Start, &'static str) {
        let Start { origin, yaw } = self.given;
        let lowered = |height: f32| origin - Vec3::Z * height;
        if self.is_exact || stand(world, hull, origin).is_some() {
            return (self.given, "feet");
        }
        let origin = match stand(world, hull, lowered(EYES)) {
            Some(feet) => feet,
            None if !self.has_six_decimals => return (self.given, "feet"),
            None => world.trace(hull, lowered(DUCKED_EYES), lowered(EYES)).end,
        };
        (Start { origin, yaw }, "eyes")
    }
}

/// Whether [`Place::resolve`] would take these feet for eyes.
pub fn looks_like_eyes(world: &impl World, hull: Hull, origin: Vec3) -> bool {
    stand(world, hull, origin - Vec3::Z * EYES).is_some()
}

/// `feet`, if a player stands there. They are lifted if rounding has put them in the floor.
fn stand(world: &impl World, hull: Hull, feet: Vec3) -> Option<Vec3> {
    const ROUNDING: f32 = 0.75;
    let down = world.trace(
        hull,
        feet + Vec3::Z * ROUNDING,
        feet - Vec3::Z * GROUND_REACH,
    );
    (is_ground(down.normal.z) && !down.starts_solid).then(|| feet.max(down.end))
}
