//! A job's models, and the filter that takes its pictures through those that make a picture of a picture.

mod link;
mod load;
mod masks;
mod phases;
mod site;

pub use load::Models;
pub use masks::MaskModel;
pub use phases::PhaseModel;

use super::converter::Converter;
use crate::context::OpenContext;
use crate::filter::{Filter, FilterStage, Processing};
use crate::runtime::{Result, StageId};
use framestay_core::plan::Failure;
use framestay_interop::Frame;
use framestay_nn::Sources;
use link::Link;
use site::Passage;

struct ModelFilter {
    to_models: Passage,
    /// The models in order.
    links: Vec<Link>,
    from_models: Passage,
    /// What makes the target of the last model's result.
    finish: Converter,
}

impl Models {
    /// Later stages keep up to `frames_held` of its pictures. `None` for a route without such models.
    pub fn open_filter(
        &self,
        context: &OpenContext,
        processing: &Processing,
        frames_held: usize,
    ) -> Result<Option<Box<dyn Filter>>, Failure> {
        let (Some(formats), Some(finishing)) =
            (context.route.target.model_formats, &processing.finishing)
        else {
            return Ok(None);
        };
        let mut links = Vec::<Link>::new();
        for loaded in &self.pictures {
            let from = links.last().map_or(formats.first, |link| link.format);
            links.push(Link::open(context, loaded, from, 1)?);
        }
        let (bridge, frames_held) = processing.outlet(context.route, frames_held);
        Ok(Some(Box::new(ModelFilter {
            to_models: Passage::to_models(context, formats.first, 1)?,
            links,
            from_models: Passage::from_models(context, formats.last)?,
            finish: Converter::open(context, finishing, bridge, frames_held)?,
        })))
    }
}

impl ModelFilter {
    fn infer(&mut self, frame: Frame) -> Result<Frame> {
        let mut frame = self.to_models.carry(frame)?;
        for link in &mut self.links {
            frame = link.run(&Sources::of(&frame))?;
        }
        Ok(frame)
    }
}

impl Filter for ModelFilter {
    fn stage_id(&self) -> StageId {
        StageId::Model
    }

    fn push(&mut self, mut frame: Frame, stage: &FilterStage) -> Result<()> {
        let alpha = frame.alpha.take();
        let dynamic_hdr = std::mem::take(&mut frame.dynamic_hdr);
        let worker = stage.worker;
        let result = worker.step(|| self.infer(frame))?;
        let finished = worker
            .step_for(StageId::Filter, || self.finish.convert(&self.from_models.carry(result)?))?;
        stage.send(Frame { alpha, dynamic_hdr, ..finished })
    }
}
