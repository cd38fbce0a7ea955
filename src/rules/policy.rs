//! Who decides: the ConVars, the map's rule, and plugins' choices for each client.

use std::cell::{Cell, Ref, RefCell};

use nojump_formats::map_rules;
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
    choices: [Cell<Choices>; CLIENT_SLOTS],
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
    pub has_a_landing_client: bool,
}

impl Policy {
    pub fn new(convars: ConVars) -> Self {
        Self {
            convars: Cell::new(convars),
            map_rule: RefCell::default(),
            choices: std::array::from_fn(|_| Cell::default()),
            listeners: Cell::default(),
            summary: Cell::new(Summary {
                gate: Flag::OFF,
                is_plain: false,
                has_a_landing_client: false,
            }),
        }
    }

    pub fn convars(&self) -> ConVars {
        self.convars.get()
    }

    pub fn map_rule(&self) -> Ref<'_, Option<map_rules::Rule>> {
        self.map_rule.borrow()
    }

    pub fn boxes(&self) -> Ref<'_, [map_rules::Bounds]> {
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
        self.summarise();
    }

    pub fn set_choices(&self, client: Client, choices: Choices) {
        if self.choices[usize::from(client)].replace(choices) != choices {
            self.summarise();
        }
    }

    /// Also call it when `nojump_log` has changed.
    pub fn set_server(&self, convars: ConVars, listeners: Listeners) {
        self.convars.set(convars);
        self.listeners.set(listeners);
        self.summarise();
    }

    fn summarise(&self) {
        let (convars, listeners, rule) = (self.convars(), self.listeners(), self.map_rule());
        let [mut any_fix, mut any_fix_on, mut has_a_landing_client] = [false; 3];
        for choices in self.choices.iter().map(Cell::get) {
            any_fix |= choices.fix.is_some();
            any_fix_on |= choices.fix == Some(true);
            has_a_landing_client |= choices.landing_rule == Some(true);
        }
        let asks_after_kept = convars.log.is_on() || listeners.boost_kept;
        let gate = match &*rule {
            Some(_) if any_fix_on || asks_after_kept => Flag::ON,
            Some(rule) if rule.enabled => convars.fix,
            _ => Flag::OFF,
        };
        let has_no_boxes = rule
            .as_ref()
            .is_some_and(|rule| rule.enabled && rule.exempt.is_empty());
        let is_plain = has_no_boxes && !(any_fix || asks_after_kept || listeners.boost_removed);
        self.summary.set(Summary {
            gate,
            is_plain,
            has_a_landing_client,
        });
    }

    /// Why a client keeps the boost, boosters aside. Client 0 stands for the server.
    pub fn reason(&self, client: Client, origin: Option<&Vector>) -> Option<Reason> {
        let (rule, own) = (self.map_rule(), self.choices(client).fix);
        if own != Some(true) && !self.convars().fix.is_on() {
            return Some(Reason::Off);
        }
        let Some(rule) = &*rule else {
            return Some(Reason::Fault);
        };
        if own != Some(true) && !rule.enabled {
            Some(Reason::Rule)
        } else if own == Some(false) {
            Some(Reason::Client)
        } else {
            let origin = *origin?;
            rule.exempt
                .iter()
                .any(|bounds| bounds.contains(&origin))
                .then_some(Reason::Box)
        }
    }

    pub fn keeps_boosters(&self) -> bool {
        let own = self.map_rule().as_ref().and_then(|rule| rule.keep_boosters);
        own.unwrap_or_else(|| self.convars().keep_boosters.is_on())
    }

    pub fn landing_rule_applies(&self, client: Client) -> bool {
        self.choices(client)
            .landing_rule
            .unwrap_or_else(|| self.convars().landing_rule.is_on())
    }
}
