//! What moves have shown: whether they can be followed, and what gamedata has wrong.

use nojump_finder::proof::Proof;
use nojump_finder::resolve::Function::{self, ProcessMovement, StepMove, TryPlayerMove};
use nojump_finder::resolve::{Candidate, Resolution};
use nojump_formats::gamedata::keys;

use super::follower::Miss;
use super::{Moves, Rule, Trouble};

/// About five minutes of play, in which someone will have met a wall.
const MOST_IDLE_STEP_FRAMES: u32 = 30_000;
/// Every player moves in nearly every frame, so a hook that sees none is on the wrong slot.
const MOST_IDLE_TICK_FRAMES: u32 = 1000;
/// One is enough on a healthy server.
const MOST_OPEN_CALLS: u32 = 100;
/// A call without the two moves does not show which of the functions is the wrong one.
const EITHER_FUNCTION: &str = "CGameMovement::StepMove or CGameMovement::TryPlayerMove";

impl<R: Rule> Moves<R> {
    fn hook_trouble(&self, function: Function) -> Option<Trouble> {
        self.hooks[function].iter().find_map(|hook| {
            let lost = hook.is_lost().then_some(Trouble::HookLost);
            (hook.stub().is_retired().then_some(Trouble::Panicked)).or(lost)
        })
    }

    fn is_confirmed(&self, function: Function) -> bool {
        let mut candidates = self.resolution().candidates[function].iter();
        self.proven(function).is_some() || candidates.any(|it| it.recognised)
    }

    /// None if the next step move is expected to reach the rules.
    pub fn step_trouble(&self) -> Option<Trouble> {
        let proof = &self.follower.prover.borrow().proof;
        let is_confirmed = self.is_confirmed(StepMove);
        let missed = self.follower.misses.lasting().map(|miss| match miss {
            _ if !is_confirmed => Trouble::Gamedata(EITHER_FUNCTION),
            Miss::Bypassed => Trouble::Bypassed,
            _ if !self.is_confirmed(TryPlayerMove) => Trouble::Gamedata(keys::TRY_PLAYER_MOVE),
            _ => Trouble::Hidden,
        });
        (self.hook_trouble(StepMove))
            .or(self.hook_trouble(TryPlayerMove))
            .or(missed)
            .or(proof.fault().map(Trouble::Gamedata))
            .or((!is_confirmed).then_some(Trouble::Unconfirmed))
            .or(proof.doubt().map(Trouble::Unproven))
    }

    /// None if the next tick is expected to reach the rules, should one want it.
    pub fn tick_trouble(&self) -> Option<Trouble> {
        let prover = self.follower.prover.borrow();
        // Once the offsets are proven, a call that does not fit them is not ProcessMovement's.
        let blame = |key| (prover.proof.vectors.proven()).map_or(key, |_| keys::PROCESS_MOVEMENT);
        let is_idle = self.counts.idle_tick_frames > MOST_IDLE_TICK_FRAMES;
        let fault =
            (prover.tick_misfits.fault().map(blame)).or(is_idle.then_some(keys::PROCESS_MOVEMENT));
        let doubt =
            (prover.tick_misfits.last).or((prover.open_ticks > 0).then_some(keys::VELOCITY));
        let unproven = (fault.map(Trouble::Gamedata)).or(doubt.map(blame).map(Trouble::Unproven));
        (self.tick_error.clone().map(Trouble::Unavailable))
            .or(self.hook_trouble(ProcessMovement))
            .or(unproven.filter(|_| prover.right[ProcessMovement].is_none()))
    }

    /// What is still unproven, after enough play to have proven it.
    pub fn overdue(&self) -> Vec<Trouble> {
        let prover = self.follower.prover.borrow();
        let is_overdue = |key| {
            prover.open_steps >= MOST_OPEN_CALLS
                || prover.open_ticks >= MOST_OPEN_CALLS
                    && [keys::ORIGIN, keys::VELOCITY].contains(&key)
        };
        let offsets = prover.proof.offsets().into_iter();
        let open = offsets.filter(|&(key, _, proven)| proven.is_none() && is_overdue(key));
        let is_unconfirmed = self.counts.idle_step_frames >= MOST_IDLE_STEP_FRAMES
            && self.step_trouble() == Some(Trouble::Unconfirmed);
        let open = open.map(|(key, ..)| Trouble::Unproven(key));
        Vec::from_iter(open.chain(is_unconfirmed.then_some(Trouble::Unconfirmed)))
    }

    pub fn resolution(&self) -> &Resolution {
        &self.follower.game.resolution
    }

    pub fn proof(&self) -> Proof {
        self.follower.prover.borrow().proof
    }

    /// The candidate that calls have proven.
    pub fn proven(&self, function: Function) -> Option<&Candidate> {
        let tag = self.follower.prover.borrow().right[function]?;
        Some(&self.resolution().candidates[function][tag])
    }

    pub fn has_hooked_ticks(&self) -> bool {
        !self.hooks[ProcessMovement].is_empty()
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
