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
    pub signature: Option<Signature>,
}

impl Repair {
    /// A custom gamedata file that holds all of `repairs`.
    pub fn snippet(repairs: &[Self], gamedata: &Gamedata) -> String {
        let all = || repairs.iter();
        let offsets = Vec::from_iter(all().filter_map(|repair| Some((repair.key, repair.offset?))));
        let signatures = Vec::from_iter(
            all().filter_map(|repair| Some((repair.key, repair.signature.as_ref()?))),
        );
        gamedata::snippet(gamedata.game(), gamedata.platform(), &offsets, &signatures)
    }
}

/// What gamedata has wrong if the function is at `place`.
///
/// A signature that leads elsewhere is emptied. One that matches nothing misleads nobody.
pub fn needed(clues: &Clues, place: Place) -> Option<Repair> {
    let offset = place.slot.filter(|_| clues.slot.place() != Some(place));
    // A repair has one key, and the slot matters more than the other layout's signature.
    let signature = (clues.misleading_signature(place))
        .filter(|entry| entry.key == clues.slot.key || offset.is_none());
    (offset.is_some() || signature.is_some()).then(|| Repair {
        key: signature.unwrap_or(&clues.slot).key,
        offset,
        signature: signature.map(|_| Signature::Pattern(Vec::new())),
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
