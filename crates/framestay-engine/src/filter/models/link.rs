//! One model, on the engine that the route names.

use super::load::Loaded;
use super::site::ModelSite;
use crate::context::{OpenContext, OpenGpu, Resources, blame};
use crate::filter::converter::{made_of, process, whole};
use crate::runtime::{Error, Result};
use framestay_core::look::{Look, Scaler};
use framestay_core::models::{ModelEngine, ModelInput};
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::Failure;
use framestay_core::pool::CancelScope;
use framestay_core::render_params::RenderParams;
use framestay_core::threads::Threads;
use framestay_gpu::{Gpu, GpuPool};
use framestay_interop::{Frame, HostPool, Memory};
use framestay_nn::runtime::{OnCuda, OnHost, Provider};
use framestay_nn::{Device, Executor, Inference, Sources};
use framestay_picture::{cpu, gpu};

type AnyError = Box<dyn std::error::Error>;

/// A model that is ready for its first frame.
pub struct Link {
    name: String,
    /// The format of its result.
    pub format: PictureFormat,
    place: Place,
    threads: Threads,
    cancel_scope: CancelScope,
}

/// A model of luma has a processor that first brings the chroma along.
enum Place {
    Gpu { gpu: Gpu, engine: GpuEngine, chroma: Option<Box<gpu::Processor>>, outputs: GpuPool },
    Host { engine: Box<OnHost>, chroma: Option<Box<cpu::Processor>>, outputs: HostPool },
}

enum GpuEngine {
    Executor(Box<Executor>),
    Cuda(Box<OnCuda>),
}

impl Link {
    /// Opens a model for frames of the format `from`. Up to so many of its `results` are in use at once.
    pub fn open(
        context: &OpenContext,
        loaded: &Loaded,
        from: PictureFormat,
        results: usize,
    ) -> Result<Self, Failure> {
        let site = ModelSite::open(context)?;
        let name = loaded.name.clone();
        let inference =
            Inference { model: loaded.model.clone(), from, tile: context.request.settings.tile };
        let place = Place::open(context, &site, &inference, results);
        Ok(Self {
            place: place.map_err(|error| blame(site.part())(format!("{name}: {error}")))?,
            name,
            format: inference.to(),
            threads: context.resources.share.threads(),
            cancel_scope: context.cancel_scope.clone(),
        })
    }

    pub fn run(&mut self, sources: &Sources<Frame>) -> Result<Frame> {
        let memory = self
            .infer(sources)
            .map_err(|error| Error::failed(format_args!("{}: {error}", self.name)))?;
        Ok(made_of(sources.picture, self.format, memory))
    }

    fn infer(
        &mut self,
        &Sources { picture, later, phase }: &Sources<Frame>,
    ) -> Result<Memory, AnyError> {
        let must_stop = || self.cancel_scope.is_cancelled();
        match &mut self.place {
            Place::Gpu { gpu, engine, chroma, outputs } => {
                let sources =
                    Sources { picture: picture.gpu_pixels()?, later: later.gpu_pixels()?, phase };
                let target = outputs.take()?;
                if let Some(processor) = chroma {
                    process(gpu, processor, picture, &target)?;
                }
                match engine {
                    GpuEngine::Executor(engine) => engine.run(&sources, &target, &must_stop)?,
                    GpuEngine::Cuda(engine) => engine.run(&sources, &target, &must_stop)?,
                }
                Ok(Memory::Gpu(target))
            }
            Place::Host { engine, chroma, outputs } => {
                let planes = picture.planes()?;
                let sources = Sources { picture: &planes[..], later: &later.planes()?[..], phase };
                let whole = whole(planes.clone(), &picture.info);
                let mut outcome = Ok(());
                let pixels = outputs.frame_with_planes(self.format, |target| {
                    self.threads.run(|| {
                        if let Some(processor) = chroma {
                            processor.run(&whole, Some(target));
                        }
                        outcome = engine.run(&sources, target, &must_stop);
                    })
                })?;
                outcome?;
                Ok(Memory::System(pixels))
            }
        }
    }
}

impl Place {
    fn open(
        context: &OpenContext,
        site: &ModelSite,
        inference: &Inference,
        results: usize,
    ) -> Result<Self, AnyError> {
        let format = inference.to();
        let chroma = (inference.model.input == ModelInput::Luma).then(|| {
            let mut look = Look::QUALITY;
            look.upscaler = Scaler::Lanczos;
            RenderParams { look, only_chroma: true, ..RenderParams::plain(inference.from, format) }
        });
        let Some(open) = &site.gpu else {
            let share = context.resources.share;
            return Ok(Self::Host {
                engine: share.start(|| OnHost::new(inference, share.is_low))?.into(),
                chroma: chroma.map(|params| cpu::Processor::new(&params).into()),
                outputs: HostPool::new(context.cancel_scope),
            });
        };

        let chroma =
            chroma.map(|params| gpu::Processor::new(&open.kernels, &params)).transpose()?;
        Ok(Self::Gpu {
            gpu: open.gpu.clone(),
            engine: GpuEngine::open(context, site.engine, open, inference)?,
            chroma: chroma.map(Box::new),
            outputs: super::site::pool(context, open, format, results)?,
        })
    }
}

impl GpuEngine {
    fn open(
        context: &OpenContext,
        engine: ModelEngine,
        open: &OpenGpu,
        inference: &Inference,
    ) -> Result<Self, AnyError> {
        let Resources { machine, cards, .. } = context.resources;
        let free = machine.gpus[open.index].free_memory.unwrap_or(u64::MAX);
        let device = open.with_kernels(Device::new, |device| device.with_free_memory(free));
        let provider = match engine {
            ModelEngine::OnnxCuda => Provider::Cuda,
            ModelEngine::OnnxTensorrt => Provider::Tensorrt,
            _ => return Ok(Self::Executor(Executor::new(&device, inference)?.into())),
        };
        let ordinal = cards[open.index].cuda_ordinal().ok_or("CUDA does not see the GPU")?;
        Ok(Self::Cuda(
            OnCuda::new(&device, inference, provider(ordinal), context.cancel_scope)?.into(),
        ))
    }
}
