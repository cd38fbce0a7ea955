//! Finds the movement class's vtable without a live object.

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
pub fn movement_class(library: &Library) -> Result<Class, String> {
    let windows = library.platform.is_windows();
    let ending = format!("{SUFFIX}{}\0", if windows { "@@" } else { "" });
    let names: Vec<_> = (library.find_data(ending.as_bytes()).into_iter())
        .filter_map(|at| type_name(library, at + SUFFIX.len()))
        .take(2 * MAX_LEADS)
        .collect();
    let class_of = if windows { msvc_class } else { itanium_class };
    let describe = |(rva, name): &(usize, &str)| {
        let ((depth, vtable), name) = (class_of(library, *rva)?, name.to_string());
        Some((depth, Class { name, vtable }))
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
        .ok_or("not a Source game's server library: it has no CGameMovement class".into())
}

/// The class name that ends at `end`, and where its decorated form starts.
fn type_name<'a>(library: &Library<'a>, end: usize) -> Option<(usize, &'a str)> {
    let decorated = |length: usize, prefix: &str| {
        let start = end.checked_sub(prefix.len() + length)?;
        let name = library.bytes_at(start)?.strip_prefix(prefix.as_bytes())?;
        let name = str::from_utf8(name.get(..length)?).ok()?;
        let is_identifier = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_identifier.then_some((start, name))
    };
    (SUFFIX.len()..MAX_NAME_LENGTH).find_map(|length| match library.platform.is_windows() {
        // A class or a struct.
        true => decorated(length, ".?AV").or(decorated(length, ".?AU")),
        false => decorated(length, &length.to_string()),
    })
}

/// The number of classes in the line, and the vtable. A `type_info` is a vtable pointer, the name
/// and, for a single base, that base's `type_info`.
fn itanium_class(library: &Library, name: usize) -> Option<(usize, usize)> {
    let width = library.platform.pointer_size();
    let info = library.pointers_to(name).first()?.checked_sub(width)?;
    let offset_to_top = |at: usize| library.number_at(at.checked_sub(width)?, width);
    let mut leads = library.pointers_to(info).into_iter().take(MAX_LEADS);
    let vtable = leads.find(|&at| offset_to_top(at) == Some(0) && precedes_vtable(library, at))?;
    let line = std::iter::successors(Some(info), |&info| match library.words(info, 3)[..] {
        [_, _, Word::Inside(base)] if !library.is_text(base) => Some(base),
        _ => None,
    });
    Some((line.take(MAX_LEADS).count(), vtable + width))
}

/// The same for MSVC. The word before a vtable points to a locator of 32-bit fields: a version,
/// two offsets, the type descriptor and the hierarchy, whose third field counts the classes.
fn msvc_class(library: &Library, name: usize) -> Option<(usize, usize)> {
    let width = library.platform.pointer_size();
    // Version 0 holds addresses, and the 64-bit version 1 holds RVAs.
    let version = width as u64 / 8;
    let origin = if width == 8 { 0 } else { library.base as u32 };
    let descriptor = origin.wrapping_add(name.checked_sub(2 * width)? as u32);
    let field = |rva: usize, index: usize| library.number_at(rva.checked_add(4 * index)?, 4);
    let leads = library.find_data(&descriptor.to_le_bytes());
    leads.into_iter().take(MAX_LEADS).find_map(|at| {
        let locator = at.checked_sub(12)?;
        if (field(locator, 0)?, field(locator, 1)?) != (version, 0) {
            return None;
        }
        let hierarchy = (field(locator, 4)? as u32).wrapping_sub(origin);
        let mut pointers = library.pointers_to(locator).into_iter();
        let vtable = pointers.find(|&at| precedes_vtable(library, at))? + width;
        Some((field(hierarchy as usize, 2)? as usize, vtable))
    })
}

fn precedes_vtable(library: &Library, rva: usize) -> bool {
    matches!(library.words(rva, 2)[..], [_, Word::Inside(first)] if library.is_text(first))
}
