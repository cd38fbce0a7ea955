//! The shims for a proven StepMove and TryPlayerMove. They copy the move data in assembly, which
//! needs no argument register, and run Rust only once StepMove has returned.

use std::cell::Cell;
use std::mem::offset_of;

use nojump_movement::step::{Motion, Step, Vector};

use super::frame::{Frame, with_state};
use super::stub::{PAGE, RECORD, Shim, Stub};

const SAMPLE: usize = size_of::<Sample>();
/// In place of a count, once the samples have been used.
const SPENT: usize = 1 << 30;

/// Byte offsets: of the move data's pointer in the movement object, and of the move data's fields.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Offsets {
    pub move_data: usize,
    pub origin: usize,
    pub velocity: usize,
    pub step_height: usize,
}

/// A vector is copied in one piece with the 4 bytes before it, as those after it may not exist.
#[repr(C, align(32))]
struct Sample {
    before: f32,
    motion: Motion,
    step_height: f32,
}

/// It lies in TryPlayerMove's stub, so it outlives any call that writes to it.
#[repr(C)]
pub struct Recorder {
    offsets: Cell<Offsets>,
    move_data: Cell<*mut u8>,
    origin: Cell<*mut Vector>,
    velocity: Cell<*mut Vector>,
    /// The size of a sample for each call of TryPlayerMove so far.
    filled: Cell<usize>,
    start: Cell<Sample>,
    trials: [Cell<Sample>; 2],
}

pub enum Recording<'a> {
    Whole(Step<'a>),
    /// StepMove made one move and kept it, as in games that give no boost.
    OneMove,
    /// StepMove ran again within this call, or the hooks were replaced.
    Spoiled,
    /// TryPlayerMove was not called twice.
    Hidden,
}

impl Recorder {
    pub(super) fn discard(&self) {
        self.filled.set(SPENT);
    }

    /// The move data of the call that was last recorded.
    pub fn move_data(&self) -> usize {
        self.move_data.get() as usize
    }

    /// # Safety
    /// StepMove has just returned to its shim, and the step is dropped before the shim returns.
    #[inline]
    pub unsafe fn take(&self) -> Recording<'_> {
        let filled = self.filled.replace(SPENT);
        // SAFETY: the caller's promise, and that made to `record`. Proven fields do not overlap.
        unsafe {
            let [start, down, up] =
                [&self.start, &self.trials[0], &self.trials[1]].map(|it| &*it.as_ptr());
            if filled != 2 * SAMPLE {
                std::hint::cold_path();
                return match filled {
                    SPENT.. => Recording::Spoiled,
                    SAMPLE if *self.velocity.get() == down.motion.velocity => Recording::OneMove,
                    _ => Recording::Hidden,
                };
            }
            Recording::Whole(Step {
                start: &start.motion,
                start_step_height: &start.step_height,
                down: &down.motion,
                up: &up.motion,
                origin: &mut *self.origin.get(),
                velocity: &mut *self.velocity.get(),
                step_height: &mut *self
                    .move_data
                    .get()
                    .add(self.offsets.get().step_height)
                    .cast(),
            })
        }
    }
}

/// Runs after each StepMove. It must not allocate, lock or call the system.
pub trait AfterStep {
    fn after_step(&self, frame: &Frame, recorder: &Recorder);
}

/// Has these two stubs record each step move, for `S`.
///
/// # Safety
/// Calls have proven both functions and the offsets, and the state of `step` is an `S`.
pub unsafe fn record<S: AfterStep>(step: &Stub, trial: &'static Stub, offsets: Offsets) {
    trial.recorder.offsets.set(offsets);
    step.partner.set(Some(trial));
    // SAFETY: the caller's promise.
    unsafe { step.set_shim(Shim(step_move::<S>)) }
}

