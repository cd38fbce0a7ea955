//! The shims for a proven StepMove and TryPlayerMove. They copy the move data in assembly, which
//! needs no argument register, and run Rust only once StepMove has returned.

use std::cell::Cell;
use std::mem::offset_of;

use nojump_movement::step::{Motion, Step, Vector};

use super::frame::{Frame, with_state};
use super::stub::{DECLINE, PAGE, RECORD, Route, Shim, Stub};

const SAMPLE: usize = size_of::<Sample>();
/// In place of a count, once the samples have been used.
const SPENT: usize = 1 << 30;

/// Byte offsets: of the move data's pointer in the movement object, and of the move data's fields.
#[derive(Clone, Copy, Default)]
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

/// Where a call's move data and its fields are.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fields {
    pub move_data: usize,
    pub origin: *mut Vector,
    pub velocity: *mut Vector,
    pub step_height: *mut f32,
}

/// One call of StepMove. The shims' lies in TryPlayerMove's stub, and so outlives any call.
#[repr(C)]
pub struct Recorder {
    offsets: Cell<Offsets>,
    fields: Cell<Fields>,
    /// The size of a sample for each call of TryPlayerMove so far.
    filled: Cell<usize>,
    start: Cell<Sample>,
    trials: [Cell<Sample>; 2],
}

pub enum Recording {
    Whole,
    /// StepMove made one move and kept it, as in games that give no boost.
    OneMove,
    /// StepMove ran again within this call, or the hooks were replaced.
    Spoiled,
    /// TryPlayerMove was not called twice.
    Hidden,
}

impl Recorder {
    /// For a call that was watched without the shims. `motions` are the start, down and up.
    pub fn of(fields: Fields, motions: [Motion; 3], step_height: f32) -> Self {
        let [start, down, up] = motions.map(|motion| {
            Cell::new(Sample {
                before: 0.0,
                motion,
                step_height,
            })
        });
        Self {
            offsets: Cell::default(),
            fields: Cell::new(fields),
            filled: Cell::new(SPENT),
            start,
            trials: [down, up],
        }
    }

    pub(super) fn discard(&self) {
        self.filled.set(SPENT);
    }

    pub fn move_data(&self) -> usize {
        self.fields.get().move_data
    }

    /// # Safety
    /// StepMove has just returned to its shim.
    pub unsafe fn finish(&self) -> Recording {
        let filled = self.filled.replace(SPENT);
        if filled == 2 * SAMPLE {
            return Recording::Whole;
        }
        std::hint::cold_path();
        // SAFETY: the caller's promise.
        let kept_down = || unsafe { *self.step().velocity == self.step().down.velocity };
        match filled {
            SPENT.. => Recording::Spoiled,
            SAMPLE if kept_down() => Recording::OneMove,
            _ => Recording::Hidden,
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
    (trial.recorder.fields).update(|fields| Fields {
        move_data: 0,
        ..fields
    });
    step.partner.set(Some(trial));
    // SAFETY: the caller's promise.
    unsafe { step.set_shim(Shim(step_move::<S>)) };
    step.set_route(Route::Open);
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
const FIELDS: usize = RECORDER + offset_of!(Recorder, fields);
const OFFSETS: usize = RECORDER + offset_of!(Recorder, offsets);

#[unsafe(naked)]
unsafe extern "C" fn step_move<S: AfterStep>() {
    shim!(step_move::<S>;
        // Here the gate needs no saved register. If it is off, the stub goes on to the original.
        r"mov \A, [\BP - {word}]; inc dword ptr [\A + {calls}]; mov \D, [\A + {gate}]; cmp dword ptr [\D], 0; jne 3f",
        r"sub \A, {to_decline}; jmp \A",
        "3:",
        // `this` and the trace go to their places in the frame, and the move data to D.
        r"mov \A, [\A + {partner}]; mov \D, [\A + {move_data_at}]",
        ".if {wide} && {windows}", "push rcx; push rdx; push r8; mov r11, [rcx + r11]",
        ".elseif {wide}", "mov [rbp - 16], rdi; mov [rbp - 32], rdx; mov r11, [rdi + r11]",
        ".elseif {windows}", "push ecx; mov edx, [ecx + edx]",
        ".else", "add edx, [ebp + 8]; mov edx, [edx]",
        ".endif",
        // The games have one move data, so the pointers into it are worked out only when it changes.
        r"cmp \D, [\A + {move_data}]; je 2f",
        r"mov [\A + {move_data}], \D",
        r"mov \C, [\A + {velocity_at}]; add \C, \D; mov [\A + {velocity}], \C",
        r"mov \C, [\A + {origin_at}]; add \C, \D; mov [\A + {origin}], \C",
        r"add \D, [\A + {step_height_at}]; mov [\A + {step_height}], \D",
        "2:",
        r"mov \C, [\A + {velocity}]; movups \X, [\C - 4]; movups [\A + {start} + 12], \X",
        r"mov \C, [\A + {origin}]; movups \X, [\C - 4]; movups [\A + {start}], \X",
        r"mov \C, [\A + {step_height}]; movss \X, [\C]; movss [\A + {start} + 28], \X",
        r"mov \PTR ptr [\A + {filled}], 0",
        r"lea \C, [\A - {to_recorded}]; mov [\A + {target}], \C",
        ".if {windows} && !{wide}", "mov ecx, [ebp - 8]", ".endif",
        copy_arguments!(),
        r"mov \A, [\BP - {word}]; call \PTR ptr [\A + {original}]",
        call_rust!("{after}");
        after = sym after::<S>,
        calls = const offset_of!(Stub, calls),
        gate = const offset_of!(Stub, gate),
        to_decline = const PAGE - DECLINE,
        partner = const offset_of!(Stub, partner),
        target = const offset_of!(Stub, target),
        original = const offset_of!(Stub, original),
        to_recorded = const PAGE - RECORD,
        move_data_at = const OFFSETS + offset_of!(Offsets, move_data),
        origin_at = const OFFSETS + offset_of!(Offsets, origin),
        velocity_at = const OFFSETS + offset_of!(Offsets, velocity),
        step_height_at = const OFFSETS + offset_of!(Offsets, step_height),
        move_data = const FIELDS + offset_of!(Fields, move_data),
        origin = const FIELDS + offset_of!(Fields, origin),
        velocity = const FIELDS + offset_of!(Fields, velocity),
        step_height = const FIELDS + offset_of!(Fields, step_height),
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
        origin = const FIELDS + offset_of!(Fields, origin),
        velocity = const FIELDS + offset_of!(Fields, velocity),
        filled = const RECORDER + offset_of!(Recorder, filled),
        trials = const RECORDER + offset_of!(Recorder, trials),
        sample = const SAMPLE,
    )
}
