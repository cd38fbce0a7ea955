//! The search for the origin and the velocity in one call of StepMove.

use super::{
    SNAPSHOT_BYTES, Snapshot, StepCall, Vectors, motion_at, vector_at, vector_changed,
    vector_offsets,
};
use nojump_movement::step::{Step, Vector, Verdict};

/// No move is longer than this, in seconds, however much a plugin scales a player's time.
const LONGEST_MOVE: f32 = 1.0;

/// One block of memory that may be the move data, at four moments of a call.
#[derive(Clone, Debug)]
pub struct Views {
    /// The offset, in the movement object, of the pointer that leads to this block.
    pub pointer: usize,
    pub address: usize,
    pub start: Snapshot,
    pub down: Snapshot,
    pub up: Snapshot,
    pub end: Snapshot,
}

/// The move data's pointer and the vectors that explain the call best, if there is one such place
/// and the player moved far enough to tell.
pub fn find_motion(call: &StepCall) -> Option<(usize, Vectors)> {
    let (mut found, mut best_addresses, mut most) = (None, [0; 2], 0);
    for views in call.blocks {
        for origin in views.moved_origins(&call.dest) {
            for velocity in views
                .changed_vectors()
                .filter(|at| at.abs_diff(origin) >= 12)
            {
                let at = Vectors { origin, velocity };
                // Blocks can overlap, and the same memory seen twice is one answer.
                let addresses = [views.address + origin, views.address + velocity];
                if addresses == best_addresses || views.fit(&call.dest, at).is_none() {
                    continue;
                }
                // An offset that is one float out can fit, but leaves a changed float unexplained.
                let explained = views.changed_floats(origin) + views.changed_floats(velocity);
                if explained < most {
                    continue;
                }
                let travel = Travel::new(&vector_at(&views.start, origin), &call.dest);
                found = (travel.is_beyond_rounding() && explained > most)
                    .then_some((views.pointer, at));
                (best_addresses, most) = (addresses, explained);
            }
        }
    }
    found
}

impl Views {
    pub const EMPTY: Self = {
        let zeros = [0.0; SNAPSHOT_BYTES / 4];
        Self {
            pointer: 0,
            address: 0,
            start: zeros,
            down: zeros,
            up: zeros,
            end: zeros,
        }
    };

    /// Whether the engine's result or the down move rose. Only then does the step height matter.
    pub fn rose(&self, at: Vectors) -> bool {
        let height = |view| vector_at(view, at.origin)[2];
        height(&self.down).max(height(&self.end)) > height(&self.start)
    }

    fn changed_vectors(&self) -> impl Iterator<Item = usize> + '_ {
        vector_offsets(&self.start).filter(|&offset| {
            vector_changed(&self.start, &self.down, offset)
                || vector_changed(&self.start, &self.up, offset)
        })
    }

    fn changed_floats(&self, vector: usize) -> usize {
        let bits = |view: &Snapshot, word: usize| view[word].to_bits();
        let changed = |&word: &usize| {
            [&self.down, &self.up]
                .iter()
                .any(|view| bits(view, word) != bits(&self.start, word))
        };
        (vector / 4..vector / 4 + 3).filter(changed).count()
    }

    pub(super) fn moved_origins<'a>(
        &'a self,
        dest: &'a Vector,
    ) -> impl Iterator<Item = usize> + 'a {
        // Generous: sv_maxvelocity is 3,500 by default, and a tick lasts 1/33 s at most.
        const LONGEST_STRIDE: f32 = 4096.0;
        self.changed_vectors().filter(move |&offset| {
            let origin = vector_at(&self.start, offset);
            (0..3).all(|axis| (origin[axis] - dest[axis]).abs() <= LONGEST_STRIDE)
        })
    }

    /// The verdict, if `dest` lies ahead of the origin along the velocity, and the result is made
    /// of the two moves.
    pub(super) fn fit(&self, dest: &Vector, at: Vectors) -> Option<Verdict> {
        let [start, down, up, mut result] =
            [&self.start, &self.down, &self.up, &self.end].map(|view| motion_at(view, at));
        let step = Step {
            start: &start,
            start_step_height: &0.0,
            down: &down,
            up: &up,
            origin: &mut result.origin,
            velocity: &mut result.velocity,
            step_height: &mut 0.0,
        };
        let follows = Travel::new(&start.origin, dest).follows(&start.velocity);
        follows
            .then(|| step.verdict(|| false))
            .filter(|&verdict| verdict != Verdict::Unexplained)
    }
}

/// From an origin to `dest`.
struct Travel {
    by: Vector,
    tolerance: f32,
}

impl Travel {
    fn new(origin: &Vector, dest: &Vector) -> Self {
        let scale = origin
            .iter()
            .chain(dest)
            .fold(1.0, |scale, part| part.abs().max(scale));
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
        let time = if speed_squared > 0.0 {
            (along / speed_squared).clamp(0.0, LONGEST_MOVE)
        } else {
            0.0
        };
        (self.by[0] - x * time).abs() <= self.tolerance
            && (self.by[1] - y * time).abs() <= self.tolerance
            && self.by[2].abs() <= z.abs() * LONGEST_MOVE + self.tolerance
    }
}

/// A few roundings of a float of this size.
pub fn rounding(scale: f32) -> f32 {
    4.0 * f32::EPSILON * scale.abs()
}
