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
}

/// Boxes laid out four abreast, so that the compiler tests four with each instruction.
#[derive(Clone, Debug, Default)]
pub struct Spots(Vec<Group>);

#[derive(Clone, Debug)]
#[repr(align(16))]
struct Group {
    min: [[f32; LANES]; 3],
    max: [[f32; LANES]; 3],
}

const LANES: usize = 4;

impl Spots {
    pub fn new(boxes: &[Bounds]) -> Self {
        let group = |boxes: &[Bounds]| {
            // A short group repeats its boxes.
            let abreast = |corner: fn(&Bounds) -> Vector| {
                array::from_fn(|axis| {
                    array::from_fn(|lane| corner(&boxes[lane % boxes.len()])[axis])
                })
            };
            Group {
                min: abreast(|bounds| bounds.min),
                max: abreast(|bounds| bounds.max),
            }
        };
        Self(boxes.chunks(LANES).map(group).collect())
    }

    /// The faces count as inside.
    #[inline]
    pub fn contains(&self, point: &Vector) -> bool {
        self.0.iter().any(|Group { min, max }| {
            let mut inside = [u32::MAX; LANES];
            for axis in 0..3 {
                for lane in 0..LANES {
                    let is_between =
                        (min[axis][lane] <= point[axis]) & (point[axis] <= max[axis][lane]);
                    inside[lane] &= if is_between { u32::MAX } else { 0 };
                }
            }
            inside != [0; LANES]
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
