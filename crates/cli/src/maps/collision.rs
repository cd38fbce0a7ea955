//! Sweeps a standing player's hull through brushes and triangles.

use std::rc::Rc;

use glam::{DAffine3, DVec3};

use super::budget::Budget;

/// Half the hull's size. The player's origin is the middle of its underside.
pub const HALF_HULL: DVec3 = DVec3::new(16.0, 16.0, 36.0);
const ORIGIN_TO_CENTRE: DVec3 = DVec3::new(0.0, 0.0, HALF_HULL.z);
/// The gap that the engine leaves between a hull and what stopped it.
const GAP: f64 = 1.0 / 32.0;

#[derive(Clone, Copy)]
pub struct Aabb {
    pub min: DVec3,
    pub max: DVec3,
}

impl Aabb {
    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        let empty = Self {
            min: DVec3::INFINITY,
            max: DVec3::NEG_INFINITY,
        };
        empty.including(points)
    }

    pub fn including(self, points: impl IntoIterator<Item = DVec3>) -> Self {
        points
            .into_iter()
            .fold(self, |Self { min, max }, point| Self {
                min: min.min(point),
                max: max.max(point),
            })
    }

    pub fn grown(self, margin: DVec3) -> Self {
        Self {
            min: self.min - margin,
            max: self.max + margin,
        }
    }

    pub fn shifted(self, offset: DVec3) -> Self {
        Self {
            min: self.min + offset,
            max: self.max + offset,
        }
    }

    pub fn corners(self) -> [DVec3; 8] {
        let pick = |i: usize| glam::BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0);
        std::array::from_fn(|i| DVec3::select(pick(i), self.max, self.min))
    }

    pub fn placed(self, placement: &DAffine3) -> Self {
        Self::around(
            self.corners()
                .map(|corner| placement.transform_point3(corner)),
        )
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    /// Where a player's origin is when the hull touches this box.
    pub fn touching_origins(self) -> Self {
        self.grown(HALF_HULL).shifted(-ORIGIN_TO_CENTRE)
    }

    /// The space that the hull takes up when its origin is anywhere in this box.
    pub fn hulls(self) -> Self {
        self.grown(HALF_HULL + GAP).shifted(ORIGIN_TO_CENTRE)
    }
}

#[derive(Clone, Copy)]
pub struct Side {
    pub normal: DVec3,
    pub distance: f64,
    /// No face: a plane along an edge, which only a box can hit.
    pub bevel: bool,
}

#[derive(Clone)]
pub enum Shape {
    Brush(Rc<[Side]>),
    /// Clockwise when seen from its front.
    Triangle([DVec3; 3]),
}

#[derive(Clone)]
pub struct Solid {
    pub bounds: Aabb,
    pub shape: Shape,
}

#[derive(Clone, Copy)]
pub enum Trace {
    Clear,
    Hit {
        fraction: f64,
        side: Side,
    },
    /// Inside a solid from the start, and at least until this fraction of the path.
    Stuck {
        until: f64,
    },
}

impl Trace {
    pub fn fraction(&self) -> f64 {
        match self {
            Self::Clear => 1.0,
            Self::Hit { fraction, .. } => *fraction,
            Self::Stuck { .. } => -1.0,
        }
    }
}

fn normal_of([a, b, c]: &[DVec3; 3]) -> DVec3 {
    (c - a).cross(b - a).normalize_or_zero()
}

/// A hull's path, cut down side by side to the part that lies within one convex solid.
struct Sweep<'a> {
    centre: DVec3,
    path: DVec3,
    enter: f64,
    leave: f64,
    entered: Option<Side>,
    budget: &'a Budget,
}

