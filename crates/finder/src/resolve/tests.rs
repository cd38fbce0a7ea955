mod bad_files;
mod compilers;
mod fixture;
mod loaded;
mod wrong_gamedata;

use super::Function::*;
use super::*;
use fixture::{build, build_with, slots};
use nojump_formats::gamedata::keys::{
    OLD_TRY_PLAYER_MOVE, PROCESS_MOVEMENT, STEP_MOVE, TRY_PLAYER_MOVE,
};
use nojump_formats::gamedata::{FILE_NAME, Signature, snippet};
use nojump_formats::platform::Platform;

/// The built-in gamedata for CS:S, with a custom file over it.
fn gamedata(
    platform: Platform,
    offsets: &[(&str, usize)],
    signatures: &[(&str, &Signature)],
) -> Gamedata {
    let mut gamedata = Gamedata::built_in("cstrike", platform);
    let custom = snippet("cstrike", platform, offsets, signatures);
    gamedata.apply_custom(custom.as_bytes()).unwrap();
    gamedata
}

fn resolve_file(file: &[u8], gamedata: &mut Gamedata) -> Result<Resolution, String> {
    let library = Library::parse(file).unwrap();
    resolve(gamedata, &library, movement_class(&library)?.vtable)
}

fn resolve_with(
    file: &[u8],
    offsets: &[(&str, usize)],
    signatures: &[(&str, &Signature)],
) -> Resolution {
    let platform = Library::parse(file).unwrap().platform;
    resolve_file(file, &mut gamedata(platform, offsets, signatures)).unwrap()
}

fn slots_of(candidates: &[Candidate]) -> Vec<usize> {
    candidates
        .iter()
        .map(|candidate| candidate.slot.unwrap())
        .collect()
}

/// The RVA of the function in `slot`.
fn entry(library: &Library, slot: usize) -> usize {
    Vtable::read(library, movement_class(library).unwrap().vtable).entries[slot].unwrap()
}

fn pattern_at(library: &Library, rva: usize) -> Signature {
    Signature::Pattern(pattern::shortest_unique(library, rva).unwrap())
}
