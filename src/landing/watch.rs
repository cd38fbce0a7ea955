//! What runs around each call of ProcessMovement.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::rc::Rc;

use nojump_core::landing::{Flight, SPEED_KEPT, TickEnd, TickStart};
use nojump_core::proof::{Doubts, SNAPSHOT_BYTES, Snapshot, TickFields, TickProof};
use nojump_core::step::{Motion, Vector};

use crate::abi::Object;
use crate::clients::{CLIENT_SLOTS, Client};
use crate::engine::game::Game;
use crate::engine::player::PlayerFields;
use crate::hook::{Call, Mode, Stub, Watcher};
use crate::policy::Policy;
use crate::sourcemod::Entity;

pub struct Watch {
    pub game: Rc<Game>,
    pub policy: Rc<Policy>,
    pub prover: RefCell<Prover>,
    player: PlayerFields,
    /// Set when they are proven.
    fields: Cell<TickFields>,
    current: Cell<Option<Tick>>,
    tracks: [RefCell<Track>; CLIENT_SLOTS],
    anyone_listens: Cell<bool>,
    has_questions: Cell<bool>,
}

pub struct Prover {
    pub proof: TickProof,
    pub doubts: Doubts,
    pub right_hook: Option<usize>,
    pub has_seen_a_move: bool,
    pub has_news: bool,
    player: Motion,
    start: Snapshot,
}

/// A call that is under way.
#[derive(Clone, Copy)]
struct Tick {
    client: Client,
    entity: Entity,
    move_data: usize,
}

#[derive(Default)]
struct Track {
    flight: Flight,
    start: TickStart,
    halving: Halving,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Halving {
    #[default]
    None,
    /// Plugins are asked between frames, where nothing they do can harm a move.
    UnlessSpared,
    Due,
}

impl Watch {
    pub fn new(
        game: &Rc<Game>,
        policy: &Rc<Policy>,
        player: PlayerFields,
        expected: TickFields,
    ) -> Self {
        let prover = Prover {
            proof: TickProof::new(expected),
            doubts: Doubts::default(),
            right_hook: None,
            has_seen_a_move: false,
            has_news: false,
            player: Motion::default(),
            start: [0.0; SNAPSHOT_BYTES / 4],
        };
        Self {
            game: Rc::clone(game),
            policy: Rc::clone(policy),
            prover: RefCell::new(prover),
            player,
            fields: Cell::default(),
            current: Cell::default(),
            tracks: std::array::from_fn(|_| RefCell::default()),
            anyone_listens: Cell::default(),
            has_questions: Cell::default(),
        }
    }

    pub fn take_questions(&self, anyone_listens: bool) -> Vec<Client> {
        self.anyone_listens.set(anyone_listens);
        if !self.has_questions.take() {
            return Vec::new();
        }
        (0..=Client::MAX)
            .filter(|&client| self.track(client).borrow().halving == Halving::UnlessSpared)
            .collect()
    }

    pub fn answer(&self, client: Client, spared: bool) {
        let halving = &mut self.track(client).borrow_mut().halving;
        if *halving == Halving::UnlessSpared {
            *halving = if spared { Halving::None } else { Halving::Due };
        }
    }

    pub fn forget(&self, client: Client) {
        self.track(client).take();
    }

    #[inline(always)]
    fn track(&self, client: Client) -> &RefCell<Track> {
        &self.tracks[usize::from(client)]
    }

    /// None unless the first argument is a client's entity.
    #[inline(always)]
    fn tick(
        &self,
        Call {
            arguments: [entity, move_data],
            ..
        }: Call,
    ) -> Option<Tick> {
        let client = self.policy.clients.find(entity)?;
        Some(Tick {
            client,
            entity: Entity(Object(NonNull::new(entity as *mut _)?)),
            move_data,
        })
    }

    /// Returns whether the player's speed is to be halved now.
    #[inline(always)]
    fn begin(&self, tick: Tick) -> bool {
        self.current.set(Some(tick));
        let (track, player) = (&mut *self.track(tick.client).borrow_mut(), &self.player);
        track.start = TickStart {
            origin: player.origin.of(tick.entity),
            vertical_speed: player.velocity.of(tick.entity)[2],
            grounded: player.is_grounded(tick.entity),
        };
        let is_continuous = track.flight.begin(&track.start);
        let is_due = is_continuous && track.halving == Halving::Due;
        if is_due || !is_continuous {
            track.halving = Halving::None;
        }
        is_due
    }

