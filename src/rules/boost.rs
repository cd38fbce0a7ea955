//! The boost fix: StepMove keeps one whole move, unless there is a reason to leave it be.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use nojump_movement::step::{Step, Vector, Verdict, is_pushing};

use super::policy::{Policy, Reason};
use super::tally::Tally;
use crate::moves::{CLIENT_SLOTS, Rule, StepMove};
use crate::sys::convar::Flag;
use crate::sys::sourcemod::Client;

/// More than a full server makes between two frames. Any beyond it go unannounced.
const MOST_BOOSTS_A_FRAME: usize = 2048;
const NOWHERE: Vector = [f32::INFINITY; 3];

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
    /// Where each client last lost a boost, or would have with the fix on. Or [`NOWHERE`].
    last_lost: [Cell<Vector>; CLIENT_SLOTS],
    /// Plugins hear of these in the next frame, where nothing they do can harm the move.
    unannounced: RefCell<Vec<Boost>>,
}

impl BoostFix {
    pub fn new(policy: Rc<Policy>) -> Self {
        Self {
            policy,
            tally: Tally::default(),
            last_lost: [const { Cell::new(NOWHERE) }; _],
            unannounced: RefCell::new(Vec::with_capacity(MOST_BOOSTS_A_FRAME)),
        }
    }

    pub fn last_lost(&self, client: Client) -> Option<Vector> {
        Some(self.last_lost[usize::from(client)].get()).filter(|&spot| spot != NOWHERE)
    }

    pub fn take_unannounced(&self) -> Vec<Boost> {
        self.unannounced.borrow_mut().drain(..).collect()
    }

    /// For the log and for plugins.
    fn note(&self, moved: &mut StepMove, boost: Boost) {
        if self.policy.convars().log.is_on() {
            self.tally.note_spot(
                moved.step().start,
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

    /// A short cut for what [`Self::decide`] would do with most boosts. Returns whether it applied.
    #[inline(always)]
    fn remove_if_plain(
        &self,
        moved: &mut StepMove,
        is_plain: impl FnOnce(&Vector) -> bool,
    ) -> bool {
        if moved.verdict == Verdict::TakeDown
            && is_plain(&moved.step().start.origin)
            && let Some(player) = moved.player_at_once()
            && !player.may_have_base_velocity()
        {
            self.remove(moved.step(), player.client);
            return true;
        }
        false
    }

    #[inline(never)]
    fn decide(&self, mut moved: StepMove) {
        if self.remove_if_plain(&mut moved, |origin| self.policy.is_plain_at(origin)) {
            return;
        }
        let (player, verdict) = (moved.player(), moved.verdict);
        let (client, step) = (player.map_or(0, |player| player.client), moved.step());
        let is_pushed = || {
            player
                .and_then(|player| player.base_velocity())
                .is_some_and(|base| is_pushing(&base, &step.start.velocity))
        };
        // These two come first, so that the others mean a boost that the fix would remove.
        let kept = if self.policy.is_in_a_box(step.start.origin) {
            Some(Reason::Box)
        } else if is_pushed() && self.policy.keeps_boosters() {
            Some(Reason::Booster)
        } else {
            self.policy.reason(client)
        };
        if verdict == Verdict::TakeDown {
            let boost = Boost {
                client,
                kept,
                engine_velocity: *step.velocity,
                fixed_velocity: step.down.velocity,
            };
            self.note(&mut moved, boost);
        }
        match (kept, verdict) {
            (Some(reason), Verdict::TakeDown) => {
                self.tally.count_kept(reason);
                // An operator who is watching can then exempt the spot before switching on.
                if matches!(reason, Reason::Off | Reason::Rule) {
                    self.last_lost[usize::from(client)].set(moved.step().start.origin);
                }
            }
            (None, Verdict::TakeDown) => self.remove(moved.step(), client),
            (None, _) => moved.step().settle(verdict),
            (Some(_), _) => {}
        }
    }

    #[inline(always)]
    fn remove(&self, mut step: Step, client: Client) {
        self.last_lost[usize::from(client)].set(step.start.origin);
        self.tally.count_removed();
        step.settle(Verdict::TakeDown);
    }
}

impl Rule for BoostFix {
    fn step_gate(&self) -> Flag {
        self.policy.summary().gate
    }

    #[inline(always)]
    fn after_step(&self, moved: &mut StepMove) {
        if moved.verdict != Verdict::Stands
            && !self.remove_if_plain(moved, |_| self.policy.summary().is_plain)
        {
            self.decide(moved.lend());
        }
    }

    fn client_left(&self, client: Client) {
        self.last_lost[usize::from(client)].set(NOWHERE);
        self.unannounced
            .borrow_mut()
            .retain(|boost| boost.client != client);
    }
}
