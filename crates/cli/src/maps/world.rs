//! Everything in a map that stops a player.

use anyhow::{Result, ensure};
use glam::DAffine3;

use super::brushes::{Brushes, STOPS_PLAYERS, WORLD_MODEL};
use super::budget::Budget;
use super::collision::{Aabb, Solid};
use super::displacements::{self, Displacement};
use super::entities::Entity;
use super::lumps::Bsp;

const MAX_NEARBY: usize = 1 << 19;

pub struct World {
    brushes: Vec<Solid>,
    displacements: Vec<Displacement>,
}

impl World {
    pub fn read(
        bsp: &mut Bsp,
        models: &mut Brushes,
        entities: &[Entity],
        budget: &Budget,
    ) -> Result<Self> {
        let mut brushes = models.solids(WORLD_MODEL, &DAffine3::IDENTITY, STOPS_PLAYERS, budget)?;
        for entity in entities.iter().filter(|entity| entity.is_solid()) {
            if let Some(model) = entity.model().filter(|&model| models.has_model(model)) {
                brushes.extend(models.solids(model, &entity.placement(), STOPS_PLAYERS, budget)?);
            }
        }
        Ok(Self {
            brushes,
            displacements: displacements::read(bsp)?,
        })
    }

    pub fn solids_in(&self, space: &Aabb, budget: &Budget) -> Result<Vec<Solid>> {
        const TRIANGLE_STEPS: usize = 4;
        budget.spend(self.brushes.len() + self.displacements.len());
        let brushes = self
            .brushes
            .iter()
            .filter(|brush| brush.bounds.overlaps(space));
        let displacements = self
            .displacements
            .iter()
            .filter(|it| it.bounds.overlaps(space));
        let triangles = displacements
            .flat_map(Displacement::triangles)
            .inspect(|_| budget.spend(TRIANGLE_STEPS))
            .filter(|triangle| triangle.bounds.overlaps(space));
        let solids: Vec<_> = brushes
            .cloned()
            .chain(triangles)
            .take(MAX_NEARBY + 1)
            .collect();
        ensure!(
            solids.len() <= MAX_NEARBY,
            "over the limit of {MAX_NEARBY} brushes and triangles near one booster"
        );
        budget.check()?;
        Ok(solids)
    }
}
