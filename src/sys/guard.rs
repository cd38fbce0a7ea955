//! What stands between SourceMod's calls and our code.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

/// Runs `work` on an aligned stack. Gives `None` if it panics.
pub fn contain<F: FnOnce() -> R, R>(work: F) -> Option<R> {
    let mut job = (Some(work), None);
    run_aligned(&mut job);
    job.1
}

extern "C" fn run<F: FnOnce() -> R, R>((work, result): &mut (Option<F>, Option<R>)) {
    *result = (work.take()).and_then(|work| catch_unwind(AssertUnwindSafe(work)).ok());
}

/// Rust assumes a 16-byte aligned stack, which 32-bit Linux callers do not all keep.
#[cfg(target_arch = "x86")]
#[unsafe(naked)]
extern "C" fn run_aligned<F: FnOnce() -> R, R>(job: &mut (Option<F>, Option<R>)) {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "push ebp; .cfi_def_cfa_offset 8; .cfi_offset ebp, -8",
        "mov ebp, esp; .cfi_def_cfa_register ebp",
        "and esp, -16; sub esp, 12; push dword ptr [ebp + 8]",
        "call {run}",
        "leave; .cfi_def_cfa esp, 4",
        "ret; .cfi_endproc",
        run = sym run::<F, R>,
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
