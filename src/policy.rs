//! Who decides: the ConVars, the map's rule, and plugins' choices for each client.

use std::cell::{Cell, RefCell};

use nojump_formats::map_rules::{Bounds, Rule};
use nojump_movement::step::Vector;

use crate::Result;
use crate::clients::{Client, Clients};
use crate::engine::convar::{Console, Definition, Switch};
use crate::guard::MainThread;

static FIX: MainThread<Definition> = MainThread(Definition::new(
    crate::NAME,
    c"1",
    c"Remove the speed that players gain by landing on a slope without jumping.",
));
static LANDING_RULE: MainThread<Definition> = MainThread(Definition::new(
    c"nojump_vrgi",
    c"0",
    c"Halve horizontal speed on most landings, as Jedi Academy does.",
));

pub struct Policy {
    pub fix: Switch,
    pub landing_rule: Switch,
    pub clients: Clients,
    map_allows: Cell<bool>,
    exempt_spots: RefCell<Vec<Bounds>>,
    has_exempt_spots: Cell<bool>,
}

impl Policy {
    pub fn new(console: &Console) -> Result<Self> {
        Ok(Self {
            fix: console.switch(&FIX.0)?,
            landing_rule: console.switch(&LANDING_RULE.0)?,
            clients: Clients::default(),
            map_allows: Cell::new(true),
            exempt_spots: RefCell::default(),
            has_exempt_spots: Cell::default(),
        })
    }

    pub fn follow(&self, rule: Option<&Rule>) {
        self.map_allows.set(rule.is_none_or(|rule| rule.enabled));
        let boxes = rule.map_or(&[][..], |rule| &rule.exempt);
        self.has_exempt_spots.set(!boxes.is_empty());
        self.exempt_spots.replace(boxes.to_vec());
    }

    #[inline(always)]
    pub fn server_wants_fix(&self) -> bool {
        self.fix.is_on() && self.map_allows.get()
    }

    pub fn has_exempt_spots(&self) -> bool {
        self.has_exempt_spots.get()
    }

    #[inline(always)]
    pub fn has_exemptions(&self) -> bool {
        self.has_exempt_spots() | self.clients.any_exempt()
    }

    #[inline(always)]
    pub fn is_exempt_spot(&self, origin: &Vector) -> bool {
        let boxes = self.exempt_spots.borrow();
        boxes.iter().any(|bounds| bounds.contains(origin))
    }

    #[inline(always)]
    pub fn landing_rule_applies(&self, client: Client) -> bool {
        self.clients
            .settings(client)
            .landing_rule
            .unwrap_or_else(|| self.landing_rule.is_on())
    }

    pub fn anyone_wants_landing_rule(&self) -> bool {
        self.landing_rule.is_on() || self.clients.any_landing_rule()
    }
}
