//! The state that the hooks share, and what runs around moves once the layout is proven.
//!
//! Offsets cannot change while the game runs, so the one check left in each call is that the
//! engine's result is made of the two moves that we saw.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;

use nojump_finder::proof::{Layout, Misfits, Vectors};
use nojump_movement::step::{Vector, Verdict, is_ground};

use super::alarm::Alarm;
use super::game::Game;
use super::player::{Player, Roster};
use super::prover::Prover;
use super::rule::{Rule, StepMove, Tick};
use crate::sys::hook::recorder::{self, AfterStep};
use crate::sys::hook::recording::{Ending, Offsets, Recording};
use crate::sys::hook::{Around, Frame, Stub, run_around};

/// With the rules first, a move needs no second pointer for them.
#[repr(C)]
pub struct Follower<R> {
    pub rule: R,
    pub game: Game,
    pub roster: Roster,
    pub alarm: Alarm,
    pub misses: Misses,
    pub prover: RefCell<Prover>,
    /// Each offset is set before the shim that uses it.
    layout: Cell<Layout>,
}

/// Step moves that could not be followed.
#[derive(Default)]
pub struct Misses {
    /// Since the last that could.
    run: Cell<u32>,
    was_bypassed: Cell<bool>,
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
        let miss = if self.was_bypassed.get() {
            Miss::Bypassed
        } else {
            Miss::Hidden
        };
        (self.run.get() >= Misfits::LIMIT).then_some(miss)
    }

    pub fn end_run(&self) {
        self.run.set(0);
    }
}

impl<R: Rule> Follower<R> {
    pub fn new(rule: R, game: Game, prover: Prover) -> Self {
        Self {
            rule,
            game,
            roster: Roster::default(),
            alarm: Alarm::default(),
            misses: Misses::default(),
            prover: RefCell::new(prover),
            layout: Cell::default(),
        }
    }

    /// # Safety
    /// Calls have proven both functions and the layout, and these stubs have this state.
    pub unsafe fn follow_steps(&self, step: &Stub, trial: &'static Stub, layout: Layout) {
        let Layout {
            move_data,
            vectors: Vectors { origin, velocity },
            step_height,
            ..
        } = layout;
        self.layout.set(layout);
        // SAFETY: the caller's promise.
        unsafe {
            recorder::record::<Self>(
                step,
                trial,
                Offsets {
                    move_data,
                    origin,
                    velocity,
                    step_height,
                },
            )
        }
    }

    /// # Safety
    /// Calls have proven the function and the offsets, and the stub has this state.
    pub unsafe fn follow_ticks(&self, stub: &Stub, vectors: Vectors) {
        self.layout.set(Layout {
            vectors,
            ..self.layout.get()
        });
        // SAFETY: the caller's promise.
        unsafe { run_around::<ProvenTick<R>>(stub) }
    }

    #[cold]
    pub fn note_miss(&self, miss: Miss) {
        let misses = &self.misses;
        let weight = if miss == Miss::Changed {
            1
        } else {
            Misfits::LIMIT
        };
        misses.run.set(misses.run.get().saturating_add(weight));
        misses.was_bypassed.set(miss == Miss::Bypassed);
        misses
            .was_ever_bypassed
            .update(|was| was || miss == Miss::Bypassed);
        misses
            .on_this_map
            .set(misses.on_this_map.get().saturating_add(1));
        self.alarm.ring();
    }

    /// The one place where a step move reaches the rules.
    ///
    /// # Safety
    /// As for [`StepMove::new`].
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
        self.misses.end_run();
        // SAFETY: as above.
        let mut moved =
            unsafe { StepMove::new(verdict, recording, entity(), &self.roster, &self.alarm) };
        self.rule.after_step(&mut moved);
    }

    /// # Safety
    /// `move_data` is that of a running ProcessMovement, and `at` is proven.
    pub unsafe fn tick<'a>(
        &'a self,
        player: Player<'a>,
        move_data: usize,
        at: Vectors,
    ) -> Tick<'a> {
        // SAFETY: the caller's promise. Proven fields do not overlap.
        let (origin, velocity) = unsafe {
            (
                &*((move_data + at.origin) as *const Vector),
                &mut *((move_data + at.velocity) as *mut Vector),
            )
        };
        Tick {
            player,
            origin,
            velocity,
            alarm: &self.alarm,
        }
    }
}

impl<R: Rule> AfterStep for Follower<R> {
    #[inline(always)]
    fn after_step(&self, frame: &Frame, recording: &Recording) {
        // SAFETY: the shim calls this as StepMove returns. The offsets are proven, and the caller's
        // trace is still in scope.
        unsafe {
            let normal =
                || *((frame.arguments()[2] + self.layout.get().trace_plane) as *const Vector);
            let entity = || *((frame.arguments()[0] + self.layout.get().player) as *const usize);
            match recording.finish() {
                Ending::Whole => self.judge(recording, || is_ground(normal()[2]), entity),
                Ending::Hidden => self.note_miss(Miss::Hidden),
                Ending::OneMove | Ending::Spoiled => {}
            }
        }
    }
}

struct ProvenTick<R>(PhantomData<R>);

impl<R: Rule> Around for ProvenTick<R> {
    type State = Follower<R>;
    const IS_CAREFUL: bool = false;

    fn before(follower: &Follower<R>, frame: &mut Frame) -> bool {
        let [_, entity, move_data] = frame.arguments();
        // SAFETY: `follow_ticks` was promised the function and the offsets. It uses the player, who
        // is therefore not null.
        let tick = unsafe {
            (follower.roster.guess(entity, move_data))
                .or_else(|| follower.roster.search(entity))
                .map(|player| follower.tick(player, move_data, follower.layout.get().vectors))
        };
        tick.is_some_and(|mut tick| {
            frame.note = tick.player.client.into();
            follower.rule.before_tick(&mut tick)
        })
    }

    fn after(follower: &Follower<R>, frame: &Frame) {
        // After a reload within the call, this is another load's state, which has proven nothing.
        let vectors = follower.layout.get().vectors;
        let player = follower
            .roster
            .get(frame.note as u8)
            .filter(|_| vectors.origin != 0);
        // SAFETY: as above.
        let tick = |player| unsafe { follower.tick(player, frame.arguments()[2], vectors) };
        player
            .map(tick)
            .inspect(|tick| follower.rule.after_tick(tick));
    }
}
