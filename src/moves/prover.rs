//! Gathers snapshots of calls for the proof, reading only memory that is known to be readable.

use nojump_finder::proof::{
    Layout, Misfits, Proof, SNAPSHOT_BYTES, Snapshot, StepCall, TickEvidence, TraceWords, Views,
};
use nojump_movement::step::{Motion, Vector};

use super::game::Game;
use super::player::Roster;
use crate::sys::hook::Stub;
use crate::sys::sourcemod::Client;

/// The movement object's first members are searched for its player and its move data.
const MEMBERS_SEARCHED: usize = 16;
const MOST_BLOCKS: usize = 4;

pub struct Prover {
    pub proof: Proof,
    /// The tags of the hooks that calls have shown to be on StepMove and TryPlayerMove.
    pub right_steps: Option<[usize; 2]>,
    pub right_tick: Option<usize>,
    /// Calls that should have completed the proof, and did not.
    pub open_steps: u32,
    pub open_ticks: u32,
    pub tick_misfits: Misfits,
    /// Whether a hook on ProcessMovement has seen a client move, or stand still.
    pub has_seen_a_tick: bool,
    /// The stubs that TryPlayerMove's hooks have now.
    pub trials: Vec<&'static Stub>,
    pub step: Option<RunningStep>,
    pub tick: Option<RunningTick>,
    blocks: [Views; MOST_BLOCKS],
    tick_start: Snapshot,
}

/// What may be a call of StepMove.
#[derive(Clone, Copy)]
pub struct RunningStep {
    pub frame: usize,
    pub dest: Vector,
    pub trace: usize,
    /// Set from the moment that the first move begins.
    pub trial: Option<&'static Stub>,
    pub moves_seen: u8,
    pub blocks: usize,
}

/// What may be a call of ProcessMovement.
#[derive(Clone, Copy)]
pub struct RunningTick {
    pub frame: usize,
    pub client: Client,
    pub move_data: usize,
    /// What the client's entity held as it began.
    pub motion: Motion,
}

impl Prover {
    pub fn new(gamedata: Layout) -> Self {
        Self {
            proof: Proof::new(gamedata),
            right_steps: None,
            right_tick: None,
            open_steps: 0,
            open_ticks: 0,
            tick_misfits: Misfits::default(),
            has_seen_a_tick: false,
            trials: Vec::new(),
            step: None,
            tick: None,
            blocks: [Views::EMPTY; MOST_BLOCKS],
            tick_start: [0.0; SNAPSHOT_BYTES / 4],
        }
    }

    /// Takes the first snapshot of whatever the movement object points at, gamedata's choice first.
    pub fn find_blocks(&mut self, game: &Game) -> usize {
        let (expected, mut found) = (self.proof.move_data.likeliest(), 0);
        for pointer in members_from(expected) {
            let Some(address) = game.member(pointer).filter(|_| found < MOST_BLOCKS) else {
                continue;
            };
            let views = &mut self.blocks[found];
            if game.snapshot(address, &mut views.start) {
                (views.pointer, views.address) = (pointer, address);
                found += 1;
            } else if pointer == expected {
                game.note_heap_block(address);
            }
        }
        found
    }

    pub fn snapshot(
        &mut self,
        game: &Game,
        step: &RunningStep,
        moment: impl Fn(&mut Views) -> &mut Snapshot,
    ) {
        for views in &mut self.blocks[..step.blocks] {
            game.snapshot(views.address, moment(views));
        }
    }

    /// Learns from a call that made both moves. Gives its move data, once that is proven.
    pub fn end_step(
        &mut self,
        game: &Game,
        roster: &Roster,
        step: &RunningStep,
        trace: &TraceWords,
    ) -> Option<&Views> {
        self.snapshot(game, step, |views| &mut views.end);
        let blocks = &self.blocks[..step.blocks];
        self.proof.observe_step(&StepCall {
            dest: step.dest,
            blocks,
            trace,
        });
        let views = blocks
            .iter()
            .find(|views| views.pointer == self.proof.move_data.likeliest());
        // A wall may prove nothing, but a slope or a stair proves everything.
        let rose = views.is_some_and(|views| views.rose(self.proof.vectors.likeliest()));
        self.open_steps = self
            .open_steps
            .saturating_add((rose || self.proof.doubt().is_some()).into());
        self.proof.move_data.proven()?;

        // The member that points at a client's entity can only be the player.
        let is_player = |&offset: &usize| {
            game.member(offset)
                .and_then(|entity| roster.search(entity))
                .is_some()
        };
        if let Some(offset) = members_from(self.proof.player.likeliest()).find(is_player) {
            self.proof.player.settle(offset);
        }
        views
    }

    pub fn begin_tick(&mut self, game: &Game, tick: RunningTick) -> bool {
        // ProcessMovement calls the wrong candidates, and never they it.
        if self.tick.is_some_and(|outer| outer.frame > tick.frame) {
            return false;
        }
        self.tick = game
            .snapshot(tick.move_data, &mut self.tick_start)
            .then_some(tick);
        if self.tick.is_none() {
            game.note_heap_block(tick.move_data);
        }
        self.tick.is_some()
    }

    /// Gives the call, if it has proven the function.
    pub fn end_tick(&mut self, game: &Game) -> Option<RunningTick> {
        let (tick, mut end) = (self.tick.take()?, self.tick_start);
        game.snapshot(tick.move_data, &mut end);
        self.has_seen_a_tick |= end.map(f32::to_bits) != self.tick_start.map(f32::to_bits)
            || tick.motion.velocity == [0.0; 3];
        let evidence = self
            .proof
            .observe_tick(&tick.motion, &self.tick_start, &end);
        self.tick_misfits.note(match evidence {
            TickEvidence::Against(key) => Some(key),
            _ => None,
        });
        self.open_ticks = self
            .open_ticks
            .saturating_add((evidence == TickEvidence::Ambiguous).into());
        (evidence == TickEvidence::Proves).then_some(tick)
    }
}

fn members_from(first: usize) -> impl Iterator<Item = usize> {
    let members = (1..=MEMBERS_SEARCHED).map(|member| member * size_of::<usize>());
    [first]
        .into_iter()
        .chain(members.filter(move |&offset| offset != first))
}
