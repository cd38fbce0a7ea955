//! The hot path: moves after the functions and every offset have been proven.
//!
//! Offsets cannot change while the game runs, so the one check left in each call is that the
//! engine's result is made of the two moves that we saw.

use std::cell::Cell;

use nojump_finder::proof::StepFields;
use nojump_movement::step::{Motion, Vector};

use super::watch::{FinishedStep, Watch, count};
use crate::hook::{Call, Mode, Stub, Watcher};

#[derive(Default)]
pub struct CurrentStep {
    /// The games have only one, so the pointers into it are worked out only when it changes.
    move_data: Cell<*mut u8>,
    origin: Cell<*mut Vector>,
    velocity: Cell<*mut Vector>,
    step_height: Cell<*mut f32>,
    trace: Cell<usize>,
    start_origin: Cell<Vector>,
    start_step_height: Cell<f32>,
    down: Cell<Motion>,
    up: Cell<Motion>,
    moves_seen: Cell<u8>,
}

impl CurrentStep {
    #[inline(always)]
    fn point_into(&self, move_data: *mut u8, fields: &Cell<StepFields>) {
        if self.move_data.get() != move_data {
            std::hint::cold_path();
            let fields = fields.get();
            self.move_data.set(move_data);
            self.origin
                .set(move_data.wrapping_add(fields.motion.origin).cast());
            self.velocity
                .set(move_data.wrapping_add(fields.motion.velocity).cast());
            self.step_height
                .set(move_data.wrapping_add(fields.step_height).cast());
        }
    }

    /// # Safety
    /// A StepMove is under way, whose `before` has set the pointers.
    #[inline(always)]
    unsafe fn record(&self, motion: &Cell<Motion>) {
        // SAFETY: the caller's promise.
        unsafe {
            (*motion.as_ptr()).origin = *self.origin.get();
            (*motion.as_ptr()).velocity = *self.velocity.get();
        }
    }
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
        let current = &watch.current;
        // SAFETY: calls have proven these offsets, and StepMove is about to use the same fields.
        unsafe {
            let move_data = *((call.this + watch.fields.get().motion.move_data) as *const *mut u8);
            current.point_into(move_data, &watch.fields);
            current.start_origin.set(*current.origin.get());
            current.start_step_height.set(*current.step_height.get());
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
                start_step_height: &*current.start_step_height.as_ptr(),
                down: &*current.down.as_ptr(),
                up: &*current.up.as_ptr(),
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
        if current.moves_seen.get() == 0 {
            current.moves_seen.set(1);
            // SAFETY: StepMove's `before` opened this stub.
            unsafe { current.record(&current.down) };
            stub.open();
        } else {
            // SAFETY: as above.
            unsafe { current.record(&current.up) };
            current.moves_seen.set(2);
        }
    }
}
