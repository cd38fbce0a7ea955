//! Moves before the proof is complete, when any hook may be on the wrong function and any offset
//! may be wrong.

use nojump_finder::proof::Evidence;
use nojump_movement::step::Vector;

use super::proven;
use super::prover::{Observed, RightHooks};
use super::watch::{Watch, count};
use crate::hook::{Call, Mode, Stub, Watcher};

/// How far above our frame the caller's locals may lie, with other hooks' frames in between.
const STACK_REACH: usize = 32 * 1024;
/// A call without the two moves does not show which of the functions is the wrong one.
const EITHER_FUNCTION: &str = "CGameMovement::StepMove or CGameMovement::TryPlayerMove";

/// StepMove gets two of its caller's locals, and so does its first call of TryPlayerMove.
#[inline(always)]
fn looks_like_a_step(watch: &Watch, call: Call) -> bool {
    let is_local = |pointer: usize| {
        pointer.wrapping_sub(call.stack_pointer) < STACK_REACH && pointer.is_multiple_of(4)
    };
    // A wrong function may run on any thread, but only the main one passes the movement object.
    call.this == watch.movement && call.arguments.into_iter().all(is_local)
}

pub struct StepMove;

impl Watcher for StepMove {
    type State = Watch;
    const MODE: Mode = Mode::Unproven;

    #[inline(always)]
    fn before(watch: &Watch, stub: &Stub<Watch>, call: Call) -> bool {
        if !looks_like_a_step(watch, call) {
            return false;
        }
        if watch.policy.server_wants_fix() {
            return begin(watch, stub, call.arguments);
        }
        count(&watch.tally.step_moves);
        false
    }

    fn after(watch: &Watch, stub: &Stub<Watch>) {
        let prover = &mut *watch.prover.borrow_mut();
        if prover.call.is_some_and(|call| call.step_tag == stub.tag()) {
            match prover.call.take() {
                Some(
                    call @ Observed {
                        trial_tag: Some(trial),
                        moves_seen: 2,
                        ..
                    },
                ) => {
                    prover.conclude(
                        watch,
                        call,
                        RightHooks {
                            step: stub.tag(),
                            trial,
                        },
                    );
                }
                _ => prover.doubts.note(Evidence::Against(EITHER_FUNCTION)),
            }
            prover.idle_trials();
        }
        if let (Some(fields), Some(right)) = (prover.proof.complete(), prover.right_hooks)
            && right.step == stub.tag()
        {
            let trial = prover
                .trials
                .iter()
                .find(|trial| trial.tag() == right.trial);
            watch.fields.set(fields);
            watch.trial.set(
                trial
                    .inspect(|trial| trial.watch::<proven::TryPlayerMove>())
                    .copied(),
            );
            stub.watch::<proven::StepMove>();
        }
        stub.open();
    }
}

#[inline(never)]
fn begin(watch: &Watch, stub: &Stub<Watch>, [dest, trace]: [usize; 2]) -> bool {
    let prover = &mut *watch.prover.borrow_mut();
    let is_wrong_function = prover
        .right_hooks
        .is_some_and(|right| right.step != stub.tag());
    // A call that has made no move yet gives way: it may be a wrong function that calls the right one.
    let is_within_a_step = prover.call.is_some_and(|call| call.trial_tag.is_some());
    if is_wrong_function || is_within_a_step {
        return false;
    }
    count(&watch.tally.step_moves);
    // SAFETY: it lies on the stack, above our frame.
    let dest = unsafe { (dest as *const Vector).read() };
    let blocks = prover.find_blocks(watch);
    prover.call = Some(Observed {
        step_tag: stub.tag(),
        dest,
        trace,
        blocks,
        trial_tag: None,
        moves_seen: 0,
    });
    prover.trials.iter().for_each(|trial| trial.open());
    true
}

pub struct TryPlayerMove;

impl Watcher for TryPlayerMove {
    type State = Watch;
    const MODE: Mode = Mode::Unproven;

    /// StepMove calls it first with its own trace, and then with nulls.
    fn before(watch: &Watch, stub: &Stub<Watch>, incoming: Call) -> bool {
        if incoming.this != watch.movement {
            return false;
        }
        let prover = &mut *watch.prover.borrow_mut();
        let Some(call) = &mut prover.call else {
            if looks_like_a_step(watch, incoming) && watch.policy.server_wants_fix() {
                prover.doubts.note(Evidence::Against(EITHER_FUNCTION));
            }
            return false;
        };
        let [dest, trace] = incoming.arguments;
        let is_next_move = match call.trial_tag {
            None => dest != 0 && trace == call.trace,
            Some(tag) => tag == stub.tag() && call.moves_seen == 1 && dest == 0 && trace == 0,
        };
        if is_next_move {
            call.trial_tag = Some(stub.tag());
        }
        is_next_move
    }

    fn after(watch: &Watch, stub: &Stub<Watch>) {
        let prover = &mut *watch.prover.borrow_mut();
        let Some(call) = &mut prover.call else { return };
        call.moves_seen += 1;
        let call = *call;
        prover.snapshot(watch, call, |views| {
            if call.moves_seen == 1 {
                &mut views.down
            } else {
                &mut views.up
            }
        });
        stub.open();
    }
}
