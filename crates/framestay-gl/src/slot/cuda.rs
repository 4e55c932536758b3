//! The third rung: CUDA maps one of OpenGL's pixel buffers, and copies between that and the kernels' buffer. Mapping
//! orders its work with OpenGL's.

use super::Slot;
use crate::functions as gl;
use crate::objects::{Buffer, Texels};
use crate::texels::{Packed, Room};
use crate::{Context, Result, Texture};
use framestay_core::settings::Bridge;
use framestay_gpu::cuda::{GlBuffer, Stream};
use framestay_gpu::{Direction, Gpu, GpuPixels};

pub struct ThroughCuda {
    // CUDA lets go of the buffer before OpenGL deletes it.
    registered: GlBuffer,
    buffer: Buffer,
    pixels: GpuPixels,
    stream: Stream,
}

impl ThroughCuda {
    pub fn new(context: &Context, gpu: &Gpu, like: &Texture, direction: Direction) -> Result<Self> {
        let stream = Stream::new(gpu.cuda()?)?;
        let shared = |rung| GpuPixels::single(gpu, rung, direction, &like.layout);
        let pixels = shared(Bridge::Semaphore).or_else(|_| shared(Bridge::CpuWait))?;
        let buffer = Buffer::new(context, like.layout.bytes(), gl::STREAM_COPY)?;
        // SAFETY: the context is current whenever a slot is used or dropped, and the buffer outlives its registration.
        let registered = unsafe { GlBuffer::register(&stream, buffer.name) }?;
        Ok(Self { registered, buffer, pixels, stream })
    }

    fn copy(&self, direction: Direction) -> Result<()> {
        let bytes = self.pixels.layout().bytes();
        self.registered.mapped(|theirs| {
            self.pixels.with_cuda(&self.stream, &|ours| {
                let [from, to] = if direction == Direction::In {
                    [theirs, ours.address()]
                } else {
                    [ours.address(), theirs]
                };
                // SAFETY: both buffers have so many bytes, and each orders its release behind the stream.
                unsafe { self.stream.copy_bytes(from, to, bytes) }
            })
        })
    }
}

impl Slot for ThroughCuda {
    fn write(&mut self, texture: &Texture, fill: &mut dyn FnMut(Room) -> Result<()>) -> Result<()> {
        fill(Room::Buffer(&self.pixels))?;
        self.copy(Direction::Out)?;
        texture.upload(Texels::Buffer(&self.buffer))
    }

    fn start_reading(&mut self, texture: &Texture) -> Result<()> {
        texture.download(Texels::Buffer(&self.buffer))
    }

    fn finish_reading(&mut self, take: &mut dyn FnMut(Packed) -> Result<()>) -> Result<()> {
        self.copy(Direction::In)?;
        take(Packed::Buffer(&self.pixels))
    }
}
