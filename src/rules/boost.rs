//! The boost fix: StepMove keeps one whole move, unless there is a reason to leave it be.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use nojump_movement::step::{Vector, Verdict, is_pushing};

use super::policy::{Policy, Reason};
use super::tally::Tally;
use crate::moves::{CLIENT_SLOTS, Rule, StepMove};
use crate::sys::convar::Flag;
use crate::sys::sourcemod::Client;

/// More than a full server makes between two frames. Any beyond it go unannounced.
const MOST_BOOSTS_A_FRAME: usize = 2048;

#[derive(Clone, Copy)]
pub struct Boost {
    pub client: Client,
    /// None if it was removed.
    pub kept: Option<Reason>,
    pub engine_velocity: Vector,
    pub fixed_velocity: Vector,
}

pub struct BoostFix {
    policy: Rc<Policy>,
    pub tally: Tally,
    /// Where each client last lost a boost.
    last_lost: [Cell<Option<Vector>>; CLIENT_SLOTS],
    /// Plugins hear of these in the next frame, where nothing they do can harm the move.
    unannounced: RefCell<Vec<Boost>>,
}

impl BoostFix {
    pub fn new(policy: Rc<Policy>) -> Self {
        Self {
            policy,
            tally: Tally::default(),
            last_lost: [const { Cell::new(None) }; _],
            unannounced: RefCell::new(Vec::with_capacity(MOST_BOOSTS_A_FRAME)),
        }
    }

    pub fn last_lost(&self, client: Client) -> Option<Vector> {
        self.last_lost[usize::from(client)].get()
    }

    pub fn take_unannounced(&self) -> Vec<Boost> {
        self.unannounced.borrow_mut().drain(..).collect()
    }

    /// For the log and for plugins.
    fn note(&self, moved: &StepMove, boost: Boost) {
        if self.policy.convars().log.is_on() {
            self.tally.note_spot(
                moved.step.start,
                boost.kept,
                [boost.engine_velocity, boost.fixed_velocity],
            );
        }
        let listeners = self.policy.listeners();
        if boost.client != 0
            && boost
                .kept
                .map_or(listeners.boost_removed, |_| listeners.boost_kept)
        {
            let mut unannounced = self.unannounced.borrow_mut();
            if unannounced.len() < unannounced.capacity() {
                unannounced.push(boost);
            }
            moved.alarm.ring();
        }
    }

    /// Returns whether the engine's result stands.
    #[inline(never)]
    fn spares(&self, moved: &StepMove, is_pushed: bool) -> bool {
        let (step, client) = (&moved.step, moved.player.map_or(0, |player| player.client));
        let booster = || (is_pushed && self.policy.keeps_boosters()).then_some(Reason::Booster);
        let kept = self
            .policy
            .reason(client, Some(&step.start.origin))
            .or_else(booster);
        if moved.verdict == Verdict::TakeDown {
            kept.inspect(|&reason| self.tally.count_kept(reason));
            self.note(
                moved,
                Boost {
                    client,
                    kept,
                    engine_velocity: *step.velocity,
                    fixed_velocity: step.down.velocity,
                },
            );
        }
        kept.is_some()
    }
}

impl Rule for BoostFix {
    fn step_gate(&self) -> Flag {
        self.policy.summary().gate
    }

    #[inline(always)]
    fn after_step(&self, moved: &mut StepMove) {
        if moved.verdict == Verdict::Stands {
            return;
        }
        let base_velocity = moved.player.and_then(|player| player.base_velocity());
        let is_pushed =
            base_velocity.is_some_and(|base| is_pushing(&base, &moved.step.start.velocity));
        if (is_pushed || !self.policy.summary().is_plain) && self.spares(moved, is_pushed) {
            return;
        }
        moved.step.settle(moved.verdict);
        if moved.verdict == Verdict::TakeDown {
            self.tally.count_removed();
            if let Some(player) = moved.player {
                self.last_lost[usize::from(player.client)].set(Some(moved.step.start.origin));
            }
        }
    }

    fn client_left(&self, client: Client) {
        self.last_lost[usize::from(client)].set(None);
        self.unannounced
            .borrow_mut()
            .retain(|boost| boost.client != client);
    }
}
