//! The libraries that are loaded in this process.

#[cfg_attr(unix, path = "linux.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::ffi::{c_char, c_int};
use std::ops::Range;
use std::path::PathBuf;

use crate::abi::{Object, c_text};

pub struct Module {
    pub path: PathBuf,
    pub base: usize,
    /// Every part that can be read.
    pub mappings: Vec<Mapping>,
}

pub struct Mapping {
    pub range: Range<usize>,
    pub executable: bool,
}

impl Mapping {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the range is readable for as long as its library is loaded. The game's own
        // libraries outlive every extension, and no other's bytes are asked for.
        unsafe { std::slice::from_raw_parts(self.range.start as *const u8, self.range.len()) }
    }
}

/// Asks each library with one of these file names for an interface, the last loaded first:
/// Metamod's loader, which comes earlier, shares the game library's name.
pub fn find_interface(file_names: &[&str], interface: &str) -> Option<Object> {
    type Factory = unsafe extern "C" fn(*const c_char, *mut c_int) -> Option<Object>;
    let is_named = |path: &PathBuf| {
        path.file_name().is_some_and(|file| {
            file_names
                .iter()
                .any(|name| file.eq_ignore_ascii_case(name))
        })
    };
    system::paths()
        .into_iter()
        .rev()
        .filter(is_named)
        .find_map(|path| {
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
        system::containing(address)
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
        Some(&mapping.bytes()[address - mapping.range.start..])
    }

    /// Our own library, kept in memory for good: SourceMod holds on to our natives over a reload.
    pub fn pin_this_library() -> Option<Self> {
        let module = Self::containing(Self::pin_this_library as fn() -> _ as usize)?;
        // On Linux the linker's `nodelete` flag has done it.
        #[cfg(windows)]
        system::open_loaded(&module.path).ok()?.pin().ok()?;
        Some(module)
    }
}
