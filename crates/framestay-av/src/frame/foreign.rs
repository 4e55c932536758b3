//! Frames whose pixels lie in memory that FFmpeg does not know, as those of a decoder in kernels do.

use super::Frame;
use crate::{Result, pixel_format};
use framestay_core::pixel::PixelFormat;
use framestay_core::size::Size;
use std::any::Any;
use std::sync::Arc;

/// What a frame has in place of FFmpeg's buffers.
pub(crate) struct Foreign {
    pixels: Box<dyn Any + Send + Sync>,
    /// The frame's transparency, in system memory.
    pub alpha: Option<Frame>,
}

impl Frame {
    /// A frame that only describes its `pixels`, and keeps them alive. It counts as a [surface](Self::is_surface).
    /// `alpha` is what [`alpha`](Self::alpha) is to give.
    pub fn foreign(
        size: Size,
        pixel: PixelFormat,
        pixels: impl Any + Send + Sync,
        alpha: Option<Self>,
    ) -> Result<Self> {
        let mut frame = Self::described(size, pixel_format::to_ffmpeg(pixel)?)?;
        frame.depth = Some(pixel.depth);
        frame.foreign = Some(Arc::new(Foreign { pixels: Box::new(pixels), alpha }));
        Ok(frame)
    }

    /// The pixels of a [foreign](Self::foreign) frame, if they are of this type.
    pub fn foreign_pixels<T: Any>(&self) -> Option<&T> {
        self.foreign.as_ref()?.pixels.downcast_ref()
    }

    /// Another foreign frame with the same pixels. FFmpeg cannot repeat a frame that has no buffers.
    pub(super) fn share_foreign(&self) -> Result<Self> {
        let mut frame = Self::described(self.size(), self.sample_format())?;
        frame.take_properties(self)?;
        frame.foreign = self.foreign.clone();
        Ok(frame)
    }
}
