//! The forwards of `nojump_boost_fix.inc`. They run between frames, never within a move.

use std::cell::Cell;

use enum_map::EnumMap;

use crate::rules::boost::Boost;
use crate::rules::policy::Event::{self, BoostKept, BoostRemoved, Landing, StateChanged};
use crate::sys::sourcemod::forward::{
    ARRAY, Argument, CELL, Forward, HIGHEST_RESULT, IGNORE_RESULTS,
};
use crate::sys::sourcemod::{Client, Host};
use crate::sys::thread::{Global, MainThread};

/// What plugins know of the state, which outlives a reload. None before the first load.
static ANNOUNCED: Global<Cell<Option<bool>>> = Global::new(Cell::new(None));

pub struct Forwards {
    each: EnumMap<Event, Forward>,
    /// Which of them had listeners, when that was last asked.
    heard: EnumMap<Event, Cell<bool>>,
}

impl Forwards {
    pub fn new(host: Host) -> Self {
        let told = |name, types| Forward::new(host, name, IGNORE_RESULTS, types);
        let each = EnumMap::from_fn(|event| match event {
            StateChanged => told(c"NoJump_OnStateChanged", &[CELL]),
            BoostRemoved => told(c"NoJump_OnBoostRemoved", &[CELL, ARRAY, ARRAY]),
            BoostKept => told(c"NoJump_OnBoostKept", &[CELL, CELL, ARRAY, ARRAY]),
            Landing => Forward::new(host, c"NoJump_OnLanding", HIGHEST_RESULT, &[CELL]),
        });
        let heard = EnumMap::default();
        Self { each, heard }
    }

    pub fn are_callable(&self) -> bool {
        self.each.values().all(Forward::is_callable)
    }

    pub fn listeners(&self) -> EnumMap<Event, bool> {
        EnumMap::from_fn(|event| {
            self.heard[event].set(self.each[event].has_listeners());
            self.heard[event].get()
        })
    }

    /// SourceMod does not say when a plugin starts to listen, so this is asked in every frame.
    pub fn have_changed(&self, follows_landings: bool) -> bool {
        let has_changed = |event| self.each[event].has_listeners() != self.heard[event].get();
        has_changed(BoostRemoved)
            || has_changed(BoostKept)
            || follows_landings && has_changed(Landing)
    }

    /// Does nothing unless the state has changed. This and the next two run plugins' code.
    pub fn announce_state(&self, main: MainThread, is_active: bool) {
        if ANNOUNCED.on(main).replace(Some(is_active)) == Some(!is_active) {
            self.each[StateChanged].call(&[Argument::Cell(is_active.into())]);
        }
    }

    pub fn announce_boost(&self, boost: &Boost) {
        let client = Argument::Cell(boost.client.into());
        let [engine, fixed] = boost.velocities.each_ref().map(Argument::Vector);
        match boost.kept.map(|reason| Argument::Cell(reason as i32)) {
            None => self.each[BoostRemoved].call(&[client, engine, fixed]),
            Some(reason) => self.each[BoostKept].call(&[client, reason, engine, fixed]),
        };
    }

    pub fn spares_landing(&self, client: Client) -> bool {
        const PLUGIN_HANDLED: i32 = 3;
        self.each[Landing].call(&[Argument::Cell(client.into())]) >= PLUGIN_HANDLED
    }
}

/// The first load is no change of state.
pub fn start_from(main: MainThread, is_active: bool) {
    ANNOUNCED.on(main).update(|known| known.or(Some(is_active)));
}
