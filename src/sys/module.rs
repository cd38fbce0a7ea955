//! The libraries that are loaded in this process.

#[cfg_attr(unix, path = "module/linux.rs")]
#[cfg_attr(windows, path = "module/windows.rs")]
mod system;

use std::ffi::{c_char, c_int};
use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;
use std::ptr::null_mut;

use memmap2::Mmap;
use nojump_finder::library::{Library, Segment};
use nojump_formats::platform::Platform;

use super::abi::{Object, c_text};

pub struct Module {
    pub path: PathBuf,
    pub base: usize,
    /// Every part that can be read.
    pub mappings: Vec<Mapping>,
}

pub struct Mapping {
    pub range: Range<usize>,
    pub executable: bool,
    pub writable: bool,
}

impl Mapping {
    /// None for variables, which the game may write at any time.
    pub fn constant_bytes(&self) -> Option<&[u8]> {
        // SAFETY: the range is readable while its library is loaded, and the game's and
        // SourceMod's outlive every extension. Hooks patch code only on the main thread, and
        // never while we read it.
        (self.executable || !self.writable).then(|| unsafe {
            std::slice::from_raw_parts(self.range.start as *const u8, self.range.len())
        })
    }
}

/// Asks each library with one of these file names for an interface, the last loaded first:
/// Metamod's loader, which comes earlier, shares the game library's name.
pub fn find_interface(file_names: &[&str], interface: &str) -> Option<Object> {
    type Factory = unsafe extern "C" fn(*const c_char, *mut c_int) -> Option<Object>;
    let is_named = |file: &str| file_names.iter().any(|it| file.eq_ignore_ascii_case(it));
    Module::all_named(is_named).rev().find_map(|module| {
        let (library, name) = (system::open_loaded(&module.path).ok()?, c_text(interface));
        // SAFETY: every Source library exports CreateInterface with this type.
        unsafe { library.get::<Factory>(c"CreateInterface").ok()?(name.as_ptr(), null_mut()) }
    })
}

impl Module {
    pub fn containing(address: usize) -> Option<Self> {
        system::modules(|_, extent| extent.contains(&address)).next()
    }

    pub fn all_named(is_wanted: impl Fn(&str) -> bool) -> impl DoubleEndedIterator<Item = Self> {
        system::modules(move |path, _| {
            is_wanted(&path.file_name().unwrap_or_default().to_string_lossy())
        })
    }

    pub fn mapping_at(&self, address: usize) -> Option<&Mapping> {
        self.mappings.iter().find(|it| it.range.contains(&address))
    }

    /// From `address` to where the library's memory stops being readable.
    pub fn readable_at(&self, address: usize) -> Range<usize> {
        let ends = std::iter::successors(Some(address), |&at| Some(self.mapping_at(at)?.range.end));
        address..ends.last().unwrap_or(address)
    }

    /// From `address` to the end of the code that it lies in.
    pub fn code_at(&self, address: usize) -> Option<&[u8]> {
        let mapping = self.mapping_at(address).filter(|it| it.executable)?;
        Some(&mapping.constant_bytes()?[address - mapping.range.start..])
    }

    /// Its code and constants.
    pub fn in_memory(&self) -> Library<'_> {
        let segments = self.mappings.iter().filter_map(|mapping| {
            Some(Segment {
                rva: mapping.range.start - self.base,
                bytes: mapping.constant_bytes()?,
                executable: mapping.executable,
            })
        });
        Library::from_memory(Platform::NATIVE, self.base, segments.collect())
    }

    /// An update may have replaced it.
    pub fn file(&self) -> Option<Mmap> {
        // SAFETY: cutting the file short would take the code that is mapped from it away as well.
        unsafe { Mmap::map(&File::open(&self.path).ok()?) }.ok()
    }
}

/// Keeps our library in memory for good: SourceMod holds on to our natives over a reload, and other
/// hooks to our shims. On Linux the linker's `nodelete` flag does it.
#[cfg(windows)]
pub fn pin_this_library() -> Option<()> {
    let module = Module::containing(pin_this_library as fn() -> _ as usize)?;
    system::open_loaded(&module.path).ok()?.pin().ok()
}