impl Sweep<'_> {
    /// `None` once nothing of the path is left.
    #[inline(always)]
    fn cut(&mut self, side: Side) -> Option<()> {
        // Rounding must not let a bevel win over the face that it lies in.
        const TIE: f64 = 1e-9;
        self.budget.spend(1);
        let reach = side.distance + side.normal.abs().dot(HALF_HULL);
        let before = side.normal.dot(self.centre) - reach;
        let after = before + side.normal.dot(self.path);
        match (before > 0.0, after > 0.0) {
            (true, true) => return None,
            (true, false) => {
                let fraction = (before - GAP) / (before - after);
                if fraction > self.enter + TIE {
                    (self.enter, self.entered) = (fraction, Some(side));
                }
            }
            (false, true) => self.leave = self.leave.min((before + GAP) / (before - after)),
            (false, false) => {}
        }
        (self.enter < self.leave).then_some(())
    }

    /// Cuts by the two planes at right angles to `axis` that enclose a triangle.
    #[inline(always)]
    fn cut_across(&mut self, axis: DVec3, [a, b, c]: &[DVec3; 3], bevel: bool) -> Option<()> {
        let Some(normal) = axis.try_normalize() else {
            return Some(());
        };
        let extent = DVec3::new(a.dot(normal), b.dot(normal), c.dot(normal));
        self.cut(Side {
            normal,
            distance: extent.max_element(),
            bevel,
        })?;
        self.cut(Side {
            normal: -normal,
            distance: -extent.min_element(),
            bevel,
        })
    }

    /// Tries each direction that can separate a box from a triangle, its face first.
    fn cut_triangle(&mut self, corners: &[DVec3; 3]) -> Option<()> {
        let normal = normal_of(corners);
        // A displacement does not stop what comes from behind.
        if normal.dot(self.path) > GAP {
            return None;
        }
        self.cut_across(normal, corners, false)?;
        let [a, b, c] = *corners;
        for axis in DVec3::AXES {
            self.cut_across(axis, corners, true)?;
            for edge in [b - a, c - b, a - c] {
                self.cut_across(edge.cross(axis), corners, true)?;
            }
        }
        Some(())
    }
}

impl Solid {
    pub fn has_side(&self, wanted: impl Fn(DVec3) -> bool) -> bool {
        match &self.shape {
            Shape::Brush(sides) => sides.iter().any(|side| wanted(side.normal)),
            Shape::Triangle(corners) => wanted(normal_of(corners)),
        }
    }

    /// `None` unless the hull is stopped before the fraction `within` of its path.
    fn trace(&self, origin: DVec3, path: DVec3, within: f64, budget: &Budget) -> Option<Trace> {
        let mut sweep = Sweep {
            centre: origin + ORIGIN_TO_CENTRE,
            path,
            enter: f64::NEG_INFINITY,
            leave: within,
            entered: None,
            budget,
        };
        match &self.shape {
            Shape::Brush(sides) => sides.iter().try_for_each(|&side| sweep.cut(side))?,
            Shape::Triangle(corners) => sweep.cut_triangle(corners)?,
        }
        let fraction = sweep.enter.max(0.0);
        Some(sweep.entered.map_or(
            Trace::Stuck {
                until: sweep.leave.max(0.0),
            },
            |side| Trace::Hit { fraction, side },
        ))
    }
}

/// Solids in a hierarchy of bounding boxes.
pub struct Solids<'a> {
    bounds: Aabb,
    members: &'a [Solid],
    halves: Option<Box<[Solids<'a>; 2]>>,
    budget: &'a Budget,
}

impl<'a> Solids<'a> {
    pub fn new(members: &'a mut [Solid], budget: &'a Budget) -> Self {
        const LEAF_SIZE: usize = 4;
        budget.spend(members.len());
        let bounds = Aabb::around(members.iter().flat_map(|it| [it.bounds.min, it.bounds.max]));
        if members.len() <= LEAF_SIZE {
            return Self {
                bounds,
                members,
                halves: None,
                budget,
            };
        }
        let centre = |solid: &Solid| solid.bounds.min + solid.bounds.max;
        let spread = Aabb::around(members.iter().map(centre));
        let (axis, middle) = ((spread.max - spread.min).max_position(), members.len() / 2);
        members.select_nth_unstable_by(middle, |a, b| centre(a)[axis].total_cmp(&centre(b)[axis]));
        let (low, high) = members.split_at_mut(middle);
        let halves = Some(Box::new([Self::new(low, budget), Self::new(high, budget)]));
        Self {
            bounds,
            members: &[],
            halves,
            budget,
        }
    }

    pub fn touch(&self, origin: DVec3) -> bool {
        matches!(self.trace(origin, DVec3::ZERO), Trace::Stuck { .. })
    }

    /// The first thing that a player meets on moving from `origin` by `path`.
    pub fn trace(&self, origin: DVec3, path: DVec3) -> Trace {
        let mut first = Trace::Clear;
        self.visit(
            &Aabb::around([origin, origin + path]).hulls(),
            &mut |solid| {
                if !matches!(first, Trace::Stuck { .. }) {
                    let trace = solid.trace(origin, path, first.fraction(), self.budget);
                    first = trace
                        .filter(|it| it.fraction() < first.fraction())
                        .unwrap_or(first);
                }
            },
        );
        first
    }

    fn visit(&self, space: &Aabb, action: &mut impl FnMut(&Solid)) {
        self.budget.spend(1);
        if !self.bounds.overlaps(space) {
            return;
        }
        self.members
            .iter()
            .filter(|solid| solid.bounds.overlaps(space))
            .for_each(&mut *action);
        for half in self.halves.as_deref().into_iter().flatten() {
            half.visit(space, action);
        }
    }
}
