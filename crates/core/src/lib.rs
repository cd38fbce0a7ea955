//! Everything that needs neither SourceMod nor a running game, shared by the extension and `nojump`.

#![forbid(unsafe_code)]

pub mod gamedata;
pub mod landing;
pub mod library;
pub mod map_rules;
pub mod platform;
pub mod prologue;
pub mod proof;
pub mod resolve;
pub mod smc;
pub mod step;

/// The item, if there is exactly one.
fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}
