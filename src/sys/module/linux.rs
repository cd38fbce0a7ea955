//! Loaded libraries, from the dynamic loader's own list.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::path::Path;

use libc::{PF_R, PF_W, PF_X, PT_LOAD, dl_phdr_info};
use libloading::os::unix::Library;

use super::{Mapping, Module};
use crate::sys::abi::read_path;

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
    modules.retain(|it| (it.mappings.iter()).any(|part| is_wanted(&it.path, part.range.clone())));
    modules.into_iter()
}

unsafe extern "C" fn collect(info: *mut dl_phdr_info, _: usize, modules: *mut c_void) -> c_int {
    // SAFETY: the loader passes a valid description, and `modules` is the caller's vector.
    unsafe {
        let (info, base) = (&*info, (*info).dlpi_addr as usize);
        let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()).iter();
        let loaded = headers.filter(|it| it.p_type == PT_LOAD && it.p_flags & PF_R != 0);
        let mappings = loaded.map(|header| {
            let start = base.wrapping_add(header.p_vaddr as usize);
            Mapping {
                range: start..start + header.p_memsz as usize,
                executable: header.p_flags & PF_X != 0,
                writable: header.p_flags & PF_W != 0,
            }
        });
        (*modules.cast::<Vec<Module>>()).push(Module {
            path: read_path(info.dlpi_name),
            base,
            mappings: mappings.collect(),
        });
    }
    0
}
