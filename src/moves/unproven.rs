//! What runs around calls while any hook may be on the wrong function, and any offset may be wrong.

use nojump_finder::proof::{Proof, TraceWords, Views, float_at};
use nojump_finder::resolve::Function::{self, ProcessMovement, StepMove, TryPlayerMove};
use nojump_movement::step::{SLIDE_SPEED, Vector, is_ground};

use super::follower::{Follower, Miss};
use super::prover::{Prover, RunningStep, RunningTick};
use super::rule::{Rule, Tick};
use crate::sys::hook::recorder::record;
use crate::sys::hook::recording::{Fields, Recording};
use crate::sys::hook::{Around, Frame, Route};

/// How far above our frame the caller's locals may lie, with other hooks' frames in between.
const STACK_REACH: usize = 32 * 1024;

impl<R: Rule> Follower<R> {
    /// StepMove gets two of its caller's locals, and so does its first call of TryPlayerMove.
    fn looks_like_a_step(&self, frame: &Frame) -> bool {
        let is_local =
            |at: usize| at.wrapping_sub(frame.address()) < STACK_REACH && at.is_multiple_of(4);
        let [this, dest, trace] = frame.arguments();
        this == self.game.movement && is_local(dest) && is_local(trace)
    }

    /// An odd call of one candidate among several says nothing: it may simply be the wrong one.
    fn blame(&self, prover: &Prover, function: Function, frame: &Frame, miss: Miss) {
        let (candidates, tag) = (&self.game.resolution.candidates[function], frame.stub.tag());
        let is_likely = || candidates.len() == 1 || candidates[tag].recognised;
        if prover.right[function].map_or_else(is_likely, |right| right == tag) {
            self.note_miss(miss);
        }
    }

    /// Hands the rules a step move whose origin and velocity are proven, though the rest may not be.
    fn judge_views(&self, proof: &Proof, views: &Views, trace: &TraceWords) {
        let (at, height_at) = (proof.vectors.likeliest(), proof.step_height.proven());
        let motions @ [_, down, ..] = views.motions(at);
        // Without the step height, a boost that changes it cannot be made whole.
        if height_at.is_none() && views.rose(at) && down.velocity[2] > SLIDE_SPEED {
            return;
        }
        let (mut recording, mut unknown_height) = (Recording::default(), 0.0);
        let (move_data, start) = (views.address, &views.moments[0]);
        recording.fill(motions, height_at.map_or(0.0, |at| float_at(start, at)));
        recording.fields.set(Fields {
            move_data,
            origin: (move_data + at.origin) as _,
            velocity: (move_data + at.velocity) as _,
            step_height: height_at.map_or(&raw mut unknown_height, |at| (move_data + at) as _),
        });
        let normal_z = proof.trace_plane.proven().map(|at| float_at(trace, at + 8));
        let entity = proof.player.proven().and_then(|at| self.game.member(at));
        let entity = entity.filter(|&it| it != 0).unwrap_or(usize::MAX);
        // SAFETY: the call has just returned, and each offset has been proven in this very block.
        unsafe { self.judge(&recording, || normal_z.is_some_and(is_ground), || entity) }
    }
}

pub struct MaybeStep;

impl<R: Rule> Around<MaybeStep> for Follower<R> {
    fn before(&self, frame: &mut Frame) -> bool {
        let (prover, [_, dest, trace]) = (&mut *self.prover.borrow_mut(), frame.arguments());
        let is_wrong = prover.right[StepMove].is_some_and(|tag| tag != frame.stub.tag());
        if is_wrong || !self.looks_like_a_step(frame) {
            return false;
        }
        // A call that has made no move yet gives way: it may be a wrong function that calls the
        // right one. One whose frame is not above ours has been left by an exception. Within any
        // other, this call's moves could be taken for its own, so neither is judged.
        let is_outer =
            |step: &mut RunningStep| step.trial.is_some() && step.frame > frame.address();
        if prover.step.take_if(is_outer).is_some() {
            prover.trials.iter().for_each(|it| it.divert(Route::Closed));
            self.alarm.ring();
            return false;
        }
        prover.step = Some(RunningStep {
            frame: frame.address(),
            // SAFETY: it lies on the stack, above our frame.
            dest: unsafe { (dest as *const Vector).read() },
            trace,
            blocks: prover.find_blocks(&self.game),
            ..RunningStep::default()
        });
        prover.trials.iter().for_each(|it| it.divert(Route::Open));
        true
    }

