//! Byte patterns, in which `None` matches any byte.

use memchr::memmem::Finder;

use crate::code;
use crate::library::Library;

/// Gamedata cannot spell this byte: it is the wildcard.
const WILDCARD: u8 = 0x2A;
/// The longest pattern that is worth printing.
const MAX_LENGTH: usize = 256;
/// Enough bytes to skip most of a library quickly.
const QUICK_PREFIX: usize = 6;

pub fn matches(pattern: &[Option<u8>], code: &[u8]) -> bool {
    matching_length(pattern, code) == pattern.len()
}

fn matching_length(pattern: &[Option<u8>], code: &[u8]) -> usize {
    let fits = |&(wanted, &byte): &(&Option<u8>, &u8)| wanted.is_none_or(|it| it == byte);
    pattern.iter().zip(code).take_while(fits).count()
}

/// Every RVA in the library's executable segments at which `pattern` matches.
pub fn find(library: &Library, pattern: &[Option<u8>]) -> impl Iterator<Item = usize> {
    let anchor = Vec::from_iter(pattern.iter().map_while(|&byte| byte));
    let finder = Finder::new(&anchor).into_owned();
    let code = library.segments.iter().filter(|segment| segment.executable);
    code.flat_map(move |segment| {
        let finder = finder.clone();
        // Matches may overlap, which `find_iter` would miss.
        let next = move |from: usize| Some(from + finder.find(segment.bytes.get(from..)?)?);
        std::iter::successors(next(0), move |&start| next(start + 1))
            .filter(|&start| matches(pattern, &segment.bytes[start..]))
            .map(|start| segment.rva.saturating_add(start))
    })
}

/// The shortest pattern that matches the function at `entry` and nothing else, wherever it is loaded.
pub fn shortest_unique(library: &Library, entry: usize) -> Option<Vec<Option<u8>>> {
    let mut pattern = stable_bytes(library, entry)?;
    let longest_rival = |prefix: usize| {
        let rivals =
            find(library, &pattern[..prefix.min(pattern.len())]).filter(|&rva| rva != entry);
        rivals
            .filter_map(|rva| Some(matching_length(&pattern, library.code_at(rva)?)))
            .max()
    };
    let shared = [QUICK_PREFIX, 3, 1]
        .into_iter()
        .find_map(longest_rival)
        .unwrap_or(0);
    let distinguishing = shared + pattern.get(shared..)?.iter().position(Option::is_some)?;
    pattern.truncate(distinguishing + 1);
    Some(pattern)
}

/// The start of a function, without any field that is wide enough to hold an address or a distance.
fn stable_bytes(library: &Library, entry: usize) -> Option<Vec<Option<u8>>> {
    let bytes = library.code_at(entry)?.iter().take(MAX_LENGTH);
    let mut pattern = Vec::from_iter(bytes.map(|&byte| (byte != WILDCARD).then_some(byte)));
    let mut decoder = code::decoder(library, entry as u64)?;
    while let Some(rest @ [_, ..]) = pattern.get_mut(decoder.position()..) {
        let instruction = decoder.decode();
        let at = decoder.get_constant_offsets(&instruction);
        for (offset, size) in [
            (at.displacement_offset(), at.displacement_size()),
            (at.immediate_offset(), at.immediate_size()),
        ] {
            let field = rest.iter_mut().skip(offset).take(size);
            field.filter(|_| size >= 4).for_each(|byte| *byte = None);
        }
    }
    Some(pattern)
}
