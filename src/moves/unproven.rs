//! What runs around calls while any hook may be on the wrong function, and any offset may be wrong.

use std::marker::PhantomData;

use nojump_finder::proof::{Proof, TraceWords, Views, float_at, motion_at};
use nojump_finder::resolve::Candidate;
use nojump_movement::step::{SLIDE_SPEED, Vector, is_ground};

use super::follower::{Follower, Miss};
use super::prover::{RunningStep, RunningTick};
use super::rule::{Rule, Tick};
use crate::sys::hook::recording::{Fields, Recording};
use crate::sys::hook::{Around, Frame, Route};

/// How far above our frame the caller's locals may lie, with other hooks' frames in between.
const STACK_REACH: usize = 32 * 1024;

fn address(frame: &Frame) -> usize {
    std::ptr::from_ref(frame) as usize
}

/// StepMove gets two of its caller's locals, and so does its first call of TryPlayerMove.
fn looks_like_a_step<R>(follower: &Follower<R>, frame: &Frame) -> bool {
    let is_local = |pointer: usize| {
        pointer.wrapping_sub(address(frame)) < STACK_REACH && pointer.is_multiple_of(4)
    };
    let [this, dest, trace] = frame.arguments();
    this == follower.game.movement && is_local(dest) && is_local(trace)
}

/// Whether an odd call of this candidate says anything. One among several may simply be wrong.
fn speaks_for_the_function(candidates: &[Candidate], tag: usize, right: Option<usize>) -> bool {
    right.map_or(
        candidates.len() == 1 || candidates[tag].recognised,
        |right| right == tag,
    )
}

pub struct StepMove<R>(PhantomData<R>);

impl<R: Rule> Around for StepMove<R> {
    type State = Follower<R>;
    const IS_CAREFUL: bool = true;

    fn before(follower: &Follower<R>, frame: &mut Frame) -> bool {
        let prover = &mut *follower.prover.borrow_mut();
        let is_wrong_function = prover
            .right_steps
            .is_some_and(|[step, _]| step != frame.stub.tag());
        // A call that has made no move yet gives way: it may be a wrong function that calls the
        // right one. One whose frame is not above ours has been left by an exception.
        let is_within_a_step = prover
            .step
            .is_some_and(|step| step.trial.is_some() && step.frame > address(frame));
        if !looks_like_a_step(follower, frame) || is_wrong_function {
            return false;
        }
        if is_within_a_step {
            // Its moves could be taken for the outer call's, so neither is judged.
            prover.step = None;
            prover
                .trials
                .iter()
                .for_each(|trial| trial.divert(Route::Closed));
            follower.alarm.ring();
            return false;
        }
        let [_, dest, trace] = frame.arguments();
        prover.step = Some(RunningStep {
            frame: address(frame),
            // SAFETY: it lies on the stack, above our frame.
            dest: unsafe { (dest as *const Vector).read() },
            trace,
            trial: None,
            moves_seen: 0,
            blocks: prover.find_blocks(&follower.game),
        });
        prover
            .trials
            .iter()
            .for_each(|trial| trial.divert(Route::Open));
        true
    }

    fn after(follower: &Follower<R>, frame: &Frame) {
        let prover = &mut *follower.prover.borrow_mut();
        let Some(step) = prover.step.take_if(|step| step.frame == address(frame)) else {
            return;
        };
        prover.trials.iter().for_each(|trial| trial.rest());
        follower.alarm.ring();
        let (tag, right) = (frame.stub.tag(), prover.right_steps.map(|[step, _]| step));
        let trial = match step.trial {
            Some(trial) if step.moves_seen == 2 => trial,
            None if speaks_for_the_function(&follower.game.resolution.step_move, tag, right) => {
                return follower.note_miss(Miss::Hidden);
            }
            _ => return,
        };

        // Only these two functions call each other so.
        prover.right_steps = Some([tag, trial.tag()]);
        let was_in_doubt = prover.proof.doubt().is_some();
        // SAFETY: `before` saw that the trace is on the stack, among the caller's locals.
        let trace = unsafe { (step.trace as *const TraceWords).read() };
        let views = prover
            .end_step(&follower.game, &follower.roster, &step, &trace)
            .cloned();
        let proof = prover.proof;
        if let Some(layout) = proof.complete() {
            // SAFETY: just proven, and both stubs are ours.
            unsafe { follower.follow_steps(frame.stub, trial, layout) };
        }
        // We said that the fix was not active as this move began, so it is not.
        match views.filter(|_| !was_in_doubt && proof.doubt().is_none()) {
            Some(views) => judge(follower, &proof, &views, &trace),
            None => follower.misses.end_run(),
        }
    }
}

