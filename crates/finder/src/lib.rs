//! Finds the movement functions in a game's library, and their fields in real moves.

#![forbid(unsafe_code)]

mod code;
pub mod library;
pub mod prologue;
pub mod proof;
pub mod resolve;

/// The item, if there is exactly one.
fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}
