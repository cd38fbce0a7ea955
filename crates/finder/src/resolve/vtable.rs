//! The movement class's virtual functions.

use itertools::Itertools;

use crate::library::{Library, Symbol, Word};

/// The movement classes have fewer than a hundred.
const MAX_SLOTS: usize = 512;
/// No more than this is read from a vtable's start.
pub const VTABLE_BYTES: usize = MAX_SLOTS * 8;

pub struct Vtable<'a> {
    /// Each slot's function, or None where that lies outside the library.
    pub entries: Vec<Option<usize>>,
    /// Each function in the table once, in order of address.
    pub functions: Vec<usize>,
    /// The symbols of those functions.
    pub symbols: Vec<Symbol<'a>>,
}

impl<'a> Vtable<'a> {
    /// Reads from slot 0 at `rva` to the table's end.
    pub fn read(library: &Library<'a>, rva: usize) -> Self {
        let words = library.words(rva, MAX_SLOTS).into_iter();
        let mut entries: Vec<_> = words
            .map_while(|word| match word {
                Word::Inside(target) if is_function(library, target) => Some(Some(target)),
                Word::Outside => Some(None),
                _ => None,
            })
            .collect();

        let functions = sorted(&entries);
        let is_virtual = |start| functions.binary_search(&start).is_ok();
        let bytes_left = |start, size: u64| size.checked_sub(rva.checked_sub(start)? as u64);
        let mut symbols = Vec::new();
        for symbol in library.symbols(|at, size| is_virtual(at) || bytes_left(at, size) > Some(0)) {
            if symbol.is_function {
                symbols.push(symbol);
            } else if let Some(bytes @ 1..) = bytes_left(symbol.rva, symbol.size) {
                // A table of function pointers may follow, which only the vtable's own size tells.
                let slots = bytes / library.platform.pointer_size() as u64;
                entries.truncate(usize::try_from(slots).unwrap_or(MAX_SLOTS));
            }
        }
        // Whatever follows the table may look like an address elsewhere.
        while entries.last() == Some(&None) {
            entries.pop();
        }
        Self {
            functions: sorted(&entries),
            entries,
            symbols,
        }
    }

    /// Whether every slot in `memory` holds this table's function or somebody's hook, and some
    /// are not hooked.
    pub fn is_in(&self, memory: &Library, rva: usize) -> bool {
        let loaded = memory.words(rva, self.entries.len());
        loaded.len() == self.entries.len()
            && loaded.iter().any(|word| matches!(word, Word::Inside(_)))
            && self.entries.iter().zip(&loaded).all(|(&entry, &word)| {
                entry.is_none_or(|rva| word == Word::Inside(rva) || word == Word::Outside)
            })
    }

    /// The slot that holds `function`. A linker may fold equal functions, so `preferred` goes first.
    pub fn slot_of(&self, function: usize, preferred: Option<usize>) -> Option<usize> {
        let mut slots = preferred.into_iter().chain(0..self.entries.len());
        slots.find(|&slot| self.entries.get(slot) == Some(&Some(function)))
    }

    pub fn names_of(&self, function: usize) -> impl Iterator<Item = &'a str> {
        let names = self.symbols.iter().filter(move |it| it.rva == function);
        names.map(|symbol| symbol.name)
    }
}

fn sorted(entries: &[Option<usize>]) -> Vec<usize> {
    entries.iter().flatten().copied().sorted().dedup().collect()
}

/// In memory, nothing marks the constants in an executable segment. Those that follow a vtable are
/// usually its class's type information, which points to a name such as "13CGameMovement".
fn is_function(library: &Library, rva: usize) -> bool {
    let bytes = library.code_at(rva).unwrap_or_default();
    let is_in_a_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let name = bytes.iter().take(256).take_while(is_in_a_name).count();
    let is_type_name = name > 2 && bytes[0].is_ascii_digit() && bytes.get(name) == Some(&0);
    library.is_text(rva) && !is_type_name
}
