//! The bytes that send a function's callers to a stub.

use nojump_finder::prologue::{self, JUMP_BYTES};
use nojump_formats::platform::Platform;
use region::Protection;

use super::Stub;
use crate::Result;
use crate::engine::module::Module;

/// An address that the resolver found in the game's library.
#[derive(Clone, Copy)]
pub enum Site {
    /// A function's first instruction, for an inline detour.
    Entry(usize),
    /// A slot of a vtable.
    Slot(usize),
}

pub struct Patch {
    address: *mut u8,
    theirs: Vec<u8>,
    ours: Vec<u8>,
    /// Someone else's hook was here first.
    pub covers_another: bool,
}

impl Patch {
    pub fn apply<S>(site: Site, module: &Module, stub: &Stub<S>) -> Result<Self> {
        match site {
            Site::Entry(address) => Self::detour(address, module, stub),
            Site::Slot(address) => Self::replace_slot(address, module, stub),
        }
    }

    fn replace_slot<S>(address: usize, module: &Module, stub: &Stub<S>) -> Result<Self> {
        // SAFETY: the resolver keeps slots within the vtable.
        let original = unsafe { (address as *const usize).read() };
        stub.set_original(original);
        let patch = Self {
            address: address as *mut u8,
            theirs: original.to_ne_bytes().into(),
            ours: stub.address().to_ne_bytes().into(),
            covers_another: module.code_at(original).is_none(),
        };
        patch.write(&patch.ours)?;
        Ok(patch)
    }

    fn detour<S>(address: usize, module: &Module, stub: &Stub<S>) -> Result<Self> {
        const CALL: u8 = 0xE8;
        let code = module
            .code_at(address)
            .ok_or("it is not in the game's code")?;
        let prologue = prologue::examine(code, address as u64, Platform::NATIVE, |at| {
            module.code_at(at as usize)
        })?;
        let theirs = code[..JUMP_BYTES].to_vec();

        // SAFETY: both addresses are code, and the stub passes on whatever arguments it is given.
        let detour =
            unsafe { retour::RawDetour::new(address as *const (), stub.address() as *const ()) }?;
        let trampoline = std::ptr::from_ref(detour.trampoline()) as usize;
        if let Some(repair) = prologue.repair {
            let call = (trampoline + repair.offset) as *mut [u8; 5];
            // SAFETY: the trampoline is writable, is not yet in use, and holds the moved call.
            unsafe {
                if call.read()[0] != CALL {
                    return Err("its read of its own address cannot be moved".into());
                }
                call.write(repair.replacement);
            }
        }
        stub.set_original(trampoline);
        // SAFETY: only this thread runs movement code, and the prologue has been examined.
        while_writable(address, JUMP_BYTES, || unsafe { detour.enable() })??;
        // Dropping it would restore the bytes unchecked, and free code that others may jump to.
        std::mem::forget(detour);

        // SAFETY: the same bytes that `theirs` came from.
        let ours = unsafe { (address as *const [u8; JUMP_BYTES]).read() }.into();
        Ok(Self {
            address: address as *mut u8,
            theirs,
            ours,
            covers_another: prologue.starts_with_jump,
        })
    }

    pub fn is_in_place(&self) -> bool {
        self.current() == self.ours
    }

    pub fn is_undone(&self) -> bool {
        self.current() == self.theirs
    }

    fn current(&self) -> &[u8] {
        // SAFETY: the game's library outlives us.
        unsafe { std::slice::from_raw_parts(self.address, self.ours.len()) }
    }

    fn write(&self, bytes: &[u8]) -> region::Result<()> {
        // SAFETY: these are the bytes that this patch is about, made writable.
        let write = || unsafe {
            self.address
                .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
        while_writable(self.address as usize, bytes.len(), write)
    }
}

/// Each page gets its own protection back: older DHooks counts on one staying writable.
///
/// `region::protect_with_handle`, which retour uses, restores far too much in a large mapping near
/// the top of a 32-bit address space. Run within this, it sees only these pages.
fn while_writable<R>(address: usize, length: usize, work: impl FnOnce() -> R) -> region::Result<R> {
    let ends = [address, address + length - 1].map(|end| end as *const u8);
    let previous = [
        region::query(ends[0])?.protection(),
        region::query(ends[1])?.protection(),
    ];
    // SAFETY: the pages only gain rights.
    unsafe { region::protect(ends[0], length, Protection::READ_WRITE_EXECUTE) }?;
    let result = work();
    for (end, protection) in ends.into_iter().zip(previous) {
        // SAFETY: as it was. Should this fail, the page keeps more rights than it needs.
        let _ = unsafe { region::protect(end, 1, protection) };
    }
    Ok(result)
}

impl Drop for Patch {
    /// Under someone else's hook the bytes are left alone, and the retired stub passes calls on.
    fn drop(&mut self) {
        if self.is_in_place()
            && let Err(error) = self.write(&self.theirs)
        {
            log::warn!("A hook could not be removed, and now only passes calls on: {error}");
        }
    }
}
