//! The relations that hold in every call of StepMove.

use super::{
    Claim, Doubts, Evidence, SNAPSHOT_BYTES, Snapshot, float_at, motion_at, vector_at,
    vector_changed, vector_offsets,
};
use crate::gamedata::keys;
use crate::step::{Step, Vector, Verdict, is_ground, same, step_height};

/// The start of the `trace` argument, read as floats. The smallest known trace is longer.
pub type TraceWords = [f32; 16];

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

pub struct StepCall<'a> {
    pub dest: Vector,
    pub blocks: &'a [Views],
    /// As StepMove left it.
    pub trace: &'a TraceWords,
}

/// These prove each other, so they are found together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MotionFields {
    pub move_data: usize,
    pub origin: usize,
    pub velocity: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StepFields {
    pub motion: MotionFields,
    pub step_height: usize,
    pub trace_plane: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct StepProof {
    pub motion: Claim<MotionFields>,
    pub step_height: Claim<usize>,
    pub trace_plane: Claim<usize>,
    step_height_doubts: Doubts,
}

impl StepProof {
    pub fn new(expected: StepFields) -> Self {
        Self {
            motion: Claim::new(expected.motion),
            step_height: Claim::new(expected.step_height),
            trace_plane: Claim::new(expected.trace_plane),
            step_height_doubts: Doubts::default(),
        }
    }

    pub fn complete(&self) -> Option<StepFields> {
        Some(StepFields {
            motion: self.motion.proven()?,
            step_height: self.step_height.proven()?,
            trace_plane: self.trace_plane.proven()?,
        })
    }

    /// Each key with the offset that gamedata gave and the one that calls proved.
    pub fn offsets(&self) -> [(&'static str, usize, Option<usize>); 5] {
        let (expected, proven) = (self.motion.expected(), self.motion.proven());
        [
            (
                keys::MOVE_DATA,
                expected.move_data,
                proven.map(|at| at.move_data),
            ),
            (
                keys::VELOCITY,
                expected.velocity,
                proven.map(|at| at.velocity),
            ),
            (keys::ORIGIN, expected.origin, proven.map(|at| at.origin)),
            (
                keys::STEP_HEIGHT,
                self.step_height.expected(),
                self.step_height.proven(),
            ),
            (
                keys::TRACE_PLANE,
                self.trace_plane.expected(),
                self.trace_plane.proven(),
            ),
        ]
    }

    /// Whether many rises in a row have failed to show where the step height is.
    pub fn step_height_is_lost(&self) -> bool {
        self.step_height.proven().is_none() && self.step_height_doubts.fault().is_some()
    }

    /// Learns from one call, and says what it means for the move data, origin and velocity.
    pub fn observe(&mut self, call: &StepCall) -> Evidence {
        if self.motion.proven().is_none() {
            match find_motion(call) {
                Found::One(at) => self.motion.weigh([at]),
                Found::Several => return Evidence::Against(keys::VELOCITY),
                Found::Nothing => {}
            }
        }
        let at = self.motion.proven().unwrap_or(self.motion.expected());
        let Some(views) = call
            .blocks
            .iter()
            .find(|views| views.pointer == at.move_data)
        else {
            return Evidence::Against(keys::MOVE_DATA);
        };
        if self.motion.proven().is_some() {
            self.weigh_step_height(views, at);
            self.trace_plane
                .weigh(find_planes(call.trace, &vector_at(&views.end, at.origin)));
            Evidence::Fits
        } else if views.fit(&call.dest, at) {
            Evidence::Fits
        } else if views
            .moved_origins(&call.dest)
            .any(|origin| origin == at.origin)
        {
            Evidence::Against(keys::VELOCITY)
        } else {
            Evidence::Against(keys::ORIGIN)
        }
    }

    fn weigh_step_height(&mut self, views: &Views, at: MotionFields) {
        let [from, to] = [&views.start, &views.end].map(|view| vector_at(view, at.origin)[2]);
        // Fast-maths builds may add in another order, which rounds at the scale of the origin.
        let tolerance = rounding(from.abs().max(to.abs()));
        if to - from <= 0.0 {
            return;
        }
        let grew_by_the_rise = |&offset: &usize| {
            let [start, down, up, end] = [&views.start, &views.down, &views.up, &views.end]
                .map(|view| float_at(view, offset));
            let error = (end - step_height(start, from, to)).abs();
            start == down && start == up && end > start && error <= tolerance + rounding(end)
        };
        let is_elsewhere = |offset: &usize| {
            [at.origin, at.velocity]
                .iter()
                .all(|&field| !(field..field + 12).contains(offset))
        };
        let offsets = (0..SNAPSHOT_BYTES).step_by(4);
        self.step_height
            .weigh(offsets.filter(is_elsewhere).filter(grew_by_the_rise));
        if to - from > tolerance {
            self.step_height_doubts
                .note(Evidence::Against(keys::STEP_HEIGHT));
        }
    }
}

enum Found {
    Nothing,
    One(MotionFields),
    Several,
}

/// The place that explains the call best, if the player moved far enough to tell.
fn find_motion(call: &StepCall) -> Found {
    let (mut found, mut best_addresses, mut most) = (Found::Nothing, [0; 2], 0);
    for views in call.blocks {
        for origin in views.moved_origins(&call.dest) {
            for velocity in views
                .changed_vectors()
                .filter(|at| at.abs_diff(origin) >= 12)
            {
                let at = MotionFields {
                    move_data: views.pointer,
                    origin,
                    velocity,
                };
                // Blocks can overlap, and the same memory seen twice is one answer.
                let addresses = [views.address + origin, views.address + velocity];
                if addresses == best_addresses || !views.fit(&call.dest, at) {
                    continue;
                }
                // An offset that is one float out can fit, but leaves a changed float unexplained.
                let explained = views.changed_floats(origin) + views.changed_floats(velocity);
                if explained < most {
                    continue;
                }
                let travel = Travel::new(&vector_at(&views.start, origin), &call.dest);
                found = match (travel.is_beyond_rounding(), explained > most) {
                    (false, _) => Found::Nothing,
                    (true, true) => Found::One(at),
                    (true, false) => Found::Several,
                };
                (best_addresses, most) = (addresses, explained);
            }
        }
    }
    found
}

/// Where the trace's plane could be. When the raised move is stepped down onto ground, the
/// trace's end, which comes just before its plane, becomes the origin.
fn find_planes<'a>(trace: &'a TraceWords, origin: &'a Vector) -> impl Iterator<Item = usize> + 'a {
    vector_offsets(trace)
        .filter(|&plane| plane >= 12)
        .filter(move |&plane| {
            let normal = vector_at(trace, plane);
            let length_squared: f32 = normal.iter().map(|part| part * part).sum();
            same(&vector_at(trace, plane - 12), origin)
                && is_ground(normal[2])
                && (length_squared - 1.0).abs() < 0.01
        })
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

    fn moved_origins<'a>(&'a self, dest: &'a Vector) -> impl Iterator<Item = usize> + 'a {
        // Generous: sv_maxvelocity is 3,500 by default, and a tick lasts 1/33 s at most.
        const LONGEST_STRIDE: f32 = 4096.0;
        self.changed_vectors().filter(move |&offset| {
            let origin = vector_at(&self.start, offset);
            (0..3).all(|axis| (origin[axis] - dest[axis]).abs() <= LONGEST_STRIDE)
        })
    }

    /// Whether `dest` lies ahead of the origin along the velocity, and the result is made of the
    /// two moves as the engine makes it.
    fn fit(&self, dest: &Vector, at: MotionFields) -> bool {
        let [start, down, up, result] = [&self.start, &self.down, &self.up, &self.end]
            .map(|view| motion_at(view, at.origin, at.velocity));
        let step = Step {
            down: &down,
            up: &up,
            origin: &result.origin,
            velocity: &result.velocity,
        };
        Travel::new(&start.origin, dest).follows(&start.velocity)
            && step.verdict(|| false) != Verdict::Unexplained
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
fn rounding(scale: f32) -> f32 {
    4.0 * f32::EPSILON * scale.abs()
}
