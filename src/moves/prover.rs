//! Gathers snapshots of calls for the proof, reading only memory that is known to be readable.

use enum_map::EnumMap;
use nojump_finder::proof::{Misfits, Proof, Snapshot, TickEvidence, TraceWords, Views};
use nojump_finder::resolve::Function;
use nojump_movement::step::{Motion, Vector};

use super::game::Game;
use super::player::Roster;
use crate::sys::hook::Stub;
use crate::sys::sourcemod::Client;

/// The movement object's first members are searched for its player and its move data.
const MEMBERS_SEARCHED: usize = 16;
const MOST_BLOCKS: usize = 4;

#[derive(Default)]
pub struct Prover {
    pub proof: Proof,
    /// The tag of each hook that calls have shown to be on the right function.
    pub right: EnumMap<Function, Option<usize>>,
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
}

/// What may be a call of StepMove.
#[derive(Clone, Copy, Default)]
pub struct RunningStep {
    pub frame: usize,
    pub dest: Vector,
    pub trace: usize,
    /// Set from the moment that the first move begins.
    pub trial: Option<&'static Stub>,
    pub moves_seen: usize,
    pub blocks: usize,
}

/// What may be a call of ProcessMovement.
pub struct RunningTick {
    pub frame: usize,
    pub client: Client,
    pub move_data: usize,
    /// What the client's entity and the move data held as it began.
    pub motion: Motion,
    pub start: Snapshot,
}

impl Prover {
    /// Takes the first snapshot of whatever the movement object points at, gamedata's choice first.
    pub fn find_blocks(&mut self, game: &Game) -> usize {
        let (expected, mut found) = (self.proof.move_data.likeliest(), 0);
        for (pointer, address) in members_from(game, expected) {
            let Some(views) = self.blocks.get_mut(found) else {
                break;
            };
            if game.snapshot(address, &mut views.moments[0]) {
                (views.pointer, views.address) = (pointer, address);
                found += 1;
            } else if pointer == expected {
                game.note_heap_block(address);
            }
        }
        found
    }

    pub fn snapshot(&mut self, game: &Game, step: RunningStep, moment: usize) {
        for views in &mut self.blocks[..step.blocks] {
            game.snapshot(views.address, &mut views.moments[moment]);
        }
    }

    /// Learns from a call that made both moves. Gives its move data, once that is proven.
    pub fn end_step(
        &mut self,
        game: &Game,
        roster: &Roster,
        step: RunningStep,
        trace: &TraceWords,
    ) -> Option<Views> {
        self.snapshot(game, step, 3);
        let (blocks, proof) = (&self.blocks[..step.blocks], &mut self.proof);
        let views = proof.observe_step(blocks, &step.dest, trace);
        // A wall may prove nothing, but a slope or a stair proves everything.
        let rose = views.is_some_and(|views| views.rose(proof.vectors.likeliest()));
        self.open_steps =
            (self.open_steps).saturating_add((rose || proof.doubt().is_some()).into());
        proof.move_data.proven()?;

        // The member that points at a client's entity can only be the player.
        let mut members = members_from(game, proof.player.likeliest());
        if let Some((offset, _)) = members.find(|&(_, it)| roster.search(it).is_some()) {
            proof.player.settle(offset);
        }
        views.cloned()
    }

    /// Gives the call, if it has proven the function.
    pub fn end_tick(&mut self, game: &Game) -> Option<RunningTick> {
        let tick = self.tick.take()?;
        let mut end = tick.start;
        game.snapshot(tick.move_data, &mut end);
        self.has_seen_a_tick |= end.map(f32::to_bits) != tick.start.map(f32::to_bits)
            || tick.motion.velocity == [0.0; 3];
        let evidence = self.proof.observe_tick(&tick.motion, &[tick.start, end]);
        self.tick_misfits.note(match evidence {
            TickEvidence::Against(key) => Some(key),
            _ => None,
        });
        self.open_ticks =
            (self.open_ticks).saturating_add((evidence == TickEvidence::Ambiguous).into());
        (evidence == TickEvidence::Proves).then_some(tick)
    }
}

/// Each one's offset and value.
fn members_from(game: &Game, first: usize) -> impl Iterator<Item = (usize, usize)> {
    let members = (1..=MEMBERS_SEARCHED).map(|member| member * size_of::<usize>());
    let offsets = std::iter::once(first).chain(members.filter(move |&offset| offset != first));
    offsets.filter_map(|offset| Some((offset, game.member(offset)?)))
}
