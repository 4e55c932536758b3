//! Giving memory back to the system.

/// Makes the process give large blocks of memory back to the system when they are freed. A program may
/// call this at its start.
///
/// Otherwise glibc keeps what one segment's codecs have freed for the threads that had it, and a job in
/// segments takes about a quarter more memory. Other allocators need no asking.
pub fn return_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes the allocator's lock, and only changes where later blocks come from.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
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
