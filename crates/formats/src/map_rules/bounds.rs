//! Boxes in the map.

use std::fmt;
use std::str::FromStr;

use glam::Vec3A;
use nojump_movement::step::Vector;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds([Vec3A; 2]);

impl Bounds {
    /// The box between two opposite corners, given in any order.
    pub fn between(a: Vector, b: Vector) -> Self {
        let [a, b] = [a, b].map(Vec3A::from);
        Self([a.min(b), a.max(b)])
    }

    /// The least, and the greatest.
    pub fn corners(&self) -> [Vector; 2] {
        self.0.map(Vector::from)
    }

    /// The faces count as inside.
    #[inline]
    pub fn contains(&self, point: &Vector) -> bool {
        let ([min, max], point) = (self.0, Vec3A::from(*point));
        (min.cmple(point) & point.cmple(max)).all()
    }

    pub fn covers(&self, other: &Self) -> bool {
        other.corners().iter().all(|corner| self.contains(corner))
    }
}

impl FromStr for Bounds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_whitespace().map(|word| {
            // A comma inside a word could be a decimal point, so only a trailing one separates.
            let number = word.trim_end_matches(',').parse::<f32>().ok();
            (number.filter(|number| number.is_finite()))
                .ok_or_else(|| format!("{word:?} is not a number such as -128 or 64.5"))
        });
        match numbers.collect::<Result<Vec<_>, _>>()?[..] {
            [x1, y1, z1, x2, y2, z2] => Ok(Self::between([x1, y1, z1], [x2, y2, z2])),
            ref other => Err(format!(
                "a box takes 6 numbers, x y z of two opposite corners, but this has {}",
                other.len()
            )),
        }
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [[x1, y1, z1], [x2, y2, z2]] = self.corners();
        write!(f, "{x1} {y1} {z1}  {x2} {y2} {z2}")
    }
}
