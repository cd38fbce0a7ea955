//! Boxes along the axes, and a tree that finds things by them.

use glam::{Affine3A, BVec3, Vec3, Vec3A};
use nojump_movement::simulation::Hull;

use super::budget::Budget;

#[derive(Clone, Copy)]
pub struct Aabb {
    pub min: Vec3,
    pub max: Vec3,
}

impl Aabb {
    pub const EMPTY: Self = Self {
        min: Vec3::INFINITY,
        max: Vec3::NEG_INFINITY,
    };

    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        Self::EMPTY.including(points)
    }

    pub fn including(self, points: impl IntoIterator<Item = Vec3>) -> Self {
        points
            .into_iter()
            .fold(self, |Self { min, max }, point| Self {
                min: min.min(point),
                max: max.max(point),
            })
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    pub fn grown(self, margin: f32) -> Self {
        Self {
            min: self.min - margin,
            max: self.max + margin,
        }
    }

    pub fn placed(self, placement: &Affine3A) -> Self {
        let pick = |i: usize| BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0);
        let corners = (0..8).map(|i| Vec3::select(pick(i), self.max, self.min));
        Self::around(corners.map(|corner| placement.transform_point3(corner)))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        (Vec3A::from(self.min).cmple(other.max.into())
            & Vec3A::from(other.min).cmple(self.max.into()))
        .all()
    }

    pub fn holds(&self, other: &Self) -> bool {
        (self.min.cmple(other.min) & other.max.cmple(self.max)).all()
    }

    /// Where the origin is when `hull` touches this box.
    pub fn touching_origins(self, hull: Hull) -> Self {
        Self {
            min: self.min - hull.max,
            max: self.max - hull.min,
        }
    }

    /// The space that `hull` takes up when its origin is anywhere in this box.
    pub fn hulls(self, hull: Hull) -> Self {
        Self {
            min: self.min + hull.min,
            max: self.max + hull.max,
        }
    }
}

/// Things in a hierarchy of bounding boxes.
pub struct Tree<T> {
    /// Each half of a range of them is a subtree.
    members: Vec<(Aabb, T)>,
    /// The bounds of each subtree. The halves of `i` are `2i + 1` and `2i + 2`.
    nodes: Vec<Aabb>,
}

const LEAF_SIZE: usize = 8;

impl<T> Tree<T> {
    pub fn new(mut members: Vec<(Aabb, T)>) -> Self {
        let leaves = members.len().div_ceil(LEAF_SIZE).next_power_of_two();
        let mut nodes = vec![Aabb::EMPTY; 2 * leaves];
        Self::split(&mut members, &mut nodes, 0);
        Self { members, nodes }
    }

    fn split(members: &mut [(Aabb, T)], nodes: &mut [Aabb], node: usize) {
        if members.len() <= LEAF_SIZE {
            nodes[node] = (members.iter()).fold(Aabb::EMPTY, |all, (bounds, _)| all.union(*bounds));
            return;
        }
        let centre = |(bounds, _): &(Aabb, T)| bounds.min + bounds.max;
        let spread = Aabb::around(members.iter().map(centre));
        let (axis, middle) = ((spread.max - spread.min).max_position(), members.len() / 2);
        members.select_nth_unstable_by(middle, |a, b| centre(a)[axis].total_cmp(&centre(b)[axis]));
        let (low, high) = members.split_at_mut(middle);
        Self::split(low, nodes, 2 * node + 1);
        Self::split(high, nodes, 2 * node + 2);
        nodes[node] = nodes[2 * node + 1].union(nodes[2 * node + 2]);
    }

    pub fn visit(&self, space: &Aabb, budget: &Budget, mut action: impl FnMut(&T)) {
        self.descend(&self.members, 0, space, budget, &mut action);
    }

    fn descend(
        &self,
        members: &[(Aabb, T)],
        node: usize,
        space: &Aabb,
        budget: &Budget,
        action: &mut impl FnMut(&T),
    ) {
        budget.spend(1);
        if !self.nodes[node].overlaps(space) {
        } else if members.len() <= LEAF_SIZE {
            budget.spend(members.len());
            let near = members.iter().filter(|(bounds, _)| bounds.overlaps(space));
            near.for_each(|(_, member)| action(member));
        } else {
            let (low, high) = members.split_at(members.len() / 2);
            self.descend(low, 2 * node + 1, space, budget, action);
            self.descend(high, 2 * node + 2, space, budget, action);
        }
    }
}
