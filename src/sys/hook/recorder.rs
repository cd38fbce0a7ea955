//! The shims for a proven StepMove and TryPlayerMove. They copy the move data in assembly, which
//! needs no argument register, and run Rust only once StepMove has returned.

use std::mem::offset_of;
use std::sync::atomic::Ordering::Relaxed;

use nojump_finder::proof::Layout;

use super::frame::{Frame, with_state};
use super::recording::{Fields, Recording, SAMPLE};
use super::stub::{DECLINE, PAGE, RECORD, Route, Stub};

/// Runs after each StepMove. It must not allocate, lock or call the system.
pub trait AfterStep {
    fn after_step(&self, frame: &Frame, recording: &Recording);
}

/// Has these two stubs record each step move, for `S`.
///
/// # Safety
/// Calls have proven both functions and the offsets, and the state of `step` is an `S`.
pub unsafe fn record<S: AfterStep>(step: &Stub, trial: &'static Stub, layout: Layout) {
    let Recording { fields, .. } = &trial.recording;
    trial.recording.layout.set(layout);
    fields.update(|it| Fields { move_data: 0, ..it });
    (trial.recording_shim).store(trial_move as *const () as usize, Relaxed);
    step.partner.set(Some(trial));
    (step.shim).store(step_move::<S> as *const () as usize, Relaxed);
    step.set_route(Route::Open);
}

from_shim! {
    fn after[S: AfterStep](pointer: *mut u8) {
        // SAFETY: the promise made to `record`, which set the partner.
        unsafe {
            with_state(pointer, |state: &S, frame| {
                let trial = frame.stub.partner.get().unwrap_unchecked();
                trial.rest();
                state.after_step(frame, &trial.recording)
            })
        };
    }
}

const FIELDS: usize = offset_of!(Stub, recording.fields);
const LAYOUT: usize = offset_of!(Stub, recording.layout);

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
        move_data_at = const LAYOUT + offset_of!(Layout, move_data),
        origin_at = const LAYOUT + offset_of!(Layout, vectors.origin),
        velocity_at = const LAYOUT + offset_of!(Layout, vectors.velocity),
        step_height_at = const LAYOUT + offset_of!(Layout, step_height),
        move_data = const FIELDS + offset_of!(Fields, move_data),
        origin = const FIELDS + offset_of!(Fields, origin),
        velocity = const FIELDS + offset_of!(Fields, velocity),
        step_height = const FIELDS + offset_of!(Fields, step_height),
        filled = const offset_of!(Stub, recording.filled),
        start = const offset_of!(Stub, recording.start),
    )
}

/// A third call overwrites the first sample, and is noticed by the count.
#[unsafe(naked)]
unsafe extern "C" fn trial_move() {
    shim!(trial_move;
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
        filled = const offset_of!(Stub, recording.filled),
        trials = const offset_of!(Stub, recording.trials),
        sample = const SAMPLE,
    )
}
