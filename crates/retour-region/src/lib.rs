//! `region` 4, in the place of the version 3 that retour asks for.
//!
//! Version 3 restores too much protection near the top of a 32-bit address space. On Linux both
//! read the process's map as a string, and so fail if any mapped file's path is not UTF-8.

#[cfg(target_os = "linux")]
pub use linux::{Region, protect_with_handle, query};
pub use upstream::*;

#[cfg(target_os = "linux")]
mod linux {
    use std::ops::Range;

    use upstream::{Error, Protection, Result, protect};

    pub struct Region(Range<usize>, Protection);

    impl Region {
        pub fn as_range(&self) -> Range<usize> {
            self.0.clone()
        }

        pub fn protection(&self) -> Protection {
            self.1
        }
    }

    pub fn query<T>(address: *const T) -> Result<Region> {
        let map = std::fs::read("/proc/self/maps")
            .map_err(|error| Error::ProcfsInput(error.to_string()))?;
        let parse = |line: &str| {
            let mut words = line.split(['-', ' ']);
            let mut number = || usize::from_str_radix(words.next()?, 16).ok();
            let rights = [Protection::READ, Protection::WRITE, Protection::EXECUTE];
            let flags = line.split_once(' ')?.1.bytes().zip(rights);
            let granted = flags.filter_map(|(flag, right)| (flag != b'-').then_some(right));
            Some(Region(number()?..number()?, granted.collect()))
        };
        (String::from_utf8_lossy(&map).lines().filter_map(parse))
            .find(|region| region.0.contains(&address.addr()))
            .ok_or(Error::UnmappedRegion)
    }

    /// Gives the first and the last page their own protection back when dropped.
    pub struct Handle([(*const u8, Protection); 2]);

    /// # Safety
    /// As for [`protect`], and the bytes lie on two pages at most.
    pub unsafe fn protect_with_handle<T>(
        address: *const T,
        size: usize,
        protection: Protection,
    ) -> Result<Handle> {
        let [first, last] = [0, size - 1].map(|offset| address.cast::<u8>().wrapping_add(offset));
        let previous = [(first, query(first)?.1), (last, query(last)?.1)];
        // SAFETY: the caller's promise.
        unsafe { protect(address, size, protection) }?;
        Ok(Handle(previous))
    }

    impl Drop for Handle {
        fn drop(&mut self) {
            for (address, protection) in self.0 {
                // SAFETY: as it was. Should this fail, the page keeps more rights than it needs.
                let _ = unsafe { protect(address, 1, protection) };
            }
        }
    }

    #[test]
    fn a_file_with_a_latin_1_name_may_be_mapped() {
        use std::os::unix::ffi::OsStrExt;
        let name = std::ffi::OsStr::from_bytes(b"\xE9t\xE9");
        let file = tempfile::NamedTempFile::with_prefix(name).unwrap();
        file.as_file().set_len(8192).unwrap();
        // SAFETY: no one else knows the file.
        let map = unsafe { memmap2::MmapOptions::new().map_copy_read_only(&file) }.unwrap();
        let rights = || [0, 4096].map(|offset| query(&map[offset]).unwrap().protection());

        // SAFETY: the pages only gain rights.
        let handle = unsafe { protect_with_handle(&map[4095], 2, Protection::READ_WRITE) };
        assert_eq!(rights(), [Protection::READ_WRITE; 2]);
        drop(handle);
        assert_eq!(rights(), [Protection::READ; 2]);
        assert!(query(std::ptr::null::<u8>()).is_err());
    }
}
