//! Our ConVars, or those that already had their names.

use std::cell::Cell;
use std::ffi::CStr;

use crate::Result;
use crate::rules::policy::ConVars;
use crate::sys::convar::{ConVar, Console, Flag, Owner, Registered};
use crate::sys::thread::{Global, MainThread};

const FCVAR_NOTIFY: i32 = 1 << 8;

/// Name, default, flags and help, in the order of [`ConVars`].
const DEFINITIONS: [(&CStr, &CStr, i32, &CStr); 4] = [
    (
        super::NAME,
        c"1",
        FCVAR_NOTIFY,
        c"Remove the speed that players gain by landing on a slope without jumping.",
    ),
    (
        c"nojump_keep_boosters",
        c"1",
        FCVAR_NOTIFY,
        c"Keep the boost while the map pushes a player, as its boosters were tuned.",
    ),
    (
        c"nojump_vrgi",
        c"0",
        FCVAR_NOTIFY,
        c"Halve horizontal speed on most landings, as Jedi Academy does.",
    ),
    (
        c"nojump_log",
        c"0",
        0,
        c"Log each map's boosts and where they happen, even with the fix off.",
    ),
];

/// Used again after a reload, which keeps the operator's values.
static MADE: Global<[Cell<Option<ConVar>>; DEFINITIONS.len()]> =
    Global::new([const { Cell::new(None) }; _]);

enum Switch {
    Ours(Registered),
    Theirs(Owner),
}

pub struct Switches {
    main: MainThread,
    pub console: Console,
    each: Vec<Switch>,
}

impl Switches {
    pub fn register(main: MainThread, console: Console) -> Result<Self> {
        let mut switches = Self {
            main,
            console,
            each: Vec::new(),
        };
        for index in 0..DEFINITIONS.len() {
            switches.each.push(switches.take_up(index, None)?);
        }
        Ok(switches)
    }

    fn take_up(&self, index: usize, value: Option<bool>) -> Result<Switch> {
        let ((name, default, flags, help), made) = (DEFINITIONS[index], &MADE.on(self.main)[index]);
        if let Some(owner) = self.console.owner(name) {
            return Ok(Switch::Theirs(owner));
        }
        let convar = made
            .get()
            .map_or_else(|| self.console.create(name, help, default, flags), Ok)?;
        value.inspect(|&is_on| {
            self.console
                .set_value(convar, if is_on { "1" } else { "0" })
        });
        let registered = self.console.register(convar, name)?;
        made.set(Some(convar));
        Ok(Switch::Ours(registered))
    }

    /// Looks up again each one that belongs to another extension, and replaces one that has gone
    /// with ours. Returns whether any is left, and so whether to do this in every frame.
    pub fn follow_extensions(&mut self) -> bool {
        let mut any_left = false;
        for index in 0..self.each.len() {
            if let Switch::Theirs(Owner::Extension(value)) = self.each[index] {
                any_left = true;
                self.take_up(index, Some(value))
                    .map(|switch| self.each[index] = switch)
                    .ok();
            }
        }
        any_left
    }

    pub fn values(&self) -> ConVars {
        let [fix, keep_boosters, landing_rule, log] =
            std::array::from_fn(|index| match self.each[index] {
                Switch::Ours(ref registered) => registered.value(),
                Switch::Theirs(Owner::Plugin(value)) => value,
                Switch::Theirs(Owner::Extension(true)) => Flag::ON,
                Switch::Theirs(Owner::Extension(false)) => Flag::OFF,
            });
        ConVars {
            fix,
            keep_boosters,
            landing_rule,
            log,
        }
    }

    /// Each name, and whether its ConVar is ours.
    pub fn names(&self) -> impl Iterator<Item = (&'static CStr, bool)> {
        (DEFINITIONS.iter().zip(&self.each))
            .map(|(definition, switch)| (definition.0, matches!(switch, Switch::Ours(_))))
    }
}
