//! The fourth rung: texels pass through a pixel buffer in system memory, which OpenGL transfers while the program goes
//! on with the next slot.

use super::Slot;
use crate::functions as gl;
use crate::objects::{Buffer, Fence, Texels};
use crate::texels::{Packed, Room};
use crate::{Context, Result, Texture};
use framestay_gpu::Direction;

pub struct PixelBuffer {
    /// Mapping would wait too, but without a time limit.
    fence: Fence,
    buffer: Buffer,
}

impl PixelBuffer {
    pub fn new(context: &Context, like: &Texture, direction: Direction) -> Result<Self> {
        let usage = if direction == Direction::In { gl::STREAM_READ } else { gl::STREAM_DRAW };
        Ok(Self {
            fence: Fence::new(context),
            buffer: Buffer::new(context, like.layout.bytes(), usage)?,
        })
    }
}

impl Slot for PixelBuffer {
    fn write(&mut self, texture: &Texture, fill: &mut dyn FnMut(Room) -> Result<()>) -> Result<()> {
        self.fence.wait()?;
        self.buffer.write(|bytes| fill(Room::Bytes(bytes)))?;
        texture.upload(Texels::Buffer(&self.buffer)).map(|()| self.fence.set())
    }

    fn start_reading(&mut self, texture: &Texture) -> Result<()> {
        texture.download(Texels::Buffer(&self.buffer)).map(|()| self.fence.set())
    }

    fn finish_reading(&mut self, take: &mut dyn FnMut(Packed) -> Result<()>) -> Result<()> {
        self.fence.wait()?;
        self.buffer.read(|bytes| take(Packed::Bytes(bytes)))
    }
}
