//! Tells the few frames that have work to do from the rest.

use std::cell::Cell;

use crate::sys::convar::Flag;
use crate::sys::hook::Site;

/// The frames to sleep, counting down.
#[derive(Default)]
pub struct Alarm(Cell<u32>);

impl Alarm {
    /// Has the next frame do its work.
    pub fn ring(&self) {
        self.0.set(0);
    }

    pub(super) fn set(&self, frames: u32) {
        self.0.set(frames);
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
    pub fn on_flags(flags: [Flag; WORDS]) -> Self {
        Self::on(flags.into_iter().map(Flag::address))
    }

    /// Any beyond its size are left to the frames that wake unasked.
    pub fn on_sites(sites: impl Iterator<Item = Site>) -> Self {
        Self::on(sites.map(Site::address))
    }

    fn on(mut addresses: impl Iterator<Item = usize>) -> Self {
        let words =
            std::array::from_fn(|_| addresses.next().unwrap_or(Flag::OFF.address()) as *const u32);
        Self {
            words,
            held: sum(&words),
        }
    }

    pub fn is_tripped(&self) -> bool {
        sum(&self.words) != self.held
    }
}

/// Weighted, so that one switch going on cannot hide another going off.
fn sum(words: &[*const u32]) -> u32 {
    // SAFETY: flags and sites outlive the extension.
    let values = words.iter().map(|word| unsafe { word.read_unaligned() });
    values.fold(0, |sum, value| sum.wrapping_mul(2).wrapping_add(value))
}
