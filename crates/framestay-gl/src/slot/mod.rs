//! The five rungs. Each is a kind of [`Slot`]: room for one picture's texels that OpenGL and the kernels both reach.

mod copy;
mod cuda;
#[cfg(target_os = "linux")]
mod egl_image;
mod memory_object;
mod pixel_buffer;
#[cfg(windows)]
mod wgl_direct3d;

use crate::objects::Fence;
use crate::texels::{Packed, Room};
use crate::{Context, Result, Texture, error};
use framestay_core::named;
use framestay_gpu::{Card, Direction, Gpu, GpuPixels};

named! {
    /// A way between our frames and OpenGL's textures. The best comes first.
    #[non_exhaustive]
    pub enum GlBridge {
        /// The driver's own sharing: an EGL image of a dma-buf on Linux, and `WGL_NV_DX_interop2` on Windows.
        Direct = "direct",
        /// Memory of Vulkan's, which OpenGL imports with `GL_EXT_memory_object`.
        MemoryObject = "memory-object",
        /// A copy on the card by CUDA, which reaches both.
        Cuda = "cuda",
        /// Through system memory, by pixel buffers that OpenGL transfers while the program goes on.
        PixelBuffer = "pixel-buffer",
        /// Through system memory, by plain calls that wait.
        Copy = "copy",
    }
}

/// The GPU that processes the pictures.
#[derive(Clone)]
pub struct Kernels {
    /// The open device.
    pub gpu: Gpu,
    /// The card that it is on.
    pub card: Card,
}

/// A slot orders each use of its memory behind the last. The program's state has been saved around every call.
pub trait Slot {
    /// Has `fill` pack a picture into it, and starts the copy of that to `texture`.
    fn write(&mut self, texture: &Texture, fill: &mut dyn FnMut(Room) -> Result<()>) -> Result<()>;

    /// Starts the copy of `texture` into it.
    fn start_reading(&mut self, texture: &Texture) -> Result<()>;

    /// Lets `take` unpack what was copied. Its kernels may still be running on return.
    fn finish_reading(&mut self, take: &mut dyn FnMut(Packed) -> Result<()>) -> Result<()>;
}

/// A slot for the texels of `texture`. In the direction `In` they go from there to the kernels.
pub fn open(
    rung: GlBridge,
    context: &Context,
    kernels: Option<&Kernels>,
    texture: &Texture,
    direction: Direction,
) -> Result<Box<dyn Slot>> {
    let kernels = || kernels.ok_or_else(|| error("the pictures are processed on the CPU"));
    Ok(match rung {
        #[cfg(target_os = "linux")]
        GlBridge::Direct => Box::new(egl_image::open(context, &kernels()?.gpu, texture)?),
        #[cfg(windows)]
        GlBridge::Direct => {
            Box::new(wgl_direct3d::WglDirect3d::new(context, kernels()?, texture, direction)?)
        }
        #[cfg(not(any(target_os = "linux", windows)))]
        GlBridge::Direct => return Err(error("only Linux and Windows have it")),
        GlBridge::MemoryObject => Box::new(memory_object::open(context, &kernels()?.gpu, texture)?),
        GlBridge::Cuda => {
            Box::new(cuda::ThroughCuda::new(context, &kernels()?.gpu, texture, direction)?)
        }
        GlBridge::PixelBuffer => {
            Box::new(pixel_buffer::PixelBuffer::new(context, texture, direction)?)
        }
        GlBridge::Copy => Box::new(copy::PlainCopy::new(texture)),
    })
}

/// OpenGL's side of memory that the kernels have exported.
pub trait Import {
    fn to_texture(&self, texture: &Texture) -> Result<()>;

    fn fill_from(&self, texture: &Texture) -> Result<()>;
}

/// A slot of such memory. The host waits for one side before it starts the other, since few drivers of OpenGL import
/// semaphores.
pub struct Shared<I> {
    // OpenGL's work ends, and its import goes, before Vulkan frees the memory.
    fence: Fence,
    import: I,
    pixels: GpuPixels,
}

impl<I: Import> Slot for Shared<I> {
    fn write(&mut self, texture: &Texture, fill: &mut dyn FnMut(Room) -> Result<()>) -> Result<()> {
        self.fence.wait()?;
        fill(Room::Buffer(&self.pixels))?;
        self.pixels.wait()?;
        let started = self.import.to_texture(texture);
        self.fence.set();
        started
    }

    fn start_reading(&mut self, texture: &Texture) -> Result<()> {
        self.pixels.wait()?;
        let started = self.import.fill_from(texture);
        self.fence.set();
        started
    }

    fn finish_reading(&mut self, take: &mut dyn FnMut(Packed) -> Result<()>) -> Result<()> {
        self.fence.wait()?;
        take(Packed::Buffer(&self.pixels))
    }
}
