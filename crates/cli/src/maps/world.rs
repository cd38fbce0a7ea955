//! A map as the simulation sees it: what stops a player, water, and triggers.

use std::cell::{Cell, Ref, RefCell};
use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use glam::{Affine3A, Vec3};
use nojump_movement::simulation::{GAP, Hull, Trace, Trigger, World};

use super::aabb::{Aabb, Tree};
use super::brushes::{Brushes, WORLD_MODEL};
use super::budget::Budget;
use super::collision::{Role, Solid, Sweep};
use super::displacements::{self, Displacement};
use super::entities::Entity;
use super::lumps::Bsp;
use super::triggers::{self, Names};

const MAX_NEARBY: usize = 1 << 19;
/// How far around a trace solids are gathered, so that the next few traces find them ready.
const MARGIN: f32 = 48.0;

enum Part {
    Brush(Solid),
    Displacement(Displacement),
}

/// Which triggers fire beside those that are on for every player when the round starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Also {
    Nothing,
    Entity(usize),
    AllBoosters,
}

pub struct Map {
    pub brushes: Brushes,
    pub budget: Budget,
    pub also: Cell<Also>,
    pub has_slopes: bool,
    parts: Tree<Part>,
    /// By entity, each with whether it is on.
    triggers: BTreeMap<usize, (Trigger, bool)>,
    /// A space, and all solids that reach into it.
    nearby: RefCell<(Aabb, Vec<Solid>)>,
    is_too_dense: Cell<bool>,
}

impl Map {
    pub fn read(bsp: &mut Bsp, entities: &[Entity]) -> Result<Self> {
        let (mut brushes, budget) = (Brushes::read(bsp)?, Budget::default());
        let mut solids = brushes.solids(WORLD_MODEL, &Affine3A::IDENTITY, Role::STILL, &budget)?;
        let (names, mut triggers) = (Names::new(entities), BTreeMap::new());
        for (index, entity) in entities.iter().enumerate() {
            let Some(model) = entity.model().filter(|&model| brushes.has_model(model)) else {
                continue;
            };
            let role = if let Some(trigger) = triggers::read(entity) {
                triggers.insert(index, (trigger, names.is_on(entity)));
                Role::Trigger(index)
            } else if entity.is_solid() {
                let belt = triggers::belt(entity);
                Role::Solid { belt }
            } else if entity.class().starts_with("func_water") {
                Role::Water
            } else {
                continue;
            };
            solids.extend(brushes.solids(model, &entity.placement(), role, &budget)?);
        }
        let solids = solids.into_iter().map(|it| (it.bounds, Part::Brush(it)));
        let displacements = displacements::read(bsp)?.into_iter();
        let has_slopes =
            displacements.len() > 0 || brushes.built.iter().any(|side| side.normal.z.fract() > 0.0);
        let displacements = displacements.map(|it| (it.bounds, Part::Displacement(it)));
        Ok(Self {
            brushes,
            has_slopes,
            budget,
            also: Cell::new(Also::Nothing),
            parts: Tree::new(solids.chain(displacements).collect()),
            triggers,
            nearby: RefCell::new((Aabb::EMPTY, Vec::new())),
            is_too_dense: Cell::new(false),
        })
    }

    /// A trace cannot fail, so past a limit the map turns empty, and this says why.
    pub fn check(&self) -> Result<()> {
        ensure!(
            !self.is_too_dense.get(),
            "over the limit of {MAX_NEARBY} brushes and triangles near one booster"
        );
        self.budget.check()
    }

    /// The trigger of an entity, if it fires.
    pub fn trigger(&self, entity: usize) -> Option<&Trigger> {
        let (trigger, is_on) = self.triggers.get(&entity)?;
        let is_added = match self.also.get() {
            Also::Nothing => false,
            Also::Entity(added) => added == entity,
            Also::AllBoosters => triggers::push_of(trigger).is_some(),
        };
        (*is_on || is_added).then_some(trigger)
    }

    /// Every solid that reaches into `space`, and some more.
    pub fn near(&self, space: &Aabb) -> Ref<'_, [Solid]> {
        let is_over = self.budget.is_spent() || self.is_too_dense.get();
        let known = self.nearby.borrow().0;
        if is_over {
            *self.nearby.borrow_mut() = (Aabb::EMPTY, Vec::new());
        } else if !(known.holds(space) && space.grown(8.0 * MARGIN).holds(&known)) {
            let (known, solids) = &mut *self.nearby.borrow_mut();
            *known = space.grown(MARGIN);
            solids.clear();
            self.gather(known, solids);
        }
        let solids = Ref::map(self.nearby.borrow(), |(_, solids)| &solids[..]);
        self.budget.spend(1 + solids.len());
        solids
    }

    fn gather(&self, space: &Aabb, solids: &mut Vec<Solid>) {
        self.parts.visit(space, &self.budget, |part| match part {
            _ if solids.len() > MAX_NEARBY => self.is_too_dense.set(true),
            Part::Brush(solid) => solids.push(solid.clone()),
            Part::Displacement(it) => it.add_triangles(space, solids, &self.budget),
        });
    }

    fn sweep(&self, hull: Hull, from: Vec3, to: Vec3, mut action: impl FnMut(&Sweep, &Solid)) {
        let space = Aabb::around([from, to]).hulls(hull).grown(GAP);
        let sweep = Sweep::new(hull, from, to, &self.brushes.built, &self.budget);
        for solid in self.near(&space).iter() {
            if solid.bounds.overlaps(&space) {
                action(&sweep, solid);
            }
        }
    }

    pub fn touches(&self, hull: Hull, origin: Vec3, role: Role) -> bool {
        let mut touches = false;
        self.sweep(hull, origin, origin, |sweep, solid| {
            touches |= solid.role == role && sweep.meets(solid);
        });
        touches
    }
}

impl World for Map {
    fn trace(&self, hull: Hull, from: Vec3, to: Vec3) -> Trace {
        let mut trace = Trace::clear(to);
        self.sweep(hull, from, to, |sweep, solid| {
            if let Role::Solid { belt } = solid.role {
                sweep.clip(solid, belt, &mut trace);
            }
        });
        if trace.fraction < 1.0 {
            trace.end = from + (to - from) * trace.fraction;
        }
        trace
    }

    fn is_water(&self, point: Vec3) -> bool {
        let (min, max) = (Vec3::ZERO, Vec3::ZERO);
        self.touches(Hull { min, max }, point, Role::Water)
    }

    fn triggers(&self, hull: Hull, origin: Vec3) -> Vec<(usize, &Trigger)> {
        let mut touched = Vec::new();
        self.sweep(hull, origin, origin, |sweep, solid| {
            if let Role::Trigger(entity) = solid.role
                && sweep.meets(solid)
            {
                touched.extend(self.trigger(entity).map(|trigger| (entity, trigger)));
            }
        });
        touched.sort_by_key(|&(entity, _)| entity);
        touched.dedup_by_key(|&mut (entity, _)| entity);
        touched
    }
}
