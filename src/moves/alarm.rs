//! Tells the few frames that have work to do from the rest.

use std::cell::Cell;

use crate::sys::flag::Flag;

/// The frames to sleep, counting down.
#[derive(Default)]
pub struct Alarm(pub(super) Cell<u32>);

impl Alarm {
    /// Has the next frame do its work.
    pub fn ring(&self) {
        self.0.set(0);
    }

    pub(super) fn count_down(&self) -> bool {
        self.0.replace(self.0.get().wrapping_sub(1)) == 0
    }
}

/// Notices a change in a few words that others write: ConVars, or the places that we have hooked.
pub struct Tripwire<const WORDS: usize> {
    words: [*const u32; WORDS],
    held: u32,
}

impl<const WORDS: usize> Tripwire<WORDS> {
    /// Any beyond its size are left to the frames that wake unasked.
    ///
    /// # Safety
    /// The words outlive the extension.
    pub unsafe fn on(addresses: impl IntoIterator<Item = usize>) -> Self {
        let mut addresses = addresses.into_iter();
        let words = std::array::from_fn(|_| addresses.next().unwrap_or(Flag::OFF.address()) as _);
        let held = sum(&words);
        Self { words, held }
    }

    pub fn is_tripped(&self) -> bool {
        sum(&self.words) != self.held
    }
}

/// Weighted, so that one switch going on cannot hide another going off.
fn sum(words: &[*const u32]) -> u32 {
    // SAFETY: the promise made to `on`.
    let values = words.iter().map(|word| unsafe { word.read_unaligned() });
    values.fold(0, |sum, value| sum.wrapping_mul(2).wrapping_add(value))
}
