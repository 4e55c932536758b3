//! One conversion of whole frames, where the route's filters are. Models have one on each side.

use super::picture::GpuRenderer;
use crate::context::OpenContext;
use crate::runtime::{Error, Result};
use framestay_core::crop::Area;
use framestay_core::fields::OutputPicture;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::Failure;
use framestay_core::render_params::RenderParams;
use framestay_core::settings::Bridge;
use framestay_core::threads::Threads;
use framestay_gpu::{Gpu, GpuPixels};
use framestay_interop::{Frame, FrameInfo, HostPool, Memory};
use framestay_picture::{cpu, gpu};

pub enum Converter {
    Gpu(Box<GpuRenderer>),
    Host(Box<cpu::Processor>, HostPool, Threads),
}

impl Converter {
    /// Opens a converter whose pictures leave by `bridge`. Later stages keep up to `frames_held` of them.
    pub fn open(
        context: &OpenContext,
        params: &RenderParams,
        bridge: Bridge,
        frames_held: usize,
    ) -> Result<Self, Failure> {
        Ok(match context.filter_gpu {
            Some(open) => {
                Self::Gpu(GpuRenderer::open(context, open, params, bridge, frames_held)?.into())
            }
            None => Self::Host(
                cpu::Processor::new(params).into(),
                HostPool::new(context.cancel_scope),
                context.resources.share.threads(),
            ),
        })
    }

    pub fn convert(&mut self, frame: &Frame) -> Result<Frame> {
        match self {
            Self::Gpu(renderer) => {
                let target = renderer.outputs.take().map_err(Error::failed)?;
                process(&renderer.open.gpu, &mut renderer.processor, frame, &target)?;
                Ok(made_of(frame, renderer.processor.params().target, Memory::Gpu(target)))
            }
            Self::Host(processor, outputs, threads) => {
                let format = processor.params().target;
                let picture = whole(frame.planes().map_err(Error::failed)?, &frame.info);
                let pixels = outputs.frame_with_planes(format, |target| {
                    threads.run(|| processor.run(&picture, Some(target)))
                });
                Ok(made_of(frame, format, Memory::System(pixels.map_err(Error::failed)?)))
            }
        }
    }
}

pub fn whole<T>(pixels: T, info: &FrameInfo) -> OutputPicture<T> {
    OutputPicture::whole(pixels, info.time, info.duration)
}

/// The frame that was made of `source`, without its transparency.
pub fn made_of(source: &Frame, format: PictureFormat, memory: Memory) -> Frame {
    let info = FrameInfo { format, shown: Area::whole(format.size), ..source.info };
    Frame { info, memory, alpha: None, dynamic_hdr: source.dynamic_hdr.clone() }
}

pub fn process(
    gpu: &Gpu,
    processor: &mut gpu::Processor,
    frame: &Frame,
    target: &GpuPixels,
) -> Result<()> {
    let source = frame.gpu_pixels().map_err(Error::failed)?;
    let picture = whole(source.buffer().clone(), &frame.info);
    let mut commands = gpu.encoder();
    let mut pass = commands.begin_compute_pass(&Default::default());
    processor.record(&mut pass, &picture, Some(target.buffer())).map_err(Error::failed)?;
    drop(pass);
    gpu.submit(commands, &[source, target]).map_err(Error::failed)
}
