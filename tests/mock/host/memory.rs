//! How much memory the server uses.

use crate::Result;

pub fn print() -> Result {
    let (resident, heap) = measure()?;
    println!(
        "mock_memory: resident_kb={} heap_bytes={heap}",
        resident / 1024
    );
    Ok(())
}

#[cfg(unix)]
fn measure() -> Result<(usize, usize)> {
    let sizes = std::fs::read_to_string("/proc/self/statm")?;
    let pages: usize = sizes.split(' ').nth(1).unwrap_or_default().parse()?;
    // SAFETY: it only reads the allocator's counters.
    let heap = unsafe { libc::mallinfo() };
    Ok((
        pages * region::page::size(),
        usize::try_from(heap.uordblks + heap.hblkhd)?,
    ))
}

#[cfg(windows)]
fn measure() -> Result<(usize, usize)> {
    use windows_sys::Win32::System::Memory::{GetProcessHeap, HeapWalk, PROCESS_HEAP_ENTRY};
    use windows_sys::Win32::System::ProcessStatus::{
        K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS,
    };
    use windows_sys::Win32::System::Threading::GetCurrentProcess;

    const ENTRY_BUSY: u16 = 4;
    // SAFETY: both structures are plain data, and no other thread changes the heap during the walk.
    unsafe {
        let mut counters: PROCESS_MEMORY_COUNTERS = std::mem::zeroed();
        if K32GetProcessMemoryInfo(
            GetCurrentProcess(),
            &mut counters,
            size_of_val(&counters).try_into()?,
        ) == 0
        {
            return Err(std::io::Error::last_os_error().into());
        }
        let (mut entry, mut heap) = (std::mem::zeroed::<PROCESS_HEAP_ENTRY>(), 0);
        while HeapWalk(GetProcessHeap(), &mut entry) != 0 {
            if entry.wFlags & ENTRY_BUSY != 0 {
                heap += entry.cbData as usize;
            }
        }
        Ok((counters.WorkingSetSize, heap))
    }
}
