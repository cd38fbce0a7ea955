//! Loaded libraries, from the dynamic loader's own list.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use libloading::os::unix::Library;

use super::{Mapping, Module};

pub fn open_loaded(path: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: RTLD_NOLOAD runs no initialiser.
    unsafe { Library::open(Some(path), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }
}

/// Those with a wanted path and part.
pub fn modules(
    is_wanted: impl Fn(&Path, Range<usize>) -> bool,
) -> impl DoubleEndedIterator<Item = Module> {
    let mut modules = Vec::<Module>::new();
    // SAFETY: `collect` takes this vector.
    unsafe { libc::dl_iterate_phdr(Some(collect), (&raw mut modules).cast()) };
    modules.into_iter().filter(move |module| {
        (module.mappings.iter()).any(|part| is_wanted(&module.path, part.range.clone()))
    })
}

unsafe extern "C" fn collect(
    info: *mut libc::dl_phdr_info,
    _: usize,
    modules: *mut c_void,
) -> c_int {
    // SAFETY: the loader passes a valid description, and `modules` is the caller's vector.
    let (base, name, headers, modules) = unsafe {
        let info = &*info;
        let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
        (
            info.dlpi_addr as usize,
            CStr::from_ptr(info.dlpi_name),
            headers,
            &mut *modules.cast::<Vec<Module>>(),
        )
    };
    let loaded = headers
        .iter()
        .filter(|header| header.p_type == libc::PT_LOAD && header.p_flags & libc::PF_R != 0);
    let mappings = loaded.map(|header| {
        let start = base.wrapping_add(header.p_vaddr as usize);
        Mapping {
            range: start..start + header.p_memsz as usize,
            executable: header.p_flags & libc::PF_X != 0,
            writable: header.p_flags & libc::PF_W != 0,
        }
    });
    modules.push(Module {
        path: OsStr::from_bytes(name.to_bytes()).into(),
        base,
        mappings: mappings.collect(),
    });
    0
}
