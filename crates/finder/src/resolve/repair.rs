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

/// What gamedata has wrong if the function is at `place`, the candidate of this `rank`.
/// `signature_key` is None if gamedata has no signature for it.
pub fn needed(
    library: &Library,
    clues: &Clues,
    signature_key: Option<&'static str>,
    place: Place,
    rank: usize,
) -> Option<Repair> {
    let wrong_slot = place.slot.is_some() && clues.slot.place() != Some(place);
    // In memory there are no symbols and an entry may be detoured, so a miss proves nothing, and
    // the bytes there make no signature.
    let from_file = !library.is_loaded();
    // A signature that matches nothing misleads nobody, so it is renewed only along with the slot.
    let is_wrong = clues
        .signed()
        .map_or(from_file && wrong_slot, |signed| signed != place);
    let wrong_signature = signature_key.filter(|_| is_wrong);
    // Making a pattern reads all the code, which only the likeliest place is worth.
    let worth_a_search = from_file && rank == 0;
    let new_signature = wrong_signature
        .zip(place.rva)
        .filter(|_| worth_a_search)
        .and_then(|(key, rva)| Some((key, signature_for(library, rva)?)));
    match new_signature {
        Some((key, signature)) => Some(Repair {
            key,
            offset: place.slot.filter(|_| wrong_slot),
            signature: Some(signature),
        }),
        None => (wrong_slot || wrong_signature.is_some()).then_some(Repair {
            key: clues.key,
            offset: place.slot,
            signature: None,
        }),
    }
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
