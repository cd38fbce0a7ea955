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
use enum_map::EnumMap;
use follower::Follower;
pub use game::Game;
use nojump_finder::resolve::Function;
use nojump_formats::gamedata::Gamedata;
pub use player::{Player, Roster};
pub use rule::{Rule, StepCall, Tick};
pub use trouble::Trouble;

use crate::sys::hook::{Hook, Stub};
use crate::sys::sourcemod::{Client, Host};
use crate::sys::thread::MainThread;

pub struct Moves<R> {
    /// One for each candidate, whose index is its tag, until calls have shown which is right.
    /// ProcessMovement has none until a rule wants ticks and a player has entered.
    hooks: EnumMap<Function, Vec<Hook>>,
    /// Why it could not be hooked. It is tried again on the next map.
    tick_error: Option<String>,
    follower: Rc<Follower<R>>,
    main: MainThread,
    flags: Tripwire<3>,
    sites: Tripwire<4>,
    /// None until a player has entered.
    missing_fields: Option<player::MissingFields>,
    counts: Counts,
}

#[derive(Default)]
struct Counts {
    frames_asleep: u32,
    frames_since_look: u32,
    /// With a client in the game, and a hook that was open but proved nothing.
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

    fn stubs(&self, function: Function) -> impl Iterator<Item = &'static Stub> {
        self.hooks[function].iter().map(Hook::stub)
    }

    /// Call it every frame. Returns whether this one should call [`Self::maintain`].
    pub fn count_frame(&mut self) -> bool {
        self.counts.frames_asleep += 1;
        self.follower.alarm.count_down() || self.flags.is_tripped() || self.sites.is_tripped()
    }

    pub fn start_map(&mut self) {
        self.follower.game.forget_heap_block();
        self.follower.misses.on_this_map.set(0);
        self.tick_error = None;
        self.count_step_moves();
        (self.counts.step_moves, self.counts.renewals_logged) = (0, 0);
    }

    pub fn client_entered(&mut self, host: &Host, gamedata: &Gamedata, client: Client) {
        if let (Some(entity), roster) = (host.entity(client), &self.follower.roster) {
            (self.missing_fields)
                .get_or_insert_with(|| roster.look_up_fields(host, gamedata, entity));
            roster.entities[client].set(entity.address());
            self.follower.alarm.ring();
        }
    }

    pub fn client_left(&self, client: Client) {
        self.roster().entities[client].set(0);
        self.rule().client_left(client);
    }

    /// How many step moves there have been on this map.
    pub fn count_step_moves(&mut self) -> u32 {
        let right = self.follower.prover.borrow().right[Function::StepMove].unwrap_or(0);
        let calls = |stub: &Stub| stub.take_calls() * u32::from(stub.tag() == right);
        let new = self.stubs(Function::StepMove).map(calls).sum();
        self.counts.step_moves = self.counts.step_moves.saturating_add(new);
        self.counts.step_moves
    }

    /// Follows a change in what the rules want, and has the next frame do its work. It is harmless
    /// within a move.
    pub fn wake(&self) {
        self.set_gates();
        self.follower.alarm.ring();
    }

    fn set_gates(&self) {
        let gate = self.rule().step_gate();
        (self.hooks.values().flatten()).for_each(|hook| hook.stub().set_gate(gate));
    }
}
