//! The landing rule in a server: a hook on ProcessMovement's slot, made when first wanted.
//!
//! A landing is noticed as its move ends, and halved as the player's next move begins. That is
//! before the next jump, and after RNGFix has rebuilt the velocity of a slope landing.

mod watch;

use std::rc::Rc;

use nojump_finder::proof::TickFields;
use nojump_finder::resolve::Repair;
use nojump_formats::gamedata::{Gamedata, keys};

use crate::Result;
use crate::clients::Client;
use crate::engine::game::Game;
use crate::engine::player::PlayerFields;
use crate::findings::{Fault, moved_offsets};
use crate::hook::{Hook, Order};
use crate::policy::Policy;
use watch::Watch;

/// Every player moves in nearly every frame, so a hook that has seen none for this long is on the
/// wrong slot.
const MOST_IDLE_FRAMES: u32 = 1000;

pub struct LandingRule {
    hooks: Vec<Hook<Watch>>,
    watch: Rc<Watch>,
    is_wanted: bool,
    idle_frames: u32,
}

impl LandingRule {
    pub fn install(
        gamedata: &Gamedata,
        game: &Rc<Game>,
        policy: &Rc<Policy>,
        player: PlayerFields,
    ) -> Result<Self> {
        let expected = TickFields {
            origin: gamedata.offset(keys::ORIGIN)?,
            velocity: gamedata.offset(keys::VELOCITY)?,
        };
        let watch = Rc::new(Watch::new(game, policy, player, expected));
        let slots = game.slots(&game.resolution.process_movement);
        let hooks = Hook::install_any::<watch::Proving>(
            keys::PROCESS_MOVEMENT,
            slots,
            Order::Any,
            &game.module,
            &watch,
        )?;
        Ok(Self {
            hooks,
            watch,
            is_wanted: true,
            idle_frames: 0,
        })
    }

    /// Call it between moves, every frame. While no one wants the rule, the hook only jumps on.
    pub fn maintain(&mut self) {
        let is_wanted = self.watch.policy.anyone_wants_landing_rule();
        if std::mem::replace(&mut self.is_wanted, is_wanted) && !is_wanted {
            (0..=Client::MAX).for_each(|client| self.forget(client));
        }
        let prover = self.watch.prover.borrow();
        if let Some(right) = prover.right_hook {
            self.hooks.retain(|hook| hook.stub().tag() == right);
        }
        for hook in &mut self.hooks {
            hook.maintain(&self.watch.game.module);
            if is_wanted {
                hook.stub().open()
            } else {
                hook.stub().close()
            }
        }
        let is_idle =
            !prover.has_seen_a_move && is_wanted && self.watch.policy.clients.any_in_game();
        self.idle_frames = if is_idle {
            self.idle_frames.saturating_add(1)
        } else {
            0
        };
    }

    pub fn fault(&self) -> Option<Fault> {
        let idle = (self.idle_frames > MOST_IDLE_FRAMES).then_some(keys::PROCESS_MOVEMENT);
        let key = self.watch.prover.borrow().doubts.fault().or(idle);
        self.hooks
            .iter()
            .find_map(Hook::fault)
            .or(key.map(Fault::Gamedata))
    }

    pub fn is_proven(&self) -> bool {
        self.watch.prover.borrow().right_hook.is_some()
    }

    /// The repairs, the first time that this is asked after the proof.
    pub fn take_repairs(&self) -> Vec<Repair> {
        let prover = &mut *self.watch.prover.borrow_mut();
        let Some(right) = prover
            .right_hook
            .filter(|_| std::mem::take(&mut prover.has_news))
        else {
            return Vec::new();
        };
        let slot = self.watch.game.resolution.process_movement[right]
            .repair
            .clone();
        slot.into_iter()
            .chain(moved_offsets(prover.proof.offsets()))
            .collect()
    }

    /// The clients whose landings wait for plugins' word, and whether the next ones should.
    pub fn take_questions(&self, anyone_listens: bool) -> Vec<Client> {
        self.watch.take_questions(anyone_listens)
    }

    pub fn answer(&self, client: Client, spared: bool) {
        self.watch.answer(client, spared);
    }

    pub fn forget(&self, client: Client) {
        self.watch.forget(client);
    }
}
