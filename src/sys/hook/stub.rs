//! The code that a hooked function's callers reach first. It only chooses a way on:
//!
//! ```text
//!           jmp  [target]          ; one of the labels below, or the original
//! decline:  leave
//! pass:     jmp  [original]
//! filter:   pass if the second argument is null
//! gate:     inc  [calls]
//!           pass if the gate is off
//! enter:    open a frame, push the stub, jmp [shim]
//! record:   open a frame, push the stub, jmp [recording_shim]
//! ```
//!
//! It calls nothing, so it is never in a backtrace. The operands are the fields of a [`Stub`], one
//! page after its code. Neither is ever freed, since another hook may have saved the address.

use std::cell::Cell;
use std::mem::offset_of;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use region::Protection;

use super::recording::{Recording, SPENT};
use crate::Result;
use crate::sys::flag::Flag;
use crate::sys::thread::{Global, MainThread};

pub(super) const PAGE: usize = 4096;
/// The room for one stub's code, and for its fields.
const STRIDE: usize = 512;
const WIDE: usize = size_of::<usize>() / 8;
pub(super) const DECLINE: usize = 6;
const PASS: usize = 7;
pub(super) const RECORD: usize = 54;

/// Which calls reach a shim. Each value is the place of its label.
#[derive(Clone, Copy)]
#[repr(usize)]
pub enum Route {
    Closed = PASS,
    /// As `Gated`, but only those whose second argument is not null.
    Filtered = 13,
    /// All of them, while the gate is on.
    Gated = 20 - 2 * WIDE,
    Open = 39 - WIDE,
}

/// The atomics are what its code touches, on whichever thread the function runs.
#[repr(C)]
pub struct Stub {
    pub(super) target: AtomicUsize,
    pub(super) original: AtomicUsize,
    pub(super) shim: AtomicUsize,
    pub(super) recording_shim: AtomicUsize,
    pub(super) gate: AtomicUsize,
    me: AtomicUsize,
    pub(super) calls: AtomicU32,
    /// What `target` is outside a step move.
    resting: Cell<usize>,
    /// What the shim's Rust side works on. Null once retired.
    pub(super) state: Cell<*const ()>,
    pub(super) tag: Cell<usize>,
    /// On StepMove, the stub on TryPlayerMove, whose recording it fills.
    pub(super) partner: Cell<Option<&'static Stub>>,
    pub(super) recording: Recording,
}

impl Stub {
    /// It is retired, and must be given an original.
    pub(super) fn new(main: MainThread) -> Result<&'static Self> {
        static NEXT: Global<Cell<usize>> = Global::new(Cell::new(0));
        const { assert!(size_of::<Self>() <= STRIDE) };
        let next = NEXT.on(main);
        if next.get().is_multiple_of(PAGE) {
            next.set(new_pages()?);
        }
        let address = next.replace(next.get() + STRIDE) + PAGE;
        // SAFETY: fresh zeroed memory that is never freed, and zeros are valid for every field.
        let stub = unsafe { &*(address as *const Self) };
        stub.me.store(address, Relaxed);
        stub.set_gate(Flag::OFF);
        Ok(stub)
    }

    pub(super) fn address(&self) -> usize {
        std::ptr::from_ref(self) as usize - PAGE
    }

    pub(super) fn set_original(&self, original: usize) {
        self.original.store(original, Relaxed);
        self.retire();
    }

    /// Which of the function's candidates it is on.
    pub fn tag(&self) -> usize {
        self.tag.get()
    }

    pub fn set_gate(&self, gate: Flag) {
        self.gate.store(gate.address(), Relaxed);
    }

    /// Sets the route that [`Self::rest`] returns to, and takes it.
    pub fn set_route(&self, route: Route) {
        self.divert(route);
        self.resting.set(self.target.load(Relaxed));
    }

    /// Takes another route until [`Self::rest`]. A retired stub stays closed.
    pub fn divert(&self, route: Route) {
        let target = match route {
            Route::Filtered | Route::Gated | Route::Open if !self.is_retired() => {
                self.address() + route as usize
            }
            _ => self.original.load(Relaxed),
        };
        self.target.store(target, Relaxed);
    }

    pub fn rest(&self) {
        self.target.store(self.resting.get(), Relaxed);
    }

    /// How many calls have come to the gate since this was last asked.
    pub fn take_calls(&self) -> u32 {
        self.calls.swap(0, Relaxed)
    }

    /// From now on it only passes calls on. One that is under way returns without our code.
    pub(super) fn retire(&self) {
        self.state.set(std::ptr::null());
        self.set_route(Route::Closed);
        self.set_gate(Flag::OFF);
        self.recording.filled.set(SPENT);
    }

    pub fn is_retired(&self) -> bool {
        self.state.get().is_null()
    }
}

