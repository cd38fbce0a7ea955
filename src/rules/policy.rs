//! Who decides: the ConVars, the map's rule, and plugins' choices for each client.

use std::cell::{Cell, Ref, RefCell};

use enum_map::{Enum, EnumMap};
use nojump_formats::map_rules::{self, Bounds};
use nojump_movement::step::Vector;

use crate::sys::flag::Flag;
use crate::sys::sourcemod::Client;

/// Why a boost stays. The values are `NoJumpReason`'s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum)]
pub enum Reason {
    Off = 1,
    Rule,
    Client,
    Box,
    Booster,
    Fault,
}

/// Our ConVars.
#[derive(Clone, Copy, Enum)]
pub enum Switch {
    Fix,
    KeepBoosters,
    LandingRule,
    Log,
}

/// Our forwards.
#[derive(Clone, Copy, Enum)]
pub enum Event {
    StateChanged,
    BoostRemoved,
    BoostKept,
    Landing,
}

/// None follows the server.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Choices {
    pub fix: Option<bool>,
    pub landing_rule: Option<bool>,
}

#[derive(Default)]
pub struct Policy {
    switches: Cell<EnumMap<Switch, Flag>>,
    listeners: Cell<EnumMap<Event, bool>>,
    /// None while there are no good rules. Then the engine is left alone.
    map_rule: RefCell<Option<map_rules::Rule>>,
    choices: EnumMap<Client, Cell<Choices>>,
    /// For each, the furthest that any client's choice goes: none, then off, then on.
    anyones: Cell<Choices>,
    /// These three are worked out at each change, so that a move need not.
    gate: Cell<Flag>,
    is_plain: Cell<bool>,
    is_plain_but_for_boxes: Cell<bool>,
}

impl Policy {
    pub fn is_on(&self, switch: Switch) -> bool {
        self.switches.get()[switch].is_on()
    }

    pub fn is_heard(&self, event: Event) -> bool {
        self.listeners.get()[event]
    }

    pub fn map_rule(&self) -> Ref<'_, Option<map_rules::Rule>> {
        self.map_rule.borrow()
    }

    pub fn boxes(&self) -> Ref<'_, [Bounds]> {
        Ref::map(self.map_rule(), |it| {
            it.as_ref().map_or(&[][..], |it| &it.exempt)
        })
    }

    pub fn choices(&self, client: Client) -> Choices {
        self.choices[client].get()
    }

    pub fn set_map_rule(&self, rule: Option<map_rules::Rule>) {
        self.map_rule.replace(rule);
        self.summarise();
    }

    pub fn set_choices(&self, client: Client, choices: Choices) {
        self.choices[client].set(choices);
        let all = self.choices.values().map(Cell::get);
        self.anyones.set(Choices {
            fix: all.clone().filter_map(|it| it.fix).max(),
            landing_rule: all.filter_map(|it| it.landing_rule).max(),
        });
        self.summarise();
    }

    pub fn set_server(&self, switches: EnumMap<Switch, Flag>, listeners: EnumMap<Event, bool>) {
        self.switches.set(switches);
        self.listeners.set(listeners);
        self.summarise();
    }

    fn summarise(&self) {
        let (map_allows, anyones) = (self.map_allows(), self.anyones.get().fix);
        let asks_after_kept = self.is_on(Switch::Log) || self.is_heard(Event::BoostKept);
        self.gate.set(match map_allows {
            Some(_) if anyones == Some(true) || asks_after_kept => Flag::ON,
            Some(true) => self.switches.get()[Switch::Fix],
            _ => Flag::OFF,
        });
        let is_asked_after = asks_after_kept || self.is_heard(Event::BoostRemoved);
        let is_plain = map_allows == Some(true) && anyones.is_none() && !is_asked_after;
        self.is_plain_but_for_boxes.set(is_plain);
        self.is_plain.set(is_plain && self.boxes().is_empty());
    }

    fn map_allows(&self) -> Option<bool> {
        Some(self.map_rule().as_ref()?.enabled)
    }

    /// Whether step moves are to be followed.
    pub fn gate(&self) -> Flag {
        self.gate.get()
    }

    /// Nothing but a booster keeps a boost from a move that passes the gate, and no one asks after it.
    #[inline(always)]
    pub fn is_plain_at(&self, origin: &Vector) -> bool {
        if self.is_plain.get() {
            return true;
        }
        std::hint::cold_path();
        self.is_plain_but_for_boxes.get() && !self.is_in_a_box(origin)
    }

    #[inline(always)]
    pub fn is_in_a_box(&self, origin: &Vector) -> bool {
        self.boxes().iter().any(|bounds| bounds.contains(origin))
    }

    /// Why a client keeps the boost everywhere. Client 0 stands for the server.
    pub fn reason(&self, client: Client) -> Option<Reason> {
        match (self.choices(client).fix, self.map_allows()) {
            (None | Some(false), _) if !self.is_on(Switch::Fix) => Some(Reason::Off),
            (_, None) => Some(Reason::Fault),
            (None | Some(false), Some(false)) => Some(Reason::Rule),
            (Some(false), _) => Some(Reason::Client),
            _ => None,
        }
    }

    pub fn keeps_boosters(&self) -> bool {
        let own = self.map_rule().as_ref().and_then(|rule| rule.keep_boosters);
        own.unwrap_or_else(|| self.is_on(Switch::KeepBoosters))
    }

    pub fn anyone_wants_landing_rule(&self) -> bool {
        self.is_on(Switch::LandingRule) || self.anyones.get().landing_rule == Some(true)
    }

    pub fn landing_rule_applies(&self, client: Client) -> bool {
        (self.choices(client).landing_rule).unwrap_or_else(|| self.is_on(Switch::LandingRule))
    }
}
