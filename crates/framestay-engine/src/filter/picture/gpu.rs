//! The picture filter on a GPU.

use super::alpha::Alpha;
use super::selector::{FrameSelector, RenderTask};
use crate::context::{MemoryKind, OpenContext, OpenGpu, PoolDescriptor, blame};
use crate::filter::{Filter, FilterStage, Processing, RunStart};
use crate::runtime::{BATCH, Error, GPU_SLOTS, Result};
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::Failure;
use framestay_core::render_params::RenderParams;
use framestay_core::settings::Bridge;
use framestay_gpu::{Direction, GpuPixels, GpuPool};
use framestay_interop::{Frame, Memory};
use framestay_picture::gpu::Processor;

/// Kernels that are ready for their first frame, and the buffers that they write.
pub struct GpuRenderer {
    pub open: OpenGpu,
    pub processor: Processor,
    pub outputs: GpuPool,
}

impl GpuRenderer {
    /// Opens a renderer whose pictures leave by `bridge`. Later stages keep up to `frames_held` of them.
    pub fn open(
        context: &OpenContext,
        open: &OpenGpu,
        params: &RenderParams,
        bridge: Bridge,
        frames_held: usize,
    ) -> Result<Self, Failure> {
        let part = context.filter_part();
        let processor = Processor::new(&open.kernels, params).map_err(blame(part))?;
        open.gpu.check().map_err(blame(part))?;

        let descriptor = PoolDescriptor {
            gpu: &open.gpu,
            bridge,
            direction: Direction::Out,
            layout: params.target.layout(),
            slots: GPU_SLOTS + frames_held,
        };
        Ok(Self { open: open.clone(), processor, outputs: context.pool(descriptor, part)? })
    }
}

pub struct OnGpu {
    renderer: GpuRenderer,
    alpha: Alpha,
    selector: FrameSelector,
}

impl OnGpu {
    pub fn open(
        context: &OpenContext,
        open: &OpenGpu,
        processing: &Processing,
        first: PictureFormat,
        frames_held: usize,
    ) -> Result<Self, Failure> {
        let params = processing.first_params(first);
        // Models take these pictures where they are, and have a renderer of their own after them.
        let (bridge, frames_held) = match processing.finishing {
            Some(_) => (Bridge::Copy, 0),
            None => processing.outlet(context.route, frames_held),
        };
        Ok(Self {
            renderer: GpuRenderer::open(context, open, &params, bridge, frames_held)?,
            alpha: Alpha::new(context.cancel_scope),
            selector: FrameSelector::new(processing),
        })
    }

    /// Submits the tasks a batch at a time, and passes their pictures on without waiting for the GPU. Beside a headset a batch is one picture.
    fn render(&mut self, tasks: Vec<RenderTask>, stage: &FilterStage) -> Result<()> {
        let mut tasks = tasks.into_iter().peekable();
        let batch = if self.renderer.open.gpu.slice().is_some() { 1 } else { BATCH };
        while tasks.peek().is_some() {
            for frame in stage.worker.step(|| self.submit(tasks.by_ref().take(batch)))? {
                stage.send(frame)?;
            }
        }
        Ok(())
    }

    fn submit(&mut self, tasks: impl Iterator<Item = RenderTask>) -> Result<Vec<Frame>> {
        let GpuRenderer { open, processor, outputs } = &mut self.renderer;
        let mut commands = open.gpu.encoder();
        let mut pass = commands.begin_compute_pass(&Default::default());
        let mut bound = Vec::new();
        let mut made = Vec::new();

        for task in tasks {
            let alpha = self.alpha.make(&task)?;
            let RenderTask { output_picture, params, result, .. } = task;
            if params != *processor.params() {
                *processor = Processor::new(&open.kernels, &params).map_err(Error::failed)?;
            }
            let sources = output_picture.map(|frame| {
                let pixels = frame.gpu_pixels().expect("the filter accepts only the GPU's buffers");
                bound.push(pixels.clone());
                pixels.buffer().clone()
            });

            let target = result.map(|info| outputs.acquire(info.format)).transpose();
            let target = target.map_err(Error::failed)?;
            let buffer = target.as_ref().map(GpuPixels::buffer);
            processor.record(&mut pass, &sources, buffer).map_err(Error::failed)?;
            if let Some((info, pixels)) = result.zip(target) {
                bound.push(pixels.clone());
                let dynamic_hdr = output_picture.dynamic_hdr;
                made.push(Frame { info, memory: Memory::Gpu(pixels), alpha, dynamic_hdr });
            }
        }
        drop(pass);

        open.gpu.submit(commands, &Vec::from_iter(&bound)).map_err(Error::failed)?;
        Ok(made)
    }
}

impl Filter for OnGpu {
    fn accepts(&self) -> MemoryKind {
        MemoryKind::Gpu(self.renderer.open.gpu.clone())
    }

    fn start(&mut self, run: &RunStart) {
        self.renderer.processor.forget();
        self.alpha.forget();
        self.selector.start(run);
    }

    /// Submits the frame with any others that are waiting, as one submission costs less than several.
    fn push(&mut self, frame: Frame, stage: &FilterStage) -> Result<()> {
        let frames = [frame].into_iter().chain(stage.waiting_frames()).take(BATCH);
        let tasks = frames.flat_map(|frame| self.selector.push(frame)).collect();
        self.render(tasks, stage)
    }

    fn finish(&mut self, stage: &FilterStage) -> Result<()> {
        let tasks = self.selector.finish();
        self.render(tasks, stage)
    }
}
