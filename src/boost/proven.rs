//! The hot path: moves after the functions and every offset have been proven.
//!
//! Offsets cannot change while the game runs, so the one check left in each call is that the
//! engine's result is made of the two moves that we saw.

use std::cell::Cell;

use nojump_core::step::{Motion, Vector};

use super::watch::{FinishedStep, Watch, count};
use crate::hook::{Call, Mode, Stub, Watcher};

#[derive(Default)]
pub struct CurrentStep {
    origin: Cell<*mut Vector>,
    velocity: Cell<*mut Vector>,
    step_height: Cell<*mut f32>,
    trace: Cell<usize>,
    start_origin: Cell<Vector>,
    start_step_height: Cell<f32>,
    moves: [Cell<Motion>; 2],
    moves_seen: Cell<usize>,
}

pub struct StepMove;

impl Watcher for StepMove {
    type State = Watch;
    const MODE: Mode = Mode::Proven;

    #[inline(always)]
    fn before(watch: &Watch, _: &Stub<Watch>, call: Call) -> bool {
        count(&watch.tally.step_moves);
        let Some(trial) = watch
            .trial
            .get()
            .filter(|_| watch.policy.server_wants_fix() && call.this == watch.movement)
        else {
            return false;
        };
        let (fields, current) = (watch.fields.get(), &watch.current);
        // SAFETY: calls have proven these offsets, and StepMove is about to use the same fields.
        unsafe {
            let move_data = *((call.this + fields.motion.move_data) as *const *mut u8);
            current
                .origin
                .set(move_data.add(fields.motion.origin).cast());
            current
                .velocity
                .set(move_data.add(fields.motion.velocity).cast());
            current
                .step_height
                .set(move_data.add(fields.step_height).cast());
            current
                .start_origin
                .set(*move_data.add(fields.motion.origin).cast());
            current
                .start_step_height
                .set(*move_data.add(fields.step_height).cast());
        }
        current.trace.set(call.arguments[1]);
        current.moves_seen.set(0);
        trial.open();
        true
    }

    #[inline(always)]
    fn after(watch: &Watch, stub: &Stub<Watch>) {
        stub.open();
        let current = &watch.current;
        if current.moves_seen.get() != 2 {
            watch.trial.get().inspect(|trial| trial.close());
            return watch.note_unexplained();
        }
        // SAFETY: `before` set the pointers for this call, and the caller's trace is still in scope.
        // Nothing sets the cells while they are borrowed.
        unsafe {
            watch.settle(&FinishedStep {
                origin: current.origin.get(),
                velocity: current.velocity.get(),
                step_height: Some(current.step_height.get()),
                ground_normal: Some(
                    (current.trace.get() + watch.fields.get().trace_plane) as *const Vector,
                ),
                start_origin: &*current.start_origin.as_ptr(),
                start_step_height: current.start_step_height.get(),
                down: &*current.moves[0].as_ptr(),
                up: &*current.moves[1].as_ptr(),
            });
        }
    }
}

/// Its stub is open only within a StepMove, and only for two calls.
pub struct TryPlayerMove;

impl Watcher for TryPlayerMove {
    type State = Watch;
    const MODE: Mode = Mode::ProvenResultOnly;

    #[inline(always)]
    fn after(watch: &Watch, stub: &Stub<Watch>) {
        let current = &watch.current;
        let seen = current.moves_seen.get();
        // SAFETY: StepMove's `before` set the pointers before it opened this stub.
        current.moves[seen % 2].set(unsafe {
            Motion {
                origin: *current.origin.get(),
                velocity: *current.velocity.get(),
            }
        });
        current.moves_seen.set(seen + 1);
        if seen == 0 {
            stub.open();
        }
    }
}
