//! The state that the hooks share, and what runs around moves once the layout is proven.
//!
//! Offsets cannot change while the game runs, so the one check left in each call is that the
//! engine's result is made of the two moves that we saw.

use std::cell::{Cell, RefCell};

use nojump_finder::proof::{Misfits, Vectors};
use nojump_movement::step::{Vector, Verdict, is_ground};

use super::alarm::Alarm;
use super::game::Game;
use super::player::{Player, Roster};
use super::prover::Prover;
use super::rule::{Rule, StepCall, Tick};
use crate::sys::hook::recorder::AfterStep;
use crate::sys::hook::recording::{Ending, Recording};
use crate::sys::hook::{Around, Frame, Stub, run_around};
use crate::sys::sourcemod::Client;

/// With the rules first, a move needs no second pointer for them.
#[repr(C)]
pub struct Follower<R> {
    pub rule: R,
    pub game: Game,
    pub roster: Roster,
    pub alarm: Alarm,
    pub misses: Misses,
    pub prover: RefCell<Prover>,
    /// Zeros until ProcessMovement is proven.
    pub tick_vectors: Cell<Vectors>,
}

/// Step moves that could not be followed.
#[derive(Default)]
pub struct Misses {
    /// Since the last that could.
    pub run: Cell<u32>,
    last: Cell<Option<Miss>>,
    pub on_this_map: Cell<u32>,
    /// A game may run a copy of StepMove from one caller, and the real one from another.
    pub was_ever_bypassed: Cell<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Miss {
    /// The result is not made of the two moves. A plugin may do that to a few, and leave the rest.
    Changed,
    /// StepMove ran, but we did not see its two moves.
    Hidden,
    /// TryPlayerMove was given a trace, outside any StepMove that we saw.
    Bypassed,
}

impl Misses {
    /// Why the next step move is not expected to be followed either.
    pub fn lasting(&self) -> Option<Miss> {
        self.last.get().filter(|_| self.run.get() >= Misfits::LIMIT)
    }
}

impl<R: Rule> Follower<R> {
    /// # Safety
    /// Calls have proven the function and the offsets, and the stub has this state.
    pub unsafe fn follow_ticks(&self, stub: &Stub, vectors: Vectors) {
        self.tick_vectors.set(vectors);
        // SAFETY: the caller's promise.
        unsafe { run_around::<ProvenTick, Self>(stub) }
    }

    #[cold]
    pub fn note_miss(&self, miss: Miss) {
        let (misses, is_odd_one) = (&self.misses, miss == Miss::Changed);
        let weight = if is_odd_one { 1 } else { Misfits::LIMIT };
        misses.run.update(|run| run.saturating_add(weight));
        misses.last.set(Some(miss));
        misses.on_this_map.update(|count| count.saturating_add(1));
        (misses.was_ever_bypassed).update(|was| was || miss == Miss::Bypassed);
        self.alarm.ring();
    }

    /// The one place where a step move reaches the rules.
    ///
    /// # Safety
    /// As for [`Recording::step`]. `entity` is not 0.
    #[inline(always)]
    pub unsafe fn judge(
        &self,
        recording: &Recording,
        up_found_ground: impl FnOnce() -> bool,
        entity: impl FnOnce() -> usize,
    ) {
        // SAFETY: the caller's promise.
        let verdict = unsafe { recording.step() }.verdict(up_found_ground);
        if verdict == Verdict::Unexplained {
            return self.note_miss(Miss::Changed);
        }
        self.misses.run.set(0);
        self.rule.after_step(&mut StepCall {
            verdict,
            alarm: &self.alarm,
            recording,
            roster: &self.roster,
            entity: entity(),
        });
    }

    /// # Safety
    /// `move_data` is that of a running ProcessMovement, whose offsets are proven.
    unsafe fn tick<'a>(&'a self, player: Player<'a>, move_data: usize) -> Tick<'a> {
        let at = self.tick_vectors.get();
        Tick {
            player,
            // SAFETY: the caller's promise.
            origin: unsafe { &*((move_data + at.origin) as *const Vector) },
            // SAFETY: as above. Proven fields do not overlap.
            velocity: unsafe { &mut *((move_data + at.velocity) as *mut Vector) },
            alarm: &self.alarm,
        }
    }

    /// # Safety
    /// `move_data` is that of a ProcessMovement which has just returned.
    #[inline(always)]
    pub unsafe fn end_tick(&self, client: Client, move_data: usize) {
        // After a reload within the call, this is another load's state, which has proven nothing.
        if let (Some(player), 1..) = (self.roster.get(client), self.tick_vectors.get().origin) {
            // SAFETY: the caller's promise.
            self.rule
                .after_tick(&unsafe { self.tick(player, move_data) })
        }
    }
}

impl<R: Rule> AfterStep for Follower<R> {
    #[inline(always)]
    fn after_step(&self, frame: &Frame, recording: &Recording) {
        let at = || recording.layout.get();
        // SAFETY: the shim calls this as StepMove returns. The offsets are proven, and the caller's
        // trace is still in scope.
        unsafe {
            let normal = || *((frame.arguments()[2] + at().trace_plane) as *const Vector);
            let entity = || *((frame.arguments()[0] + at().player) as *const usize);
            match recording.finish() {
                Ending::Whole => self.judge(recording, || is_ground(normal()[2]), entity),
                Ending::Hidden => self.note_miss(Miss::Hidden),
                Ending::Void => {}
            }
        }
    }
}

struct ProvenTick;

impl<R: Rule> Around<ProvenTick> for Follower<R> {
    const IS_CAREFUL: bool = false;

    fn before(&self, frame: &mut Frame) -> bool {
        let [_, entity, move_data] = frame.arguments();
        // SAFETY: `follow_ticks` was promised the function and the offsets. It uses the player, who
        // is therefore not null.
        unsafe {
            let guess = self.roster.guess(entity, move_data);
            (guess.or_else(|| self.roster.search(entity))).is_some_and(|player| {
                frame.note = player.client.into();
                self.rule.before_tick(&mut self.tick(player, move_data))
            })
        }
    }

    fn after(&self, frame: &mut Frame) {
        // SAFETY: as above.
        unsafe { self.end_tick(frame.note as Client, frame.arguments()[2]) }
    }
}
