//! The landing rule in a server.
//!
//! A landing is noticed as its move ends, and halved as the player's next move begins. That is
//! before the next jump, and after RNGFix has rebuilt the velocity of a slope landing.

use std::cell::Cell;
use std::rc::Rc;

use nojump_movement::landing::{self, Buttons, Flight};
use nojump_movement::step::Vector;

use super::policy::Policy;
use crate::moves::{CLIENT_SLOTS, Roster, Rule, Tick};
use crate::sys::sourcemod::Client;

pub struct LandingRule {
    policy: Rc<Policy>,
    tracks: [Track; CLIENT_SLOTS],
    /// Whether anyone has landed since the last frame, and whether plugins are to be asked.
    has_landings: Cell<bool>,
    has_questions: Cell<bool>,
    was_wanted: Cell<bool>,
}

#[derive(Default)]
struct Track {
    flight: Flight,
    halving: Cell<Halving>,
    /// As the landing move ended, with the fall's vertical speed.
    landed: Cell<Vector>,
    /// Whether the player had base velocity in the frame after the landing.
    was_pushed: Cell<bool>,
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
        let tracks = std::array::from_fn(|_| Track::default());
        Self {
            policy,
            tracks,
            has_landings: Cell::default(),
            has_questions: Cell::default(),
            was_wanted: Cell::default(),
        }
    }

    /// The clients whose landings wait for plugins' word.
    pub fn take_questions(&self) -> Vec<Client> {
        let clients = if self.has_questions.take() {
            0..=Client::MAX
        } else {
            0..=0
        };
        Vec::from_iter(
            clients.filter(|&client| self.track(client).halving.get() == Halving::UnlessSpared),
        )
    }

    pub fn answer(&self, client: Client, spared: bool) {
        let halving = &self.track(client).halving;
        if halving.get() == Halving::UnlessSpared {
            halving.set(if spared { Halving::None } else { Halving::Due });
        }
    }

    fn track(&self, client: Client) -> &Track {
        &self.tracks[usize::from(client)]
    }
}

impl Rule for LandingRule {
    fn wants_ticks(&self) -> bool {
        self.policy.anyone_wants_landing_rule()
    }

    #[inline(always)]
    fn before_tick(&self, tick: &mut Tick) -> bool {
        let player = tick.body.player;
        if !self.policy.landing_rule_applies(player.client) {
            self.client_left(player.client);
            return false;
        }
        let track = self.track(player.client);
        if !track.flight.begin(tick) {
            track.halving.take();
        } else if track.halving.get() == Halving::Due {
            track.halving.take();
            // The game turns base velocity into velocity once nothing pushes any more.
            let has_folded = track.was_pushed.get() && !player.may_have_base_velocity();
            landing::halve(tick.velocity, &track.landed.get(), has_folded);
        }
        true
    }

    #[inline(always)]
    fn after_tick(&self, tick: &Tick) {
        let track = self.track(tick.body.player.client);
        if track.flight.end(tick) {
            let ask = self.policy.listeners().landing;
            track.halving.set(if ask {
                Halving::UnlessSpared
            } else {
                Halving::Due
            });
            track.landed.set([
                tick.velocity[0],
                tick.velocity[1],
                track.flight.vertical_speed(),
            ]);
            track.was_pushed.set(false);
            self.has_landings.set(true);
            self.has_questions.set(self.has_questions.get() || ask);
            tick.alarm.ring();
        }
    }

    fn between_moves(&self, roster: &Roster) {
        if self.has_landings.take() {
            for client in (0..=Client::MAX)
                .filter(|&client| self.track(client).halving.get() != Halving::None)
            {
                self.track(client).was_pushed.set(
                    roster
                        .get(client)
                        .is_some_and(|player| player.may_have_base_velocity()),
                );
            }
        }
        // Ticks are not followed while no one wants the rule.
        if self.was_wanted.replace(self.wants_ticks()) && !self.wants_ticks() {
            (0..=Client::MAX).for_each(|client| self.client_left(client));
        }
    }

    fn client_left(&self, client: Client) {
        self.track(client).flight.forget();
        self.track(client).halving.take();
    }
}

impl landing::Player for Tick<'_> {
    fn origin(&self) -> &Vector {
        self.origin
    }

    fn vertical_speed(&self) -> f32 {
        self.velocity[2]
    }

    fn is_grounded(&self) -> bool {
        self.body.is_grounded()
    }

    fn is_walking(&self) -> bool {
        self.body.is_walking()
    }

    fn is_in_deep_water(&self) -> bool {
        self.body.is_in_deep_water()
    }

    fn buttons(&self) -> Buttons {
        self.body.buttons()
    }
}
