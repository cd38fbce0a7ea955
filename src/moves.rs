//! One hook for each virtual, and one proof of the layout. Rules get a safe view of each move.

mod alarm;
mod follower;
mod game;
mod player;
mod prover;
mod report;
mod rule;
mod trouble;
mod unproven;
mod upkeep;

use std::rc::Rc;

use alarm::Tripwire;
use follower::Follower;
pub use game::Game;
use nojump_formats::gamedata::Gamedata;
use player::MissingFields;
pub use player::{CLIENT_SLOTS, Player, Roster};
pub use rule::{Rule, StepMove, Tick};
pub use trouble::Trouble;

use crate::sys::hook::Hook;
use crate::sys::sourcemod::{Client, Entity, Host};
use crate::sys::thread::MainThread;

pub struct Moves<R> {
    /// One for each candidate, whose index is its tag, until calls have shown which is right.
    steps: Vec<Hook>,
    trials: Vec<Hook>,
    /// None until a rule wants ticks and a player has entered. An error is tried again on the next map.
    ticks: Option<Result<Vec<Hook>, String>>,
    follower: Rc<Follower<R>>,
    main: MainThread,
    flags: Tripwire<3>,
    sites: Tripwire<4>,
    /// None until a player has entered.
    missing_fields: Option<MissingFields>,
    frame: u32,
    last_maintained: u32,
    next_look: u32,
    /// Frames with a client in the game, in which a hook was open but proved nothing.
    idle_step_frames: u32,
    idle_tick_frames: u32,
    renewals_logged: u32,
    step_moves: u32,
}

impl<R: Rule> Moves<R> {
    pub fn rule(&self) -> &R {
        &self.follower.rule
    }

    pub fn roster(&self) -> &Roster {
        &self.follower.roster
    }

    /// Has the next frame do its work.
    pub fn ring_alarm(&self) {
        self.follower.alarm.ring();
    }

    /// Call it every frame. Returns whether this one should call [`Self::maintain`].
    pub fn count_frame(&mut self) -> bool {
        self.frame = self.frame.wrapping_add(1);
        self.follower.alarm.count_down() || self.flags.is_tripped() || self.sites.is_tripped()
    }

    pub fn start_map(&mut self) {
        self.follower.game.forget_heap_block();
        self.follower.misses.on_this_map.set(0);
        self.ticks.take_if(|ticks| ticks.is_err());
        self.count_step_moves();
        (self.step_moves, self.renewals_logged) = (0, 0);
    }

    pub fn client_entered(
        &mut self,
        host: &Host,
        gamedata: &Gamedata,
        client: Client,
        entity: Entity,
    ) {
        let roster = &self.follower.roster;
        self.missing_fields
            .get_or_insert_with(|| roster.look_up_fields(host, gamedata, entity));
        roster.set(client, Some(entity));
        self.ring_alarm();
    }

    pub fn client_left(&self, client: Client) {
        self.roster().set(client, None);
        self.rule().client_left(client);
    }

    /// How many step moves there have been on this map.
    pub fn count_step_moves(&mut self) -> u32 {
        let right = self
            .follower
            .prover
            .borrow()
            .right_steps
            .map_or(0, |[step, _]| step);
        for stub in self.steps.iter().map(Hook::stub) {
            let calls = stub.take_calls();
            self.step_moves =
                self.step_moves
                    .saturating_add(if stub.tag() == right { calls } else { 0 });
        }
        self.step_moves
    }

    /// Follows a change in what the rules want. It is harmless within a move.
    pub fn update_gate(&self) {
        let gate = self.rule().step_gate();
        (self.steps.iter().chain(&self.trials)).for_each(|hook| hook.stub().set_gate(gate));
    }
}
