//! The way from a stub into Rust: saves registers, aligns the stack, and stops panics.

use std::arch::naked_asm;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Call, Mode, Stub, Watcher};

pub trait Phase {
    type Watcher: Watcher;
    const IS_BEFORE: bool;
    fn run(state: &State<Self>, stub: &Stub<State<Self>>, frame: &Frame) -> bool;
}

type State<P> = <<P as Phase>::Watcher as Watcher>::State;

pub struct Before<W>(PhantomData<W>);
pub struct After<W>(PhantomData<W>);

impl<W: Watcher> Phase for Before<W> {
    type Watcher = W;
    const IS_BEFORE: bool = true;

    #[inline(always)]
    fn run(state: &W::State, stub: &Stub<W::State>, frame: &Frame) -> bool {
        let [this, first, second] = frame.arguments();
        W::before(
            state,
            stub,
            Call {
                this,
                arguments: [first, second],
                stack_pointer: std::ptr::from_ref(frame) as usize,
            },
        )
    }
}

impl<W: Watcher> Phase for After<W> {
    type Watcher = W;
    const IS_BEFORE: bool = false;

    #[inline(always)]
    fn run(state: &W::State, stub: &Stub<W::State>, _: &Frame) -> bool {
        W::after(state, stub);
        false
    }
}

pub fn address<P: Phase>() -> usize {
    shim::<P> as unsafe extern "C" fn() as usize
}

#[unsafe(naked)]
pub extern "C" fn nothing() {
    naked_asm!("ret")
}

#[inline(always)]
fn enter<P: Phase>(frame: &Frame) -> bool {
    // SAFETY: only a stub that watches with `P` calls this shim, and a retired one calls none.
    let (stub, state) = unsafe {
        let stub = Stub::<State<P>>::of_code(frame.stub_code);
        (stub, stub.state())
    };
    catch_unwind(AssertUnwindSafe(|| P::run(state, stub, frame))).unwrap_or_else(|_| {
        stub.retire();
        false
    })
}

const fn saves_everything<P: Phase>() -> u8 {
    matches!(<P::Watcher as Watcher>::MODE, Mode::Unproven) as u8
}

/// The stack as the shim lays it out.
#[cfg(target_arch = "x86")]
#[repr(C)]
pub struct Frame {
    ecx: usize,
    eax: usize,
    ebp: usize,
    stub_code: usize,
    caller: usize,
    stack: [usize; 3],
}

#[cfg(target_arch = "x86")]
impl Frame {
    #[inline(always)]
    fn arguments(&self) -> [usize; 3] {
        if cfg!(windows) {
            [self.ecx, self.stack[0], self.stack[1]]
        } else {
            self.stack
        }
    }
}

#[cfg(target_arch = "x86")]
extern "fastcall" fn entry<P: Phase>(frame: &Frame) -> bool {
    enter::<P>(frame)
}

/// Leaves the zero flag set if `before` returned false.
#[cfg(target_arch = "x86")]
#[unsafe(naked)]
unsafe extern "C" fn shim<P: Phase>() {
    naked_asm!(
        "push ebp; mov ebp, esp; push eax; push ecx",
        "mov ecx, esp",
        ".if {everything}",
        "push edx; sub esp, 512",
        ".endif",
        "and esp, -16",
        ".if {everything}",
        "fxsave [esp]",
        ".endif",
        "call {entry}",
        ".if {everything}",
        "fxrstor [esp]; mov edx, [ebp - 12]",
        ".endif",
        ".if {everything} | {before}",
        "test al, al; mov ecx, [ebp - 8]",
        ".endif",
        "mov eax, [ebp - 4]; leave; ret",
        everything = const saves_everything::<P>(),
        before = const P::IS_BEFORE as u8,
        entry = sym entry::<P>,
    )
}

/// The stack as the shim lays it out.
#[cfg(target_arch = "x86_64")]
#[repr(C)]
pub struct Frame {
    arguments: [usize; 3],
    rax: usize,
    rbp: usize,
    stub_code: usize,
}

#[cfg(target_arch = "x86_64")]
impl Frame {
    #[inline(always)]
    fn arguments(&self) -> [usize; 3] {
        self.arguments
    }
}

#[cfg(target_arch = "x86_64")]
extern "C" fn entry<P: Phase>(frame: &Frame) -> bool {
    enter::<P>(frame)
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
                stringify!(push $second; push $first; push $this),
                stringify!(mov $this, rsp),
                ".if {everything}",
                $(stringify!(push $other),)*
                "sub rsp, 512",
                ".endif",
                // Windows gives a callee these 32 bytes.
                "sub rsp, 32; and rsp, -16",
                ".if {everything}",
                "fxsave64 [rsp + 32]",
                ".endif",
                "call {entry}",
                ".if {everything}",
                "fxrstor64 [rsp + 32]",
                $(stringify!(mov $other, [rbp - $depth]),)*
                ".endif",
                ".if {everything} | {before}",
                "test al, al",
                stringify!(mov $this, [rbp - 32]; mov $first, [rbp - 24]; mov $second, [rbp - 16]),
                ".endif",
                "mov rax, [rbp - 8]; leave; ret",
                everything = const saves_everything::<P>(),
                before = const P::IS_BEFORE as u8,
                entry = sym entry::<P>,
            )
        }
    };
}

#[cfg(all(target_arch = "x86_64", unix))]
shim!([rdi rsi rdx] rcx at 40, r8 at 48, r9 at 56, r10 at 64, r11 at 72);
#[cfg(all(target_arch = "x86_64", windows))]
shim!([rcx rdx r8] r9 at 40, r10 at 48, r11 at 56);
