//! Surfaces of VideoToolbox, on macOS.

use super::{Ends, SurfaceCopier};
use crate::Result;
use framestay_av as av;
use framestay_gpu::GpuPixels;
use framestay_gpu::surface::Shape;
use framestay_gpu::surface::io_surface::IoSurfaceCopier;

pub fn open(ends: &Ends, shape: &Shape) -> Result<Box<dyn SurfaceCopier>> {
    Ok(Box::new(IoSurfaceCopier::new(&ends.gpu, shape, ends.direction)?))
}

impl SurfaceCopier for IoSurfaceCopier {
    fn copy(&mut self, surface: &av::Frame, pixels: &GpuPixels) -> Result<()> {
        // SAFETY: the frame keeps its pixel buffer. A decoder has finished with that, and an encoder has yet to get it.
        Ok(unsafe { Self::copy(self, surface.pixel_buffer()?, pixels) }?)
    }
}
