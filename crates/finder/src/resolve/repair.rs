//! Gamedata that is right for a library.

use super::clues::{Clues, Place};
use super::pattern;
use crate::library::Library;
use nojump_formats::gamedata::{self, Gamedata, Signature};

/// What to put in `gamedata/custom/`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    pub key: &'static str,
    pub offset: Option<usize>,
    /// One that leads elsewhere is emptied. One that matches nothing misleads nobody.
    pub empties_signature: bool,
    /// The file and line of each custom entry that is out of date.
    pub overrules: Vec<String>,
}

impl Repair {
    /// That another game's values were wrong is none.
    pub fn is_news(&self, is_guess: bool) -> bool {
        !is_guess || !self.overrules.is_empty()
    }

    /// A custom gamedata file that holds all of `repairs`.
    pub fn snippet(repairs: &[Self], gamedata: &Gamedata) -> String {
        let offsets = Vec::from_iter(repairs.iter().filter_map(|it| Some((it.key, it.offset?))));
        let emptied = repairs.iter().filter(|it| it.empties_signature);
        let empty = Signature::Pattern(Vec::new());
        let signatures = Vec::from_iter(emptied.map(|it| (it.key, &empty)));
        gamedata::snippet(gamedata.game(), gamedata.platform(), &offsets, &signatures)
    }
}

/// What gamedata has wrong if the function is at `place`.
pub fn needed(clues: &Clues, place: Place) -> Option<Repair> {
    let offset = place.slot.filter(|_| clues.slot.place() != Some(place));
    let slot = offset.map(|_| &clues.slot);
    let signature =
        (clues.signature.as_ref()).filter(|it| it.place().is_some_and(|it| it != place));
    // A repair has one key, and the slot matters more than the other layout's signature.
    let key = slot.or(signature)?.key;
    Some(Repair {
        key,
        offset,
        empties_signature: signature.is_some_and(|entry| entry.key == key),
        overrules: Vec::from_iter(
            [signature, slot]
                .into_iter()
                .filter_map(|it| it?.custom.clone()),
        ),
    })
}

/// A signature that finds the function at `rva` in this file and nothing else: its symbol, or else
/// the shortest such pattern.
pub fn signature_for(library: &Library, rva: usize) -> Option<Signature> {
    let name = library.function_at(rva).map(|symbol| symbol.name);
    let usable = |name: &&str| {
        name.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte))
            && library.symbol(name).is_some_and(|first| first.rva == rva)
    };
    match name.filter(|name| !name.is_empty()).filter(usable) {
        Some(name) => Some(Signature::Symbol(name.into())),
        None => pattern::shortest_unique(library, rva).map(Signature::Pattern),
    }
}
