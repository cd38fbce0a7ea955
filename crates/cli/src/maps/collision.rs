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
        let (mut min, mut max) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
        for point in points {
            (min, max) = (min.min(point), max.max(point));
        }
        Self { min, max }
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
    Hit { fraction: f64, side: Side },
    Stuck,
}

impl Trace {
    pub fn fraction(&self) -> f64 {
        match self {
            Self::Clear => 1.0,
            Self::Hit { fraction, .. } => *fraction,
            Self::Stuck => -1.0,
        }
    }
}

fn normal_of([a, b, c]: &[DVec3; 3]) -> DVec3 {
    (c - a).cross(b - a).normalize_or_zero()
}

/// The planes that can separate a box from a triangle, its face first.
fn sides_of(corners: &[DVec3; 3]) -> impl Iterator<Item = Side> {
    let edges = (0..3).map(|i| corners[(i + 1) % 3] - corners[i]);
    let bevels = edges.flat_map(|edge| DVec3::AXES.map(|axis| edge.cross(axis)));
    let bevels = DVec3::AXES
        .into_iter()
        .chain(bevels.filter_map(DVec3::try_normalize));
    let face = normal_of(corners).try_normalize();
    let axes = face.map(|normal| (normal, false)).into_iter();
    axes.chain(bevels.map(|normal| (normal, true)))
        .flat_map(|(axis, bevel)| {
            [axis, -axis].map(|normal| {
                let [a, b, c] = corners.map(|corner| corner.dot(normal));
                Side {
                    normal,
                    distance: a.max(b).max(c),
                    bevel,
                }
            })
        })
}

fn sweep(sides: impl Iterator<Item = Side>, centre: DVec3, path: DVec3, budget: &Budget) -> Trace {
    // Rounding must not let a bevel win over the face that it lies in.
    const TIE: f64 = 1e-9;
    let (mut enter, mut leave, mut entered) = (f64::NEG_INFINITY, 1.0_f64, None);
    for side in sides {
        budget.spend(1);
        let before = side.normal.dot(centre) - side.distance - side.normal.abs().dot(HALF_HULL);
        let after = before + side.normal.dot(path);
        if before > 0.0 {
            if after > 0.0 {
                return Trace::Clear;
            }
            let fraction = (before - GAP) / (before - after);
            if fraction > enter + TIE {
                (enter, entered) = (fraction, Some(side));
            }
        } else if after > 0.0 {
            leave = leave.min((before + GAP) / (before - after));
        }
    }
    match entered {
        None => Trace::Stuck,
        Some(side) if enter < leave => Trace::Hit {
            fraction: enter.max(0.0),
            side,
        },
        Some(_) => Trace::Clear,
    }
}

impl Solid {
    pub fn has_side(&self, wanted: impl Fn(DVec3) -> bool) -> bool {
        match &self.shape {
            Shape::Brush(sides) => sides.iter().any(|side| wanted(side.normal)),
            Shape::Triangle(corners) => wanted(normal_of(corners)),
        }
    }

    fn trace(&self, origin: DVec3, path: DVec3, budget: &Budget) -> Trace {
        let centre = origin + ORIGIN_TO_CENTRE;
        match &self.shape {
            Shape::Brush(sides) => sweep(sides.iter().copied(), centre, path, budget),
            // A displacement does not stop what comes from behind.
            Shape::Triangle(corners) if normal_of(corners).dot(path) > GAP => Trace::Clear,
            Shape::Triangle(corners) => sweep(sides_of(corners), centre, path, budget),
        }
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
        matches!(self.trace(origin, DVec3::ZERO), Trace::Stuck)
    }

    /// The first thing that a player meets on moving from `origin` by `path`.
    pub fn trace(&self, origin: DVec3, path: DVec3) -> Trace {
        let mut first = Trace::Clear;
        self.visit(
            &Aabb::around([origin, origin + path]).hulls(),
            &mut |solid| {
                let trace = solid.trace(origin, path, self.budget);
                if trace.fraction() < first.fraction() {
                    first = trace;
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
