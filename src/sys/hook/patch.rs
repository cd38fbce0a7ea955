//! The bytes that send a function's callers to a stub.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

use nojump_finder::prologue::{self, JUMP_BYTES};
use nojump_formats::platform::Platform;
use region::Protection;

use super::stub::Stub;
use crate::Result;
use crate::sys::module::Module;
use crate::sys::thread::{Global, MainThread};

/// Every patch since the server started. Someone may have saved one's bytes, and write them back at
/// any time. Taking it up again, in place of hooking over it, is what keeps a chain from growing.
static PATCHES: Global<RefCell<Vec<&'static Patch>>> = Global::new(RefCell::new(Vec::new()));

/// An address that the resolver found in the game's library.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Site {
    /// A function's first instruction, for an inline detour.
    Entry(usize),
    /// A slot of a vtable.
    Slot(usize),
}

impl Site {
    pub fn address(self) -> usize {
        let (Self::Entry(address) | Self::Slot(address)) = self;
        address
    }

    /// How many bytes a patch replaces, and how many decide what its original is.
    fn lengths(self) -> (usize, usize) {
        match self {
            Self::Entry(_) => (JUMP_BYTES, 16),
            Self::Slot(_) => (size_of::<usize>(), size_of::<usize>()),
        }
    }

    fn read(self) -> [u8; 16] {
        let (mut bytes, (_, length)) = ([0; 16], self.lengths());
        // SAFETY: the game's library outlives us, and has more after any function or slot.
        unsafe { (self.address() as *const u8).copy_to(bytes.as_mut_ptr(), length) };
        bytes
    }

    fn holds(self, bytes: &[u8; 16]) -> bool {
        self.read().starts_with(&bytes[..self.lengths().0])
    }

    /// In one store if they lie in one aligned word, as another thread may run a wrong candidate.
    fn write(self, bytes: &[u8; 16]) -> region::Result<()> {
        let (address, bytes) = (self.address(), &bytes[..self.lengths().0]);
        let (start, rights) = (address as *mut u8, Protection::READ_WRITE_EXECUTE);
        // SAFETY: the pages only gain rights, and get their own back: older DHooks counts on one
        // staying writable. No bytes change but the site's.
        unsafe {
            let _writable = region::protect_with_handle(start, bytes.len(), rights)?;
            let word = AtomicU64::from_ptr((address & !7) as *mut u64);
            let mut spliced = word.load(Ordering::Relaxed).to_ne_bytes();
            match spliced[address % 8..].get_mut(..bytes.len()) {
                Some(part) => {
                    part.copy_from_slice(bytes);
                    word.store(u64::from_ne_bytes(spliced), Ordering::SeqCst)
                }
                None => start.copy_from(bytes.as_ptr(), bytes.len()),
            }
        }
        Ok(())
    }
}

pub struct Patch {
    pub site: Site,
    pub stub: &'static Stub,
    /// Someone else's hook was here first.
    pub covers_another: bool,
    theirs: [u8; 16],
    ours: [u8; 16],
}

impl Patch {
    /// Its stub is retired.
    pub fn apply(main: MainThread, site: Site, module: &Module) -> Result<&'static Self> {
        let theirs = site.read();
        if let Some(patch) = Self::unused(main, site, Self::is_in_place) {
            return Ok(patch);
        }
        if let Some(patch) = Self::unused(main, site, |patch| patch.theirs == theirs) {
            site.write(&patch.ours)?;
            return Ok(patch);
        }
        let stub = Stub::new(main)?;
        let covers_another = match site {
            Site::Entry(address) => detour(address, module, stub)?,
            Site::Slot(_) => {
                let original = u128::from_le_bytes(theirs) as usize;
                stub.set_original(original);
                site.write(&(stub.address() as u128).to_le_bytes())?;
                module.code_at(original).is_none()
            }
        };
        let ours = site.read();
        let patch = Box::leak(Box::new(Self {
            site,
            stub,
            covers_another,
            theirs,
            ours,
        }));
        PATCHES.on(main).borrow_mut().push(patch);
        Ok(patch)
    }

    /// Takes off those that are retired and on top. Under someone else's hook the bytes are left
    /// alone, and the stub passes calls on.
    pub fn remove_unused(main: MainThread, site: Site) {
        // A neighbour could have tied them in a ring.
        for _ in 0..PATCHES.on(main).borrow().len() {
            let Some(patch) = Self::unused(main, site, Self::is_in_place) else {
                return;
            };
            if let Err(error) = site.write(&patch.theirs) {
                return log::warn!(
                    "The hook at {:#x} could not be removed, and now only passes calls on: {error}",
                    site.address()
                );
            }
        }
    }

    fn unused(main: MainThread, site: Site, fits: impl Fn(&Self) -> bool) -> Option<&'static Self> {
        let patches = PATCHES.on(main).borrow();
        (patches.iter().copied())
            .find(|patch| patch.site == site && patch.stub.is_retired() && fits(patch))
    }

    pub fn is_in_place(&self) -> bool {
        self.site.holds(&self.ours)
    }

    pub fn is_undone(&self) -> bool {
        self.site.holds(&self.theirs)
    }
}

/// Returns whether the function began with someone else's jump.
fn detour(address: usize, module: &Module, stub: &Stub) -> Result<bool> {
    const CALL: u8 = 0xE8;
    let read = |at: u64| module.code_at(at as usize);
    let prologue = prologue::examine(address as u64, Platform::NATIVE, read)?;

    // SAFETY: both addresses are code, and the stub passes on whatever arguments it is given.
    let detour =
        unsafe { retour::RawDetour::new(address as *const (), stub.address() as *const ()) }?;
    let trampoline = std::ptr::from_ref(detour.trampoline()) as usize;
    if let Some((offset, replacement)) = prologue.repair {
        let call = (trampoline + offset) as *mut [u8; 5];
        // SAFETY: the trampoline is writable, is not yet in use, and holds the moved call.
        unsafe {
            if call.read()[0] != CALL {
                return Err("its read of its own address cannot be moved".into());
            }
            call.write(replacement);
        }
    }
    stub.set_original(trampoline);
    // SAFETY: the prologue has been examined.
    unsafe { detour.enable() }?;
    // Dropping it would restore the bytes unchecked, and free code that others may jump to.
    std::mem::forget(detour);
    Ok(prologue.starts_with_jump)
}
