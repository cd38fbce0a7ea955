//! The game's movement object, and where its functions are.

use std::cell::Cell;

use nojump_finder::library::Segment;
use nojump_finder::proof::{SNAPSHOT_BYTES, Snapshot};
use nojump_finder::resolve::{Candidate, Resolution, VTABLE_BYTES, resolve_loaded};
use nojump_formats::gamedata::Gamedata;
use nojump_formats::games::SERVER_FILES;
use region::Protection;

use crate::Result;
use crate::sys::hook::Site;
use crate::sys::module::{self, Module};

pub struct Game {
    /// The address of the one `CGameMovement`.
    pub movement: usize,
    /// How many bytes can be read, from the start of that object.
    readable_members: usize,
    vtable: usize,
    pub module: Module,
    pub resolution: Resolution,
    heap_block: Cell<HeapBlock>,
}

/// Memory outside the library, where gamedata expects the move data. Asking the system about it has
/// to wait until the move is over, and is done once a map.
#[derive(Clone, Copy)]
enum HeapBlock {
    None,
    Seen(usize),
    /// Where it starts, and how much of it can be read.
    Checked(usize, usize),
}

impl Game {
    pub fn find(gamedata: &mut Gamedata) -> Result<Self> {
        let interface = gamedata.key("IGameMovement")?;
        let object = module::find_interface(SERVER_FILES, interface).ok_or(format!(
            "The game's server library has no {interface}. Correct \"IGameMovement\" in the gamedata."
        ))?;
        // SAFETY: CreateInterface returns a live object.
        let (movement, vtable) = (object.address(), unsafe { object.vtable() } as usize);
        let module = Module::containing(vtable).ok_or(
            "The movement object's vtable is not in any library. Remove the extension that replaced it.",
        )?;

        // Hooks write to the vtable, so it is copied, and goes first.
        let slots = module.readable_at(vtable).take(VTABLE_BYTES);
        // SAFETY: these addresses are readable.
        let bytes = &Vec::from_iter(slots.map(|address| unsafe { (address as *const u8).read() }));
        let (mut memory, rva) = (module.in_memory(), vtable - module.base);
        let copy = Segment {
            rva,
            bytes,
            executable: false,
        };
        memory.segments.insert(0, copy);
        let resolution = resolve_loaded(gamedata, module.file().as_deref(), &memory, rva)?;
        drop(memory);
        let region_end = region::query(object.0.as_ptr())?.as_range().end;
        Ok(Self {
            movement,
            readable_members: region_end.max(module.readable_at(movement).end) - movement,
            vtable,
            module,
            resolution,
            heap_block: Cell::new(HeapBlock::None),
        })
    }

    /// What only gamedata calls StepMove may be a function that another thread is in the middle of.
    /// A slot can be changed under it, and its first instructions cannot.
    pub fn step_site(&self, function: &Candidate) -> Option<Site> {
        let slot = self.slot(function).filter(|_| !function.recognised);
        slot.or(function.rva.map(|rva| Site::Entry(self.module.base + rva)))
    }

    pub fn slot(&self, function: &Candidate) -> Option<Site> {
        let offset = function.slot? * size_of::<usize>();
        Some(Site::Slot(self.vtable + offset))
    }

    /// Whether someone has put another function in the slot that leads to our detour.
    pub fn is_displaced(&self, function: &Candidate) -> bool {
        // SAFETY: the resolver keeps slots within the vtable.
        let held = |slot: Site| Site::Entry(unsafe { *(slot.address() as *const usize) });
        match (self.step_site(function), self.slot(function)) {
            (Some(detour @ Site::Entry(_)), Some(slot)) => held(slot) != detour,
            _ => false,
        }
    }

    /// The pointer that the movement object holds at this offset, if that can be read.
    pub fn member(&self, offset: usize) -> Option<usize> {
        let is_member = offset.is_multiple_of(size_of::<usize>()) && offset < self.readable_members;
        // SAFETY: the address is aligned, and in the region of memory that holds the object.
        is_member.then(|| unsafe { ((self.movement + offset) as *const usize).read() })
    }

    /// Copies what could be move data at `address`, without a system call. Returns false if that
    /// memory is not known to be readable. The games keep their move data in a static.
    pub fn snapshot(&self, address: usize, into: &mut Snapshot) -> bool {
        let readable = match self.heap_block.get() {
            HeapBlock::Checked(start, length) if start == address => length,
            _ => self.module.readable_at(address).len(),
        };
        let length = SNAPSHOT_BYTES.min(readable);
        into[length / 4..].fill(0.0);
        // SAFETY: that much is readable, and the snapshot is long enough.
        unsafe { (address as *const u8).copy_to(into.as_mut_ptr().cast(), length) };
        length > 0 && address.is_multiple_of(4)
    }

    /// Notes that the move data ought to be at an address that [`Self::snapshot`] refused.
    pub fn note_heap_block(&self, address: usize) {
        if matches!(self.heap_block.get(), HeapBlock::None) && address != 0 {
            self.heap_block.set(HeapBlock::Seen(address));
        }
    }

    /// Between moves. Returns whether a block has just been found to be readable.
    pub fn check_heap_block(&self) -> bool {
        let HeapBlock::Seen(address) = self.heap_block.get() else {
            return false;
        };
        let region = region::query(address as *const u8).ok();
        #[cfg(windows)]
        let region = region.filter(|region| !region.is_guarded());
        let usable = region.filter(|region| region.protection().contains(Protection::READ_WRITE));
        let length = usable.map_or(0, |region| region.as_range().end - address);
        self.heap_block.set(HeapBlock::Checked(address, length));
        length > 0
    }

    /// A map change frees much of the heap.
    pub fn forget_heap_block(&self) {
        self.heap_block.set(HeapBlock::None);
    }
}
