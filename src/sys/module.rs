//! The libraries that are loaded in this process.

#[cfg(unix)]
mod linux;
#[cfg(windows)]
mod windows;

use std::ffi::{c_char, c_int};
use std::ops::Range;
use std::path::PathBuf;

#[cfg(unix)]
use linux as system;
#[cfg(windows)]
use windows as system;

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
    let is_named = |file: &str| {
        file_names
            .iter()
            .any(|name| file.eq_ignore_ascii_case(name))
    };
    Module::all_named(is_named)
        .rev()
        .find_map(|Module { path, .. }| {
            let library = system::open_loaded(&path).ok()?;
            // SAFETY: every Source library exports CreateInterface with this type.
            unsafe {
                library.get::<Factory>(c"CreateInterface").ok()?(
                    c_text(interface).as_ptr(),
                    std::ptr::null_mut(),
                )
            }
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
        self.mappings
            .iter()
            .find(|mapping| mapping.range.contains(&address))
    }

    /// From `address` to the end of the code that it lies in.
    pub fn code_at(&self, address: usize) -> Option<&[u8]> {
        let mapping = self
            .mapping_at(address)
            .filter(|mapping| mapping.executable)?;
        Some(&mapping.constant_bytes()?[address - mapping.range.start..])
    }
}

/// Keeps our library in memory for good: SourceMod holds on to our natives over a reload, and other
/// hooks to our shims. On Linux the linker's `nodelete` flag does it.
#[cfg(windows)]
pub fn pin_this_library() -> Option<()> {
    let module = Module::containing(pin_this_library as fn() -> _ as usize)?;
    system::open_loaded(&module.path).ok()?.pin().ok()
}