    fn after(&self, frame: &mut Frame) {
        let prover = &mut *self.prover.borrow_mut();
        let Some(step) = prover.step.take_if(|step| step.frame == frame.address()) else {
            return;
        };
        prover.trials.iter().for_each(|trial| trial.rest());
        self.alarm.ring();
        let trial = match step.trial {
            Some(trial) if step.moves_seen == 2 => trial,
            Some(_) => return,
            None => return self.blame(prover, StepMove, frame, Miss::Hidden),
        };

        // Only these two functions call each other so.
        prover.right[StepMove] = Some(frame.stub.tag());
        prover.right[TryPlayerMove] = Some(trial.tag());
        let was_in_doubt = prover.proof.doubt().is_some();
        // SAFETY: `before` saw that the trace is on the stack, among the caller's locals.
        let trace = unsafe { (step.trace as *const TraceWords).read() };
        let views = prover.end_step(&self.game, &self.roster, step, &trace);
        if let Some(layout) = prover.proof.complete() {
            // SAFETY: just proven, and both stubs are ours.
            unsafe { record::<Self>(frame.stub, trial, layout) };
        }
        // We said that the fix was not active as this move began, so it is not.
        match views.filter(|_| !was_in_doubt && prover.proof.doubt().is_none()) {
            Some(views) => self.judge_views(&prover.proof, &views, &trace),
            None => self.misses.run.set(0),
        }
    }
}

/// It also runs for calls with a trace outside StepMove, which show the step moves that pass us by.
pub struct MaybeTrial;

impl<R: Rule> Around<MaybeTrial> for Follower<R> {
    const IS_OUTERMOST: bool = true;

    /// StepMove calls it first with its own trace, and then with nulls.
    fn before(&self, frame: &mut Frame) -> bool {
        let (prover, [this, dest, trace]) = (&mut *self.prover.borrow_mut(), frame.arguments());
        let Some(step) = &mut prover.step else {
            if self.looks_like_a_step(frame) {
                self.blame(prover, TryPlayerMove, frame, Miss::Bypassed);
            }
            return false;
        };
        let is_next_move = this == self.game.movement
            && match step.trial {
                None => dest != 0 && trace == step.trace,
                Some(it) => {
                    std::ptr::eq(it, frame.stub) && (step.moves_seen, dest, trace) == (1, 0, 0)
                }
            };
        if is_next_move {
            step.trial = Some(frame.stub);
        }
        is_next_move
    }

    fn after(&self, _: &mut Frame) {
        let prover = &mut *self.prover.borrow_mut();
        let Some(step) = &mut prover.step else { return };
        step.moves_seen += 1;
        let step = *step;
        prover.snapshot(&self.game, step, step.moves_seen.min(2));
    }
}

pub struct MaybeTick;

impl<R: Rule> Around<MaybeTick> for Follower<R> {
    fn before(&self, frame: &mut Frame) -> bool {
        let (prover, [this, entity, move_data]) =
            (&mut *self.prover.borrow_mut(), frame.arguments());
        let is_open = this == self.game.movement && prover.right[ProcessMovement].is_none();
        let Some(player) = self.roster.search(entity).filter(|_| is_open) else {
            return false;
        };
        self.alarm.ring();
        // ProcessMovement calls the wrong candidates, and never they it.
        if (prover.tick.as_ref()).is_some_and(|outer| outer.frame > frame.address()) {
            return false;
        }
        let (mut motion, mut start) = (player.motion(), [0.0; _]);
        prover.tick = (self.game.snapshot(move_data, &mut start)).then_some(RunningTick {
            frame: frame.address(),
            client: player.client,
            move_data,
            motion,
            start,
        });
        if prover.tick.is_none() {
            self.game.note_heap_block(move_data);
            return false;
        }
        // The rules get a copy, so that they follow the player from here, but can change nothing.
        frame.note = usize::from(self.rule.before_tick(&mut Tick {
            player,
            origin: &motion.origin,
            velocity: &mut motion.velocity,
            alarm: &self.alarm,
        }));
        true
    }

    fn after(&self, frame: &mut Frame) {
        let prover = &mut *self.prover.borrow_mut();
        if let Some(tick) = prover.end_tick(&self.game) {
            prover.right[ProcessMovement] = Some(frame.stub.tag());
            // SAFETY: this very call proved the function and the offsets.
            unsafe {
                self.follow_ticks(frame.stub, prover.proof.vectors.likeliest());
                if frame.note != 0 {
                    self.end_tick(tick.client, tick.move_data);
                }
            }
        }
    }
}
