//! The stack frame that every shim has, and the assembly that they share.
//!
//! A shim is an ordinary function with a frame pointer and unwind data, so debuggers and C++
//! exceptions pass through it. It knows nothing of the function's signature: it leaves the argument
//! registers as they were, and passes on a copy of the stack's first [`COPIED_BYTES`].

use super::stub::Stub;

pub const WORD: usize = size_of::<usize>();
/// Room for 8 more arguments than any function that we hook has today.
pub const COPIED_BYTES: usize = if WORD == 4 { 48 } else { 64 };
/// How far below the frame pointer the copy starts. It is aligned as the caller's arguments are.
pub const COPY: usize = 192 - 2 * WORD;

/// What lies around the frame pointer.
#[repr(C)]
pub struct Frame {
    /// The original to call, or the stack pointer that it returned with.
    scratch: usize,
    /// What `before` leaves for `after`.
    pub note: usize,
    /// In falling order, the first being `this` wherever that comes in a register.
    registers: [usize; 9],
    pub stub: &'static Stub,
    frame_pointer: usize,
    return_address: usize,
    stack: [usize; 3],
}

impl Frame {
    /// An outer call's is the higher.
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// `this`, and the next two words that were passed. On a wrong function they can be anything.
    pub fn arguments(&self) -> [usize; 3] {
        let ([.., third, second, first], stack) = (self.registers, self.stack);
        match (WORD, cfg!(windows)) {
            (4, false) => stack,
            (4, true) => [first, stack[0], stack[1]],
            _ => [first, second, third],
        }
    }
}

/// Names for registers, so that one text serves all four targets.
///
/// `A`, `C`, `D`, `X` and `Y` are free on entry to a method, except that `C` is `this` on 32-bit
/// Windows. `P` takes the argument of a call to Rust.
#[cfg(target_arch = "x86")]
macro_rules! registers {
    (names) => { names!(A eax, C ecx, D edx, X xmm6, Y xmm7, P ecx, BP ebp, SP esp, PTR dword) };
    (arguments) => { "ecx" };
    (others) => { "eax, edx" };
}
#[cfg(all(target_arch = "x86_64", unix))]
macro_rules! registers {
    (names) => { names!(A rax, C r10, D r11, X xmm8, Y xmm9, P rdi, BP rbp, SP rsp, PTR qword) };
    (arguments) => { "rdi, rsi, rdx, rcx, r8, r9" };
    (others) => { "rax, r10, r11" };
}
#[cfg(all(target_arch = "x86_64", windows))]
macro_rules! registers {
    (names) => { names!(A rax, C r10, D r11, X xmm4, Y xmm5, P rcx, BP rbp, SP rsp, PTR qword) };
    (arguments) => { "rcx, rdx, r8, r9" };
    (others) => { "rax, r10, r11" };
}

/// The assembler has no aliases, but a loop over one value does as well.
macro_rules! names {
    ($($name:ident $value:ident),*) => {
        concat!($(".irp ", stringify!($name), ", ", stringify!($value), "\n"),*)
    };
}

/// The body of a shim. The stub has already pushed the frame pointer and itself.
/// The lines must end with the stack pointer where the original left it.
macro_rules! shim {
    ($me:path; $($line:expr),* ; $($operand:tt)*) => {
        std::arch::naked_asm!(
            registers!(names),
            ".if {wide} && {windows}",
            ".seh_proc {me}; .seh_pushreg rbp; .seh_setframe rbp, 0; .seh_endprologue",
            ".else",
            r".cfi_startproc; .cfi_def_cfa \BP, 2 * {word}; .cfi_offset \BP, -2 * {word}",
            ".endif",
            $($line,)*
            ".if {wide} && {windows}",
            "leave; ret; .seh_endproc",
            ".elseif {windows}",
            // The callee has popped its arguments, so we pop as many.
            "lea ecx, [esp + {copy} + 4]; push dword ptr [ebp + 4]; pop dword ptr [ecx]",
            "mov ebp, [ebp]; mov esp, ecx; ret; .cfi_endproc",
            ".else",
            r"leave; .cfi_def_cfa \SP, {word}; .cfi_restore \BP; ret; .cfi_endproc",
            ".endif",
            ".endr\n.endr\n.endr\n.endr\n.endr\n.endr\n.endr\n.endr\n.endr",
            me = sym $me,
            word = const $crate::sys::hook::frame::WORD,
            wide = const $crate::sys::hook::frame::WORD / 8,
            windows = const cfg!(windows) as u8,
            copy = const $crate::sys::hook::frame::COPY,
            copied = const $crate::sys::hook::frame::COPIED_BYTES,
            // 64-bit Windows gives a callee the lowest 32 bytes.
            home = const if cfg!(all(windows, target_arch = "x86_64")) { 32 } else { 0 },
            $($operand)*
        )
    };
}

/// Lowers the stack pointer for the call of the original, and copies the arguments. It uses `X`.
macro_rules! copy_arguments {
    () => {
        r"
        lea \SP, [\BP - {copy} - {home}]
        .irp at, 0, 16, 32, 48
        .if \at < {copied}
        movups \X, [\BP + 2 * {word} + {home} + \at]
        movups [\SP + {home} + \at], \X
        .endif
        .endr"
    };
}

/// Calls a function of Rust's with the frame pointer, on an aligned stack.
macro_rules! call_rust {
    ($function:literal) => {
        concat!(
            r"
            .if {windows} && !{wide}
            mov [ebp - 48], esp
            lea esp, [ebp - {copy}]
            .endif
            .if !{wide}
            and esp, -16
            .endif
            mov \P, \BP
            call ",
            $function,
            r"
            .if {windows} && !{wide}
            mov esp, [ebp - 48]
            .endif"
        )
    };
}

/// Expands a function with the convention that `call_rust` uses.
macro_rules! from_shim {
    ($(fn $name:ident[$($generics:tt)*] $parameters:tt $(-> $result:ty)? $body:block)*) => {$(
        #[cfg(target_arch = "x86")]
        unsafe extern "fastcall" fn $name<$($generics)*> $parameters $(-> $result)? $body
        #[cfg(target_arch = "x86_64")]
        unsafe extern "C" fn $name<$($generics)*> $parameters $(-> $result)? $body
    )*};
}

/// Runs `work` on the state of the frame's stub, unless that is retired. A panic retires it.
///
/// # Safety
/// `pointer` is a running shim's frame pointer, on the main thread, and its stub's state is an `S`.
#[inline(always)]
pub unsafe fn with_state<S, R>(
    pointer: *mut u8,
    work: impl FnOnce(&S, &mut Frame) -> R,
) -> Option<R> {
    let start = pointer.wrapping_sub(std::mem::offset_of!(Frame, frame_pointer));
    // SAFETY: the caller's promise.
    let frame = unsafe { &mut *start.cast::<Frame>() };
    // SAFETY: as above. A hook retires its stub before it lets go of the state.
    let state = unsafe { frame.stub.state.get().cast::<S>().as_ref() }?;
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(state, frame)));
    result.map_err(|_| frame.stub.retire()).ok()
}
