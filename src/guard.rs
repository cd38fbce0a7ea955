//! What stands between SourceMod's calls and our code.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

/// Runs `work` on an aligned stack. Gives `None` if it panics.
pub fn contain<R>(work: impl FnOnce() -> R) -> Option<R> {
    let (mut work, mut result) = (Some(work), None);
    let mut run = || {
        result = work
            .take()
            .and_then(|work| catch_unwind(AssertUnwindSafe(work)).ok())
    };
    run_aligned(&mut (&mut run as &mut dyn FnMut()));
    result
}

extern "C" fn run(work: &mut &mut dyn FnMut()) {
    work();
}

/// Rust assumes a 16-byte aligned stack, which 32-bit Linux callers do not all keep.
#[cfg(target_arch = "x86")]
#[unsafe(naked)]
extern "C" fn run_aligned(work: &mut &mut dyn FnMut()) {
    std::arch::naked_asm!(
        "push ebp",
        "mov ebp, esp",
        "and esp, -16",
        "sub esp, 12",
        "push dword ptr [ebp + 8]",
        "call {run}",
        "leave",
        "ret",
        run = sym run,
    )
}
#[cfg(not(target_arch = "x86"))]
use run as run_aligned;

/// Sends the first panic from now on to the log, and silences the rest.
pub fn log_first_panic() {
    let logged = AtomicBool::new(false);
    std::panic::set_hook(Box::new(move |panic| {
        if !logged.swap(true, Ordering::Relaxed) {
            log::error!("Internal error, please report it: {panic}");
        }
    }));
}

/// A global that only the game's main thread touches. SourceMod makes every call on that thread.
pub struct MainThread<T>(pub T);

// SAFETY: this library starts no thread, and reaches these globals only from SourceMod's calls.
unsafe impl<T> Sync for MainThread<T> {}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_stops_at_the_guard() {
        assert_eq!(super::contain(|| 7), Some(7));
        // Unlike `panic!`, this prints no backtrace, which can crash Wine.
        let panic = || -> u8 { std::panic::resume_unwind(Box::new(())) };
        assert_eq!(super::contain(panic), None);
    }
}
