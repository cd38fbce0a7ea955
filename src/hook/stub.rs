//! The code that a hooked function's callers reach. It needs no knowledge of that function's
//! signature, because it leaves every register and the stack as the caller set them:
//!
//! ```text
//!          jmp  [target]        ; closed: the original. Open: `ask` or `wrap`.
//! ask:     call [before]
//!          jz   pass
//! wrap:    push [original]      ; close, as there is room for only one return address
//!          pop  [target]
//!          pop  [return_address]
//!          call [original]
//!          push [return_address]
//!          call [after]
//!          ret
//! pass:    jmp  [original]
//! ```
//!
//! The operands are the fields of a [`Stub`], which lies one page after its code. Neither is ever
//! freed, since another hook may have saved the code's address.

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::offset_of;

use region::Protection;

use super::shim::{self, After, Before};
use crate::Result;

const PAGE: usize = 4096;
/// The room for one stub's code, and for its fields.
const STRIDE: usize = 64;
const ASK: usize = 6;
const WRAP: usize = 14;

/// What a watcher knows about the function, and so how much its stub can leave out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// It could be any function, so every register is preserved.
    Unproven,
    /// A method that takes two pointers, and returns nothing.
    Proven,
    /// A method that returns an integer. `before` is skipped, and every call is wrapped.
    ProvenResultOnly,
}

/// Runs around calls while its stub is open. It must not allocate, lock or call the system.
pub trait Watcher {
    type State: 'static;
    const MODE: Mode;

    /// Returns whether to run `after` once the function has returned.
    fn before(_: &Self::State, _: &Stub<Self::State>, _: Call) -> bool {
        true
    }

    /// The stub is closed by now, and stays so unless this opens it.
    fn after(state: &Self::State, stub: &Stub<Self::State>);
}

/// The first words that were passed. On a wrong function they can be anything.
#[derive(Clone, Copy)]
pub struct Call {
    pub this: usize,
    pub arguments: [usize; 2],
    pub stack_pointer: usize,
}

#[repr(C)]
pub struct Stub<S> {
    target: Cell<usize>,
    original: Cell<usize>,
    before: Cell<usize>,
    after: Cell<usize>,
    return_address: Cell<usize>,
    /// What `target` is when open.
    entry: Cell<usize>,
    /// Null once retired.
    state: Cell<*const S>,
    tag: usize,
    main_thread_only: PhantomData<*const ()>,
}

impl<S> Stub<S> {
    /// # Safety
    /// `state` stays valid until the stub is retired.
    pub(super) unsafe fn new(state: *const S, tag: usize) -> Result<&'static Self> {
        const { assert!(size_of::<Self>() <= STRIDE) };
        let stub = (next_code()? + PAGE) as *mut Self;
        // SAFETY: fresh zeroed memory that is never freed, and zeros are valid for every field.
        unsafe {
            (*stub).state.set(state);
            (*stub).tag = tag;
            Ok(&*stub)
        }
    }

    /// # Safety
    /// `address` lies in the code of a stub with this type of state.
    #[inline(always)]
    pub(super) unsafe fn of_code(address: usize) -> &'static Self {
        // SAFETY: the caller's promise.
        unsafe { &*((address / STRIDE * STRIDE + PAGE) as *const Self) }
    }

    pub(super) fn address(&self) -> usize {
        std::ptr::from_ref(self) as usize - PAGE
    }

    pub(super) fn set_original(&self, original: usize) {
        self.original.set(original);
        self.entry.set(original);
        self.close();
    }

    /// # Safety
    /// The stub is not retired.
    #[inline(always)]
    pub(super) unsafe fn state(&self) -> &S {
        // SAFETY: the promise made to `new`.
        unsafe { &*self.state.get() }
    }

    pub fn tag(&self) -> usize {
        self.tag
    }

    /// Takes effect when the stub is next opened.
    pub fn watch<W: Watcher<State = S>>(&self) {
        if !self.is_retired() {
            self.before.set(shim::address::<Before<W>>());
            self.after.set(shim::address::<After<W>>());
            self.entry.set(
                self.address()
                    + if W::MODE == Mode::ProvenResultOnly {
                        WRAP
                    } else {
                        ASK
                    },
            );
        }
    }

    pub(super) fn behave_like(&self, other: &Self) {
        self.before.set(other.before.get());
        self.after.set(other.after.get());
        self.entry.set(
            other
                .entry
                .get()
                .wrapping_sub(other.address())
                .wrapping_add(self.address()),
        );
    }

    #[inline(always)]
    pub fn open(&self) {
        self.target.set(self.entry.get());
    }

    #[inline(always)]
    pub fn close(&self) {
        self.target.set(self.original.get());
    }

    /// Closes it for good. A call that is under way returns without its `after`.
    pub(super) fn retire(&self) {
        self.set_original(self.original.get());
        self.after.set(shim::nothing as extern "C" fn() as usize);
        self.state.set(std::ptr::null());
    }

    /// While its hook lives, only a panic retires a stub.
    pub fn is_retired(&self) -> bool {
        self.state.get().is_null()
    }
}

/// The address of a stub's code that has not been used yet.
fn next_code() -> Result<usize> {
    static NEXT: std::sync::Mutex<usize> = std::sync::Mutex::new(0);
    let mut next = NEXT.lock()?;
    if next.is_multiple_of(PAGE) {
        *next = new_pages()?;
    }
    *next += STRIDE;
    Ok(*next - STRIDE)
}

/// A page of code, and a page of fields after it. Writing near running code is very slow.
fn new_pages() -> Result<usize> {
    let mut pages = std::mem::ManuallyDrop::new(region::alloc(2 * PAGE, Protection::READ_WRITE)?);
    let start = pages.as_mut_ptr::<u8>();
    for offset in (0..PAGE).step_by(STRIDE) {
        let code = assemble(start as usize + offset);
        // SAFETY: the code is shorter than its stride.
        unsafe {
            start
                .add(offset)
                .copy_from_nonoverlapping(code.as_ptr(), code.len())
        };
    }
    // SAFETY: nothing else uses this page yet.
    unsafe { region::protect(start, PAGE, Protection::READ_EXECUTE) }?;
    Ok(start as usize)
}

/// The listing at the top of this file.
fn assemble(address: usize) -> Vec<u8> {
    const JMP: [u8; 2] = [0xFF, 0x25];
    const CALL: [u8; 2] = [0xFF, 0x15];
    const PUSH: [u8; 2] = [0xFF, 0x35];
    const POP: [u8; 2] = [0x8F, 0x05];
    const JZ_PASS: [u8; 2] = [0x74, 6 * 6 + 1];
    const RET: u8 = 0xC3;

    let mut code = Vec::with_capacity(STRIDE);
    macro_rules! emit {
        ($($opcode:ident $field:ident),*) => {$(
            // The same bytes mean an absolute address in 32-bit code, and a relative one in 64-bit.
            let origin = if cfg!(target_arch = "x86") { 0 } else { address + code.len() + 6 };
            let operand = address + PAGE + offset_of!(Stub<()>, $field) - origin;
            code.extend($opcode.into_iter().chain((operand as u32).to_le_bytes()));
        )*};
    }
    emit!(JMP target, CALL before);
    code.extend(JZ_PASS);
    emit!(PUSH original, POP target, POP return_address, CALL original, PUSH return_address, CALL after);
    code.push(RET);
    emit!(JMP original);
    assert!(code.len() <= STRIDE);
    code
}
