//! The part of the crate `mmap-fixed-fixed` that retour uses.
//!
//! retour looks for a free page and then maps it. The original does so with `MAP_FIXED`, which
//! silently replaces whatever another thread has mapped there in between, and a game server has
//! many threads. This fails instead, and retour goes on to the next page.

use std::io;

const PAGE: usize = 4096;

/// retour always asks for all three rights.
pub enum MapOption {
    MapReadable,
    MapWritable,
    MapExecutable,
    MapAddr(*const u8),
}

/// Never unmapped: retour keeps its pools for good.
pub struct MemoryMap {
    data: *mut u8,
    length: usize,
}

impl MemoryMap {
    pub fn new(length: usize, options: &[MapOption]) -> io::Result<Self> {
        let Some(&MapOption::MapAddr(address)) = options.last() else {
            return Err(io::ErrorKind::InvalidInput.into());
        };
        let length = length.next_multiple_of(PAGE);
        Ok(Self {
            data: map_if_free(address, length)?,
            length,
        })
    }

    pub fn data(&self) -> *mut u8 {
        self.data
    }

    #[expect(clippy::len_without_is_empty, reason = "it is never empty")]
    pub fn len(&self) -> usize {
        self.length
    }
}

/// The address is only a hint, since `MAP_FIXED_NOREPLACE` is newer than some servers' kernels.
#[cfg(unix)]
fn map_if_free(address: *const u8, length: usize) -> io::Result<*mut u8> {
    let rights = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: without MAP_FIXED, only unused addresses are given out.
    let data = unsafe { libc::mmap(address.cast_mut().cast(), length, rights, flags, -1, 0) };
    if data == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    if data.addr() != address.addr() {
        // SAFETY: it was mapped just now, too far away for all we know.
        unsafe { libc::munmap(data, length) };
        return Err(io::ErrorKind::AddrInUse.into());
    }
    Ok(data.cast())
}

/// Windows never replaces a mapping.
#[cfg(windows)]
fn map_if_free(address: *const u8, length: usize) -> io::Result<*mut u8> {
    let pages = region::alloc_at(address, length, region::Protection::READ_WRITE_EXECUTE)
        .map_err(io::Error::other)?;
    Ok(std::mem::ManuallyDrop::new(pages).as_mut_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_that_is_in_use_is_left_alone() {
        let taken = vec![7_u8; 3 * PAGE];
        let page = taken
            .as_ptr()
            .map_addr(|address| address.next_multiple_of(PAGE));
        assert!(MemoryMap::new(1, &[MapOption::MapAddr(page)]).is_err());
        assert!(std::hint::black_box(&taken).iter().all(|&byte| byte == 7));
    }
}
