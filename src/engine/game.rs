//! The game's movement object, and where its functions are.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::ops::Range;

use nojump_finder::library::{Library, Segment};
use nojump_finder::proof::{SNAPSHOT_BYTES, Snapshot};
use nojump_finder::resolve::{Candidate, Resolution, resolve_loaded};
use nojump_formats::gamedata::Gamedata;
use nojump_formats::platform::Platform;

use super::module::{self, Module};
use crate::Result;
use crate::abi::Object;
use crate::hook::Site;

const SERVER_LIBRARIES: &[&str] = &["server_srv.so", "server.so", "server.dll"];

pub struct Game {
    /// The one `CGameMovement`.
    pub movement: Object,
    /// How many bytes can be read, from the start of that object.
    readable_members: usize,
    vtable: usize,
    pub module: Module,
    pub resolution: Resolution,
    /// Memory outside the library that the system has said is readable.
    vouched: RefCell<Range<usize>>,
    stranger: Cell<Stranger>,
}

/// A pointer outside the library, where gamedata expects the move data. Asking the system about
/// it has to wait until the move is over, and is done once a map.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stranger {
    None,
    Seen(usize),
    Asked,
}

impl Game {
    pub fn find(gamedata: &mut Gamedata) -> Result<Self> {
        let interface = gamedata.key("IGameMovement")?;
        let missing = || {
            format!(
                "The game's server library has no {interface}. Correct \"IGameMovement\" in the gamedata."
            )
        };
        let movement = module::find_interface(SERVER_LIBRARIES, interface).ok_or_else(missing)?;
        // SAFETY: CreateInterface returns a live object.
        let vtable = unsafe { movement.vtable() } as usize;
        let module = Module::containing(vtable).ok_or(
            "The movement object's vtable is not in any library. Remove the extension that replaced it.",
        )?;

        let segments = module.mappings.iter().map(|mapping| Segment {
            rva: mapping.range.start - module.base,
            bytes: mapping.bytes(),
            executable: mapping.executable,
        });
        let memory = Library::from_memory(Platform::NATIVE, module.base, segments.collect());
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
        let end = module
            .mapping_at(movement.address())
            .map_or(region_end, |mapping| mapping.range.end.max(region_end));
        Ok(Self {
            movement,
            readable_members: end - movement.address(),
            vtable,
            module,
            resolution,
            vouched: RefCell::new(0..0),
            stranger: Cell::new(Stranger::None),
        })
    }

    /// Where each candidate's slot is.
    pub fn slots(&self, candidates: &[Candidate]) -> impl Iterator<Item = Option<Site>> {
        candidates
            .iter()
            .map(|found| Some(Site::Slot(self.vtable + found.slot? * size_of::<usize>())))
    }

    /// The pointer that the movement object holds at this offset, if that can be read.
    pub fn member(&self, offset: usize) -> Option<usize> {
        let is_member = offset.is_multiple_of(size_of::<usize>()) && offset < self.readable_members;
        // SAFETY: the address is aligned, and in the region of memory that holds the object.
        is_member.then(|| unsafe { self.movement.0.byte_add(offset).cast().read() })
    }

    /// Copies what could be move data at `address`, without a system call. Returns false if that
    /// memory is not known to be readable. The games keep their move data in a static.
    pub fn snapshot(&self, address: usize, into: &mut Snapshot) -> bool {
        let vouched = self.vouched.borrow();
        let library = self.module.mappings.iter().map(|mapping| &mapping.range);
        let Some(range) = library
            .chain([&*vouched])
            .find(|range| range.contains(&address))
        else {
            return false;
        };
        let length = SNAPSHOT_BYTES.min(range.end - address);
        into[length / 4..].fill(0.0);
        // SAFETY: the source lies within a readable range, and the snapshot is long enough.
        unsafe {
            into.as_mut_ptr()
                .cast::<u8>()
                .copy_from_nonoverlapping(address as *const u8, length)
        };
        address.is_multiple_of(4)
    }

    /// Notes that the move data ought to be at an address that [`Self::snapshot`] refused.
    pub fn note_stranger(&self, address: usize) {
        if self.stranger.get() == Stranger::None && address != 0 {
            self.stranger.set(Stranger::Seen(address));
        }
    }

    /// Between moves.
    pub fn vouch_for_stranger(&self) {
        let Stranger::Seen(address) = self.stranger.get() else {
            return;
        };
        self.stranger.set(Stranger::Asked);
        if let Ok(region) = region::query(address as *const u8)
            && region.is_readable()
            && region.is_writable()
            && !region.is_guarded()
        {
            self.vouched.replace(
                address
                    ..region
                        .as_range()
                        .end
                        .min(address.saturating_add(SNAPSHOT_BYTES)),
            );
        }
    }

    /// A map change frees much of the heap.
    pub fn forget_stranger(&self) {
        self.vouched.replace(0..0);
        self.stranger.set(Stranger::None);
    }
}
