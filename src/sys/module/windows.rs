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
    let (mut handles, mut bytes): ([HMODULE; 2048], _) = ([0; _], 0);
    let room = size_of_val(&handles) as u32;
    // SAFETY: the buffer's size goes with it.
    unsafe { K32EnumProcessModules(GetCurrentProcess(), handles.as_mut_ptr(), room, &mut bytes) };
    let listed = (handles.into_iter()).take(bytes as usize / size_of::<HMODULE>());
    listed.filter_map(move |handle| describe(handle, &is_wanted))
}

fn describe(handle: HMODULE, is_wanted: impl Fn(&Path, Range<usize>) -> bool) -> Option<Module> {
    let (mut name, room) = ([0; 4096], size_of::<MODULEINFO>() as u32);
    // SAFETY: MODULEINFO is plain data, and each buffer's size goes with it. A failure leaves zeros.
    let (image, length) = unsafe {
        let mut image: MODULEINFO = std::mem::zeroed();
        K32GetModuleInformation(GetCurrentProcess(), handle, &mut image, room);
        (
            image,
            GetModuleFileNameW(handle, name.as_mut_ptr(), name.len() as u32),
        )
    };
    let path = PathBuf::from(OsString::from_wide(&name[..length as usize]));
    let (base, size) = (image.lpBaseOfDll as usize, image.SizeOfImage as usize);
    if !is_wanted(&path, base..base + size) {
        return None;
    }
    let regions = region::query_range(image.lpBaseOfDll, size).ok()?.flatten();
    let readable = regions.filter(|region| region.is_readable() && !region.is_guarded());
    let mut mappings = Vec::from_iter(readable.map(|region| Mapping {
        range: region.as_range(),
        executable: region.is_executable(),
        writable: region.is_writable() && !region.is_executable(),
    }));
    // A page that has been written to is reported apart from the rest of its section.
    mappings.dedup_by(|next, last| {
        let is_alike = (last.executable, last.writable) == (next.executable, next.writable);
        let goes_on = is_alike && last.range.end == next.range.start;
        last.range.end += if goes_on { next.range.len() } else { 0 };
        goes_on
    });
    Some(Module {
        path,
        base,
        mappings,
    })
}