/// Hands the rules a step move whose origin and velocity are proven, though the rest may not be.
fn judge<R: Rule>(follower: &Follower<R>, proof: &Proof, views: &Views, trace: &TraceWords) {
    let (at, step_height) = (proof.vectors.likeliest(), proof.step_height.proven());
    let motions @ [_, down, _] =
        [&views.start, &views.down, &views.up].map(|view| motion_at(view, at));
    // Without the step height, a boost that changes it cannot be made whole.
    if step_height.is_none() && views.rose(at) && down.velocity[2] > SLIDE_SPEED {
        return;
    }
    let mut unknown_height = 0.0;
    let fields = Fields {
        move_data: views.address,
        origin: (views.address + at.origin) as *mut Vector,
        velocity: (views.address + at.velocity) as *mut Vector,
        step_height: step_height.map_or(&raw mut unknown_height, |offset| {
            (views.address + offset) as *mut f32
        }),
    };
    let recording = Recording::of(
        fields,
        motions,
        step_height.map_or(0.0, |offset| float_at(&views.start, offset)),
    );
    let up_found_ground = || {
        proof
            .trace_plane
            .proven()
            .is_some_and(|plane| is_ground(float_at(trace, plane + 8)))
    };
    let entity = || {
        proof
            .player
            .proven()
            .and_then(|offset| follower.game.member(offset))
            .filter(|&entity| entity != 0)
            .unwrap_or(usize::MAX)
    };
    // SAFETY: the call has just returned, and each offset has been proven in this very block.
    unsafe { follower.judge(&recording, up_found_ground, entity) }
}

/// It also runs for calls with a trace outside StepMove, which show the step moves that pass us by.
pub struct TryPlayerMove<R>(PhantomData<R>);

impl<R: Rule> Around for TryPlayerMove<R> {
    type State = Follower<R>;
    const IS_CAREFUL: bool = true;

    /// StepMove calls it first with its own trace, and then with nulls.
    fn before(follower: &Follower<R>, frame: &mut Frame) -> bool {
        let (prover, [this, dest, trace]) = (&mut *follower.prover.borrow_mut(), frame.arguments());
        let right = prover.right_steps.map(|[_, trial]| trial);
        let Some(step) = &mut prover.step else {
            let candidates = &follower.game.resolution.try_player_move;
            if looks_like_a_step(follower, frame)
                && speaks_for_the_function(candidates, frame.stub.tag(), right)
            {
                follower.note_miss(Miss::Bypassed);
            }
            return false;
        };
        let is_next_move = this == follower.game.movement
            && match step.trial {
                None => dest != 0 && trace == step.trace,
                Some(trial) => {
                    std::ptr::eq(trial, frame.stub)
                        && step.moves_seen == 1
                        && dest == 0
                        && trace == 0
                }
            };
        if is_next_move {
            step.trial = Some(frame.stub);
        }
        is_next_move
    }

    fn after(follower: &Follower<R>, _: &Frame) {
        let prover = &mut *follower.prover.borrow_mut();
        let Some(step) = &mut prover.step else { return };
        step.moves_seen += 1;
        let step = *step;
        prover.snapshot(&follower.game, &step, |views| {
            if step.moves_seen == 1 {
                &mut views.down
            } else {
                &mut views.up
            }
        });
    }
}

pub struct ProcessMovement<R>(PhantomData<R>);

impl<R: Rule> Around for ProcessMovement<R> {
    type State = Follower<R>;
    const IS_CAREFUL: bool = true;

    fn before(follower: &Follower<R>, frame: &mut Frame) -> bool {
        let (prover, [this, entity, move_data]) =
            (&mut *follower.prover.borrow_mut(), frame.arguments());
        let is_open = this == follower.game.movement && prover.right_tick.is_none();
        let Some(player) = follower.roster.search(entity).filter(|_| is_open) else {
            return false;
        };
        let mut motion = player.motion();
        let tick = RunningTick {
            frame: address(frame),
            client: player.client,
            move_data,
            motion,
        };
        follower.alarm.ring();
        if !prover.begin_tick(&follower.game, tick) {
            return false;
        }
        // The rules get a copy, so that they follow the player from here, but can change nothing.
        let copy = &mut Tick {
            player,
            origin: &motion.origin,
            velocity: &mut motion.velocity,
            alarm: &follower.alarm,
        };
        frame.note = follower.rule.before_tick(copy).into();
        true
    }

    fn after(follower: &Follower<R>, frame: &Frame) {
        let prover = &mut *follower.prover.borrow_mut();
        let Some(proven) = prover.end_tick(&follower.game) else {
            return;
        };
        let (vectors, player) = (
            prover.proof.vectors.likeliest(),
            follower.roster.get(proven.client),
        );
        prover.right_tick = Some(frame.stub.tag());
        // SAFETY: this very call proved the function and the offsets.
        unsafe {
            follower.follow_ticks(frame.stub, vectors);
            let tick = player.map(|player| follower.tick(player, proven.move_data, vectors));
            tick.filter(|_| frame.note != 0)
                .inspect(|tick| follower.rule.after_tick(tick));
        }
    }
}
