//! Loaded libraries, from the process's module list.

use std::ffi::OsString;
use std::ops::Range;
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use libloading::os::windows::Library;
use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::System::LibraryLoader::GetModuleFileNameW;
use windows_sys::Win32::System::ProcessStatus::{
    K32EnumProcessModules, K32GetModuleInformation, MODULEINFO,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::{Mapping, Module};

pub fn open_loaded(path: &Path) -> Result<Library, libloading::Error> {
    Library::open_already_loaded(path)
}

/// Those whose path and extent are wanted. Asking after all their pages would be slow.
pub fn modules(
    is_wanted: impl Fn(&Path, Range<usize>) -> bool,
) -> impl DoubleEndedIterator<Item = Module> {
    let mut handles: [HMODULE; 2048] = [0; _];
    let mut bytes = 0;
    // SAFETY: the buffer's size goes with it.
    unsafe {
        K32EnumProcessModules(
            GetCurrentProcess(),
            handles.as_mut_ptr(),
            size_of_val(&handles) as u32,
            &mut bytes,
        )
    };
    handles
        .into_iter()
        .take(bytes as usize / size_of::<HMODULE>())
        .filter_map(move |handle| describe(handle, &is_wanted))
}

fn describe(handle: HMODULE, is_wanted: impl Fn(&Path, Range<usize>) -> bool) -> Option<Module> {
    // SAFETY: MODULEINFO is plain data, and its size goes with it.
    let image = unsafe {
        let mut image: MODULEINFO = std::mem::zeroed();
        let size = size_of_val(&image) as u32;
        (K32GetModuleInformation(GetCurrentProcess(), handle, &mut image, size) != 0)
            .then_some(image)?
    };
    let (path, base) = (path_of(handle), image.lpBaseOfDll as usize);
    if !is_wanted(&path, base..base + image.SizeOfImage as usize) {
        return None;
    }
    let mut mappings: Vec<Mapping> = Vec::new();
    let regions = region::query_range(image.lpBaseOfDll, image.SizeOfImage as usize).ok()?;
    for region in regions
        .flatten()
        .filter(|region| region.is_readable() && !region.is_guarded())
    {
        let (range, executable) = (region.as_range(), region.is_executable());
        let writable = region.is_writable();
        // A page that has been written to is reported apart from the rest of its section.
        match mappings.last_mut() {
            Some(last)
                if last.range.end == range.start
                    && last.executable == executable
                    && (executable || last.writable == writable) =>
            {
                last.range.end = range.end;
            }
            _ => mappings.push(Mapping {
                range,
                executable,
                writable,
            }),
        }
    }
    Some(Module {
        path,
        base,
        mappings,
    })
}

fn path_of(handle: HMODULE) -> PathBuf {
    let mut path = [0; 4096];
    // SAFETY: the buffer's size goes with it.
    let length = unsafe { GetModuleFileNameW(handle, path.as_mut_ptr(), path.len() as u32) };
    OsString::from_wide(&path[..length as usize]).into()
}
