//! Surfaces of VAAPI and Quick Sync, on Linux.

use super::{Ends, SurfaceCopier};
use crate::Result;
use framestay_av as av;
use framestay_av::surface::Access;
use framestay_av::surface::dma_buf::PlanePlace;
use framestay_gpu::surface::Shape;
use framestay_gpu::surface::dma_buf::{DmaBufCopier, DmaBufPlane};
use framestay_gpu::{Direction, GpuPixels};

struct DmaBuf {
    copier: DmaBufCopier,
    access: Access,
}

pub fn open(ends: &Ends, shape: &Shape) -> Result<Box<dyn SurfaceCopier>> {
    let access = if ends.direction == Direction::In { Access::Read } else { Access::Write };
    Ok(Box::new(DmaBuf { copier: DmaBufCopier::new(&ends.gpu, shape, ends.direction)?, access }))
}

impl SurfaceCopier for DmaBuf {
    fn copy(&mut self, surface: &av::Frame, pixels: &GpuPixels) -> Result<()> {
        let exported = surface.dma_bufs(self.access)?;
        let chroma =
            surface.pixel().map_or(exported.size, |pixel| pixel.chroma_size(exported.size));
        let sizes = [exported.size].into_iter().chain(std::iter::repeat(chroma));
        let describe = |(PlanePlace { file, modifier, parts }, size)| DmaBufPlane {
            file,
            modifier,
            parts,
            size,
        };
        let planes: Vec<_> = exported.planes()?.into_iter().zip(sizes).map(describe).collect();
        Ok(self.copier.copy(&planes, pixels)?)
    }
}
