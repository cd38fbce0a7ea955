//! What runs around each call of ProcessMovement.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::rc::Rc;

use nojump_finder::proof::{Doubts, SNAPSHOT_BYTES, Snapshot, TickFields, TickProof};
use nojump_movement::landing::{Flight, SPEED_KEPT};
use nojump_movement::step::{Motion, Vector};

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
    tracks: [Track; CLIENT_SLOTS],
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
#[repr(align(32))]
struct Track {
    flight: Flight,
    halving: Cell<Halving>,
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
            tracks: std::array::from_fn(|_| Track::default()),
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
            .filter(|&client| self.track(client).halving.get() == Halving::UnlessSpared)
            .collect()
    }

    pub fn answer(&self, client: Client, spared: bool) {
        let halving = &self.track(client).halving;
        if halving.get() == Halving::UnlessSpared {
            halving.set(if spared { Halving::None } else { Halving::Due });
        }
    }

    #[inline(always)]
    pub fn forget(&self, client: Client) {
        self.track(client).flight.forget();
        self.track(client).halving.take();
    }

    #[inline(always)]
    fn track(&self, client: Client) -> &Track {
        &self.tracks[usize::from(client)]
    }

    /// None unless the first argument is a client's entity.
    #[inline(always)]
    fn tick(&self, call: Call) -> Option<Tick> {
        let [entity, move_data] = call.arguments;
        let entity = Entity(Object(NonNull::new(entity as *mut _)?));
        let client = self.policy.clients.find(entity.0.address())?;
        Some(Tick {
            client,
            entity,
            move_data,
        })
    }

    /// Returns whether the player's speed is to be halved now.
    #[inline(always)]
    fn begin(&self, tick: Tick) -> bool {
        self.current.set(Some(tick));
        let track = self.track(tick.client);
        if !track.flight.begin(&self.player.view(&tick.entity)) {
            track.halving.take();
        }
        track.halving.get() == Halving::Due && track.halving.take() == Halving::Due
    }

    /// # Safety
    /// `fields` have been proven, and `tick` has just returned.
    #[inline(always)]
    unsafe fn end(&self, tick: Tick) {
        let (track, fields) = (self.track(tick.client), self.fields.get());
        let mut player = self.player.view(&tick.entity);
        // SAFETY: the caller's promise.
        unsafe {
            player.origin = &*((tick.move_data + fields.origin) as *const Vector);
            player.velocity = &*((tick.move_data + fields.velocity) as *const Vector);
        }
        if track.flight.end(&player) {
            let ask = self.anyone_listens.get();
            track.halving.set(if ask {
                Halving::UnlessSpared
            } else {
                Halving::Due
            });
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
        let player = watch.player.view(&tick.entity);
        prover.player = Motion {
            origin: *player.origin,
            velocity: *player.velocity,
        };
        watch.track(tick.client).flight.place(player.origin);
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
