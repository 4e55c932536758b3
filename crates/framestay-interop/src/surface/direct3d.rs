//! Surfaces of Direct3D 11 and 12 and of Quick Sync, on Windows.

use super::{Ends, SurfaceCopier};
use crate::Result;
use framestay_av as av;
use framestay_gpu::GpuPixels;
use framestay_gpu::surface::Shape;
use framestay_gpu::surface::direct3d::{Direct3dCopier, Surface};

pub fn open(ends: &Ends, shape: &Shape) -> Result<Box<dyn SurfaceCopier>> {
    Ok(Box::new(Direct3dCopier::new(&ends.gpu, shape, ends.direction)?))
}

impl SurfaceCopier for Direct3dCopier {
    fn copy(&mut self, surface: &av::Frame, pixels: &GpuPixels) -> Result<()> {
        let held = surface.texture()?;
        let alone = |work: &mut dyn FnMut()| held.alone(work);
        let surface = match held.ready {
            Some(ready) => Surface::D3d12 { texture: held.raw, slice: held.slice, ready },
            None => Surface::D3d11 { texture: held.raw, slice: held.slice, alone: &alone },
        };
        // SAFETY: the pointers are FFmpeg's, of the bridge's one device. The caller keeps a surface whose copy is unfinished.
        Ok(unsafe { Self::copy(self, surface, pixels) }?)
    }
}
