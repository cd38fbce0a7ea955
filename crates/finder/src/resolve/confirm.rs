//! Whether a file is the library that is loaded. An update can replace it under a running server.

use super::code;
use super::vtable::Vtable;
use crate::library::{Library, Word};

/// Somebody's detour: a 14-byte jump, and the rest of the last instruction that it covers.
const DETOUR_SIZE: usize = 28;
const MAX_COMPARED: usize = 512;

/// Every slot holds the file's function or somebody's hook, and some are not hooked.
pub fn same_vtable(file: &Vtable, memory: &Library, vtable_rva: usize) -> bool {
    let loaded = memory.words(vtable_rva, file.entries.len());
    let mut slots = file.entries.iter().zip(&loaded);
    loaded.len() == file.entries.len()
        && loaded.iter().any(|word| matches!(word, Word::Inside(_)))
        && slots.all(|(&entry, &word)| {
            entry.is_none_or(|rva| word == Word::Inside(rva) || word == Word::Outside)
        })
}

/// The function starts as in the file, apart from relocations and a detour.
pub fn same_code(file: &Library, memory: &Library, entry: usize) -> bool {
    let (Some(stored), Some(loaded)) = (file.code_at(entry), memory.code_at(entry)) else {
        return false;
    };
    // Stop where the function may end, since its neighbour may be detoured too.
    let mut length = 0;
    for instruction in code::decoder(file, entry as u64).into_iter().flatten() {
        length += instruction.len();
        if length >= MAX_COMPARED || !code::falls_through(&instruction) {
            break;
        }
    }
    let mut differences = (DETOUR_SIZE..length)
        .filter(|&at| stored.get(at) != loaded.get(at))
        .peekable();
    differences.peek().is_none() || {
        let relocated = file.relocated(entry..entry + length);
        differences.all(|at| relocated[at])
    }
}