    /// # Safety
    /// `fields` have been proven, and `tick` has just returned.
    #[inline(always)]
    unsafe fn end(&self, tick: Tick) {
        let (track, player) = (&mut *self.track(tick.client).borrow_mut(), &self.player);
        let fields = self.fields.get();
        // SAFETY: the caller's promise. The entity gets these values only after ProcessMovement.
        let [origin, velocity] = [fields.origin, fields.velocity]
            .map(|at| unsafe { *((tick.move_data + at) as *const Vector) });
        let end = TickEnd {
            origin,
            vertical_speed: velocity[2],
            grounded: player.is_grounded(tick.entity),
            walking: player.is_walking(tick.entity),
            deep_water: player.is_in_deep_water(tick.entity),
            buttons: player.buttons.of(tick.entity),
        };
        if track.flight.end(&track.start, &end) {
            let ask = self.anyone_listens.get();
            track.halving = if ask {
                Halving::UnlessSpared
            } else {
                Halving::Due
            };
            self.has_questions.set(self.has_questions.get() || ask);
        }
    }
}

/// Until calls have proven the slot, the origin and the velocity.
pub struct Proving;

impl Watcher for Proving {
    type State = Watch;
    const MODE: Mode = Mode::Unproven;

    fn before(watch: &Watch, _: &Stub<Watch>, call: Call) -> bool {
        if call.this != watch.game.movement.address() {
            return false;
        }
        let prover = &mut *watch.prover.borrow_mut();
        let Some(tick) = watch.tick(call).filter(|_| prover.right_hook.is_none()) else {
            return false;
        };
        if !watch.game.snapshot(tick.move_data, &mut prover.start) {
            watch.game.note_stranger(tick.move_data);
            return false;
        }
        prover.player = Motion {
            origin: watch.player.origin.of(tick.entity),
            velocity: watch.player.velocity.of(tick.entity),
        };
        watch.begin(tick);
        true
    }

    fn after(watch: &Watch, stub: &Stub<Watch>) {
        let prover = &mut *watch.prover.borrow_mut();
        if let Some(tick) = watch.current.take() {
            let mut end = prover.start;
            watch.game.snapshot(tick.move_data, &mut end);
            prover.has_seen_a_move |= end.map(f32::to_bits) != prover.start.map(f32::to_bits)
                || prover.player.velocity == [0.0; 3];
            prover
                .doubts
                .note(prover.proof.observe(&prover.player, &prover.start, &end));
            if let Some(fields) = prover.proof.proven() {
                (prover.right_hook, prover.has_news) = (Some(stub.tag()), true);
                watch.fields.set(fields);
                stub.watch::<Proven>();
                // SAFETY: this very call proved the fields.
                unsafe { watch.end(tick) };
            }
        }
        stub.open();
    }
}

pub struct Proven;

impl Watcher for Proven {
    type State = Watch;
    const MODE: Mode = Mode::Proven;

    #[inline(always)]
    fn before(watch: &Watch, _: &Stub<Watch>, call: Call) -> bool {
        let Some(tick) = watch.tick(call) else {
            return false;
        };
        if !watch.policy.landing_rule_applies(tick.client) {
            watch.forget(tick.client);
            return false;
        }
        if watch.begin(tick) {
            // SAFETY: a proven field of the move data that ProcessMovement is about to use.
            let velocity =
                unsafe { &mut *((tick.move_data + watch.fields.get().velocity) as *mut Vector) };
            velocity[0] *= SPEED_KEPT;
            velocity[1] *= SPEED_KEPT;
        }
        true
    }

    #[inline(always)]
    fn after(watch: &Watch, stub: &Stub<Watch>) {
        stub.open();
        if let Some(tick) = watch.current.get() {
            // SAFETY: this watcher is only set once the fields are proven.
            unsafe { watch.end(tick) };
        }
    }
}
