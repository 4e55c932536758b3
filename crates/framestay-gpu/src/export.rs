//! Memory of the kernels' that another API can import.

/// The system's handle of an object: a file descriptor, or an NT handle.
#[cfg(unix)]
pub type OwnedHandle = std::os::fd::OwnedFd;
/// The system's handle of an object: a file descriptor, or an NT handle.
#[cfg(windows)]
pub type OwnedHandle = std::os::windows::io::OwnedHandle;

/// How memory is exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandleKind {
    /// For an importer with the same driver, on the same card.
    Opaque,
    /// As a dma-buf of Linux's, for any importer.
    DmaBuf,
}

/// A handle of a dedicated allocation that begins with one buffer.
pub struct ExportedMemory {
    /// The handle that an importer is given.
    pub handle: OwnedHandle,
    /// The size of the whole allocation.
    pub bytes: u64,
}

impl ExportedMemory {
    /// Lets go of the handle, once an import of it has succeeded.
    pub fn note_imported(self) {
        release_imported(self.handle);
    }
}

/// Vulkan, CUDA and OpenGL all take a file descriptor that they import, and leave an NT handle to its owner.
pub(crate) fn release_imported(handle: OwnedHandle) {
    if cfg!(unix) {
        std::mem::forget(handle);
    }
}

/// The card and the driver of a device. Opaque memory can be shared only where both are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    /// The card's UUID.
    pub device: [u8; 16],
    /// The driver's UUID.
    pub driver: [u8; 16],
}
