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

/// Words that others write, each with what it held: ConVars, and the places that we have hooked.
#[derive(Default)]
pub struct Tripwires {
    words: Vec<(*const u32, u32)>,
    /// How many of the first are flags.
    flags: usize,
}

impl Tripwires {
    pub fn set(&mut self, flags: &[Flag], sites: impl Iterator<Item = Site>) {
        let addresses = flags
            .iter()
            .map(|flag| flag.address())
            .chain(sites.map(Site::address));
        self.flags = flags.len();
        self.words.clear();
        self.words
            .extend(addresses.map(|address| (address as *const u32, read(address as *const u32))));
    }

    pub fn is_tripped(&self) -> bool {
        has_changed(&self.words)
    }

    pub fn has_a_site_changed(&self) -> bool {
        has_changed(&self.words[self.flags..])
    }
}

fn has_changed(words: &[(*const u32, u32)]) -> bool {
    words.iter().any(|&(word, held)| read(word) != held)
}

fn read(word: *const u32) -> u32 {
    // SAFETY: flags and sites outlive the extension.
    unsafe { word.read_unaligned() }
}
