//! One allocation that is a storage buffer to wgpu and a pointer to CUDA.

use super::{ExternalBuffer, handle};
use crate::cuda::{Context, driver as cu};
use crate::{ExportedMemory, HandleKind, Result};
use std::ptr;

/// Drop it only when CUDA has no work left on it; wgpu looks after its own.
pub struct SharedBuffer {
    // CUDA lets go before Vulkan does.
    import: Import,
    external: ExternalBuffer,
}

impl SharedBuffer {
    pub fn new(device: &wgpu::Device, context: Context, size: u64) -> Result<Self> {
        let external = ExternalBuffer::exportable(device, size, HandleKind::Opaque)?;
        Ok(Self { import: Import::new(context, external.export(device)?, size)?, external })
    }

    pub fn external(&self) -> &ExternalBuffer {
        &self.external
    }

    /// The buffer's address in CUDA.
    pub fn address(&self) -> u64 {
        self.import.address
    }
}

/// CUDA's view of the memory.
struct Import {
    context: Context,
    memory: cu::CUexternalMemory,
    address: u64,
}

// SAFETY: the handle is not tied to a thread.
unsafe impl Send for Import {}

impl Import {
    /// Maps the first `size` bytes of an allocation.
    fn new(context: Context, exported: ExportedMemory, size: u64) -> Result<Self> {
        let (type_, handle) = handle::cuda_memory(&exported.handle);
        // The dedicated flag must match Vulkan's.
        let description = cu::CUDA_EXTERNAL_MEMORY_HANDLE_DESC {
            type_,
            handle,
            size: exported.bytes,
            flags: cu::CUDA_EXTERNAL_MEMORY_DEDICATED,
            reserved: [0; 16],
        };
        let range =
            cu::CUDA_EXTERNAL_MEMORY_BUFFER_DESC { offset: 0, size, flags: 0, reserved: [0; 16] };

        let mut memory = ptr::null_mut();
        // SAFETY: the pointers are to live locals.
        unsafe {
            context.call("importing GPU memory into CUDA", || {
                cu::cuImportExternalMemory(&mut memory, &description)
            })?;
            exported.note_imported();
            let mut import = Self { context, memory, address: 0 };
            context.call("mapping GPU memory in CUDA", || {
                cu::cuExternalMemoryGetMappedBuffer(&mut import.address, memory, &range)
            })?;
            Ok(import)
        }
    }
}

impl Drop for Import {
    fn drop(&mut self) {
        // SAFETY: we own both. The mapping is freed apart from the import, and first; zero is allowed.
        unsafe {
            self.context.release(|| cu::cuMemFree_v2(self.address));
            self.context.release(|| cu::cuDestroyExternalMemory(self.memory));
        }
    }
}
