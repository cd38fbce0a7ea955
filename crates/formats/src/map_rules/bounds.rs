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
    #[expect(
        clippy::neg_cmp_op_on_partial_ord,
        reason = "`>=` costs an instruction, and `<=` rejects NaN"
    )]
    pub fn contains(&self, &[x, y, z]: &Vector) -> bool {
        // As the first and the last four of six numbers, a box takes two comparisons and one branch.
        let ([x1, y1, z1], [x2, y2, z2]) = (self.min, self.max);
        let (first, at_most) = ([x1, y1, z1, x2], [x, y, z, f32::MAX]);
        let (last, at_least) = ([z1, x2, y2, z2], [f32::MIN, x, y, z]);
        (0..4).fold(true, |is_inside, i| {
            is_inside & (first[i] <= at_most[i]) & !(last[i] < at_least[i])
        })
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
