//! What moves have shown: whether they can be followed, and what gamedata has wrong.

use nojump_finder::proof::Proof;
use nojump_finder::resolve::{Candidate, Resolution};
use nojump_formats::gamedata::keys;

use super::follower::Miss;
use super::{Moves, Rule, Trouble};
use crate::sys::hook::Hook;

/// About five minutes of play, in which someone will have met a wall.
const MOST_IDLE_STEP_FRAMES: u32 = 30_000;
/// Every player moves in nearly every frame, so a hook that sees none is on the wrong slot.
const MOST_IDLE_TICK_FRAMES: u32 = 1000;
/// One is enough on a healthy server.
const MOST_OPEN_CALLS: u32 = 100;
/// A call without the two moves does not show which of the functions is the wrong one.
const EITHER_FUNCTION: &str = "CGameMovement::StepMove or CGameMovement::TryPlayerMove";

fn hook_trouble(hook: &Hook) -> Option<Trouble> {
    let lost = hook.is_lost().then_some(Trouble::HookLost);
    hook.stub()
        .is_retired()
        .then_some(Trouble::Panicked)
        .or(lost)
}

impl<R: Rule> Moves<R> {
    /// None if the next step move is expected to reach the rules.
    pub fn step_trouble(&self) -> Option<Trouble> {
        let (prover, found) = (self.follower.prover.borrow(), self.resolution());
        let is_recognised =
            |candidates: &[Candidate]| candidates.iter().any(|found| found.recognised);
        let is_confirmed = prover.right_steps.is_some() || is_recognised(&found.step_move);
        let missed = self.follower.misses.lasting().map(|miss| match miss {
            _ if !is_confirmed => Trouble::Gamedata(EITHER_FUNCTION),
            Miss::Bypassed => Trouble::Bypassed,
            _ if prover.right_steps.is_none() && !is_recognised(&found.try_player_move) => {
                Trouble::Gamedata(keys::TRY_PLAYER_MOVE)
            }
            _ => Trouble::Hidden,
        });
        (self.steps.iter().chain(&self.trials).find_map(hook_trouble))
            .or(missed)
            .or(prover.proof.fault().map(Trouble::Gamedata))
            .or((!is_confirmed).then_some(Trouble::Unconfirmed))
            .or(prover.proof.doubt().map(Trouble::Unproven))
    }

    /// None if the next tick is expected to reach the rules, should one want it.
    pub fn tick_trouble(&self) -> Option<Trouble> {
        let hooks = match self.ticks.as_ref()? {
            Ok(hooks) => hooks,
            Err(error) => return Some(Trouble::Unavailable(error.clone())),
        };
        let prover = self.follower.prover.borrow();
        let idle =
            (self.idle_tick_frames > MOST_IDLE_TICK_FRAMES).then_some(keys::PROCESS_MOVEMENT);
        let doubt = prover
            .tick_misfits
            .last()
            .or((prover.open_ticks > 0).then_some(keys::VELOCITY));
        // Once the offsets are proven, a call that does not fit them is not ProcessMovement's.
        let blame = |key| {
            prover
                .proof
                .vectors
                .proven()
                .map_or(key, |_| keys::PROCESS_MOVEMENT)
        };
        let unproven = (prover
            .tick_misfits
            .fault()
            .map(blame)
            .or(idle)
            .map(Trouble::Gamedata))
        .or(doubt.map(blame).map(Trouble::Unproven));
        hooks
            .iter()
            .find_map(hook_trouble)
            .or(unproven.filter(|_| prover.right_tick.is_none()))
    }

    /// What is still unproven, after enough play to have proven it.
    pub fn overdue(&self) -> impl Iterator<Item = Trouble> {
        let prover = self.follower.prover.borrow();
        let is_unconfirmed = self.idle_step_frames >= MOST_IDLE_STEP_FRAMES
            && self.step_trouble() == Some(Trouble::Unconfirmed);
        let (steps, ticks) = (
            prover.open_steps >= MOST_OPEN_CALLS,
            prover.open_ticks >= MOST_OPEN_CALLS,
        );
        let is_overdue = move |key| steps || ticks && [keys::ORIGIN, keys::VELOCITY].contains(&key);
        let open = prover
            .proof
            .offsets()
            .into_iter()
            .filter_map(move |(key, _, proven)| {
                (proven.is_none() && is_overdue(key)).then_some(key)
            });
        is_unconfirmed
            .then_some(Trouble::Unconfirmed)
            .into_iter()
            .chain(open.map(Trouble::Unproven))
    }

    pub fn resolution(&self) -> &Resolution {
        &self.follower.game.resolution
    }

    pub fn proof(&self) -> Proof {
        self.follower.prover.borrow().proof
    }

    /// StepMove, TryPlayerMove and ProcessMovement, each once calls have proven it.
    pub fn proven_functions(&self) -> [Option<&Candidate>; 3] {
        let (prover, found) = (self.follower.prover.borrow(), self.resolution());
        [
            prover.right_steps.map(|[step, _]| &found.step_move[step]),
            prover
                .right_steps
                .map(|[_, trial]| &found.try_player_move[trial]),
            prover.right_tick.map(|tick| &found.process_movement[tick]),
        ]
    }

    pub fn has_hooked_ticks(&self) -> bool {
        self.ticks.is_some()
    }

    /// Why base velocity cannot be read, if that is known to be so.
    pub fn missing_base_velocity(&self) -> Option<&str> {
        self.missing_fields.as_ref()?.base_velocity.as_deref()
    }

    /// The step moves on this map that could not be followed.
    pub fn missed_steps(&self) -> u32 {
        self.follower.misses.on_this_map.get()
    }
}
