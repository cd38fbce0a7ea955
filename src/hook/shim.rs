//! The way from a stub into Rust: saves registers, aligns the stack, and stops panics.

use std::arch::naked_asm;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Call, Mode, Stub, Watcher};

pub trait Phase {
    type Watcher: Watcher;
    const IS_BEFORE: bool;
}

pub struct Before<W>(PhantomData<W>);
pub struct After<W>(PhantomData<W>);

impl<W: Watcher> Phase for Before<W> {
    type Watcher = W;
    const IS_BEFORE: bool = true;
}

impl<W: Watcher> Phase for After<W> {
    type Watcher = W;
    const IS_BEFORE: bool = false;
}

pub fn address<P: Phase>() -> usize {
    shim::<P> as unsafe extern "C" fn() as usize
}

#[unsafe(naked)]
pub extern "C" fn nothing() {
    naked_asm!("ret")
}

const fn saves_everything<P: Phase>() -> bool {
    matches!(<P::Watcher as Watcher>::MODE, Mode::Unproven)
}

/// After a proven function, only its result is left to save.
const fn saves_arguments<P: Phase>() -> bool {
    P::IS_BEFORE || saves_everything::<P>()
}

/// `code` is the return address into the stub. `frame` is set only before the call.
#[inline(always)]
fn enter<P: Phase>(code: usize, frame: *const Frame) -> bool {
    // SAFETY: only a stub with this watcher calls this shim, and a retired one calls none.
    let (stub, state) = unsafe {
        let stub = Stub::of_code(code);
        (stub, stub.state())
    };
    let run = || {
        if !P::IS_BEFORE {
            P::Watcher::after(state, stub);
            return false;
        }
        // SAFETY: the shim has just laid it out.
        let [this, arguments @ ..] = unsafe { &*frame }.arguments();
        P::Watcher::before(
            state,
            stub,
            Call {
                this,
                arguments,
                stack_pointer: frame as usize,
            },
        )
    };
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
        stub.retire();
        false
    })
}

/// The stack as the shim lays it out.
#[cfg(target_arch = "x86")]
#[repr(C)]
struct Frame {
    ecx: usize,
    eax_ebp_and_return_addresses: [usize; 4],
    stack: [usize; 3],
}

#[cfg(target_arch = "x86_64")]
#[repr(C)]
struct Frame {
    registers: [usize; 3],
}

impl Frame {
    #[inline(always)]
    fn arguments(&self) -> [usize; 3] {
        #[cfg(all(target_arch = "x86", windows))]
        return [self.ecx, self.stack[0], self.stack[1]];
        #[cfg(all(target_arch = "x86", unix))]
        return self.stack;
        #[cfg(target_arch = "x86_64")]
        return self.registers;
    }
}

#[cfg(target_arch = "x86")]
extern "fastcall" fn entry<P: Phase>(code: usize, frame: *const Frame) -> bool {
    enter::<P>(code, frame)
}

#[cfg(target_arch = "x86_64")]
extern "C" fn entry<P: Phase>(code: usize, frame: *const Frame) -> bool {
    enter::<P>(code, frame)
}

/// Leaves the zero flag set if `before` returned false.
#[cfg(target_arch = "x86")]
#[unsafe(naked)]
unsafe extern "C" fn shim<P: Phase>() {
    naked_asm!(
        "push ebp; mov ebp, esp; push eax",
        ".if {everything}",
        "push ecx; push edx; lea edx, [ebp - 8]",
        "sub esp, 512; and esp, -16; fxsave [esp]",
        ".elseif {arguments}",
        "push ecx; mov edx, esp; and esp, -16",
        ".else",
        "and esp, -16",
        ".endif",
        "mov ecx, [ebp + 4]; call {entry}",
        ".if {everything}",
        "fxrstor [esp]; mov edx, [ebp - 12]",
        ".endif",
        ".if {arguments}",
        "test al, al; mov ecx, [ebp - 8]",
        ".endif",
        "mov eax, [ebp - 4]; leave; ret",
        everything = const saves_everything::<P>() as u8,
        arguments = const saves_arguments::<P>() as u8,
        entry = sym entry::<P>,
    )
}

/// Takes the registers of the first three arguments, then the others that a call may change.
#[cfg(target_arch = "x86_64")]
macro_rules! shim {
    ([$this:ident $first:ident $second:ident] $($other:ident at $depth:literal),*) => {
        /// Leaves the zero flag set if `before` returned false.
        #[unsafe(naked)]
        unsafe extern "C" fn shim<P: Phase>() {
            naked_asm!(
                "push rbp; mov rbp, rsp; push rax",
                ".if {arguments}",
                stringify!(push $second; push $first; push $this; mov $first, rsp),
                ".endif",
                // Windows gives a callee the lowest 32 bytes.
                ".if {everything}",
                $(stringify!(push $other),)*
                "sub rsp, 32 + 512; and rsp, -16; fxsave64 [rsp + 32]",
                ".else",
                "sub rsp, 32; and rsp, -16",
                ".endif",
                stringify!(mov $this, [rbp + 8]),
                "call {entry}",
                ".if {everything}",
                "fxrstor64 [rsp + 32]",
                $(stringify!(mov $other, [rbp - $depth]),)*
                ".endif",
                ".if {arguments}",
                "test al, al",
                stringify!(mov $this, [rbp - 32]; mov $first, [rbp - 24]; mov $second, [rbp - 16]),
                ".endif",
                "mov rax, [rbp - 8]; leave; ret",
                everything = const saves_everything::<P>() as u8,
                arguments = const saves_arguments::<P>() as u8,
                entry = sym entry::<P>,
            )
        }
    };
}

#[cfg(all(target_arch = "x86_64", unix))]
shim!([rdi rsi rdx] rcx at 40, r8 at 48, r9 at 56, r10 at 64, r11 at 72);
#[cfg(all(target_arch = "x86_64", windows))]
shim!([rcx rdx r8] r9 at 40, r10 at 48, r11 at 56);
