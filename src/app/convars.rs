//! Our ConVars, or those that already had their names.

use std::ffi::CStr;

use enum_map::EnumMap;

use crate::Result;
use crate::rules::policy::Switch;
use crate::sys::convar::{Console, Definition, Owner};
use crate::sys::flag::Flag;

const FCVAR_NOTIFY: i32 = 1 << 8;

/// In the order of [`Switch`].
const DEFINITIONS: EnumMap<Switch, Definition> = EnumMap::from_array([
    Definition {
        name: super::NAME,
        default: c"1",
        flags: FCVAR_NOTIFY,
        help: c"Remove the speed that players gain by landing on a slope without jumping.",
    },
    Definition {
        name: c"nojump_keep_boosters",
        default: c"1",
        flags: FCVAR_NOTIFY,
        help: c"Keep the boost while the map pushes a player, as its boosters were tuned.",
    },
    Definition {
        name: c"nojump_vrgi",
        default: c"0",
        flags: FCVAR_NOTIFY,
        help: c"Halve horizontal speed on most landings, as Jedi Academy does.",
    },
    Definition {
        name: c"nojump_log",
        default: c"0",
        flags: 0,
        help: c"Log each map's boosts and where they happen, even with the fix off.",
    },
]);

pub fn name(switch: Switch) -> &'static CStr {
    DEFINITIONS[switch].name
}

pub struct ConVars {
    pub console: Console,
    pub each: EnumMap<Switch, (Flag, Owner)>,
}

impl ConVars {
    pub fn register(console: Console) -> Result<Self> {
        let each = DEFINITIONS.try_map(|_, it| console.bind(&it, None))?;
        Ok(Self { console, each })
    }

    /// Looks up again each one that belongs to another extension, and replaces one that has gone
    /// with ours. Returns whether any is left, and so whether to do this in every frame.
    pub fn follow_extensions(&mut self) -> bool {
        let mut any_left = false;
        for (switch, bound) in &mut self.each {
            if let (value, Owner::Extension) = *bound {
                any_left = true;
                let rebound = self.console.bind(&DEFINITIONS[switch], Some(value));
                rebound.map(|it| *bound = it).ok();
            }
        }
        any_left
    }

    pub fn is_ours(&self, switch: Switch) -> bool {
        matches!(self.each[switch].1, Owner::Us { .. })
    }
}
