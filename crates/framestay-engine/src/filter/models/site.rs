//! Where a route's models run, and the ways there and back from its filters.

use crate::context::{OpenContext, OpenGpu, blame};
use crate::runtime::{Error, Result};
use framestay_core::models::ModelEngine;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{Failure, Part};
use framestay_core::settings::Bridge;
use framestay_gpu::{Direction, GpuPool};
use framestay_interop::{Accepts, Frame, FrameTransfer, Outside};

pub struct ModelSite {
    pub engine: ModelEngine,
    /// `None` for the CPU.
    pub gpu: Option<OpenGpu>,
}

impl ModelSite {
    pub fn open(context: &OpenContext) -> Result<Self, Failure> {
        let (engine, place) =
            context.route.models.expect("a job with models has an engine for them");
        let gpu = place.map(|index| context.gpu(index, Part::Models(engine, place))).transpose()?;
        Ok(Self { engine, gpu })
    }

    pub fn part(&self) -> Part {
        Part::Models(self.engine, self.gpu.as_ref().map(|open| open.index))
    }
}

/// One thread takes a frame through its models, and a GPU keeps the order of its work. So a pool needs only as many
/// `slots` as that thread holds frames.
pub fn pool(
    context: &OpenContext,
    open: &OpenGpu,
    format: PictureFormat,
    slots: usize,
) -> framestay_gpu::Result<GpuPool> {
    GpuPool::new(
        &open.gpu,
        Bridge::Copy,
        Direction::In,
        format.layout(),
        slots,
        context.cancel_scope,
    )
}

/// One way between the filters and the models. It has no transfer where both are in one place.
pub struct Passage(Option<FrameTransfer>);

impl Passage {
    /// For frames of `format`, of which so many are `held` at once.
    pub fn to_models(
        context: &OpenContext,
        format: PictureFormat,
        held: usize,
    ) -> Result<Self, Failure> {
        let site = ModelSite::open(context)?;
        Self::open(context, site.gpu.as_ref(), format, held).map_err(blame(site.part()))
    }

    pub fn from_models(context: &OpenContext, format: PictureFormat) -> Result<Self, Failure> {
        Self::open(context, context.filter_gpu, format, 1).map_err(blame(context.filter_part()))
    }

    fn open(
        context: &OpenContext,
        to: Option<&OpenGpu>,
        format: PictureFormat,
        held: usize,
    ) -> framestay_gpu::Result<Self> {
        let accepts = match to {
            _ if context.route.models_stay_in_place() => return Ok(Self(None)),
            Some(open) => Accepts::Gpu(pool(context, open, format, held)?),
            None => Accepts::Outside(Outside::System),
        };
        Ok(Self(Some(context.transfer(accepts, context.route.edges.into_filters))))
    }

    pub fn carry(&mut self, frame: Frame) -> Result<Frame> {
        match &mut self.0 {
            Some(transfer) => transfer.carry(frame).map_err(Error::failed),
            None => Ok(frame),
        }
    }
}
