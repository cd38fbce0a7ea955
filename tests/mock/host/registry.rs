//! What extensions have handed to SourceMod.

use std::cell::RefCell;

use crate::ffi::{Pointer, SOURCEMOD, Text, c_string};
use crate::{Result, plugins, server};

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(dead_code, reason = "C++ makes these")]
pub enum Kind {
    FrameHook,
    FrameAction,
    ClientListener,
    RootCommand,
    Forward,
    PluginIterator,
    Native,
    Library,
}

struct Entry {
    kind: Kind,
    name: String,
    pointer: Pointer,
    data: Pointer,
}

thread_local! {
    static ENTRIES: RefCell<Vec<Entry>> = RefCell::default();
}

pub extern "C" fn add(kind: Kind, name: Text, pointer: Pointer, data: Pointer) -> bool {
    let name = name.read().unwrap_or_default();
    if kind == Kind::Forward {
        (SOURCEMOD.mock_set_listeners)(pointer, plugins::is_heard(&name).into());
    } else if !name.is_empty() && find(kind, &name).is_some() {
        // The first keeps the name, so after a reload natives are still those of the old table.
        return false;
    }
    ENTRIES.with_borrow_mut(|entries| {
        entries.push(Entry {
            kind,
            name,
            pointer,
            data,
        })
    });
    true
}

pub extern "C" fn remove(kind: Kind, pointer: Pointer) -> bool {
    ENTRIES.with_borrow_mut(|entries| {
        let index = entries
            .iter()
            .position(|entry| entry.kind == kind && entry.pointer == pointer);
        index.map(|index| entries.remove(index)).is_some()
    })
}

pub fn find(kind: Kind, name: &str) -> Option<Pointer> {
    ENTRIES.with_borrow(|entries| {
        Some(
            entries
                .iter()
                .find(|entry| entry.kind == kind && entry.name == name)?
                .pointer,
        )
    })
}

pub fn all(kind: Kind) -> Vec<Pointer> {
    ENTRIES.with_borrow(|entries| {
        entries
            .iter()
            .filter(|entry| entry.kind == kind)
            .map(|entry| entry.pointer)
            .collect()
    })
}

/// Calls `each` for the entries of a kind, except those that an earlier call removed.
pub fn for_each(kind: Kind, each: impl FnMut(Pointer)) {
    all(kind)
        .into_iter()
        .filter(|pointer| all(kind).contains(pointer))
        .for_each(each);
}

fn take(wanted: impl Fn(Kind) -> bool) -> Vec<Entry> {
    ENTRIES.with_borrow_mut(|entries| entries.extract_if(.., |entry| wanted(entry.kind)).collect())
}

pub fn run_frame_actions() {
    for action in take(|kind| kind == Kind::FrameAction) {
        // SAFETY: AddFrameAction was given a function of this type.
        let function: extern "C" fn(Pointer) = unsafe { std::mem::transmute(action.pointer.0) };
        function(action.data);
    }
}

/// SourceMod withdraws these itself at an unload, but not at a reload or after a failed load.
pub fn drop_natives_and_libraries() {
    take(|kind| matches!(kind, Kind::Native | Kind::Library));
}

/// A queued frame action is no leftover: it cannot be cancelled, and it will run.
/// Nor are forwards while one of them runs, as releasing that one would crash SourceMod.
pub fn report_leftovers() {
    let is_excused = |kind| {
        matches!(kind, Kind::Native | Kind::Library | Kind::FrameAction)
            || kind == Kind::Forward && crate::plugins::is_within_forward()
    };
    (SOURCEMOD.mock_drop_frame_hooks)();
    for entry in take(|kind| !is_excused(kind)) {
        server::fault(format!("left behind: {:?} {}", entry.kind, entry.name).trim_end());
    }
}

pub fn print() {
    ENTRIES.with_borrow(|entries| {
        for entry in entries {
            println!(
                "{}",
                format!("registered: {:?} {}", entry.kind, entry.name).trim_end()
            );
        }
    });
}

/// `words` are those after `sm`.
pub fn root_command(words: &[String]) -> Result {
    let Some(handler) = words.first().and_then(|name| find(Kind::RootCommand, name)) else {
        println!("SourceMod Menu:\nUsage: sm <command> [arguments]");
        return Ok(());
    };
    let owned: Vec<_> = words.iter().map(|word| c_string(word)).collect();
    let texts: Vec<_> = [c"sm"]
        .into_iter()
        .chain(owned.iter().map(AsRef::as_ref))
        .map(Text::of)
        .collect();
    (SOURCEMOD.mock_root_command)(
        handler,
        texts.as_ptr(),
        texts.len().try_into()?,
        Text::of(&c_string(&words.join(" "))),
    );
    Ok(())
}
