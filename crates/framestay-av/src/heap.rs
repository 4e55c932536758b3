//! Giving memory back to the system.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const USUAL_LARGE_BLOCK: usize = 1 << 20;
/// glibc maps any larger block by itself, whatever it is told.
const LARGEST_KEPT_BLOCK: usize = 32 << 20;
/// The heap may have room for so many large packets at its end before it shrinks, which is more than a queue holds.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
const KEPT_PACKETS: usize = 32;

/// The size from which a freed block goes back to the system. Until that has been asked for, no block is so large.
static LARGE_BLOCK: AtomicUsize = AtomicUsize::new(usize::MAX);

/// Makes the process give large blocks of memory back to the system when they are freed. A program may
/// call this at its start.
///
/// Otherwise glibc keeps what one segment's codecs have freed for the threads that had it, and a job in
/// segments takes about a quarter more memory. Other allocators need no asking.
pub fn return_freed_memory() {
    LARGE_BLOCK.store(USUAL_LARGE_BLOCK, Relaxed);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes the allocator's lock, and only changes where later blocks come from.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, USUAL_LARGE_BLOCK as i32);
    }
}

/// Keeps the memory of packets of about so many `bytes` in the process, for the next ones.
///
/// FFmpeg allocates each packet anew. If that comes from the system, faulting its pages in takes longer than reading it.
pub(crate) fn keep_packets_of(bytes: usize) {
    if !(LARGE_BLOCK.load(Relaxed)..LARGEST_KEPT_BLOCK).contains(&bytes) {
        return;
    }
    let large_block = (bytes + bytes / 4).min(LARGEST_KEPT_BLOCK);
    LARGE_BLOCK.store(large_block, Relaxed);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: as in `return_freed_memory`.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, large_block as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, (KEPT_PACKETS * large_block) as i32);
    }
}

/// Gives back the small blocks that closed codecs have freed.
pub fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it may be called at any time, from any thread.
    unsafe {
        libc::malloc_trim(0);
    }
}
