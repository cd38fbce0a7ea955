//! What live calls have shown to be wrong: gamedata that was repaired, and faults that were not.

use std::fmt;

use nojump_finder::resolve::Repair;
use nojump_formats::gamedata::{self, Gamedata};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Calls do not fit this gamedata key, and no other value for it has been found.
    Gamedata(&'static str),
    Overridden,
    HookLost,
    Panicked,
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Gamedata(key) => write!(
                out,
                "{key} in the gamedata does not fit this game, and could not be repaired. Update the extension, or run `nojump check`."
            ),
            Self::Overridden => write!(
                out,
                "another plugin hides or replaces StepMove's two moves. Unload that plugin."
            ),
            Self::HookLost => write!(
                out,
                "another plugin keeps removing our hook. Unload that plugin."
            ),
            Self::Panicked => write!(
                out,
                "an internal error stopped it. Please report it, with the error log."
            ),
        }
    }
}

pub const UNCONFIRMED: &str = "Only gamedata says where StepMove is, and no move has shown that it is right. \
    Run up a ramp or stair: if this stays, CGameMovement::StepMove in the gamedata is wrong.";

/// About five minutes of play, in which someone will have met a wall.
const MOST_UNCONFIRMED_FRAMES: u32 = 30_000;

/// A repair for each key whose offset was proven to be other than gamedata's.
pub fn moved_offsets(
    offsets: impl IntoIterator<Item = (&'static str, usize, Option<usize>)>,
) -> impl Iterator<Item = Repair> {
    let moved = offsets
        .into_iter()
        .filter(|&(_, expected, proven)| proven.is_some_and(|proven| proven != expected));
    moved.map(|(key, _, offset)| Repair {
        key,
        offset,
        signature: None,
    })
}

/// Logs each repair once in a load, and each fault once in a map.
#[derive(Default)]
pub struct Findings {
    repairs: Vec<Repair>,
    faults: Vec<(&'static str, Fault)>,
    unconfirmed_frames: u32,
}

impl Findings {
    pub fn add_repairs(&mut self, repairs: Vec<Repair>, gamedata: &Gamedata) {
        let known = self.repairs.len();
        for repair in repairs {
            if !self.repairs.iter().any(|known| known.key == repair.key) {
                self.repairs.push(repair);
            }
        }
        if self.repairs.len() > known {
            log::warn!("{}", self.describe(&self.repairs[known..], gamedata));
        }
    }

    pub fn note_fault(&mut self, feature: &'static str, fault: Option<Fault>) {
        if let Some(fault) = fault.filter(|&fault| !self.faults.contains(&(feature, fault))) {
            self.faults.push((feature, fault));
            log::error!("{feature} is off: {fault}");
        }
    }

    /// With both of its hooks on wrong functions, the fix sees nothing that it could doubt.
    pub fn note_unconfirmed_frame(&mut self) {
        self.unconfirmed_frames = self.unconfirmed_frames.saturating_add(1);
        if self.unconfirmed_frames == MOST_UNCONFIRMED_FRAMES {
            log::warn!("The fix is unconfirmed. {UNCONFIRMED}");
        }
    }

    pub fn start_map(&mut self) {
        self.faults.clear();
    }

    pub fn describe_repairs(&self, gamedata: &Gamedata) -> Option<String> {
        (!self.repairs.is_empty()).then(|| self.describe(&self.repairs, gamedata))
    }

    /// Names `repairs`, but the snippet has every repair so far, so that the last one logged is whole.
    fn describe(&self, repairs: &[Repair], gamedata: &Gamedata) -> String {
        let keys = Vec::from_iter(repairs.iter().map(|repair| repair.key)).join(", ");
        let snippet = Repair::snippet(&self.repairs, gamedata);
        format!(
            "Repaired gamedata from live moves: {keys}. To keep the repair, add this to gamedata/custom/{}:\n{}",
            gamedata::FILE_NAME,
            snippet.trim_end()
        )
    }
}
