//! The filter that takes pictures through a job's models, and makes the output's pictures of the last one's.

mod link;
mod load;

pub use load::Models;

use super::picture::GpuRenderer;
use crate::context::{OpenContext, OpenGpu, blame};
use crate::filter::{Filter, FilterStage, Processing};
use crate::runtime::{Error, Result, StageId, Worker};
use framestay_core::plan::{Failure, Part};
use framestay_core::threads::Threads;
use framestay_interop::{Accepts, Frame, FrameTransfer, HostPool, Memory, Outside};
use framestay_nn::Inference;
use framestay_picture::cpu;
use link::{Link, made_of, process, single_slot, whole};

struct ModelFilter {
    /// The transfer to the models' device. Like `from_models`, it is absent if the filters are there too.
    to_models: Option<FrameTransfer>,
    /// The models in order, each with its name.
    links: Vec<(String, Link)>,
    from_models: Option<FrameTransfer>,
    finish: Finish,
    threads: Threads,
}

/// What makes the target of the last model's result.
enum Finish {
    Gpu(Box<GpuRenderer>),
    Host(Box<cpu::Processor>, HostPool),
}

impl Models {
    /// Opens them on `gpu`, or on the CPU. Later stages keep up to `frames_held` of their pictures. `None` for a route
    /// without models.
    pub fn open_filter(
        &self,
        context: &OpenContext,
        gpu: Option<&OpenGpu>,
        processing: &Processing,
        frames_held: usize,
    ) -> Result<Option<Box<dyn Filter>>, Failure> {
        let route = context.route;
        let (Some((engine, place)), Some(formats), Some(finishing)) =
            (route.models, route.target.model_formats, &processing.finishing)
        else {
            return Ok(None);
        };
        let part = Part::Models(engine, place);

        let mut links = Vec::new();
        let mut from = formats.first;
        for loaded in &self.0 {
            let name = loaded.name.clone();
            let inference = Inference {
                model: loaded.model.clone(),
                from,
                tile: context.request.settings.tile,
            };
            let link = Link::open(context, engine, gpu, &inference);
            let link = link.map_err(|error| blame(part)(format!("{name}: {error}")))?;
            from = inference.to();
            links.push((name, link));
        }

        let transfer_to = |gpu: Option<&OpenGpu>, format, user| {
            let accepts = match gpu {
                _ if route.models_stay_in_place() => return Ok(None),
                Some(open) => Accepts::Gpu(
                    single_slot(&open.gpu, format, context.cancel_scope).map_err(blame(user))?,
                ),
                None => Accepts::Outside(Outside::System),
            };
            Ok::<_, Failure>(Some(context.transfer(accepts, route.edges.into_filters)))
        };
        let finish = match context.filter_gpu {
            Some(open) => {
                let (bridge, frames_held) = processing.outlet(route, frames_held);
                Finish::Gpu(
                    GpuRenderer::open(context, open, finishing, bridge, frames_held)?.into(),
                )
            }
            None => Finish::Host(
                cpu::Processor::new(finishing).into(),
                HostPool::new(context.cancel_scope),
            ),
        };
        Ok(Some(Box::new(ModelFilter {
            to_models: transfer_to(gpu, formats.first, part)?,
            links,
            from_models: transfer_to(context.filter_gpu, formats.last, context.filter_part())?,
            finish,
            threads: context.resources.share.threads(),
        })))
    }
}

impl ModelFilter {
    fn infer(&mut self, frame: Frame, worker: &Worker) -> Result<Frame> {
        let mut frame = carry(&mut self.to_models, frame)?;
        for (name, link) in &mut self.links {
            let result = link.run(frame, &self.threads, worker.cancel_scope());
            frame = result.map_err(|error| Error::failed(format_args!("{name}: {error}")))?;
        }
        Ok(frame)
    }

    fn make_target(&mut self, frame: Frame) -> Result<Frame> {
        let frame = carry(&mut self.from_models, frame)?;
        match &mut self.finish {
            Finish::Gpu(renderer) => {
                let target = renderer.outputs.take().map_err(Error::failed)?;
                process(&renderer.open.gpu, &mut renderer.processor, &frame, &target)?;
                Ok(made_of(frame, renderer.processor.params().target, Memory::Gpu(target)))
            }
            Finish::Host(processor, outputs) => {
                let format = processor.params().target;
                let picture = whole(frame.planes().map_err(Error::failed)?, &frame.info);
                let pixels = outputs.frame_with_planes(format, |target| {
                    self.threads.run(|| processor.run(&picture, Some(target)))
                });
                Ok(made_of(frame, format, Memory::System(pixels.map_err(Error::failed)?)))
            }
        }
    }
}

impl Filter for ModelFilter {
    fn stage_id(&self) -> StageId {
        StageId::Model
    }

    fn push(&mut self, frame: Frame, stage: &FilterStage) -> Result<()> {
        let worker = stage.worker;
        let result = worker.step(|| self.infer(frame, worker))?;
        stage.send(worker.step_for(StageId::Filter, || self.make_target(result))?)
    }
}

fn carry(transfer: &mut Option<FrameTransfer>, frame: Frame) -> Result<Frame> {
    match transfer {
        Some(transfer) => transfer.carry(frame).map_err(Error::failed),
        None => Ok(frame),
    }
}
