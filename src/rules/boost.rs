//! The boost fix: StepMove keeps one whole move, unless there is a reason to leave it be.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use enum_map::EnumMap;
use nojump_movement::step::{Step, Vector, Verdict, is_pushing};

use super::policy::{Event, Policy, Reason, Switch};
use super::tally::Tally;
use crate::moves::{Rule, StepCall};
use crate::sys::flag::Flag;
use crate::sys::sourcemod::Client;

/// More than a full server makes between two frames. Any beyond it go unannounced.
const MOST_BOOSTS_A_FRAME: usize = 2048;
const NOWHERE: Vector = [f32::INFINITY; 3];

#[derive(Clone, Copy)]
pub struct Boost {
    pub client: Client,
    /// None if it was removed.
    pub kept: Option<Reason>,
    /// The engine's, and the fixed one.
    pub velocities: [Vector; 2],
}

pub struct BoostFix {
    policy: Rc<Policy>,
    pub tally: Tally,
    /// Where each client last lost a boost, or would have with the fix on. Or [`NOWHERE`].
    last_lost: EnumMap<Client, Cell<Vector>>,
    /// Plugins hear of these in the next frame, where nothing they do can harm the move.
    unannounced: RefCell<Vec<Boost>>,
}

impl BoostFix {
    pub fn new(policy: Rc<Policy>) -> Self {
        Self {
            policy,
            tally: Tally::default(),
            last_lost: EnumMap::from_fn(|_| Cell::new(NOWHERE)),
            unannounced: RefCell::new(Vec::with_capacity(MOST_BOOSTS_A_FRAME)),
        }
    }

    pub fn last_lost(&self, client: Client) -> Option<Vector> {
        Some(self.last_lost[client].get()).filter(|&spot| spot != NOWHERE)
    }

    pub fn take_unannounced(&self) -> Vec<Boost> {
        self.unannounced.borrow_mut().drain(..).collect()
    }

    #[inline(never)]
    fn decide(&self, mut moved: StepCall) {
        let (player, verdict, alarm) = (moved.player(), moved.verdict, moved.alarm);
        let (client, mut step) = (player.map_or(0, |player| player.client), moved.step());
        let base = player.and_then(|player| player.base_velocity());
        // These two come first, so that the others mean a boost that the fix would remove.
        let kept = if self.policy.is_in_a_box(&step.start.origin) {
            Some(Reason::Box)
        } else if base.is_some_and(|it| is_pushing(&it, &step.start.velocity))
            && self.policy.keeps_boosters()
        {
            Some(Reason::Booster)
        } else {
            self.policy.reason(client)
        };
        if verdict != Verdict::TakeDown {
            return step.settle(kept.map_or(verdict, |_| Verdict::Stands));
        }

        let velocities = [*step.velocity, step.down.velocity];
        if self.policy.is_on(Switch::Log) {
            self.tally.note_spot(step.start, kept, velocities);
        }
        let event = kept.map_or(Event::BoostRemoved, |_| Event::BoostKept);
        let mut unannounced = self.unannounced.borrow_mut();
        if client != 0 && self.policy.is_heard(event) && unannounced.len() < MOST_BOOSTS_A_FRAME {
            unannounced.push(Boost {
                client,
                kept,
                velocities,
            });
            alarm.ring();
        }
        match kept {
            None => return self.remove(step, client),
            // An operator who is watching can then exempt the spot before switching on.
            Some(Reason::Off | Reason::Rule) => self.last_lost[client].set(step.start.origin),
            Some(_) => {}
        }
        self.tally.outcomes.add(kept);
    }

    #[inline(always)]
    fn remove(&self, mut step: Step, client: Client) {
        self.last_lost[client].set(step.start.origin);
        self.tally.outcomes.add(None);
        step.settle(Verdict::TakeDown);
    }
}

impl Rule for BoostFix {
    fn step_gate(&self) -> Flag {
        self.policy.gate()
    }

    #[inline(always)]
    fn after_step(&self, moved: &mut StepCall) {
        // A short cut for what `decide` would do with most boosts.
        if moved.verdict == Verdict::TakeDown
            && let Some(player) = moved.player_at_once()
            && !player.may_have_base_velocity()
            && self.policy.is_plain_at(&moved.step().start.origin)
        {
            self.remove(moved.step(), player.client);
        } else if moved.verdict != Verdict::Stands {
            self.decide(moved.lend());
        }
    }

    fn client_left(&self, client: Client) {
        self.last_lost[client].set(NOWHERE);
        (self.unannounced.borrow_mut()).retain(|it| it.client != client);
    }
}
