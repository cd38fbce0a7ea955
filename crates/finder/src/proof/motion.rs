//! The search for the origin and the velocity in one call of StepMove.

use nojump_movement::step::{Motion, Vector, Verdict, settled};

use super::{Snapshot, Vectors, vector_at, vector_offsets};

/// No move is longer than this, in seconds, however much a plugin scales a player's time.
const LONGEST_MOVE: f32 = 1.0;

/// One block of memory that may be the move data.
#[derive(Clone, Debug)]
pub struct Views {
    /// The offset, in the movement object, of the pointer that leads to this block.
    pub pointer: usize,
    pub address: usize,
    /// At the start, after the down move, after the up move, and at the end.
    pub moments: [Snapshot; 4],
}

/// The move data's pointer and the vectors that explain the call best, if there is one such place
/// and the player moved far enough to tell.
pub fn find_motion(blocks: &[Views], dest: &Vector) -> Option<(usize, Vectors)> {
    let (mut found, mut best_addresses, mut most) = (None, [0; 2], 0);
    for views in blocks {
        for origin in views.moved_origins(dest) {
            for velocity in views.changed_vectors() {
                let at = Vectors { origin, velocity };
                // Blocks can overlap, and the same memory seen twice is one answer.
                let addresses = [views.address + origin, views.address + velocity];
                if at.overlap() || addresses == best_addresses || views.fit(dest, at).is_none() {
                    continue;
                }
                // An offset that is one float out can fit, but leaves a changed float unexplained.
                let explained = views.changed_floats(origin) + views.changed_floats(velocity);
                if explained >= most {
                    let travel = Travel::new(&vector_at(&views.moments[0], origin), dest);
                    let is_clear = travel.is_beyond_rounding() && explained > most;
                    found = is_clear.then_some((views.pointer, at));
                    (best_addresses, most) = (addresses, explained);
                }
            }
        }
    }
    found
}

impl Default for Views {
    fn default() -> Self {
        let (pointer, address, moments) = (0, 0, [[0.0; _]; _]);
        Self {
            pointer,
            address,
            moments,
        }
    }
}

impl Views {
    pub fn motions(&self, at: Vectors) -> [Motion; 4] {
        self.moments.each_ref().map(|moment| Motion {
            origin: vector_at(moment, at.origin),
            velocity: vector_at(moment, at.velocity),
        })
    }

    /// Whether the engine's result or the down move rose. Only then does the step height matter.
    pub fn rose(&self, at: Vectors) -> bool {
        let [start, down, _, end] = self.motions(at).map(|motion| motion.origin[2]);
        down.max(end) > start
    }

    fn changed_vectors(&self) -> impl Iterator<Item = usize> {
        vector_offsets(&self.moments[0]).filter(|&offset| self.changed_floats(offset) > 0)
    }

    fn changed_floats(&self, vector: usize) -> usize {
        let bits = |word: usize| self.moments.each_ref().map(|moment| moment[word].to_bits());
        let words = (vector / 4..vector / 4 + 3).map(bits);
        words
            .filter(|[start, down, up, _]| down != start || up != start)
            .count()
    }

    pub(super) fn moved_origins(&self, dest: &Vector) -> impl Iterator<Item = usize> {
        // Generous: sv_maxvelocity is 3,500 by default, and a tick lasts 1/33 s at most.
        const LONGEST_STRIDE: f32 = 4096.0;
        self.changed_vectors().filter(move |&offset| {
            let origin = vector_at(&self.moments[0], offset);
            (0..3).all(|axis| (origin[axis] - dest[axis]).abs() <= LONGEST_STRIDE)
        })
    }

    /// The verdict, if `dest` lies ahead of the origin along the velocity, and the result is made
    /// of the two moves.
    pub(super) fn fit(&self, dest: &Vector, at: Vectors) -> Option<Verdict> {
        let motions @ [start, ..] = self.motions(at);
        let (verdict, _) = settled(motions, false);
        let follows = Travel::new(&start.origin, dest).follows(&start.velocity);
        (follows && verdict != Verdict::Unexplained).then_some(verdict)
    }
}

/// From an origin to `dest`.
struct Travel {
    by: Vector,
    tolerance: f32,
}

impl Travel {
    fn new(origin: &Vector, dest: &Vector) -> Self {
        let scale = (origin.iter().chain(dest)).fold(1.0, |most, part| part.abs().max(most));
        Self {
            by: std::array::from_fn(|axis| dest[axis] - origin[axis]),
            tolerance: rounding(scale),
        }
    }

    fn is_beyond_rounding(&self) -> bool {
        self.by[0].abs().max(self.by[1].abs()) > 8.0 * self.tolerance
    }

    /// The frame time is not known, so this takes the one that fits best. Walking keeps `dest`
    /// level, and swimming does not.
    fn follows(&self, velocity: &Vector) -> bool {
        let [x, y, z] = *velocity;
        let speed_squared = x * x + y * y;
        let along = self.by[0] * x + self.by[1] * y;
        // At rest this divides 0 by 0, and `max` passes over the NaN.
        let time = (along / speed_squared).max(0.0);
        let time = time.min(LONGEST_MOVE);
        (self.by[0] - x * time).abs() <= self.tolerance
            && (self.by[1] - y * time).abs() <= self.tolerance
            && self.by[2].abs() <= z.abs() * LONGEST_MOVE + self.tolerance
    }
}

/// A few roundings of a float of this size.
pub fn rounding(scale: f32) -> f32 {
    4.0 * f32::EPSILON * scale.abs()
}
