//! Gathers snapshots of a call for the proof, reading only memory that is known to be readable.

use nojump_finder::proof::{
    Doubts, Snapshot, StepCall, StepFields, StepProof, TraceWords, Views, float_at, motion_at,
};
use nojump_formats::gamedata::keys;
use nojump_movement::step::Vector;

use super::watch::{FinishedStep, Watch};
use crate::findings::Fault;
use crate::hook::Stub;

/// The movement object's first members are searched for its player and its move data.
const MEMBERS_SEARCHED: usize = 16;
const MOST_BLOCKS: usize = 4;

/// The tags of the hooks that are on the right functions.
#[derive(Clone, Copy)]
pub struct RightHooks {
    pub step: usize,
    pub trial: usize,
}

pub struct Prover {
    pub proof: StepProof,
    pub right_hooks: Option<RightHooks>,
    pub expected_player: usize,
    pub has_news: bool,
    /// Whether a name or the code's structure backs up gamedata on StepMove.
    is_recognised: bool,
    pub doubts: Doubts,
    pub trials: Vec<&'static Stub<Watch>>,
    pub call: Option<Observed>,
    blocks: [Views; MOST_BLOCKS],
}

/// What may be a call of StepMove, while it runs.
#[derive(Clone, Copy)]
pub struct Observed {
    pub step_tag: usize,
    pub dest: Vector,
    pub trace: usize,
    pub blocks: usize,
    /// Set from the moment that the first move begins.
    pub trial_tag: Option<usize>,
    pub moves_seen: u8,
}

impl Prover {
    pub fn new(expected: StepFields, expected_player: usize, is_recognised: bool) -> Self {
        Self {
            proof: StepProof::new(expected),
            right_hooks: None,
            expected_player,
            has_news: false,
            is_recognised,
            doubts: Doubts::default(),
            trials: Vec::new(),
            call: None,
            blocks: [Views::EMPTY; MOST_BLOCKS],
        }
    }

    /// Between moves, with the stubs that TryPlayerMove's hooks have now.
    pub fn rest(&mut self, trials: impl Iterator<Item = &'static Stub<Watch>>) {
        self.trials.clear();
        self.trials.extend(trials);
        self.call = None;
        self.idle_trials();
    }

    /// Whether only gamedata says that a hook is on StepMove.
    pub fn is_unconfirmed(&self) -> bool {
        !self.is_recognised && self.right_hooks.is_none()
    }

    /// The search goes on regardless, and a fault ends when it succeeds.
    pub fn fault(&self) -> Option<Fault> {
        let step_height = self
            .proof
            .step_height_is_lost()
            .then_some(keys::STEP_HEIGHT);
        self.doubts.fault().or(step_height).map(Fault::Gamedata)
    }

    /// A hook on the wrong function may never be called. So until StepMove is confirmed,
    /// TryPlayerMove is watched outside it too, for step moves that pass us by.
    pub fn idle_trials(&self) {
        let set = if self.is_unconfirmed() {
            Stub::open
        } else {
            Stub::close
        };
        self.trials.iter().copied().for_each(set);
    }

    /// Takes the first snapshot of whatever the movement object points at, gamedata's choice first.
    pub fn find_blocks(&mut self, watch: &Watch) -> usize {
        let motion = &self.proof.motion;
        let expected = motion.proven().unwrap_or(motion.expected()).move_data;
        let mut found = 0;
        for pointer in [expected]
            .into_iter()
            .chain(member_offsets().filter(|&offset| offset != expected))
        {
            let Some(address) = watch.game.member(pointer).filter(|_| found < MOST_BLOCKS) else {
                continue;
            };
            let views = &mut self.blocks[found];
            if watch.game.snapshot(address, &mut views.start) {
                (views.pointer, views.address) = (pointer, address);
                found += 1;
            } else if pointer == expected {
                watch.game.note_stranger(address);
            }
        }
        found
    }

    pub fn snapshot(
        &mut self,
        watch: &Watch,
        call: Observed,
        moment: impl Fn(&mut Views) -> &mut Snapshot,
    ) {
        for views in &mut self.blocks[..call.blocks] {
            watch.game.snapshot(views.address, moment(views));
        }
    }

    pub fn conclude(&mut self, watch: &Watch, call: Observed, right: RightHooks) {
        self.snapshot(watch, call, |views| &mut views.end);
        // SAFETY: `before` saw that the trace is on the stack, among the caller's locals.
        let trace = unsafe { (call.trace as *const TraceWords).read() };
        let blocks = &self.blocks[..call.blocks];
        self.doubts.note(self.proof.observe(&StepCall {
            dest: call.dest,
            blocks,
            trace: &trace,
        }));

        let Some(at) = self.proof.motion.proven() else {
            return;
        };
        let Some(views) = blocks.iter().find(|views| views.pointer == at.move_data) else {
            return;
        };
        self.right_hooks = Some(right);
        self.has_news = true;
        find_player(watch);
        if self.fault().is_some() {
            return;
        }

        let move_data = views.address;
        let [start, down, up] = [&views.start, &views.down, &views.up]
            .map(|view| motion_at(view, at.origin, at.velocity));
        let step_height = self.proof.step_height.proven();
        // SAFETY: each offset has been proven in this very block, or in the trace.
        unsafe {
            watch.settle(&FinishedStep {
                origin: (move_data + at.origin) as *mut Vector,
                velocity: (move_data + at.velocity) as *mut Vector,
                step_height: step_height.map(|offset| (move_data + offset) as *mut f32),
                ground_normal: self
                    .proof
                    .trace_plane
                    .proven()
                    .map(|offset| (call.trace + offset) as *const Vector),
                start_origin: &start.origin,
                start_step_height: &step_height
                    .map_or(0.0, |offset| float_at(&views.start, offset)),
                down: &down,
                up: &up,
            });
        }
    }
}

fn member_offsets() -> impl Iterator<Item = usize> {
    (1..=MEMBERS_SEARCHED).map(|member| member * size_of::<usize>())
}

/// The member that points at a client's entity can only be the player.
fn find_player(watch: &Watch) {
    let is_player = |&offset: &usize| {
        watch
            .game
            .member(offset)
            .and_then(|entity| watch.policy.clients.find(entity))
            .is_some()
    };
    if let Some(offset) = [watch.player.get()]
        .into_iter()
        .chain(member_offsets())
        .find(is_player)
    {
        watch.player.set(offset);
    }
}
