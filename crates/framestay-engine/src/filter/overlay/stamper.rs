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
    ink: Layer,
    /// What it does to the transparency of a frame that has any.
    cover: Option<Layer>,
}

/// An overlay for the frames of one format, with its form on the GPU if they are there.
struct Layer {
    stamp: Stamp,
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

    pub fn lay(&mut self, overlays: &[Overlay], frame: Frame, worker: &Worker) -> Result<Frame> {
        self.prepared.retain(|prepared| Arc::strong_count(&prepared.overlay) > 1);
        if overlays.is_empty() {
            return Ok(frame);
        }
        let places: Vec<_> = overlays
            .iter()
            .map(|overlay| self.prepare(overlay, &frame, worker))
            .collect::<Result<_>>()?;
        let prepared = || places.iter().map(|&place| &self.prepared[place]);

        let Frame { info, memory, alpha, dynamic_hdr } = frame;
        let gpu = self.gpu.as_ref();
        let inks = prepared().map(|prepared| &prepared.ink);
        let covers = prepared().filter_map(|prepared| prepared.cover.as_ref());
        let alpha_format = PictureFormat::alpha(info.format.size);
        let alpha = alpha
            .map(|alpha| lay_on(alpha, alpha_format, covers, gpu, &mut self.alphas))
            .transpose()?;
        Ok(Frame {
            info,
            memory: lay_on(memory, info.format, inks, gpu, &mut self.outputs)?,
            alpha,
            dynamic_hdr,
        })
    }

    /// The place of an overlay among those that are ready for frames like this one.
    fn prepare(&mut self, overlay: &Overlay, frame: &Frame, worker: &Worker) -> Result<usize> {
        if let Some(place) =
            self.prepared.iter().position(|prepared| Arc::ptr_eq(&prepared.overlay, overlay))
        {
            return Ok(place);
        }
        let layer = |patches: &[Patch], format, memory: &Memory| {
            let stamp = Stamp::new(patches, format);
            let mut pass = None;
            if let (Memory::Gpu(_), Some(OpenGpu { kernels, .. })) = (memory, &self.gpu) {
                worker.stats().traffic.count_to_gpu(stamp.bytes());
                pass = Some(OverlayPass::new(kernels, &stamp).map_err(Error::failed)?);
            }
            Ok::<_, Error>(Layer { stamp, pass })
        };
        let white = |patch: &Patch| Patch {
            area: patch.area,
            pixels: patch.pixels.iter().map(|&[.., opacity]| [opacity; 4]).collect(),
        };
        let format = frame.info.format;
        let cover = |alpha| {
            layer(
                &Vec::from_iter(overlay.iter().map(white)),
                PictureFormat::alpha(format.size),
                alpha,
            )
        };
        let prepared = Prepared {
            overlay: Arc::clone(overlay),
            ink: layer(overlay, format, &frame.memory)?,
            cover: frame.alpha.as_ref().map(cover).transpose()?,
        };
        self.prepared.push(prepared);
        Ok(self.prepared.len() - 1)
    }
}

fn lay_on<'a>(
    memory: Memory,
    format: PictureFormat,
    layers: impl Iterator<Item = &'a Layer>,
    gpu: Option<&OpenGpu>,
    pool: &mut HostPool,
) -> Result<Memory> {
    let (Memory::Gpu(pixels), Some(OpenGpu { gpu, .. })) = (&memory, gpu) else {
        // The frame may be one that the decoder still refers to.
        let source = memory.planes().map_err(Error::failed)?;
        return blend_on_copy(pool, format, source, layers.map(|layer| &layer.stamp))
            .map(Memory::System);
    };
    let mut commands = gpu.encoder();
    let mut compute = commands.begin_compute_pass(&Default::default());
    for pass in layers.filter_map(|layer| layer.pass.as_ref()) {
        pass.record(&mut compute, pixels.buffer());
    }
    drop(compute);
    gpu.submit(commands, &[pixels]).map_err(Error::failed)?;
    Ok(memory)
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
