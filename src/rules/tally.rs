//! This map's boosts: how many were removed or kept, and where.

use std::cell::{Cell, RefCell};

use nojump_movement::step::{Motion, Vector};

use super::policy::Reason;

pub const KEPT_REASONS: [(Reason, &str); 5] = [
    (Reason::Off, "off"),
    (Reason::Rule, "rule"),
    (Reason::Client, "client"),
    (Reason::Box, "box"),
    (Reason::Booster, "booster"),
];

const MOST_SPOTS: usize = 256;
/// Boosts this near to a spot's first one, on each axis, belong to it.
const SPOT_REACH: f32 = 128.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Spot {
    /// How the first boost there began.
    pub first: Motion,
    pub removed: u32,
    /// In the order of [`KEPT_REASONS`].
    pub kept: [u32; KEPT_REASONS.len()],
    /// Sums of the speed with the boost, and without it.
    engine_speed: f64,
    fixed_speed: f64,
    /// Its boosts, and those of the spots whose place it took. So a busy spot is never pushed out.
    weight: u32,
}

impl Spot {
    pub fn boosts(&self) -> u32 {
        self.kept
            .iter()
            .fold(self.removed, |sum, &kept| sum.saturating_add(kept))
    }

    /// The mean speed with the boost, and without it.
    pub fn speeds(&self) -> [f64; 2] {
        [self.engine_speed, self.fixed_speed].map(|sum| (sum / f64::from(self.boosts())).round())
    }
}

pub struct Tally {
    removed: Cell<usize>,
    kept: [Cell<usize>; KEPT_REASONS.len()],
    spots: RefCell<Vec<Spot>>,
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            removed: Cell::default(),
            kept: Default::default(),
            spots: RefCell::new(Vec::with_capacity(MOST_SPOTS)),
        }
    }
}

fn place_of(reason: Reason) -> Option<usize> {
    KEPT_REASONS
        .iter()
        .position(|&(listed, _)| listed == reason)
}

impl Tally {
    pub fn removed(&self) -> usize {
        self.removed.get()
    }

    pub fn kept(&self, reason: Reason) -> usize {
        place_of(reason).map_or(0, |place| self.kept[place].get())
    }

    pub fn busiest_spots(&self, most: usize) -> Vec<Spot> {
        let mut spots = self.spots.borrow().clone();
        spots.sort_by_key(|spot| std::cmp::Reverse(spot.boosts()));
        spots.truncate(most);
        spots
    }

    pub fn reset(&self) {
        self.kept
            .iter()
            .chain([&self.removed])
            .for_each(|count| count.set(0));
        self.spots.borrow_mut().clear();
    }

    pub(super) fn count_removed(&self) {
        self.removed.set(self.removed.get().wrapping_add(1));
    }

    pub(super) fn count_kept(&self, reason: Reason) {
        place_of(reason).inspect(|&place| self.kept[place].update(|count| count.saturating_add(1)));
    }

    /// `velocities` are the engine's and the fixed one.
    #[inline(never)]
    pub(super) fn note_spot(&self, start: &Motion, kept: Option<Reason>, velocities: [Vector; 2]) {
        let mut spots = self.spots.borrow_mut();
        let is_near = |spot: &Spot| {
            (0..3).all(|axis| (spot.first.origin[axis] - start.origin[axis]).abs() <= SPOT_REACH)
        };
        let place = spots.iter().position(is_near).unwrap_or_else(|| {
            let quietest = (0..spots.len()).min_by_key(|&place| spots[place].weight);
            let weight = quietest
                .filter(|_| spots.len() == MOST_SPOTS)
                .map_or(0, |place| spots.swap_remove(place).weight);
            spots.push(Spot {
                first: *start,
                weight,
                ..Spot::default()
            });
            spots.len() - 1
        });
        let spot = &mut spots[place];
        let count = kept
            .and_then(place_of)
            .map_or(&mut spot.removed, |place| &mut spot.kept[place]);
        *count = count.saturating_add(1);
        spot.weight = spot.weight.saturating_add(1);
        let [engine, fixed] = velocities
            .map(|velocity| f64::from(velocity.iter().map(|part| part * part).sum::<f32>().sqrt()));
        spot.engine_speed += engine;
        spot.fixed_speed += fixed;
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
    let busiest = tally.busiest_spots(1)[0];
    assert_eq!(
        (busiest.first, busiest.kept, busiest.speeds()),
        (at(0), [0, 0, 0, 199, 0], [500.0, 100.0])
    );
    assert_eq!(tally.spots.borrow().capacity(), MOST_SPOTS);
}
