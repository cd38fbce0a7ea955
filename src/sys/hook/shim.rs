//! The shims that run Rust before and after a call.

use super::frame::{Frame, with_state};
use super::stub::{DECLINE, PAGE, Shim, Stub};
use crate::sys::thread::MainThread;

/// Runs around calls. It must not allocate, lock or call the system.
pub trait Around: Sized {
    type State: 'static;
    /// Whether the function may be any at all: on another thread, or with a private convention.
    /// Then every register is kept, and not only those that take arguments.
    const IS_CAREFUL: bool;

    /// Returns whether to run `after` once the function has returned.
    fn before(state: &Self::State, frame: &mut Frame) -> bool;

    /// A careful shim's frame no longer holds the arguments.
    fn after(state: &Self::State, frame: &Frame);
}

impl Shim {
    pub(super) fn around<A: Around>() -> Self {
        Self(around::<A>)
    }
}

/// Has the stub run `A` from now on.
///
/// # Safety
/// Its state is `A`'s, and unless `A` is careful, calls have proven the function.
pub unsafe fn run_around<A: Around>(stub: &Stub) {
    // SAFETY: the caller's promise.
    unsafe { stub.set_shim(Shim::around::<A>()) }
}

from_shim! {
    fn before<A: Around>(pointer: *mut u8) -> bool {
        if A::IS_CAREFUL && MainThread::check().is_none() {
            return false;
        }
        // SAFETY: the promise made to `Stub::set_shim`.
        unsafe { with_state(pointer, A::before) }.unwrap_or(false)
    }

    fn after<A: Around>(pointer: *mut u8) {
        // SAFETY: as above.
        unsafe { with_state(pointer, |state, frame| A::after(state, frame)) };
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
unsafe extern "C" fn around<A: Around>() {
    shim!(around::<A>;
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
        careful = const A::IS_CAREFUL as u8,
        before = sym before::<A>,
        after = sym after::<A>,
        original = const std::mem::offset_of!(Stub, original),
        to_decline = const PAGE - DECLINE,
    )
}
