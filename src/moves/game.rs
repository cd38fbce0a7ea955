//! The game's movement object, and where its functions are.

use std::cell::Cell;
use std::fs::File;
use std::ops::Range;

use nojump_finder::library::{Library, Segment};
use nojump_finder::proof::{SNAPSHOT_BYTES, Snapshot};
use nojump_finder::resolve::{Candidate, Resolution, VTABLE_BYTES, resolve_loaded};
use nojump_formats::gamedata::Gamedata;
use nojump_formats::games::SERVER_FILES;
use nojump_formats::platform::Platform;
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
        let missing = || {
            format!(
                "The game's server library has no {interface}. Correct \"IGameMovement\" in the gamedata."
            )
        };
        let movement = module::find_interface(SERVER_FILES, interface).ok_or_else(missing)?;
        // SAFETY: CreateInterface returns a live object.
        let vtable = unsafe { movement.vtable() } as usize;
        let module = Module::containing(vtable).ok_or(
            "The movement object's vtable is not in any library. Remove the extension that replaced it.",
        )?;

        // Hooks write to the vtable, so it is copied, and goes first.
        let slots = readable_at(&module, vtable).take(VTABLE_BYTES);
        // SAFETY: these addresses are readable.
        let slots = Vec::from_iter(slots.map(|address| unsafe { (address as *const u8).read() }));
        let mut segments = vec![Segment {
            rva: vtable - module.base,
            bytes: &slots,
            executable: false,
        }];
        segments.extend(module.mappings.iter().filter_map(|mapping| {
            Some(Segment {
                rva: mapping.range.start - module.base,
                bytes: mapping.constant_bytes()?,
                executable: mapping.executable,
            })
        }));
        let memory = Library::from_memory(Platform::NATIVE, module.base, segments);
        // SAFETY: the mapping lasts milliseconds. Cutting the file short would take the game's own
        // code, which is mapped from it too, away as well.
        let file = File::open(&module.path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
        let resolution = resolve_loaded(
            gamedata,
            file.as_deref().ok(),
            &memory,
            vtable - module.base,
        )?;
        drop(memory);
        let region_end = region::query(movement.0.as_ptr())?.as_range().end;
        let end = region_end.max(readable_at(&module, movement.address()).end);
        Ok(Self {
            movement: movement.address(),
            readable_members: end - movement.address(),
            vtable,
            module,
            resolution,
            heap_block: Cell::new(HeapBlock::None),
        })
    }

    pub fn entry(&self, function: &Candidate) -> Option<Site> {
        Some(Site::Entry(self.module.base + function.rva?))
    }

    pub fn slot(&self, function: &Candidate) -> Option<Site> {
        Some(Site::Slot(
            self.vtable + function.slot? * size_of::<usize>(),
        ))
    }

    /// Whether someone has put another function in this one's slot.
    pub fn is_displaced(&self, function: &Candidate) -> bool {
        // SAFETY: the resolver keeps slots within the vtable.
        let held = |slot: Site| unsafe { (slot.address() as *const usize).read() };
        self.slot(function)
            .is_some_and(|slot| Some(Site::Entry(held(slot))) != self.entry(function))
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
            _ => readable_at(&self.module, address).len(),
        };
        let length = SNAPSHOT_BYTES.min(readable);
        into[length / 4..].fill(0.0);
        // SAFETY: that much is readable, and the snapshot is long enough.
        unsafe {
            into.as_mut_ptr()
                .cast::<u8>()
                .copy_from_nonoverlapping(address as *const u8, length)
        };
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

/// From `address` to where the library's memory stops being readable.
fn readable_at(module: &Module, address: usize) -> Range<usize> {
    let mut end = address;
    while let Some(mapping) = module.mapping_at(end) {
        end = mapping.range.end;
    }
    address..end
}
