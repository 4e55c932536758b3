//! Laying overlays on frames. Each is converted, and sent to a GPU, once for as long as it lasts.

use crate::context::{OpenContext, OpenGpu};
use crate::runtime::{Error, Result, Worker};
use framestay_av as av;
use framestay_core::layout::{Plane, PlaneMut};
use framestay_core::overlay::{Overlay, Patch};
use framestay_core::pixel::PictureFormat;
use framestay_interop::{Frame, HostPool, Memory};
use framestay_picture::Stamp;
use framestay_picture::gpu::OverlayPass;
use std::sync::Arc;

pub struct Stamper {
    /// The filters' GPU, if they are on one.
    gpu: Option<OpenGpu>,
    outputs: HostPool,
    /// In a job that keeps transparency, its frames.
    alphas: HostPool,
    prepared: Vec<Prepared>,
}

struct Prepared {
    overlay: Overlay,
    stamp: Stamp,
    /// What it does to a frame's transparency, and its form on the GPU, where those are needed.
    cover: Option<Stamp>,
    pass: Option<OverlayPass>,
}

impl Stamper {
    pub fn new(context: &OpenContext) -> Self {
        Self {
            gpu: context.filter_gpu.cloned(),
            outputs: HostPool::new(context.cancel_scope),
            alphas: HostPool::new(context.cancel_scope),
            prepared: Vec::new(),
        }
    }

    pub fn lay(
        &mut self,
        overlays: &[Overlay],
        mut frame: Frame,
        worker: &Worker,
    ) -> Result<Frame> {
        self.prepared.retain(|prepared| Arc::strong_count(&prepared.overlay) > 1);
        if overlays.is_empty() {
            return Ok(frame);
        }
        let places: Vec<_> = overlays
            .iter()
            .map(|overlay| self.prepare(overlay, &frame, worker))
            .collect::<Result<_>>()?;
        let layers = || places.iter().map(|&place| &self.prepared[place]);

        if let Some(alpha) = &frame.alpha {
            let source = alpha.planes().expect("it is in system memory");
            let covers = layers().filter_map(|layer| layer.cover.as_ref());
            frame.alpha = Some(blend_on_copy(
                &mut self.alphas,
                PictureFormat::alpha(alpha.size()),
                source,
                covers,
            )?);
        }
        if let (Memory::Gpu(pixels), Some(OpenGpu { gpu, .. })) = (&frame.memory, &self.gpu) {
            let mut commands = gpu.encoder();
            let mut compute = commands.begin_compute_pass(&Default::default());
            for pass in layers().filter_map(|layer| layer.pass.as_ref()) {
                pass.record(&mut compute, pixels.buffer());
            }
            drop(compute);
            return gpu.submit(commands, &[pixels]).map_err(Error::failed).map(|()| frame);
        }

        // The frame may be one that the decoder still refers to.
        let source = frame.planes().map_err(Error::failed)?;
        let stamps = layers().map(|layer| &layer.stamp);
        let made = blend_on_copy(&mut self.outputs, frame.info.format, source, stamps)?;
        Ok(Frame { memory: Memory::System(made), ..frame })
    }

    /// The place of an overlay among those that are ready for frames like this one.
    fn prepare(&mut self, overlay: &Overlay, frame: &Frame, worker: &Worker) -> Result<usize> {
        let known =
            self.prepared.iter().position(|prepared| Arc::ptr_eq(&prepared.overlay, overlay));
        let place = known.unwrap_or_else(|| {
            let stamp = Stamp::new(overlay, frame.info.format);
            self.prepared.push(Prepared {
                overlay: Arc::clone(overlay),
                stamp,
                cover: None,
                pass: None,
            });
            self.prepared.len() - 1
        });

        let Prepared { stamp, cover, pass, .. } = &mut self.prepared[place];
        if let Some(alpha) = &frame.alpha {
            let white = |patch: &Patch| Patch {
                area: patch.area,
                pixels: patch.pixels.iter().map(|&[.., opacity]| [opacity; 4]).collect(),
            };
            let format = PictureFormat::alpha(alpha.size());
            cover.get_or_insert_with(|| {
                Stamp::new(&overlay.iter().map(white).collect::<Vec<_>>(), format)
            });
        }
        if let (Memory::Gpu(_), Some(OpenGpu { kernels, .. }), None) =
            (&frame.memory, &self.gpu, &pass)
        {
            worker.stats().traffic.count_to_gpu(stamp.bytes());
            *pass = Some(OverlayPass::new(kernels, stamp).map_err(Error::failed)?);
        }
        Ok(place)
    }
}

fn blend_on_copy<'a>(
    pool: &mut HostPool,
    format: PictureFormat,
    source: Vec<Plane>,
    stamps: impl Iterator<Item = &'a Stamp>,
) -> Result<av::Frame> {
    let blend = |target: &mut [PlaneMut]| {
        for (plane, source) in target.iter_mut().zip(source) {
            for (row, source) in plane.rows().zip(source.rows()) {
                row.copy_from_slice(source);
            }
        }
        for stamp in stamps {
            stamp.overlay_pass(target);
        }
    };
    pool.frame_with_planes(format, blend).map_err(Error::failed)
}
