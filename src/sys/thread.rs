//! The game's main thread, on which SourceMod makes every call and players move.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static MAIN_THREAD: AtomicUsize = AtomicUsize::new(0);

/// Shows that its holder runs on the main thread.
#[derive(Clone, Copy)]
pub struct MainThread(PhantomData<*const ()>);

impl MainThread {
    /// # Safety
    /// SourceMod made the call in which this runs.
    pub unsafe fn assume() -> Self {
        Self(PhantomData)
    }

    /// Lets [`Self::check`] know this thread again.
    pub fn remember(self) {
        MAIN_THREAD.store(current_thread(), Relaxed);
    }

    /// For code that may run on any thread. It makes no system call.
    pub fn check() -> Option<Self> {
        (MAIN_THREAD.load(Relaxed) == current_thread()).then_some(Self(PhantomData))
    }
}

fn current_thread() -> usize {
    // SAFETY: neither has a precondition.
    unsafe {
        #[cfg(unix)]
        return libc::pthread_self() as usize;
        #[cfg(windows)]
        return windows_sys::Win32::System::Threading::GetCurrentThreadId() as usize;
    }
}

/// A static that only the main thread can reach.
pub struct Global<T>(T);

// SAFETY: the value is reached only with a token, which cannot leave the main thread.
unsafe impl<T> Sync for Global<T> {}

impl<T> Global<T> {
    pub const fn new(value: T) -> Self {
        Self(value)
    }

    pub fn on(&self, _: MainThread) -> &T {
        &self.0
    }
}
