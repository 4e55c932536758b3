//! The stages between a source and its sinks.
//!
//! Every branch has the [picture filter](picture), and may have [models](Models) after it. Any other filter is an
//! entry in [`registered`], and lies before the branches part or after a branch's pictures are finished.

mod converter;
mod frame_rate;
mod models;
pub mod overlay;
pub mod picture;
mod stage;
mod temporal;
mod transfer;

pub use frame_rate::Position;
pub use models::Models;
pub use picture::{Demand, Live, Processing, Selection, take_passed};
pub use stage::{FilterStage, run_filter};
pub use temporal::check_background;
pub use transfer::Transfer;

use crate::context::{MemoryKind, OpenContext, VideoInfo};
use crate::demux::{Span, Window};
use crate::runtime::{FRAME_QUEUE, Result, StageId};
use framestay_core::plan::{Failure, Request};
use framestay_core::settings::Settings;
use framestay_interop::Frame;
use std::sync::Arc;
use temporal::{Around, Margins};

/// Takes frames in order, and gives any number. It is opened once for a route, and started for each run.
pub trait Filter: Send {
    /// The stage that its time and its faults count for.
    fn stage_id(&self) -> StageId {
        StageId::Filter
    }

    /// The memory that it takes frames in, and gives them in.
    fn accepts(&self) -> MemoryKind {
        MemoryKind::Any
    }

    /// The most frames that it keeps between two calls.
    fn frames_held(&self) -> usize {
        0
    }

    /// How many of its frames may wait for the next stage.
    fn queue_length(&self) -> usize {
        FRAME_QUEUE
    }

    /// Forgets all that an earlier run has given it.
    fn start(&mut self, _: &RunStart) {}

    /// Takes the next frame, and sends those that are ready. It does not wait for a GPU.
    fn push(&mut self, frame: Frame, stage: &FilterStage) -> Result<()>;

    /// Sends the frames that are still owed when the stream ends.
    fn finish(&mut self, _: &FilterStage) -> Result<()> {
        Ok(())
    }
}

/// What one run of a branch is to make.
#[derive(Clone)]
pub struct RunStart {
    pub selection: Selection,
    pub span: Span,
    /// The place after the pictures that the branch's sink has already.
    pub position: Position,
}

/// Where a filter lies in the pipeline.
#[derive(Clone, Copy, Debug)]
pub enum Placement {
    /// On the source's frames, once for all outputs. It is given this window around those that are wanted.
    Trunk(Window),
    /// On an output's finished pictures, of which it is given only those that the output has.
    Branch,
}

/// A kind of filter that a job may have.
pub trait FilterEntry: Send + Sync {
    /// `None` if the job has no use for it.
    fn placement(&self, video: &VideoInfo, request: Request) -> Option<Placement>;

    /// The filter's step in the report.
    fn step(&self, _: &Settings) -> Option<String> {
        None
    }

    /// Opens the filter. The stages after it keep up to `frames_held` of its frames.
    fn open(
        &self,
        context: &OpenContext,
        models: &Models,
        frames_held: usize,
    ) -> Result<Box<dyn Filter>, Failure>;
}

/// The built-in entries, in the order in which frames pass them.
pub fn registered() -> Vec<Arc<dyn FilterEntry>> {
    vec![
        Arc::new(Margins::Before(Around::Denoiser)),
        Arc::new(temporal::Denoising),
        Arc::new(Margins::After(Around::Denoiser)),
        Arc::new(temporal::Masking),
        Arc::new(Margins::Before(Around::Interpolator)),
        Arc::new(temporal::Interpolation),
        Arc::new(Margins::After(Around::Interpolator)),
        Arc::new(overlay::Entry),
    ]
}
