//! The second rung: OpenGL imports the kernels' buffer as a pixel buffer. A buffer has no tiling for the two to
//! disagree about.

use super::{Import, Shared};
use crate::context::MEMORY_IMPORT;
use crate::functions::{self as gl, MemoryImport, MemoryObjects};
use crate::objects::{Buffer, Fence, Texels};
use crate::{Context, Result, Texture, error};
use framestay_gpu::{ExportedMemory, Gpu, GpuPixels, HandleKind};

pub struct MemoryObject {
    buffer: Buffer,
    _memory: Memory,
}

struct Memory {
    functions: MemoryObjects,
    name: u32,
}

pub fn open(context: &Context, gpu: &Gpu, like: &Texture) -> Result<Shared<MemoryObject>> {
    let (functions, import) =
        context.0.memory_objects.ok_or_else(|| error(format!("OpenGL lacks {MEMORY_IMPORT}")))?;
    if context.identity() != gpu.identity() {
        return Err(error("OpenGL has another GPU or driver than the kernels"));
    }
    let (pixels, exported) = GpuPixels::exported(gpu, &like.layout, HandleKind::Opaque)?;
    let bytes = like.layout.bytes();

    let mut memory = Memory { functions, name: 0 };
    // SAFETY: the context is current, and has the allocator's card and driver. The flag matches Vulkan's.
    let buffer = unsafe {
        (functions.glCreateMemoryObjectsEXT)(1, &mut memory.name);
        (functions.glMemoryObjectParameterivEXT)(memory.name, gl::DEDICATED_MEMORY_OBJECT_EXT, &1);
        import_into(import, memory.name, &exported);
        context.check("importing the kernels' memory")?;
        exported.note_imported();

        let buffer = Buffer::without_memory(context, bytes);
        (functions.glBufferStorageMemEXT)(gl::PIXEL_UNPACK_BUFFER, bytes as isize, memory.name, 0);
        buffer
    };
    context.check("making a buffer of the kernels' memory")?;
    Ok(Shared {
        fence: Fence::new(context),
        import: MemoryObject { buffer, _memory: memory },
        pixels,
    })
}

/// # Safety
/// The context must be current, and `memory` must be a new memory object.
#[cfg(unix)]
unsafe fn import_into(import: MemoryImport, memory: u32, exported: &ExportedMemory) {
    use std::os::fd::AsRawFd;
    const OPAQUE_FD: u32 = 0x9586;
    // SAFETY: the caller's contract.
    unsafe {
        (import.glImportMemoryFdEXT)(memory, exported.bytes, OPAQUE_FD, exported.handle.as_raw_fd())
    };
}

/// # Safety
/// The context must be current, and `memory` must be a new memory object.
#[cfg(windows)]
unsafe fn import_into(import: MemoryImport, memory: u32, exported: &ExportedMemory) {
    use std::os::windows::io::AsRawHandle;
    const OPAQUE_WIN32: u32 = 0x9587;
    // SAFETY: the caller's contract.
    unsafe {
        (import.glImportMemoryWin32HandleEXT)(
            memory,
            exported.bytes,
            OPAQUE_WIN32,
            exported.handle.as_raw_handle(),
        )
    };
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the context is current, and we own it.
        unsafe { (self.functions.glDeleteMemoryObjectsEXT)(1, &self.name) };
    }
}

impl Import for MemoryObject {
    fn to_texture(&self, texture: &Texture) -> Result<()> {
        texture.upload(Texels::Buffer(&self.buffer))
    }

    fn fill_from(&self, texture: &Texture) -> Result<()> {
        texture.download(Texels::Buffer(&self.buffer))
    }
}
