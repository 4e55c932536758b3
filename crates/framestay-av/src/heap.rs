//! Giving memory back to the system.

/// Returns what closed codecs have freed. glibc keeps it for the threads that had it, where the threads
/// of the next codec cannot use it. Other allocators need no asking.
pub fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it may be called at any time, from any thread.
    unsafe {
        libc::malloc_trim(0);
    }
}
