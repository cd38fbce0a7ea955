//! Sweeps a hull through one brush or triangle, leaving the gaps that the engine leaves.

use std::ops::Range;

use glam::Vec3;
use nojump_movement::simulation::{GAP, Hull, Trace};

use super::aabb::Aabb;
use super::budget::Budget;

#[derive(Clone, Copy)]
pub struct Side {
    pub normal: Vec3,
    pub distance: f32,
    /// No face: a plane along an edge, which only a box can hit.
    pub bevel: bool,
}

#[derive(Clone)]
pub enum Shape {
    /// Where its sides are in the map's list.
    Brush(Range<usize>),
    /// Its corners are clockwise when seen from the front.
    Triangle { corners: [Vec3; 3], normal: Vec3 },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Solid {
        belt: Vec3,
    },
    Water,
    /// The index of its entity.
    Trigger(usize),
}

impl Role {
    pub const STILL: Self = Self::Solid { belt: Vec3::ZERO };
}

#[derive(Clone)]
pub struct Solid {
    pub bounds: Aabb,
    pub shape: Shape,
    pub role: Role,
}

impl Solid {
    pub fn triangle(corners @ [a, b, c]: [Vec3; 3]) -> Self {
        let normal = (c - a).cross(b - a).normalize_or_zero();
        Self {
            bounds: Aabb::around(corners),
            shape: Shape::Triangle { corners, normal },
            role: Role::STILL,
        }
    }
}

/// A hull's way from one place to another.
pub struct Sweep<'a> {
    /// The hull's centre at both ends.
    from: Vec3,
    to: Vec3,
    half: Vec3,
    sides: &'a [Side],
    budget: &'a Budget,
}

/// The part of a sweep that lies within one convex solid, as fractions of its path.
struct Overlap {
    enter: f32,
    leave: f32,
    /// A solid that is entered later than this is of no interest.
    limit: f32,
    /// The normal of the side that was entered, and whether it is a bevel. `None` if the hull starts inside.
    entered: Option<(Vec3, bool)>,
}

impl Overlap {
    /// Cuts by a side, given the hull's height over it at both ends. `None` once nothing is left.
    fn cut(&mut self, [before, after]: [f32; 2], normal: Vec3, bevel: bool) -> Option<()> {
        match (before > 0.0, after > 0.0) {
            (true, true) => return None,
            (true, false) => {
                let fraction = (before - GAP) / (before - after);
                if fraction > self.enter {
                    (self.enter, self.entered) = (fraction, Some((normal, bevel)));
                }
            }
            (false, true) => self.leave = self.leave.min((before + GAP) / (before - after)),
            (false, false) => {}
        }
        (self.enter < self.limit).then_some(())
    }
}

impl<'a> Sweep<'a> {
    pub fn new(hull: Hull, from: Vec3, to: Vec3, sides: &'a [Side], budget: &'a Budget) -> Self {
        let centre = from + hull.min.midpoint(hull.max);
        Self {
            from: centre,
            to: centre + (to - from),
            half: (hull.max - hull.min) / 2.0,
            sides,
            budget,
        }
    }

    pub fn meets(&self, solid: &Solid) -> bool {
        self.overlap(solid, 1.0).is_some()
    }

    /// Shortens `trace` if the solid stops the hull sooner. Its end is left to the caller.
    pub fn clip(&self, solid: &Solid, belt: Vec3, trace: &mut Trace) {
        let Some(overlap) = self.overlap(solid, trace.fraction) else {
            return;
        };
        match overlap.entered {
            None if overlap.leave.is_finite() => trace.starts_solid = true,
            None => (trace.starts_solid, trace.stays_solid, trace.fraction) = (true, true, 0.0),
            Some((normal, bevel)) if trace.fraction > 0.0 => {
                trace.fraction = overlap.enter.max(0.0);
                (trace.normal, trace.is_edge, trace.belt) = (normal, bevel, belt);
            }
            Some(_) => {}
        }
    }

    fn overlap(&self, solid: &Solid, limit: f32) -> Option<Overlap> {
        const NEAR_MISS: f32 = 0.001;
        let mut overlap = Overlap {
            enter: f32::NEG_INFINITY,
            leave: f32::INFINITY,
            limit,
            entered: None,
        };
        let counts = match &solid.shape {
            Shape::Brush(sides) => {
                self.budget.spend(sides.len());
                for side in &self.sides[sides.clone()] {
                    let heights = self.heights(side.normal, side.distance);
                    overlap.cut(heights, side.normal, side.bevel)?;
                }
                overlap.entered.is_none() || overlap.enter.max(0.0) < overlap.leave
            }
            &Shape::Triangle { corners, normal } => {
                self.cut_triangle(&mut overlap, corners, normal, solid.bounds)?;
                // A displacement lets go of a hull that is already in it.
                match overlap.entered {
                    Some(_) => overlap.enter < overlap.leave + NEAR_MISS,
                    None => self.from == self.to,
                }
            }
        };
        counts.then_some(overlap)
    }

    /// How far the hull is in front of a plane, at both ends of its way.
    fn heights(&self, normal: Vec3, distance: f32) -> [f32; 2] {
        let reach = distance + normal.abs().dot(self.half);
        [normal.dot(self.from) - reach, normal.dot(self.to) - reach]
    }

    /// Tries each direction that can separate a box from a triangle.
    fn cut_triangle(
        &self,
        overlap: &mut Overlap,
        [a, b, c]: [Vec3; 3],
        face: Vec3,
        bounds: Aabb,
    ) -> Option<()> {
        const SAME_PLANE: f32 = 0.99999;
        self.budget.spend(1);
        // A displacement does not stop what comes from behind.
        if face.dot(self.to - self.from) > GAP {
            return None;
        }
        overlap.cut(self.heights(face, face.dot(a)), face, false)?;
        self.budget.spend(16);
        if self.from == self.to {
            overlap.cut(self.heights(-face, -face.dot(a)), -face, true)?;
        }
        let (low, high) = (bounds.min - self.half, bounds.max + self.half);
        for (i, axis) in Vec3::AXES.into_iter().enumerate() {
            let (from, to) = (self.from[i], self.to[i]);
            overlap.cut([from - high[i], to - high[i]], axis, true)?;
            overlap.cut([low[i] - from, low[i] - to], -axis, true)?;
        }
        for (on, next, off) in [(a, b, c), (b, c, a), (c, a, b)] {
            for axis in [Vec3::Z, Vec3::X, Vec3::Y] {
                let across = (next - on).cross(axis);
                let outward = across * across.dot(on - off).signum();
                let [before, after] = self.heights(outward, outward.dot(on));
                if before > 0.0 || after > 0.0 {
                    let scale = outward.length_recip();
                    // Rounding must not let an edge win over the face that it lies in.
                    if outward.dot(face) * scale < SAME_PLANE {
                        overlap.cut([before * scale, after * scale], outward * scale, true)?;
                    }
                }
            }
        }
        Some(())
    }
}
