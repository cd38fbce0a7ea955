//! The move data at three moments of a StepMove.

use std::cell::Cell;

use nojump_finder::proof::Layout;
use nojump_movement::step::{Motion, Step, Vector};

pub(super) const SAMPLE: usize = size_of::<Sample>();
/// In place of a count, once the samples have been used.
pub(super) const SPENT: usize = 1 << 30;

/// A vector is copied in one piece with the 4 bytes before it, as those after it may not exist.
#[derive(Default)]
#[repr(C, align(32))]
pub(super) struct Sample {
    before: f32,
    motion: Motion,
    step_height: f32,
}

/// Where a call's move data and its fields are.
#[derive(Clone, Copy, Default)]
pub struct Fields {
    pub move_data: usize,
    pub origin: *mut Vector,
    pub velocity: *mut Vector,
    pub step_height: *mut f32,
}

/// One call of StepMove. The shims' lies in TryPlayerMove's stub, and so outlives any call.
#[derive(Default)]
#[repr(C)]
pub struct Recording {
    pub layout: Cell<Layout>,
    pub fields: Cell<Fields>,
    /// The size of a sample for each call of TryPlayerMove so far.
    pub(super) filled: Cell<usize>,
    pub(super) start: Cell<Sample>,
    pub(super) trials: [Cell<Sample>; 2],
}

pub enum Ending {
    Whole,
    /// TryPlayerMove was not called twice.
    Hidden,
    /// StepMove made one move and kept it, as in games that give no boost. Or it ran again within
    /// this call, or the hooks were replaced.
    Void,
}

impl Recording {
    /// For a call that was watched without the shims.
    pub fn fill(&mut self, [start, down, up, _]: [Motion; 4], step_height: f32) {
        let sample = |motion| {
            Cell::new(Sample {
                before: 0.0,
                motion,
                step_height,
            })
        };
        (self.start, self.trials) = (sample(start), [down, up].map(sample));
    }

    /// # Safety
    /// StepMove has just returned to its shim.
    pub unsafe fn finish(&self) -> Ending {
        let filled = self.filled.replace(SPENT);
        if filled == 2 * SAMPLE {
            return Ending::Whole;
        }
        std::hint::cold_path();
        // SAFETY: the caller's promise.
        let kept_down = || unsafe { *self.step().velocity == self.step().down.velocity };
        match filled >= SPENT || filled == SAMPLE && kept_down() {
            true => Ending::Void,
            false => Ending::Hidden,
        }
    }

    /// # Safety
    /// The recorded call has just returned, its fields are proven, and only one step is in use.
    pub unsafe fn step(&self) -> Step<'_> {
        let fields = self.fields.get();
        // SAFETY: the caller's promise. Proven fields do not overlap.
        unsafe {
            let start = &*self.start.as_ptr();
            Step {
                start: &start.motion,
                start_step_height: &start.step_height,
                down: &(*self.trials[0].as_ptr()).motion,
                up: &(*self.trials[1].as_ptr()).motion,
                origin: &mut *fields.origin,
                velocity: &mut *fields.velocity,
                step_height: &mut *fields.step_height,
            }
        }
    }
}
