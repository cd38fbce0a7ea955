//! The state that moves share, and the one place that writes to the move data.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use nojump_finder::proof::StepFields;
use nojump_movement::step::{self, Motion, Step, Vector, Verdict};

use super::proven::CurrentStep;
use super::prover::Prover;
use crate::clients::Client;
use crate::engine::game::Game;
use crate::hook::Stub;
use crate::policy::Policy;

/// More than a full server makes between two frames. Any beyond it go unannounced.
const MOST_BOOSTS_A_FRAME: usize = 2048;

pub struct Watch {
    pub game: Rc<Game>,
    pub policy: Rc<Policy>,
    /// The address of the movement object, kept at hand.
    pub movement: usize,
    pub prover: RefCell<Prover>,
    /// Set when the proof is complete.
    pub fields: Cell<StepFields>,
    pub trial: Cell<Option<&'static Stub<Self>>>,
    pub current: CurrentStep,
    /// The offset of `CGameMovement::player`.
    pub player: Cell<usize>,
    pub tally: Tally,
    pub unexplained_run: Cell<u32>,
    pub anyone_listens: Cell<bool>,
    pub removed: RefCell<Vec<RemovedBoost>>,
}

#[derive(Default)]
pub struct Tally {
    pub step_moves: Cell<usize>,
    pub boosts_removed: Cell<usize>,
    /// Left alone, because they were not made of the two moves that we saw.
    pub unexplained: Cell<usize>,
}

impl Tally {
    pub fn reset(&self) {
        [&self.step_moves, &self.boosts_removed, &self.unexplained]
            .into_iter()
            .for_each(|count| count.set(0));
    }
}

#[inline(always)]
pub fn count(counter: &Cell<usize>) {
    counter.set(counter.get().wrapping_add(1));
}

#[derive(Clone, Copy)]
pub struct RemovedBoost {
    pub client: Client,
    pub engine_velocity: Vector,
    pub velocity: Vector,
}

/// A StepMove that has just returned. Every pointer is to a field that calls have proven, and
/// what is not proven yet is None.
pub struct FinishedStep<'a> {
    pub origin: *mut Vector,
    pub velocity: *mut Vector,
    pub step_height: Option<*mut f32>,
    pub ground_normal: Option<*const Vector>,
    pub start_origin: &'a Vector,
    pub start_step_height: &'a f32,
    pub down: &'a Motion,
    pub up: &'a Motion,
}

impl Watch {
    pub fn new(game: &Rc<Game>, policy: &Rc<Policy>, expected: StepFields, player: usize) -> Self {
        Self {
            game: Rc::clone(game),
            policy: Rc::clone(policy),
            movement: game.movement.address(),
            prover: RefCell::new(Prover::new(
                expected,
                player,
                game.resolution
                    .step_move
                    .iter()
                    .any(|found| found.recognised),
            )),
            fields: Cell::default(),
            trial: Cell::default(),
            current: CurrentStep::default(),
            player: Cell::new(player),
            tally: Tally::default(),
            unexplained_run: Cell::default(),
            anyone_listens: Cell::default(),
            removed: RefCell::new(Vec::with_capacity(MOST_BOOSTS_A_FRAME)),
        }
    }

    /// Replaces the engine's result with one whole move.
    ///
    /// # Safety
    /// The pointers in `finished` are to the live move data and trace.
    #[inline(always)]
    pub unsafe fn settle(&self, finished: &FinishedStep) {
        let &FinishedStep {
            origin,
            velocity,
            start_origin,
            down,
            up,
            ..
        } = finished;
        // SAFETY: the caller's promise. Nothing is written until the verdict is in.
        let verdict = unsafe {
            let step = Step {
                down,
                up,
                start: down,
                start_step_height: &0.0,
                origin: &mut *origin,
                velocity: &mut *velocity,
                step_height: &mut 0.0,
            };
            step.verdict(|| {
                finished
                    .ground_normal
                    .is_some_and(|normal| step::is_ground((*normal)[2]))
            })
        };
        match verdict {
            Verdict::Unexplained => return self.note_unexplained(),
            Verdict::Stands => {}
            // SAFETY: the caller's promise.
            Verdict::TakeUp if !self.is_exempt(start_origin) => unsafe {
                (*velocity)[2] = up.velocity[2]
            },
            // SAFETY: the caller's promise.
            Verdict::TakeDown if !self.is_exempt(start_origin) => unsafe {
                self.take_down(finished)
            },
            Verdict::TakeUp | Verdict::TakeDown => {}
        }
        self.unexplained_run.set(0);
    }

    /// # Safety
    /// As for [`Self::settle`].
    #[inline(always)]
    unsafe fn take_down(&self, finished: &FinishedStep) {
        // SAFETY: the caller's promise. Proven fields do not overlap.
        let (origin, velocity, step_height) = unsafe {
            (
                &mut *finished.origin,
                &mut *finished.velocity,
                finished.step_height.map(|field| &mut *field),
            )
        };
        let (down, from) = (finished.down, finished.start_origin[2]);
        match step_height {
            Some(height) => {
                *height = step::step_height(*finished.start_step_height, from, down.origin[2])
            }
            // Without it, only a move that leaves it alone can be made whole.
            None if down.origin[2] > from || origin[2] > from => return,
            None => {}
        }
        if self.anyone_listens.get() {
            self.announce(velocity, &down.velocity);
        }
        *origin = down.origin;
        *velocity = down.velocity;
        count(&self.tally.boosts_removed);
    }

    #[cold]
    pub fn note_unexplained(&self) {
        count(&self.tally.unexplained);
        self.unexplained_run
            .set(self.unexplained_run.get().saturating_add(1));
    }

    #[inline(always)]
    fn is_exempt(&self, origin: &Vector) -> bool {
        self.policy.has_exemptions() && self.has_exemption(origin)
    }

    #[inline(never)]
    fn has_exemption(&self, origin: &Vector) -> bool {
        let clients = &self.policy.clients;
        self.policy.is_exempt_spot(origin)
            || clients.any_exempt()
                && self
                    .client()
                    .is_some_and(|client| clients.settings(client).exempt)
    }

    fn client(&self) -> Option<Client> {
        self.policy
            .clients
            .find(self.game.member(self.player.get())?)
    }

    /// Plugins hear of it in the next frame, where nothing they do can harm the move.
    #[inline(never)]
    fn announce(&self, &engine_velocity: &Vector, &velocity: &Vector) {
        let mut removed = self.removed.borrow_mut();
        if let Some(client) = self.client().filter(|_| removed.len() < removed.capacity()) {
            removed.push(RemovedBoost {
                client,
                engine_velocity,
                velocity,
            });
        }
    }
}