from_shim! {
    fn after<S: AfterStep>(pointer: *mut u8) {
        // SAFETY: the promise made to `record`, which set the partner.
        unsafe {
            with_state(pointer, |state: &S, frame| {
                let trial = frame.stub.partner.get().unwrap_unchecked();
                trial.rest();
                state.after_step(frame, &trial.recorder)
            })
        };
    }
}

const RECORDER: usize = offset_of!(Stub, recorder);
const OFFSETS: usize = RECORDER + offset_of!(Recorder, offsets);

#[unsafe(naked)]
unsafe extern "C" fn step_move<S: AfterStep>() {
    shim!(step_move::<S>;
        // `this` and the trace go to their places in the frame.
        ".if {wide} && {windows}", "push rcx; push rdx; push r8; mov r10, rcx",
        ".elseif {wide}", "push rdi; push rsi; push rdx; mov r10, rdi",
        ".elseif {windows}", "push ecx",
        ".else", "mov ecx, [ebp + 8]",
        ".endif",
        r"mov \A, [\BP - {word}]; mov \A, [\A + {partner}]",
        r"add \C, [\A + {move_data_at}]; mov \D, [\C]; mov [\A + {move_data}], \D",
        r"mov \C, [\A + {velocity_at}]; add \C, \D; mov [\A + {velocity}], \C",
        r"movups \X, [\C - 4]; movups [\A + {start} + 12], \X",
        r"mov \C, [\A + {origin_at}]; add \C, \D; mov [\A + {origin}], \C",
        r"movups \X, [\C - 4]; movups [\A + {start}], \X",
        r"add \D, [\A + {step_height_at}]; movss \X, [\D]; movss [\A + {start} + 28], \X",
        r"mov \PTR ptr [\A + {filled}], 0",
        r"lea \C, [\A - {to_recorded}]; mov [\A + {target}], \C",
        ".if {windows} && !{wide}", "mov ecx, [ebp - 8]", ".endif",
        copy_arguments!(),
        r"mov \A, [\BP - {word}]; call \PTR ptr [\A + {original}]",
        call_rust!("{after}");
        after = sym after::<S>,
        partner = const offset_of!(Stub, partner),
        target = const offset_of!(Stub, target),
        original = const offset_of!(Stub, original),
        to_recorded = const PAGE - RECORD,
        move_data_at = const OFFSETS + offset_of!(Offsets, move_data),
        origin_at = const OFFSETS + offset_of!(Offsets, origin),
        velocity_at = const OFFSETS + offset_of!(Offsets, velocity),
        step_height_at = const OFFSETS + offset_of!(Offsets, step_height),
        move_data = const RECORDER + offset_of!(Recorder, move_data),
        origin = const RECORDER + offset_of!(Recorder, origin),
        velocity = const RECORDER + offset_of!(Recorder, velocity),
        filled = const RECORDER + offset_of!(Recorder, filled),
        start = const RECORDER + offset_of!(Recorder, start),
    )
}

/// A third call overwrites the first sample, and is noticed by the count.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn trial() {
    shim!(trial;
        copy_arguments!(),
        r"mov \A, [\BP - {word}]; call \PTR ptr [\A + {original}]",
        r"mov \C, [\BP - {word}]",
        r"mov \D, [\C + {velocity}]; movups \X, [\D - 4]",
        r"mov \D, [\C + {origin}]; movups \Y, [\D - 4]",
        r"mov \D, [\C + {filled}]; add \PTR ptr [\C + {filled}], {sample}; and \D, {sample}",
        r"movups [\C + \D + {trials} + 12], \X; movups [\C + \D + {trials}], \Y";
        original = const offset_of!(Stub, original),
        origin = const RECORDER + offset_of!(Recorder, origin),
        velocity = const RECORDER + offset_of!(Recorder, velocity),
        filled = const RECORDER + offset_of!(Recorder, filled),
        trials = const RECORDER + offset_of!(Recorder, trials),
        sample = const SAMPLE,
    )
}