/// A page of code, and a page of fields after it. Writing near running code is very slow.
fn new_pages() -> Result<usize> {
    let mut pages = std::mem::ManuallyDrop::new(region::alloc(2 * PAGE, Protection::READ_WRITE)?);
    let start = pages.as_mut_ptr::<u8>();
    // SAFETY: the code is shorter than its stride, and nothing else uses this page yet.
    unsafe {
        for place in (0..PAGE).step_by(STRIDE).map(|offset| start.add(offset)) {
            let code = assemble(place as usize);
            place.copy_from(code.as_ptr(), code.len());
        }
        region::protect(start, PAGE, Protection::READ_EXECUTE)?;
    }
    Ok(start as usize)
}

/// The listing at the top of this file. Only the flags change on the way to the original.
fn assemble(address: usize) -> Vec<u8> {
    const JMP: &[u8] = &[0xFF, 0x25];
    const TEST_SECOND_ARGUMENT: &[u8] = match (cfg!(windows), WIDE) {
        (false, 0) => &[0x83, 0x7C, 0x24, 12, 0], // cmp dword [esp + 12], 0
        (true, 0) => &[0x83, 0x7C, 0x24, 8, 0],
        (false, _) => &[0x48, 0x85, 0xD2], // test rdx, rdx
        (true, _) => &[0x4D, 0x85, 0xC0],  // test r8, r8
    };
    const REX: &[u8] = [0x48].split_at(WIDE).0;

    let mut code = Vec::with_capacity(STRIDE);
    macro_rules! emit {
        ($($bytes:expr),+ $(=> $field:ident)?) => {
            $(code.extend($bytes);)+
            $(
                // The same bytes mean an absolute address in 32-bit code, and a relative one in 64-bit.
                let origin = WIDE * (address + code.len() + 4);
                code.extend(((address + PAGE + offset_of!(Stub, $field) - origin) as u32).to_le_bytes());
            )?
        };
    }
    let pass_if_zero = |code: &[u8]| [0x74, PASS.wrapping_sub(code.len() + 2) as u8];
    emit!(JMP => target);
    emit!([0xC9], JMP => original); // leave
    assert_eq!(code.len(), Route::Filtered as usize);
    emit!(TEST_SECOND_ARGUMENT, pass_if_zero(&code));
    assert_eq!(code.len(), Route::Gated as usize);
    emit!([0xFF, 0x05] => calls); // inc
    emit!([0x50], REX, [0x8B, 0x05] => gate); // push eax; mov eax, [gate]
    emit!([0x83, 0x38, 0, 0x58], pass_if_zero(&code)); // cmp dword [eax], 0; pop eax
    assert_eq!(code.len(), Route::Open as usize);
    emit!([0x55], REX, [0x89, 0xE5, 0xFF, 0x35] => me); // push ebp; mov ebp, esp; push [me]
    emit!(JMP => shim);
    assert_eq!(code.len(), RECORD);
    emit!([0x55], REX, [0x89, 0xE5, 0xFF, 0x35] => me);
    emit!(JMP => recording_shim);
    code
}
