//! This map's boosts: how many were removed or kept, and where.

use std::cell::{Cell, RefCell};

use enum_map::EnumMap;
use itertools::Itertools;
use nojump_movement::step::{Motion, Vector};

use super::policy::Reason;

const MOST_SPOTS: usize = 256;
/// Boosts this near to a spot's first one, on each axis, belong to it.
const SPOT_REACH: f32 = 128.0;

#[derive(Clone, Default)]
pub struct Outcomes {
    pub removed: Cell<usize>,
    pub kept: EnumMap<Reason, Cell<usize>>,
}

impl Outcomes {
    pub(super) fn add(&self, kept: Option<Reason>) {
        let count = kept.map_or(&self.removed, |reason| &self.kept[reason]);
        count.update(|count| count.wrapping_add(1));
    }

    fn all(&self) -> impl Iterator<Item = &Cell<usize>> {
        self.kept.values().chain([&self.removed])
    }
}

#[derive(Clone, Default)]
pub struct Spot {
    /// How the first boost there began.
    pub first: Motion,
    pub outcomes: Outcomes,
    /// Sums of the speed with the boost, and without it.
    speed_sums: [f64; 2],
    /// Its boosts, and those of the spots whose place it took. So a busy spot is never pushed out.
    weight: u32,
}

impl Spot {
    fn boosts(&self) -> usize {
        self.outcomes.all().map(Cell::get).sum()
    }

    /// The mean speed with the boost, and without it.
    pub fn speeds(&self) -> [f64; 2] {
        (self.speed_sums).map(|sum| (sum / self.boosts() as f64).round())
    }
}

pub struct Tally {
    pub outcomes: Outcomes,
    spots: RefCell<Vec<Spot>>,
}

impl Default for Tally {
    fn default() -> Self {
        let (outcomes, spots) = (Outcomes::default(), Vec::with_capacity(MOST_SPOTS).into());
        Self { outcomes, spots }
    }
}

impl Tally {
    pub fn busiest_spots(&self, most: usize) -> impl Iterator<Item = Spot> {
        let spots = self.spots.borrow().clone().into_iter();
        (spots.sorted_by_key(|spot| std::cmp::Reverse(spot.boosts()))).take(most)
    }

    pub fn reset(&self) {
        self.outcomes.all().for_each(|count| count.set(0));
        self.spots.borrow_mut().clear();
    }

    /// `velocities` are the engine's and the fixed one.
    #[inline(never)]
    pub(super) fn note_spot(&self, &first: &Motion, kept: Option<Reason>, velocities: [Vector; 2]) {
        let mut spots = self.spots.borrow_mut();
        let is_near = |spot: &Spot| {
            (0..3).all(|axis| (spot.first.origin[axis] - first.origin[axis]).abs() <= SPOT_REACH)
        };
        let place = spots.iter().position(is_near).unwrap_or_else(|| {
            let is_full = spots.len() == MOST_SPOTS;
            let quietest = spots.iter().position_min_by_key(|spot| spot.weight);
            let weight =
                (quietest.filter(|_| is_full)).map_or(0, |it| spots.swap_remove(it).weight);
            spots.push(Spot {
                first,
                weight,
                ..Spot::default()
            });
            spots.len() - 1
        });
        let spot = &mut spots[place];
        spot.outcomes.add(kept);
        spot.weight = spot.weight.saturating_add(1);
        for (sum, [x, y, z]) in spot.speed_sums.iter_mut().zip(velocities) {
            *sum += f64::from((x * x + y * y + z * z).sqrt());
        }
    }
}

#[test]
fn a_busy_spot_outlasts_any_number_of_quiet_ones() {
    let tally = Tally::default();
    let at = |x: u16| Motion {
        origin: [f32::from(x) * 200.0, 0.0, 0.0],
        ..Motion::default()
    };
    for x in 1..20_000 {
        tally.note_spot(&at(x), None, [[0.0; 3]; 2]);
        if x > 10_000 && x % 50 == 0 {
            tally.note_spot(
                &at(0),
                Some(Reason::Box),
                [[300.0, 0.0, 400.0], [0.0, 100.0, 0.0]],
            );
        }
    }
    let busiest = tally.busiest_spots(1).next().unwrap();
    assert_eq!(
        (
            busiest.first,
            busiest.outcomes.kept[Reason::Box].get(),
            busiest.boosts(),
            busiest.speeds()
        ),
        (at(0), 199, 199, [500.0, 100.0])
    );
    assert_eq!(tally.spots.borrow().capacity(), MOST_SPOTS);
}
