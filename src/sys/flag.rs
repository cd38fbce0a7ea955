//! An integer that outlives the extension, such as a ConVar's value. A move reads it directly.

use std::ptr::NonNull;

#[derive(Clone, Copy, PartialEq)]
pub struct Flag(pub(super) NonNull<i32>);

impl Flag {
    pub const OFF: Self = Self(NonNull::from_ref(&0));
    pub const ON: Self = Self(NonNull::from_ref(&1));

    pub fn is_on(self) -> bool {
        // SAFETY: it is never freed, and only this thread writes it.
        unsafe { self.0.read() != 0 }
    }

    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }
}

impl Default for Flag {
    fn default() -> Self {
        Self::OFF
    }
}
