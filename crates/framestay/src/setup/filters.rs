//! Opening the route's filters, and the bridge on both sides of them.

use super::{Backends, Processing, blame};
use crate::pipeline::GPU_SLOTS;
use framestay_core::layout::FrameLayout;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{Failure, Part, Route};
use framestay_core::pool::Generation;
use framestay_core::settings::Bridge;
use framestay_interop::{self as interop, Card, Direction, Gpu, GpuPool};
use framestay_picture::gpu;
use parking_lot::Mutex;
use std::sync::{Arc, OnceLock};

/// A GPU with the kernels compiled for it.
#[derive(Clone)]
pub struct OpenGpu {
    pub index: usize,
    pub gpu: Gpu,
    kernels: gpu::Kernels,
    prores: Arc<OnceLock<framestay_prores::gpu::Kernels>>,
}

impl OpenGpu {
    /// They are compiled when they are first asked for.
    pub fn prores(&self) -> &framestay_prores::gpu::Kernels {
        self.prores.get_or_init(|| {
            let kernels = framestay_prores::gpu::Kernels::new(self.gpu.device());
            tracing::debug!("the encoder's kernels are compiled");
            kernels
        })
    }

    /// The process's device on the card at `index`, whose kernels are compiled once for all lanes and jobs.
    pub fn shared(index: usize, card: &Card) -> Result<Self, Failure> {
        static OPEN: Mutex<Vec<OpenGpu>> = Mutex::new(Vec::new());

        let gpu = card.shared().map_err(blame(Part::GpuFilters(Some(index))))?;
        let mut open = OPEN.lock();
        if let Some(known) = open.iter().find(|known| known.gpu.is(&gpu)) {
            return Ok(Self { index, ..known.clone() });
        }
        open.retain(|lost| lost.index != index);
        Self::new(index, Ok(gpu)).inspect(|new| open.push(new.clone()))
    }
    /// `opened` is what came of opening the GPU at `index`.
    pub fn new(index: usize, opened: interop::Result<Gpu>) -> Result<Self, Failure> {
        let part = Part::GpuFilters(Some(index));
        let gpu = opened.map_err(blame(part))?;
        tracing::debug!("GPU {index} is open");

        let kernels = gpu::Kernels::new(gpu.device()).map_err(blame(part))?;
        gpu.check().map_err(blame(part))?;
        tracing::debug!("the kernels are compiled");
        Ok(Self { index, gpu, kernels, prores: Arc::default() })
    }
}

/// Kernels that are ready for a job's first frame.
pub struct GpuFilters {
    pub gpu: Gpu,
    pub kernels: gpu::Kernels,
    pub processor: gpu::Processor,
    pub outputs: GpuPool,
}

pub enum OpenFilters {
    /// The CPU, for the frames that need anything. It has nothing to open.
    Host,
    /// A GPU, and the pool that its frames must arrive in.
    Gpu(Box<GpuFilters>, GpuPool),
}

impl OpenFilters {
    pub fn gpu(&self) -> Option<Gpu> {
        if let Self::Gpu(filters, _) = self { Some(filters.gpu.clone()) } else { None }
    }

    /// `decoded` is the format of the decoder's first frame.
    pub fn open(
        route: &Route,
        processing: &Processing,
        decoded: PictureFormat,
        gpu: Option<&OpenGpu>,
        backends: &dyn Backends,
        life: &Generation,
    ) -> Result<Self, Failure> {
        let Some((OpenGpu { index, gpu, kernels, .. }, bridge)) = gpu.zip(route.bridge) else {
            return Ok(Self::Host);
        };

        let part = Part::GpuFilters(Some(*index));
        let treatment = processing.first_treatment(decoded);
        let processor = gpu::Processor::new(kernels, &treatment).map_err(blame(part))?;
        gpu.check().map_err(blame(part))?;

        let pool = |bridge, direction, PictureFormat { size, pixel, .. }, slots| {
            let opened =
                backends.pool((gpu, bridge), direction, FrameLayout::new(size, pixel), slots, life);
            opened.map_err(blame(rung_or(bridge, part)))
        };
        let inputs = pool(bridge, Direction::In, decoded, GPU_SLOTS + processing.frames_held())?;
        // Buffers that never leave the GPU need only be plain ones.
        let way_out = if route.codes_in_place() { Bridge::Copy } else { bridge };
        let outputs = pool(way_out, Direction::Out, route.target.format, GPU_SLOTS)?;
        tracing::debug!("the {bridge} bridge is open");

        Ok(Self::Gpu(
            Box::new(GpuFilters { gpu: gpu.clone(), kernels: kernels.clone(), processor, outputs }),
            inputs,
        ))
    }
}

/// The part to blame for a pool that does not open. If even plain buffers cannot be had, it is their `user`.
pub(super) fn rung_or(bridge: Bridge, user: Part) -> Part {
    if Some(&bridge) == Bridge::ALL.last() { user } else { Part::Bridge(bridge) }
}
