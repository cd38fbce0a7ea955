//! Boxes in the map.

use std::str::FromStr;
use std::{array, fmt};

use nojump_movement::step::Vector;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vector,
    pub max: Vector,
}

impl Bounds {
    /// The box between two opposite corners, given in any order.
    pub fn between(a: Vector, b: Vector) -> Self {
        Self {
            min: array::from_fn(|axis| a[axis].min(b[axis])),
            max: array::from_fn(|axis| a[axis].max(b[axis])),
        }
    }

    /// The faces count as inside.
    #[inline]
    pub fn contains(&self, point: &Vector) -> bool {
        (0..3).all(|axis| self.min[axis] <= point[axis] && point[axis] <= self.max[axis])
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
        let ([x1, y1, z1], [x2, y2, z2]) = (self.min, self.max);
        write!(f, "{x1} {y1} {z1}  {x2} {y2} {z2}")
    }
}
