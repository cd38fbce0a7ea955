//! The libraries that are loaded in this process.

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

impl Module {
    pub fn containing(address: usize) -> Option<Self> {
        system::modules()
            .into_iter()
            .find(|module| module.mapping_at(address).is_some())
    }

    /// Asks each library with one of these file names for an interface, the last loaded first:
    /// Metamod's loader, which comes earlier, shares the game library's name.
    pub fn find_interface(file_names: &[&str], interface: &str) -> Option<Object> {
        let is_named = |module: &Self| {
            module.path.file_name().is_some_and(|file| {
                file_names
                    .iter()
                    .any(|name| file.eq_ignore_ascii_case(name))
            })
        };
        system::modules()
            .into_iter()
            .rev()
            .filter(is_named)
            .find_map(|module| module.create_interface(interface))
    }

    fn create_interface(&self, interface: &str) -> Option<Object> {
        type Factory = unsafe extern "C" fn(*const c_char, *mut c_int) -> Option<Object>;
        let library = system::open_loaded(&self.path).ok()?;
        // SAFETY: every Source library exports CreateInterface with this type.
        unsafe {
            library.get::<Factory>(c"CreateInterface").ok()?(
                c_text(interface).as_ptr(),
                std::ptr::null_mut(),
            )
        }
    }

    fn mapping_at(&self, address: usize) -> Option<&Mapping> {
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

#[cfg(unix)]
mod system {
    use std::ffi::{CStr, OsStr, c_int, c_void};
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;

    use libloading::os::unix::Library;

    use super::{Mapping, Module};

    pub fn open_loaded(path: &Path) -> Result<Library, libloading::Error> {
        // SAFETY: RTLD_NOLOAD runs no initialiser.
        unsafe { Library::open(Some(path), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }
    }

    pub fn modules() -> Vec<Module> {
        let mut modules = Vec::new();
        // SAFETY: `collect` takes this vector.
        unsafe { libc::dl_iterate_phdr(Some(collect), (&raw mut modules).cast()) };
        modules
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
            }
        });
        modules.push(Module {
            path: OsStr::from_bytes(name.to_bytes()).into(),
            base,
            mappings: mappings.collect(),
        });
        0
    }
}

#[cfg(windows)]
mod system {
    use std::ffi::OsString;
    use std::os::windows::ffi::OsStringExt;
    use std::path::Path;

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

    pub fn modules() -> Vec<Module> {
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
            .filter_map(describe)
            .collect()
    }

    fn describe(handle: HMODULE) -> Option<Module> {
        let mut path = [0; 4096];
        // SAFETY: MODULEINFO is plain data, and each buffer's size goes with it.
        let (length, image) = unsafe {
            let mut image: MODULEINFO = std::mem::zeroed();
            K32GetModuleInformation(
                GetCurrentProcess(),
                handle,
                &mut image,
                size_of_val(&image) as u32,
            );
            (
                GetModuleFileNameW(handle, path.as_mut_ptr(), path.len() as u32),
                image,
            )
        };
        let mut mappings: Vec<Mapping> = Vec::new();
        let regions = region::query_range(image.lpBaseOfDll, image.SizeOfImage as usize).ok()?;
        for region in regions
            .flatten()
            .filter(|region| region.is_readable() && !region.is_guarded())
        {
            let (range, executable) = (region.as_range(), region.is_executable());
            // A page that has been written to is reported apart from the rest of its section.
            match mappings.last_mut() {
                Some(last) if last.range.end == range.start && last.executable == executable => {
                    last.range.end = range.end
                }
                _ => mappings.push(Mapping { range, executable }),
            }
        }
        let path = OsString::from_wide(&path[..length as usize]).into();
        Some(Module {
            path,
            base: image.lpBaseOfDll as usize,
            mappings,
        })
    }
}
