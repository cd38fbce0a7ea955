//! Moves before the proof is complete, when any hook may be on the wrong function and any offset
//! may be wrong. Only memory that is known to be readable is read.

use nojump_core::gamedata::keys;
use nojump_core::proof::{
    Doubts, Evidence, Snapshot, StepCall, StepFields, StepProof, TraceWords, Views, float_at,
    motion_at,
};
use nojump_core::step::Vector;

use super::proven;
use super::watch::{FinishedStep, Watch, count};
use crate::findings::Fault;
use crate::hook::{Call, Mode, Stub, Watcher};

/// The movement object's first members are searched for its player and its move data.
const MEMBERS_SEARCHED: usize = 16;
const MOST_BLOCKS: usize = 4;
/// How far above our frame the caller's locals may lie, with other hooks' frames in between.
const STACK_REACH: usize = 32 * 1024;
/// A call without the two moves does not show which of the functions is the wrong one.
const EITHER_FUNCTION: &str = "CGameMovement::StepMove or CGameMovement::TryPlayerMove";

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
    doubts: Doubts,
    trials: Vec<&'static Stub<Watch>>,
    call: Option<Observed>,
    blocks: [Views; MOST_BLOCKS],
}

/// What may be a call of StepMove, while it runs.
#[derive(Clone, Copy)]
struct Observed {
    step_tag: usize,
    dest: Vector,
    trace: usize,
    blocks: usize,
    /// Set from the moment that the first move begins.
    trial_tag: Option<usize>,
    moves_seen: u8,
}

impl Prover {
    pub fn new(expected: StepFields, expected_player: usize) -> Self {
        Self {
            proof: StepProof::new(expected),
            right_hooks: None,
            expected_player,
            has_news: false,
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
        self.end_call();
    }

    /// The search goes on regardless, and a fault ends when it succeeds.
    pub fn fault(&self) -> Option<Fault> {
        let step_height = self
            .proof
            .step_height_is_lost()
            .then_some(keys::STEP_HEIGHT);
        self.doubts.fault().or(step_height).map(Fault::Gamedata)
    }

    fn end_call(&mut self) -> Option<Observed> {
        self.trials.iter().for_each(|trial| trial.close());
        self.call.take()
    }

    /// Takes the first snapshot of whatever the movement object points at, gamedata's choice first.
    fn find_blocks(&mut self, watch: &Watch) -> usize {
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

    fn snapshot(
        &mut self,
        watch: &Watch,
        call: Observed,
        moment: impl Fn(&mut Views) -> &mut Snapshot,
    ) {
        for views in &mut self.blocks[..call.blocks] {
            watch.game.snapshot(views.address, moment(views));
        }
    }

    fn conclude(&mut self, watch: &Watch, call: Observed, right: RightHooks) {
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

pub struct StepMove;

impl Watcher for StepMove {
    type State = Watch;
    const MODE: Mode = Mode::Unproven;

    #[inline(always)]
    fn before(watch: &Watch, stub: &Stub<Watch>, call: Call) -> bool {
        let is_local = |pointer: usize| {
            pointer.wrapping_sub(call.stack_pointer) < STACK_REACH && pointer.is_multiple_of(4)
        };
        // A wrong function may run on any thread, but only the main one passes the movement object.
        if call.this != watch.movement || !call.arguments.into_iter().all(is_local) {
            return false;
        }
        if watch.policy.server_wants_fix() {
            return begin(watch, stub, call.arguments);
        }
        count(&watch.tally.step_moves);
        false
    }

    fn after(watch: &Watch, stub: &Stub<Watch>) {
        let prover = &mut *watch.prover.borrow_mut();
        if prover.call.is_some_and(|call| call.step_tag == stub.tag()) {
            match prover.end_call() {
                Some(
                    call @ Observed {
                        trial_tag: Some(trial),
                        moves_seen: 2,
                        ..
                    },
                ) => {
                    prover.conclude(
                        watch,
                        call,
                        RightHooks {
                            step: stub.tag(),
                            trial,
                        },
                    );
                }
                _ => prover.doubts.note(Evidence::Against(EITHER_FUNCTION)),
            }
        }
        if let (Some(fields), Some(right)) = (prover.proof.complete(), prover.right_hooks)
            && right.step == stub.tag()
        {
            let trial = prover
                .trials
                .iter()
                .find(|trial| trial.tag() == right.trial);
            watch.fields.set(fields);
            watch.trial.set(
                trial
                    .inspect(|trial| trial.watch::<proven::TryPlayerMove>())
                    .copied(),
            );
            stub.watch::<proven::StepMove>();
        }
        stub.open();
    }
}

#[inline(never)]
fn begin(watch: &Watch, stub: &Stub<Watch>, [dest, trace]: [usize; 2]) -> bool {
    let prover = &mut *watch.prover.borrow_mut();
    let is_wrong_function = prover
        .right_hooks
        .is_some_and(|right| right.step != stub.tag());
    // A call that has made no move yet gives way: it may be a wrong function that calls the right one.
    let is_within_a_step = prover.call.is_some_and(|call| call.trial_tag.is_some());
    if is_wrong_function || is_within_a_step {
        return false;
    }
    count(&watch.tally.step_moves);
    // SAFETY: it lies on the stack, above our frame.
    let dest = unsafe { (dest as *const Vector).read() };
    let blocks = prover.find_blocks(watch);
    prover.call = Some(Observed {
        step_tag: stub.tag(),
        dest,
        trace,
        blocks,
        trial_tag: None,
        moves_seen: 0,
    });
    prover.trials.iter().for_each(|trial| trial.open());
    true
}

pub struct TryPlayerMove;

impl Watcher for TryPlayerMove {
    type State = Watch;
    const MODE: Mode = Mode::Unproven;

    /// StepMove calls it first with its own trace, and then with nulls.
    fn before(
        watch: &Watch,
        stub: &Stub<Watch>,
        Call {
            this,
            arguments: [dest, trace],
            ..
        }: Call,
    ) -> bool {
        if this != watch.movement {
            return false;
        }
        let Some(call) = &mut watch.prover.borrow_mut().call else {
            return false;
        };
        let is_next_move = match call.trial_tag {
            None => dest != 0 && trace == call.trace,
            Some(tag) => tag == stub.tag() && call.moves_seen == 1 && dest == 0 && trace == 0,
        };
        if is_next_move {
            call.trial_tag = Some(stub.tag());
        }
        is_next_move
    }

    fn after(watch: &Watch, stub: &Stub<Watch>) {
        let prover = &mut *watch.prover.borrow_mut();
        let Some(call) = &mut prover.call else { return };
        call.moves_seen += 1;
        let call = *call;
        prover.snapshot(watch, call, |views| {
            if call.moves_seen == 1 {
                &mut views.down
            } else {
                &mut views.up
            }
        });
        stub.open();
    }
}
