//! The landing rule in a server.
//!
//! A landing is noticed as its move ends, and halved as the player's next move begins. That is
//! before the next jump, and after RNGFix has rebuilt the velocity of a slope landing.

use std::cell::Cell;
use std::rc::Rc;

use enum_map::EnumMap;
use nojump_movement::landing::{Flight, Landed};
use nojump_movement::step::{Motion, Vector};

use super::policy::{Event, Policy};
use crate::moves::{Player, Roster, Rule, Tick};
use crate::sys::sourcemod::Client;

#[derive(Default)]
pub struct LandingRule {
    policy: Rc<Policy>,
    tracks: EnumMap<Client, Track>,
    /// Whether anyone has landed since the last frame, and whether plugins are to be asked.
    has_landings: Cell<bool>,
    has_questions: Cell<bool>,
    was_wanted: Cell<bool>,
}

#[derive(Default)]
struct Track {
    flight: Flight,
    halving: Cell<Halving>,
    landed: Cell<Landed>,
    /// None until a frame has followed the landing. A client can send several moves in one.
    push: Cell<Option<Push>>,
}

/// What the map has done to a player since they landed.
#[derive(Clone, Copy)]
enum Push {
    None,
    /// The game turns it into velocity once nothing renews it.
    BaseVelocity,
    Impulse,
}

impl Track {
    fn halve(&self, velocity: &mut Vector, has_base_velocity: bool) {
        let was_pushed = match self.push.get() {
            None => !self.landed.get().could_slow_or_slide_to(velocity),
            Some(Push::None) => false,
            Some(Push::BaseVelocity) => !has_base_velocity,
            Some(Push::Impulse) => true,
        };
        self.landed.get().halve(velocity, was_pushed);
    }

    /// Triggers have acted by now, and plugins' speed limits have not.
    fn look_for_a_push(&self, player: Player) {
        self.push.set(Some(
            if self.landed.get().was_pushed_to(&player.motion().velocity) {
                Push::Impulse
            } else if player.may_have_base_velocity() {
                Push::BaseVelocity
            } else {
                Push::None
            },
        ));
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Halving {
    #[default]
    None,
    /// Plugins are asked between frames, where nothing they do can harm a move.
    UnlessSpared,
    Due,
}

impl LandingRule {
    pub fn new(policy: Rc<Policy>) -> Self {
        Self {
            policy,
            ..Self::default()
        }
    }

    /// The clients whose landings wait for plugins' word.
    pub fn take_questions(&self) -> Vec<Client> {
        if !self.has_questions.take() {
            return Vec::new();
        }
        let tracks = self.tracks.iter();
        let waiting = tracks.filter(|(_, track)| track.halving.get() == Halving::UnlessSpared);
        waiting.map(|(client, _)| client).collect()
    }

    pub fn answer(&self, client: Client, spared: bool) {
        let halving = &self.tracks[client].halving;
        if halving.get() == Halving::UnlessSpared {
            halving.set(if spared { Halving::None } else { Halving::Due });
        }
    }
}

impl Rule for LandingRule {
    fn wants_ticks(&self) -> bool {
        self.policy.anyone_wants_landing_rule()
    }

    #[inline(always)]
    fn before_tick(&self, tick: &mut Tick) -> bool {
        let player = tick.player;
        if !self.policy.landing_rule_applies(player.client) {
            self.client_left(player.client);
            return false;
        }
        let track = &self.tracks[player.client];
        if !track.flight.begin(tick) {
            track.halving.take();
        } else if track.halving.get() == Halving::Due {
            track.halving.take();
            track.halve(tick.velocity, player.may_have_base_velocity());
        }
        true
    }

    #[inline(always)]
    fn after_tick(&self, tick: &Tick) {
        let track = &self.tracks[tick.player.client];
        if track.flight.end(tick, || tick.player.motion().velocity[2]) {
            let ask = self.policy.is_heard(Event::Landing);
            track.halving.set(if ask {
                Halving::UnlessSpared
            } else {
                Halving::Due
            });
            let (origin, velocity) = (*tick.origin, *tick.velocity);
            let end = Motion { origin, velocity };
            track.landed.set(Landed::new(&tick.player.motion(), &end));
            track.push.set(None);
            self.has_landings.set(true);
            self.has_questions.set(self.has_questions.get() || ask);
            tick.alarm.ring();
        }
    }

    fn between_moves(&self, roster: &Roster) {
        if self.has_landings.take() {
            for (client, track) in &self.tracks {
                if track.halving.get() != Halving::None
                    && let Some(player) = roster.get(client)
                {
                    track.look_for_a_push(player);
                }
            }
        }
        // Ticks are not followed while no one wants the rule.
        if self.was_wanted.replace(self.wants_ticks()) && !self.wants_ticks() {
            (0..=Client::MAX).for_each(|client| self.client_left(client));
        }
    }

    fn client_left(&self, client: Client) {
        self.tracks[client].flight.forget();
        self.tracks[client].halving.take();
    }
}
