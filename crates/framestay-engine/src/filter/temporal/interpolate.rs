//! The filter that makes each frame of a constant rate out of the two finished pictures around it.

use super::Around;
use super::place::{Layer, Place};
use crate::context::{MemoryKind, OpenContext, VideoInfo};
use crate::filter::models::PhaseModel;
use crate::filter::{Filter, FilterEntry, FilterStage, Models, Placement, Position, RunStart};
use crate::runtime::{Result, StageId};
use framestay_core::cfr::CfrConverter;
use framestay_core::dynamic_hdr::DynamicHdr;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{Failure, Request};
use framestay_core::settings::{Bridge, Settings};
use framestay_core::time::Timestamp;
use framestay_gpu::GpuPixels;
use framestay_interop::{Frame, FrameInfo};
use framestay_temporal::{cpu, gpu};
use std::time::Duration;

pub struct Interpolation;

impl FilterEntry for Interpolation {
    fn placement(&self, video: &VideoInfo, request: Request) -> Option<Placement> {
        video.longest_interpolated(request).map(|_| Placement::Branch)
    }

    fn step(&self, settings: &Settings) -> Option<String> {
        Some(match settings.interpolation_model.as_ref().and_then(|path| path.file_name()) {
            Some(name) => format!("interpolate {}", name.display()),
            None => "interpolate".into(),
        })
    }

    fn open(
        &self,
        context: &OpenContext,
        models: &Models,
        frames_held: usize,
    ) -> Result<Box<dyn Filter>, Failure> {
        let OpenContext { video, request, route, .. } = *context;
        let terms = video.cfr(request).zip(video.longest_interpolated(request));
        let (cfr, longest) = terms.expect("the filter has a place only in such a job");
        let (format, bridge) = match Around::Interpolator.format(context, route.target.format) {
            Some(with_margins) => (with_margins, Bridge::Copy),
            None => (route.target.format, route.edges.out_of_filters),
        };
        Ok(Box::new(Interpolator {
            place: Place::open(context, format, bridge, frames_held)?,
            model: PhaseModel::open(context, models, format)?,
            cfr,
            longest,
            format: None,
            position: Position::default(),
            shown: None,
            metadata: Default::default(),
        }))
    }
}

struct Interpolator {
    place: Place<gpu::Interpolator, cpu::Interpolator>,
    model: Option<PhaseModel>,
    cfr: CfrConverter,
    /// A picture is held if the next comes later than this.
    longest: Duration,
    /// The format that the worker is made for.
    format: Option<PictureFormat>,
    /// The place after the frames that have been sent.
    position: Position,
    /// The last picture that was loaded, while its frames wait for the next.
    shown: Option<FrameInfo>,
    /// The dynamic metadata of the last two pictures that were loaded.
    metadata: [DynamicHdr; 2],
}

impl Interpolator {
    fn load(&mut self, picture: &Frame) -> Result<()> {
        let format = picture.info.format;
        if self.format != Some(format) {
            self.place.renew(
                |kernels| gpu::Interpolator::new(kernels, format),
                || cpu::Interpolator::new(format),
            )?;
            self.format = Some(format);
        }
        self.metadata = [std::mem::take(&mut self.metadata[1]), picture.dynamic_hdr.clone()];
        self.place.read(picture, gpu::Interpolator::load, cpu::Interpolator::load)
    }

    /// Sends the frame at a `phase`, which a model may have `made`. It has the metadata of the nearer picture.
    fn send(
        &mut self,
        info: FrameInfo,
        phase: f32,
        made: Option<Frame>,
        stage: &FilterStage,
    ) -> Result<()> {
        let pixels = made.as_ref().and_then(|frame| frame.gpu_pixels().ok());
        let planes = made.as_ref().and_then(|frame| frame.planes().ok());
        let memory = stage.worker.step(|| {
            self.place.write_reading(
                Layer::Picture(info.format),
                pixels,
                |worker, pass, target| {
                    worker.make(pass, phase, pixels.map(GpuPixels::buffer), target)
                },
                |worker, target| worker.make(phase, planes.as_deref(), target),
            )
        })?;
        let dynamic_hdr = self.metadata[usize::from(phase >= 0.5)].clone();
        stage.send(Frame { info, memory, alpha: None, dynamic_hdr })
    }

    /// Sends the frames of the waiting picture, on its way to the one at `next`.
    fn send_moving(&mut self, next: Timestamp, stage: &FilterStage) -> Result<()> {
        let Some(shown) = self.shown.take() else { return Ok(()) };
        let ends = [shown.time, next];
        for (info, after) in self.position.frames_of(shown, Some(self.cfr)) {
            let phase = self.cfr.phase(info.time, ends);
            let mut made = None;
            if let Some(model) = &mut self.model
                && 0.0 < phase
                && phase < 1.0
            {
                let step = self.cfr.phase_step(ends);
                made = Some(stage.worker.step_for(StageId::Model, || model.make(phase, step))?);
            }
            self.send(info, phase, made, stage)?;
            self.position = after;
        }
        Ok(())
    }

    /// Sends the waiting picture as it is, to be repeated for as long as it lasts.
    fn send_held(&mut self, stage: &FilterStage) -> Result<()> {
        let Some(shown) = self.shown.take() else { return Ok(()) };
        self.position = self.position.after(shown.time, shown.duration, Some(self.cfr));
        self.send(shown, 1.0, None, stage)
    }
}

impl Filter for Interpolator {
    fn accepts(&self) -> MemoryKind {
        self.place.memory()
    }

    fn start(&mut self, run: &RunStart) {
        self.position = run.position;
        self.shown = None;
    }

    fn push(&mut self, picture: Frame, stage: &FilterStage) -> Result<()> {
        let info = picture.info;
        let leads_here = |shown: FrameInfo| {
            let gap = info.time.to_duration().saturating_sub(shown.time.to_duration());
            shown.format == info.format && gap <= self.longest
        };
        if !self.shown.is_some_and(leads_here) {
            self.send_held(stage)?;
        }
        stage.worker.step(|| self.load(&picture))?;
        if let Some(model) = &mut self.model {
            stage.worker.step_for(StageId::Model, || model.load(&picture))?;
        }
        drop(picture);
        self.send_moving(info.time, stage)?;
        self.shown = (info.duration.ticks > 0).then_some(info);
        Ok(())
    }

    fn finish(&mut self, stage: &FilterStage) -> Result<()> {
        self.send_held(stage)
    }
}
