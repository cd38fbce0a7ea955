//! What calls of StepMove have proven so far.

use super::motion::{Found, Views, find_motion, rounding};
use super::{Claim, Doubts, Evidence, SNAPSHOT_BYTES, float_at, vector_at, vector_offsets};
use nojump_formats::gamedata::keys;
use nojump_movement::step::{Vector, is_ground, same, step_height};

/// The start of the `trace` argument, read as floats. The smallest known trace is longer.
pub type TraceWords = [f32; 16];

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
