//! The forwards of `nojump_boost_fix.inc`. They run between frames, never within a move.

use std::cell::Cell;

use crate::rules::boost::Boost;
use crate::rules::policy::Listeners;
use crate::sys::sourcemod::forward::{Argument, Forward, Parameter, Results};
use crate::sys::sourcemod::{Client, Host};
use crate::sys::thread::{Global, MainThread};

/// What plugins know of the state, which outlives a reload. None before the first load.
static ANNOUNCED: Global<Cell<Option<bool>>> = Global::new(Cell::new(None));

pub struct Forwards {
    state_changed: Forward,
    boost_removed: Forward,
    boost_kept: Forward,
    landing: Forward,
}

impl Forwards {
    pub fn new(host: Host) -> Self {
        use Parameter::{Array, Cell};
        Self {
            state_changed: Forward::new(host, c"NoJump_OnStateChanged", Results::Ignored, &[Cell]),
            boost_removed: Forward::new(
                host,
                c"NoJump_OnBoostRemoved",
                Results::Ignored,
                &[Cell, Array, Array],
            ),
            boost_kept: Forward::new(
                host,
                c"NoJump_OnBoostKept",
                Results::Ignored,
                &[Cell, Cell, Array, Array],
            ),
            landing: Forward::new(host, c"NoJump_OnLanding", Results::Highest, &[Cell]),
        }
    }

    pub fn listeners(&self) -> Listeners {
        let [boost_removed, boost_kept, landing] =
            [&self.boost_removed, &self.boost_kept, &self.landing].map(Forward::has_listeners);
        Listeners {
            boost_removed,
            boost_kept,
            landing,
        }
    }

    /// SourceMod does not say when a plugin starts to listen, so this is asked in every frame.
    pub fn have_changed_from(&self, known: &Listeners, follows_landings: bool) -> bool {
        self.boost_removed.has_listeners() != known.boost_removed
            || self.boost_kept.has_listeners() != known.boost_kept
            || follows_landings && self.landing.has_listeners() != known.landing
    }

    /// Does nothing unless the state has changed. This and the next two run plugins' code.
    pub fn announce_state(&self, main: MainThread, is_active: bool) {
        if ANNOUNCED.on(main).replace(Some(is_active)) == Some(!is_active) {
            self.state_changed.call(&[Argument::Cell(is_active.into())]);
        }
    }

    pub fn announce_boost(&self, boost: &Boost) {
        let client = Argument::Cell(boost.client.into());
        let [engine, fixed] = [&boost.engine_velocity, &boost.fixed_velocity].map(Argument::Vector);
        match boost.kept {
            None => self.boost_removed.call(&[client, engine, fixed]),
            Some(reason) => {
                self.boost_kept
                    .call(&[client, Argument::Cell(reason as i32), engine, fixed])
            }
        };
    }

    pub fn spares_landing(&self, client: Client) -> bool {
        const PLUGIN_HANDLED: i32 = 3;
        self.landing.call(&[Argument::Cell(client.into())]) >= PLUGIN_HANDLED
    }
}

/// The first load is no change of state.
pub fn start_from(main: MainThread, is_active: bool) {
    ANNOUNCED.on(main).update(|known| known.or(Some(is_active)));
}
