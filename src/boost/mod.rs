//! The boost fix: a detour on StepMove, and a hook on TryPlayerMove's slot to read its two moves.

mod proven;
mod prover;
mod proving;
mod watch;

use std::rc::Rc;

use nojump_finder::proof::{Doubts, MotionFields, StepFields, StepProof};
use nojump_finder::resolve::{Candidate, Repair};
use nojump_formats::gamedata::{Gamedata, keys};
pub use watch::{RemovedBoost, Tally};

use crate::Result;
use crate::clients::Client;
use crate::engine::game::Game;
use crate::findings::{Fault, moved_offsets};
use crate::hook::{Hook, Order, Site, Stub};
use crate::policy::Policy;
use watch::Watch;

pub struct BoostFix {
    /// One for each candidate, whose index is its tag, until calls have shown which is right.
    steps: Vec<Hook<Watch>>,
    trials: Vec<Hook<Watch>>,
    watch: Rc<Watch>,
}

impl BoostFix {
    pub fn install(gamedata: &Gamedata, game: &Rc<Game>, policy: &Rc<Policy>) -> Result<Self> {
        let expected = StepFields {
            motion: MotionFields {
                move_data: gamedata.offset(keys::MOVE_DATA)?,
                origin: gamedata.offset(keys::ORIGIN)?,
                velocity: gamedata.offset(keys::VELOCITY)?,
            },
            step_height: gamedata.offset(keys::STEP_HEIGHT)?,
            trace_plane: gamedata.offset(keys::TRACE_PLANE)?,
        };
        let watch = Rc::new(Watch::new(
            game,
            policy,
            expected,
            gamedata.offset(keys::PLAYER)?,
        ));

        let entries = game
            .resolution
            .step_move
            .iter()
            .map(|found| Some(Site::Entry(game.module.base + found.rva?)));
        let steps = Hook::install_any::<proving::StepMove>(
            keys::STEP_MOVE,
            entries,
            Order::Any,
            &game.module,
            &watch,
        )?;
        let slots = game.slots(&game.resolution.try_player_move);
        let trials = Hook::install_any::<proving::TryPlayerMove>(
            keys::TRY_PLAYER_MOVE,
            slots,
            Order::Outermost,
            &game.module,
            &watch,
        )?;

        let mut fix = Self {
            steps,
            trials,
            watch,
        };
        fix.maintain();
        Ok(fix)
    }

    /// Call it between moves, every frame.
    pub fn maintain(&mut self) {
        let mut prover = self.watch.prover.borrow_mut();
        if let Some(right) = prover.right_hooks {
            self.steps.retain(|hook| hook.stub().tag() == right.step);
            self.trials.retain(|hook| hook.stub().tag() == right.trial);
        }
        for hook in self.steps.iter_mut().chain(&mut self.trials) {
            hook.maintain(&self.watch.game.module);
        }
        prover.rest(self.trials.iter().map(Hook::stub));
        self.watch.trial.set(self.trials.first().map(Hook::stub));
        self.steps.iter().map(Hook::stub).for_each(Stub::open);
    }

    pub fn fault(&self) -> Option<Fault> {
        let overridden = self.watch.unexplained_run.get() >= Doubts::LIMIT;
        let hooks = self.steps.iter().chain(&self.trials).find_map(Hook::fault);
        hooks
            .or_else(|| self.watch.prover.borrow().fault())
            .or(overridden.then_some(Fault::Overridden))
    }

    pub fn is_unconfirmed(&self) -> bool {
        self.watch.prover.borrow().is_unconfirmed()
    }

    pub fn proof(&self) -> StepProof {
        self.watch.prover.borrow().proof
    }

    /// StepMove and TryPlayerMove, once calls have proven them.
    pub fn proven_functions(&self) -> Option<[&Candidate; 2]> {
        let (found, right) = (
            &self.watch.game.resolution,
            self.watch.prover.borrow().right_hooks?,
        );
        Some([
            &found.step_move[right.step],
            &found.try_player_move[right.trial],
        ])
    }

    /// The repairs so far, if anything has been proven since this was last asked.
    pub fn take_repairs(&self) -> Vec<Repair> {
        let mut prover = self.watch.prover.borrow_mut();
        if !std::mem::take(&mut prover.has_news) {
            return Vec::new();
        }
        let player = (
            keys::PLAYER,
            prover.expected_player,
            Some(self.watch.player.get()),
        );
        let offsets = moved_offsets(prover.proof.offsets().into_iter().chain([player]));
        drop(prover);
        let functions = self
            .proven_functions()
            .into_iter()
            .flatten()
            .filter_map(|found| found.repair.clone());
        functions.chain(offsets).collect()
    }

    pub fn tally(&self) -> &Tally {
        &self.watch.tally
    }

    /// Hands over the boosts removed since the last frame, and says whether to keep the next ones.
    pub fn take_removed_boosts(&self, anyone_listens: bool) -> Vec<RemovedBoost> {
        self.watch.anyone_listens.set(anyone_listens);
        self.watch.removed.borrow_mut().drain(..).collect()
    }

    pub fn forget(&self, client: Client) {
        self.watch
            .removed
            .borrow_mut()
            .retain(|boost| boost.client != client);
    }
}
