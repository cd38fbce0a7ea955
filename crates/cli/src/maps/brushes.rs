//! The brushes of the world and of brush entities.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, ensure};
use glam::{Affine3A, Vec3};

use super::aabb::Aabb;
use super::budget::Budget;
use super::collision::{Role, Shape, Side, Solid};
use super::lumps::{Bsp, Lump};
use super::records::Records;

/// Solid, window, grate, moveable, player clip and monster: the game's MASK_PLAYERSOLID.
pub const STOPS_PLAYERS: u32 = 0x1 | 0x2 | 0x8 | 0x4000 | 0x1_0000 | 0x200_0000;
/// Water and slime.
const LIQUID: u32 = 0x10 | 0x20;
pub const WORLD_MODEL: usize = 0;
/// Four times the engine's largest coordinate.
const FAR: f32 = 65536.0;
const MAX_SIDES: usize = 1 << 20;
/// What visiting a node or a leaf's brush costs beside the test of a plane.
const VISIT_STEPS: usize = 10;

pub struct Brushes {
    models: Records,
    nodes: Records,
    leafs: Records,
    leaf_brushes: Records,
    brushes: Records,
    sides: Records,
    planes: Records,
    /// The sides of every solid that has been handed out.
    pub built: Vec<Side>,
}

impl Brushes {
    pub fn read(bsp: &mut Bsp) -> Result<Self> {
        // The first version of a leaf ends with its lighting.
        let leaf_size = if bsp.version_of(Lump::Leafs) == 0 {
            56
        } else {
            32
        };
        Ok(Self {
            models: Records::take(bsp, Lump::Models, 48)?,
            nodes: Records::take(bsp, Lump::Nodes, 32)?,
            leafs: Records::take(bsp, Lump::Leafs, leaf_size)?,
            leaf_brushes: Records::take(bsp, Lump::LeafBrushes, 2)?,
            brushes: Records::take(bsp, Lump::Brushes, 12)?,
            sides: Records::take(bsp, Lump::BrushSides, 8)?,
            planes: Records::take(bsp, Lump::Planes, 20)?,
            built: Vec::new(),
        })
    }

    pub fn has_model(&self, model: usize) -> bool {
        model < self.models.count()
    }

    pub fn bounds(&self, model: usize, placement: &Affine3A) -> Result<Aabb> {
        let model = self.models.get(model)?;
        Ok(Aabb::around([model.vector(0)?, model.vector(12)?]).placed(placement))
    }

    /// A model's brushes that are water or can play `role`, in world coordinates.
    pub fn solids(
        &mut self,
        model: usize,
        placement: &Affine3A,
        role: Role,
        budget: &Budget,
    ) -> Result<Vec<Solid>> {
        let mut solids = Vec::new();
        for index in self.brushes_of(model, budget)? {
            let brush = self.brushes.get(index)?;
            let (first_side, side_count) = (brush.index(0), brush.index(4));
            let role = match role {
                _ if side_count == 0 => continue,
                Role::Trigger(_) => role,
                Role::Solid { .. } if brush.u32(8) & STOPS_PLAYERS != 0 => role,
                _ if brush.u32(8) & LIQUID != 0 => Role::Water,
                _ => continue,
            };
            let first = self.built.len();
            let bounds = self.build(first_side, side_count, placement)?;
            solids.push(Solid {
                bounds,
                shape: Shape::Brush(first..self.built.len()),
                role,
            });
        }
        Ok(solids)
    }

    /// Only the leaves of a model's tree say which brushes are its own.
    fn brushes_of(&self, model: usize, budget: &Budget) -> Result<BTreeSet<usize>> {
        let mut pending = vec![self.models.get(model)?.u32(36).cast_signed()];
        let (mut seen, mut brushes) = (HashSet::new(), BTreeSet::new());
        while let Some(child) = pending.pop() {
            budget.spend(VISIT_STEPS);
            budget.check()?;
            if let Ok(node) = usize::try_from(child) {
                if seen.insert(node) {
                    let node = self.nodes.get(node)?;
                    pending.extend([4, 8].map(|at| node.u32(at).cast_signed()));
                }
            } else {
                let leaf = self.leafs.get(!child as usize)?;
                budget.spend(VISIT_STEPS * leaf.u16(26));
                let listed = self.leaf_brushes.range(leaf.u16(24), leaf.u16(26))?;
                brushes.extend(listed.map(|brush| brush.u16(0)));
            }
        }
        Ok(brushes)
    }

    /// Places one brush's sides, and returns its bounds.
    fn build(&mut self, first: usize, count: usize, placement: &Affine3A) -> Result<Aabb> {
        let records = self.sides.range(first, count)?;
        ensure!(
            self.built.len() + count <= MAX_SIDES,
            "over the limit of {MAX_SIDES} brush sides"
        );
        let mut bounds = Aabb::around([Vec3::splat(-FAR), Vec3::splat(FAR)]);
        for record in records {
            let plane = self.planes.get(record.u16(0))?;
            let (normal, distance) = (plane.vector(0)?, plane.number(12)?);
            ensure!(
                (normal.length_squared() - 1.0).abs() < 0.01,
                "plane {} has no unit normal",
                record.u16(0)
            );
            // The compiler gives every brush all six axial sides.
            if let Some(axis) = Vec3::AXES.iter().position(|&axis| axis == normal.abs()) {
                let corner = if normal[axis] > 0.0 {
                    &mut bounds.max
                } else {
                    &mut bounds.min
                };
                corner[axis] = distance * normal[axis];
            }
            let normal = placement.transform_vector3(normal);
            self.built.push(Side {
                normal,
                distance: distance + normal.dot(placement.translation.into()),
                // CS:GO uses the other byte of this field for something else.
                bevel: record.0[6] != 0,
            });
        }
        Ok(bounds.placed(placement))
    }
}
