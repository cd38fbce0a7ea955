//! Finds the movement class's vtable without a live object.

use super::Error;
use crate::library::{Library, Word};

const COUNTER_STRIKE: &str = "CCSGameMovement";
const BASE: &str = "CGameMovement";
/// How every game's movement class is named.
const SUFFIX: &str = "GameMovement";
/// Bounds the work on a file that repeats a name or a pointer.
const MAX_LEADS: usize = 16;
const MAX_NAME_LENGTH: usize = 64;

/// The class that the game's movement object has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class {
    pub name: String,
    /// The RVA of slot 0.
    pub vtable: usize,
}

/// CCSGameMovement, or else the most derived class of its family. Source needs type information.
pub fn movement_class(library: &Library) -> Result<Class, Error> {
    let windows = library.platform().is_windows();
    let ending = format!("{SUFFIX}{}\0", if windows { "@@" } else { "" });
    let names: Vec<_> = (library.find_data(ending.as_bytes()).into_iter())
        .filter_map(|at| type_name(library, at + SUFFIX.len()))
        .take(2 * MAX_LEADS)
        .collect();
    let describe = |(rva, name): &(usize, String)| {
        let (depth, vtable) = if windows {
            msvc_class(library, *rva)
        } else {
            itanium_class(library, *rva)
        }?;
        Some((
            depth,
            Class {
                name: name.clone(),
                vtable,
            },
        ))
    };
    // Describing a class reads all the relocations several times, so the base classes go last.
    let deepest = |wanted: fn(&str) -> bool| {
        let names = names.iter().filter(|(_, name)| wanted(name));
        names.filter_map(describe).max_by_key(|(depth, _)| *depth)
    };
    deepest(|name| name == COUNTER_STRIKE)
        .or_else(|| deepest(|name| name.len() > BASE.len()))
        .or_else(|| deepest(|name| name == BASE))
        .map(|(_, class)| class)
        .ok_or(Error::NoMovementClass)
}

/// The class name that ends at `end`, and where its decorated form starts.
fn type_name(library: &Library, end: usize) -> Option<(usize, String)> {
    (SUFFIX.len()..MAX_NAME_LENGTH).find_map(|length| {
        let mut prefixes = match library.platform().is_windows() {
            // A class or a struct.
            true => vec![".?AV".into(), ".?AU".into()],
            false => vec![length.to_string()],
        }
        .into_iter();
        let (start, name) = prefixes.find_map(|prefix| {
            let start = end.checked_sub(prefix.len() + length)?;
            let name = library.bytes_at(start)?.strip_prefix(prefix.as_bytes())?;
            Some((start, name.get(..length)?))
        })?;
        let is_identifier = name
            .iter()
            .all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        is_identifier.then(|| (start, String::from_utf8_lossy(name).into()))
    })
}

/// The number of classes in the line, and the vtable. A `type_info` is a vtable pointer, the name
/// and, for a single base, that base's `type_info`.
fn itanium_class(library: &Library, name: usize) -> Option<(usize, usize)> {
    let width = library.platform().pointer_size();
    let info = library.pointers_to(name).first()?.checked_sub(width)?;
    let vtable = library
        .pointers_to(info)
        .into_iter()
        .take(MAX_LEADS)
        .find(|&at| {
            let offset_to_top = at
                .checked_sub(width)
                .and_then(|at| library.number_at(at, width));
            offset_to_top == Some(0) && precedes_vtable(library, at)
        })?;
    let line = std::iter::successors(Some(info), |&info| match library.words(info, 3)[..] {
        [_, _, Word::Inside(base)] if !library.is_text(base) => Some(base),
        _ => None,
    });
    Some((line.take(MAX_LEADS).count(), vtable + width))
}

/// The same for MSVC. The word before a vtable points to a locator of 32-bit fields: a version,
/// two offsets, the type descriptor and the hierarchy, whose third field counts the classes.
fn msvc_class(library: &Library, name: usize) -> Option<(usize, usize)> {
    let width = library.platform().pointer_size();
    // Version 0 holds addresses, and the 64-bit version 1 holds RVAs.
    let (version, origin) = if width == 8 {
        (1, 0)
    } else {
        (0, library.base() as u32)
    };
    let descriptor = origin.wrapping_add(name.checked_sub(2 * width)? as u32);
    let field = |rva: usize, index: usize| library.number_at(rva.checked_add(4 * index)?, 4);
    let descriptor = descriptor.to_le_bytes();
    library
        .find_data(&descriptor)
        .into_iter()
        .take(MAX_LEADS)
        .find_map(|at| {
            let locator = at.checked_sub(12)?;
            if (field(locator, 0)?, field(locator, 1)?) != (version, 0) {
                return None;
            }
            let hierarchy = (field(locator, 4)? as u32).wrapping_sub(origin);
            let depth = field(hierarchy as usize, 2)? as usize;
            let mut pointers = library.pointers_to(locator).into_iter();
            Some((
                depth,
                pointers.find(|&at| precedes_vtable(library, at))? + width,
            ))
        })
}

fn precedes_vtable(library: &Library, rva: usize) -> bool {
    matches!(library.words(rva, 2)[..], [_, Word::Inside(first)] if library.is_text(first))
}
