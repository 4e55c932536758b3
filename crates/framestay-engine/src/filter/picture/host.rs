//! The picture filter on the CPU. A frame that is already the target's passes untouched, wherever its
//! pixels are.

use super::alpha::Alpha;
use super::selector::{FrameSelector, RenderTask};
use crate::context::{MemoryKind, OpenContext};
use crate::filter::{Filter, FilterStage, Processing, RunStart};
use crate::runtime::{Change, Error, FRAME_QUEUE, Fallback, Result, StageId, Worker};
use framestay_core::fields::Subject;
use framestay_core::layout::PlaneMut;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::Filters;
use framestay_core::threads::Threads;
use framestay_interop::{Accepts, Frame, FrameTransfer, HostPool, Memory, Outside};
use framestay_picture::cpu::Processor;
use std::sync::Arc;

pub struct OnHost {
    /// Whether every frame passes, whatever its format.
    preserve: bool,
    /// Whether the route says that the CPU processes pictures.
    is_planned: bool,
    looks_ahead: bool,
    /// The download of frames that need processing on a route without filters.
    download: FrameTransfer,
    outputs: HostPool,
    processor: Option<Processor>,
    threads: Threads,
    alpha: Alpha,
    selector: FrameSelector,
}

impl OnHost {
    pub fn new(context: &OpenContext, processing: &Processing) -> Self {
        let to_host = Accepts::Outside(Outside::System);
        Self {
            preserve: processing.preserve,
            is_planned: context.route.filters == Filters::Cpu,
            looks_ahead: processing.looks_ahead,
            download: context.transfer(to_host, context.route.edges.into_filters),
            outputs: HostPool::new(context.cancel_scope),
            processor: None,
            threads: context.resources.share.threads(),
            alpha: Alpha::new(context.cancel_scope),
            selector: FrameSelector::new(processing),
        }
    }

    fn render_all(&mut self, tasks: Vec<RenderTask>, stage: &FilterStage) -> Result<()> {
        for task in tasks {
            let alpha = self.alpha.make(&task)?;
            let dynamic_hdr = task.output_picture.dynamic_hdr.clone();
            if let Some(frame) = self.render(stage.worker, task)? {
                stage.send(Frame { alpha, dynamic_hdr, ..frame })?;
            }
        }
        Ok(())
    }

    fn fetch(&mut self, worker: &Worker, frame: Frame) -> Result<Frame> {
        worker.step_for(StageId::BridgeIn, || self.download.carry(frame).map_err(Error::failed))
    }

    fn render(&mut self, worker: &Worker, mut task: RenderTask) -> Result<Option<Frame>> {
        let source = task.params.source;
        let keeps_samples = task.params.keeps_samples();
        let Subject::Whole(frame) = &task.output_picture.subject else {
            self.announce(worker, task.frames_before, format_args!("interlaced"));
            return worker.step(|| self.process(&task));
        };

        let frame = frame.share().map_err(Error::failed)?;
        if self.preserve || (keeps_samples && source == task.params.target) {
            return Ok(task.result.map(|info| Frame { info, ..frame }));
        }
        if !keeps_samples {
            let PictureFormat { size, pixel, color } = source;
            self.announce(
                worker,
                task.frames_before,
                format_args!("{size} {pixel}, {}", color.matrix),
            );
        }
        task.output_picture.subject = Subject::Whole(Arc::new(self.fetch(worker, frame)?));
        worker.step(|| self.process(&task))
    }

    fn announce(&self, worker: &Worker, frame: u64, new_format: std::fmt::Arguments) {
        if !self.is_planned {
            let reason = format_args!("the video changes to {new_format}");
            worker
                .stats()
                .fall_back_once(Fallback::new(Change::UnplannedFilters, reason).at_frame(frame));
        }
    }

    fn process(&mut self, task: &RenderTask) -> Result<Option<Frame>> {
        let RenderTask { output_picture, params, result, .. } = task;
        self.processor.take_if(|processor| processor.params() != params);
        let processor = self.processor.get_or_insert_with(|| Processor::new(params));
        let planes =
            output_picture.map(|frame| frame.planes().expect("it was fetched to system memory"));
        let mut run =
            |target: Option<&mut [PlaneMut]>| self.threads.run(|| processor.run(&planes, target));

        let Some(info) = *result else {
            run(None);
            return Ok(None);
        };
        let pixels = self.outputs.frame_with_planes(info.format, |target| run(Some(target)));
        Ok(Some(Frame::new(info, Memory::System(pixels.map_err(Error::failed)?))))
    }
}

impl Filter for OnHost {
    fn accepts(&self) -> MemoryKind {
        if self.is_planned { MemoryKind::SYSTEM } else { MemoryKind::Any }
    }

    /// A picture that waits for the next takes a place of the queue, as a decoder has no surface to spare.
    fn queue_length(&self) -> usize {
        FRAME_QUEUE - usize::from(self.looks_ahead)
    }

    fn start(&mut self, run: &RunStart) {
        self.processor = None;
        self.alpha.forget();
        self.selector.start(run);
    }

    fn push(&mut self, mut frame: Frame, stage: &FilterStage) -> Result<()> {
        // A decoder cannot spare its surfaces for as long as neighbours are held.
        if self.selector.takes_apart(&frame.info) {
            frame = self.fetch(stage.worker, frame)?;
        }
        let tasks = self.selector.push(frame);
        self.render_all(tasks, stage)
    }

    fn finish(&mut self, stage: &FilterStage) -> Result<()> {
        let tasks = self.selector.finish();
        self.render_all(tasks, stage)
    }
}
