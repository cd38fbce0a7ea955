//! Who decides: the ConVars, the map's rule, and plugins' choices for each client.

use std::cell::{Cell, Ref, RefCell};

use nojump_formats::map_rules::{self, Bounds};
use nojump_movement::step::Vector;

use crate::moves::CLIENT_SLOTS;
use crate::sys::convar::Flag;
use crate::sys::sourcemod::Client;

/// Why a boost stays. The values are `NoJumpReason`'s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Off = 1,
    Rule,
    Client,
    Box,
    Booster,
    Fault,
}

#[derive(Clone, Copy, PartialEq)]
pub struct ConVars {
    pub fix: Flag,
    pub keep_boosters: Flag,
    pub landing_rule: Flag,
    pub log: Flag,
}

/// None follows the server.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Choices {
    pub fix: Option<bool>,
    pub landing_rule: Option<bool>,
}

/// Which of our forwards some plugin has.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Listeners {
    pub boost_removed: bool,
    pub boost_kept: bool,
    pub landing: bool,
}

pub struct Policy {
    convars: Cell<ConVars>,
    /// None while there are no good rules. Then the engine is left alone.
    map_rule: RefCell<Option<map_rules::Rule>>,
    /// Its boxes again, as a loop over single ones is over budget. A short group repeats its own.
    boxes_by_four: RefCell<Vec<[Bounds; 4]>>,
    choices: [Cell<Choices>; CLIENT_SLOTS],
    anyone: Cell<Anyone>,
    listeners: Cell<Listeners>,
    summary: Cell<Summary>,
}

/// Worked out at each change, so that a move need not.
#[derive(Clone, Copy)]
pub struct Summary {
    /// Whether step moves are to be followed.
    pub gate: Flag,
    /// Nothing but a booster keeps a boost from a move that passes the gate, and no one asks after it.
    pub is_plain: bool,
    /// The same, outside the exempt boxes.
    is_plain_but_for_boxes: bool,
}

/// What holds for at least one client.
#[derive(Clone, Copy, Default)]
struct Anyone {
    has_own_fix: bool,
    has_fix_on: bool,
    has_landing_rule_on: bool,
}

impl Policy {
    pub fn new(convars: ConVars) -> Self {
        Self {
            convars: Cell::new(convars),
            map_rule: RefCell::default(),
            boxes_by_four: RefCell::default(),
            choices: std::array::from_fn(|_| Cell::default()),
            anyone: Cell::default(),
            listeners: Cell::default(),
            summary: Cell::new(Summary {
                gate: Flag::OFF,
                is_plain: false,
                is_plain_but_for_boxes: false,
            }),
        }
    }

    pub fn convars(&self) -> ConVars {
        self.convars.get()
    }

    pub fn map_rule(&self) -> Ref<'_, Option<map_rules::Rule>> {
        self.map_rule.borrow()
    }

    pub fn boxes(&self) -> Ref<'_, [Bounds]> {
        Ref::map(self.map_rule(), |rule| {
            rule.as_ref().map_or(&[][..], |rule| &rule.exempt)
        })
    }

    pub fn choices(&self, client: Client) -> Choices {
        self.choices[usize::from(client)].get()
    }

    pub fn listeners(&self) -> Listeners {
        self.listeners.get()
    }

    pub fn summary(&self) -> Summary {
        self.summary.get()
    }

    pub fn set_map_rule(&self, rule: Option<map_rules::Rule>) {
        self.map_rule.replace(rule);
        let group = |boxes: &[Bounds]| std::array::from_fn(|index| boxes[index % boxes.len()]);
        self.boxes_by_four
            .replace(self.boxes().chunks(4).map(group).collect());
        self.summarise();
    }

    pub fn set_choices(&self, client: Client, choices: Choices) {
        self.choices[usize::from(client)].set(choices);
        let any = |holds: fn(Choices) -> bool| self.choices.iter().map(Cell::get).any(holds);
        self.anyone.set(Anyone {
            has_own_fix: any(|own| own.fix.is_some()),
            has_fix_on: any(|own| own.fix == Some(true)),
            has_landing_rule_on: any(|own| own.landing_rule == Some(true)),
        });
        self.summarise();
    }

    pub fn set_server(&self, convars: ConVars, listeners: Listeners) {
        self.convars.set(convars);
        self.listeners.set(listeners);
        self.summarise();
    }

    fn summarise(&self) {
        let (convars, listeners, rule) = (self.convars(), self.listeners(), self.map_rule());
        let anyone = self.anyone.get();
        let asks_after_kept = convars.log.is_on() || listeners.boost_kept;
        let gate = match &*rule {
            Some(_) if anyone.has_fix_on || asks_after_kept => Flag::ON,
            Some(rule) if rule.enabled => convars.fix,
            _ => Flag::OFF,
        };
        let is_plain_but_for_boxes = rule.as_ref().is_some_and(|rule| rule.enabled)
            && !(anyone.has_own_fix || asks_after_kept || listeners.boost_removed);
        let is_plain = is_plain_but_for_boxes && self.boxes().is_empty();
        self.summary.set(Summary {
            gate,
            is_plain,
            is_plain_but_for_boxes,
        });
    }

    pub fn is_plain_at(&self, origin: &Vector) -> bool {
        self.summary().is_plain_but_for_boxes && !self.is_in_a_box(*origin)
    }

    pub fn is_in_a_box(&self, origin: Vector) -> bool {
        let is_in_any = |four: &[Bounds; 4]| four.iter().any(|bounds| bounds.contains(&origin));
        self.boxes_by_four.borrow().iter().any(is_in_any)
    }

    /// Why a client keeps the boost everywhere. Client 0 stands for the server.
    pub fn reason(&self, client: Client) -> Option<Reason> {
        let map_allows = self.map_rule().as_ref().map(|rule| rule.enabled);
        match (self.choices(client).fix, map_allows) {
            (None | Some(false), _) if !self.convars().fix.is_on() => Some(Reason::Off),
            (_, None) => Some(Reason::Fault),
            (None | Some(false), Some(false)) => Some(Reason::Rule),
            (Some(false), _) => Some(Reason::Client),
            _ => None,
        }
    }

    pub fn keeps_boosters(&self) -> bool {
        let own = self.map_rule().as_ref().and_then(|rule| rule.keep_boosters);
        own.unwrap_or_else(|| self.convars().keep_boosters.is_on())
    }

    pub fn anyone_wants_landing_rule(&self) -> bool {
        self.convars().landing_rule.is_on() || self.anyone.get().has_landing_rule_on
    }

    pub fn landing_rule_applies(&self, client: Client) -> bool {
        self.choices(client)
            .landing_rule
            .unwrap_or_else(|| self.convars().landing_rule.is_on())
    }
}
