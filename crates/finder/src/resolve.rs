//! Finds the movement functions in a server library, for the extension and for `nojump check`.
//!
//! Gamedata, symbols and the code's structure each give an answer. Where they agree there is one
//! candidate. Otherwise every plausible answer is one, and calls on a running server decide.

mod choice;
mod clues;
mod layout;
mod machine;
mod pattern;
mod repair;
mod rtti;
mod search;
mod structure;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod value;
mod vtable;

use std::fmt;

use enum_map::{Enum, EnumMap};

use crate::library::Library;
use nojump_formats::gamedata::{Gamedata, keys};
pub use repair::{Repair, signature_for};
pub use rtti::{Class, movement_class};
pub use vtable::VTABLE_BYTES;
use vtable::Vtable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum)]
pub enum Function {
    StepMove,
    TryPlayerMove,
    ProcessMovement,
}

impl Function {
    /// Its name in gamedata.
    pub fn key(self) -> &'static str {
        keys::FUNCTIONS[self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resolution {
    /// Which layout the game has, and what told it.
    pub layout: String,
    /// Whether that is the one from before February 2025.
    pub before_2025: bool,
    /// Nothing tells, so it may be the older one after all.
    pub is_layout_assumed: bool,
    /// Up to five of each, best first. Only ProcessMovement may have none, and only StepMove no slot.
    pub candidates: EnumMap<Function, Vec<Candidate>>,
    /// Each is worth a line in the log.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// A vtable entry or a function symbol. None if the slot leads out of the library, which
    /// StepMove's never does.
    pub rva: Option<usize>,
    /// Inside the vtable.
    pub slot: Option<usize>,
    pub how: How,
    /// Whether the function's name or the code's structure says so too, and not only gamedata.
    pub recognised: bool,
    /// What is wrong with gamedata, if this candidate proves right.
    pub repair: Option<Repair>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum How {
    Symbol,
    Signature,
    Slot,
    Structure,
}

impl fmt::Display for How {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Symbol => "symbol",
            Self::Signature => "signature",
            Self::Slot => "vtable slot",
            Self::Structure => "code structure",
        })
    }
}

/// Resolves in a running server. `file` is preferred to `memory`, since no hook has patched it.
/// `vtable_rva` is where the movement object's first word points.
///
/// Afterwards `gamedata` holds the offsets of the layout that was found.
pub fn resolve_loaded(
    gamedata: &mut Gamedata,
    file: Option<&[u8]>,
    memory: &Library,
    vtable_rva: usize,
) -> Result<Resolution, String> {
    if let Some(file) = file.and_then(|bytes| Library::parse(bytes).ok()) {
        let vtable = Vtable::read(&file, vtable_rva);
        if file.has_headers_of(memory) && vtable.is_in(memory, vtable_rva) {
            return resolve_in(gamedata, &file, &vtable);
        }
    }
    let note = "the server library's file cannot be read, or is not what is loaded (replaced by an \
                update?), so only memory was searched";
    let outcome = resolve(gamedata, memory, vtable_rva);
    let mut found = outcome.map_err(|error| format!("{error}; {note}"))?;
    found.notes.insert(0, note.into());
    Ok(found)
}

/// Resolves in one library, without comparing it to anything. See [`movement_class`] for the vtable.
pub fn resolve(
    gamedata: &mut Gamedata,
    library: &Library,
    vtable_rva: usize,
) -> Result<Resolution, String> {
    resolve_in(gamedata, library, &Vtable::read(library, vtable_rva))
}

fn resolve_in(
    gamedata: &mut Gamedata,
    library: &Library,
    vtable: &Vtable,
) -> Result<Resolution, String> {
    if vtable.entries.is_empty() {
        return Err(
            "the movement object has no vtable in the server library; check the key \
                    \"IGameMovement\" in gamedata, or unload the plugin that replaced the table"
                .into(),
        );
    }
    let slots = |gamedata: &Gamedata| keys::FUNCTIONS.map(|key| gamedata.offset(key).ok());
    let choose = |gamedata: &Gamedata| choice::choose(gamedata, library, vtable);
    let resolution = choose(gamedata)?;
    if resolution.before_2025 {
        let used = slots(gamedata);
        gamedata.go_back_before_2025();
        if slots(gamedata) != used {
            return choose(gamedata);
        }
    }
    Ok(resolution)
}
