//! The shims that run Rust before and after a call.

use std::sync::atomic::Ordering::Relaxed;

use super::frame::{Frame, with_state};
use super::stub::{DECLINE, PAGE, Stub};
use crate::sys::thread::MainThread;

/// A hook's state, which runs around calls, in one way for each `Mode`. It must not allocate, lock
/// or call the system.
pub trait Around<Mode>: 'static {
    /// Whether the function may be any at all: on another thread, or with a private convention.
    /// Then every register is kept, and not only those that take arguments.
    const IS_CAREFUL: bool = true;
    /// Whether to go back on top of a later hook, to see the result that the caller gets.
    const IS_OUTERMOST: bool = false;

    /// Returns whether to run `after` once the function has returned.
    fn before(&self, frame: &mut Frame) -> bool;

    /// A careful shim's frame no longer holds the arguments.
    fn after(&self, frame: &mut Frame);
}

/// Has the stub run this mode from now on.
///
/// # Safety
/// Its state is an `S`, and unless the mode is careful, calls have proven the function.
pub unsafe fn run_around<Mode, S: Around<Mode>>(stub: &Stub) {
    stub.shim
        .store(around::<Mode, S> as *const () as usize, Relaxed);
}

from_shim! {
    fn before[Mode, S: Around<Mode>](pointer: *mut u8) -> bool {
        // SAFETY: the promise made to `run_around`.
        (!S::IS_CAREFUL || MainThread::check().is_some()) && unsafe { with_state(pointer, S::before) } == Some(true)
    }

    fn after[Mode, S: Around<Mode>](pointer: *mut u8) {
        // SAFETY: as above.
        unsafe { with_state(pointer, S::after) };
    }
}

/// Moves the registers to or from their places in the [`Frame`], and the vector registers to or
/// from the bottom of the stack.
macro_rules! transfer {
    ($general:literal, $vector:literal, $all_vectors:literal) => {
        concat!(
            ".set .Lplace, 2 * {word}\n",
            ".irp r, ",
            registers!(arguments),
            "\n",
            $general,
            "\n.set .Lplace, .Lplace + {word}\n.endr\n",
            ".if {careful}\n",
            ".irp r, ",
            registers!(others),
            "\n",
            $general,
            "\n.set .Lplace, .Lplace + {word}\n.endr\n",
            $all_vectors,
            r" [\SP + 32]",
            "\n.elseif {wide}\n",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n",
            r".if \n < 4 || !{windows}",
            "\n",
            $vector,
            "\n.endif\n.endr\n.endif"
        )
    };
}
macro_rules! save {
    () => {
        concat!(
            r"lea \SP, [\BP - {copy} - 576]",
            "\n.if {careful} || !{wide}\n",
            r"and \SP, -16",
            "\n.endif\n",
            transfer!(
                r"mov [\BP - .Lplace], \r",
                r"movups [rsp + 32 + 16 * \n], xmm\n",
                "fxsave"
            )
        )
    };
}
macro_rules! restore {
    () => {
        transfer!(
            r"mov \r, [\BP - .Lplace]",
            r"movups xmm\n, [rsp + 32 + 16 * \n]",
            "fxrstor"
        )
    };
}

#[unsafe(naked)]
unsafe extern "C" fn around<Mode, S: Around<Mode>>() {
    shim!(around::<Mode, S>;
        save!(),
        r"mov \P, \BP; call {before}",
        ".if {careful}",
        r"mov \D, [\BP - {word}]; mov \D, [\D + {original}]; mov [\BP - 12 * {word}], \D",
        ".endif",
        "test al, al",
        restore!(),
        "jnz 2f",
        // The stub takes the frame down, and jumps to the original.
        r"sub \PTR ptr [\BP - {word}], {to_decline}; jmp \PTR ptr [\BP - {word}]",
        "2:",
        ".if {careful}",
        // Slower, but through no register.
        r"lea \SP, [\BP - {copy} + {copied}]",
        ".rept {copied} / {word}",
        r"push \PTR ptr [\SP + {copy} + {word} + {home}]",
        ".endr",
        r"sub \SP, {home}; call \PTR ptr [\BP - 12 * {word}]",
        r"mov [\BP - 12 * {word}], \SP",
        save!(),
        r"mov \P, \BP; call {after}",
        restore!(),
        r"mov \SP, [\BP - 12 * {word}]",
        ".else",
        copy_arguments!(),
        r"mov \A, [\BP - {word}]; call \PTR ptr [\A + {original}]",
        call_rust!("{after}"),
        ".endif";
        careful = const S::IS_CAREFUL as u8,
        before = sym before::<Mode, S>,
        after = sym after::<Mode, S>,
        original = const std::mem::offset_of!(Stub, original),
        to_decline = const PAGE - DECLINE,
    )
}
