//! The filter that finds the subject of each finished picture, and makes the rest transparent or replaces it.

use super::background::Backdrop;
use super::place::{Layer, Place};
use crate::context::{MemoryKind, OpenContext, VideoInfo, blame};
use crate::filter::models::MaskModel;
use crate::filter::{Filter, FilterEntry, FilterStage, Models, Placement, Position, RunStart};
use crate::runtime::{Result, StageId, Worker};
use framestay_core::background::Background;
use framestay_core::cfr::CfrConverter;
use framestay_core::plan::{Failure, Request};
use framestay_core::settings::{Bridge, Settings};
use framestay_core::time::Timestamp;
use framestay_interop::{Frame, FrameInfo};
use framestay_temporal::{EARLIER_MASKS, cpu, gpu};
use std::collections::VecDeque;
use std::time::Duration;

pub struct Masking;

impl FilterEntry for Masking {
    fn placement(&self, _: &VideoInfo, request: Request) -> Option<Placement> {
        request.settings.mask.is_some().then_some(Placement::Branch)
    }

    fn step(&self, settings: &Settings) -> Option<String> {
        let name = settings.mask.as_ref()?.path()?.file_name()?;
        Some(format!("mask {}", name.display()))
    }

    fn open(
        &self,
        context: &OpenContext,
        models: &Models,
        frames_held: usize,
    ) -> Result<Box<dyn Filter>, Failure> {
        let OpenContext { video, request, route, .. } = *context;
        let format = route.target.format;
        let feeds_interpolator = video.longest_interpolated(request).is_some();
        let bridge = if feeds_interpolator { Bridge::Copy } else { route.edges.out_of_filters };
        let model = MaskModel::open(context, models)?;
        let mut place = Place::open(context, format, bridge, frames_held)?;
        place
            .renew(
                |kernels| gpu::Matte::new(kernels, format, model.size()),
                || cpu::Matte::new(format, model.size()),
            )
            .map_err(blame(context.filter_part()))?;

        let behind = match &request.settings.background {
            None if route.target.alpha => Behind::Nothing,
            Some(Background::Blur) => Behind::Blur,
            other => Behind::Backdrop(
                Backdrop::open(context, other.as_ref().unwrap_or(&Background::GREEN))?.into(),
            ),
        };
        let preroll = video.mask_preroll();
        let has_video = matches!(&behind, Behind::Backdrop(backdrop) if backdrop.is_video());
        let cfr = if has_video && !feeds_interpolator { video.cfr(request) } else { None };
        Ok(Box::new(Masker {
            cfr,
            position: Position::default(),
            place,
            model,
            behind,
            feeds_interpolator,
            preroll,
            earlier: VecDeque::new(),
        }))
    }
}

/// What the subject has behind it.
enum Behind {
    Nothing,
    Blur,
    Backdrop(Box<Backdrop>),
}

struct Masker {
    place: Place<gpu::Matte, cpu::Matte>,
    model: MaskModel,
    behind: Behind,
    /// Whether the next filter also takes the pictures that are not shown.
    feeds_interpolator: bool,
    /// The output's constant rate, if a background video must go on playing while a picture is repeated.
    cfr: Option<CfrConverter>,
    /// The place after the frames that have been sent at the rate of `cfr`.
    position: Position,
    /// How far back an earlier mask may lie. One that is older is not made where a job begins or is cut.
    preroll: Duration,
    /// The times of the last masks.
    earlier: VecDeque<Timestamp>,
}

impl Masker {
    fn fit(&mut self, picture: &Frame, mask: &Frame) -> Result<()> {
        let time = picture.info.time;
        let earliest =
            time.ticks.saturating_sub(Timestamp::from(self.preroll).ticks_of(time.time_base));
        self.earlier.retain(|earlier| earlier.ticks >= earliest);
        let earlier = self.earlier.len();
        if earlier == EARLIER_MASKS {
            self.earlier.pop_front();
        }
        self.earlier.push_back(time);

        self.place.read(picture, gpu::Matte::load, cpu::Matte::load)?;
        self.place.read(
            mask,
            |matte, pass, mask| matte.fit(pass, mask, earlier),
            |matte, mask| matte.fit(mask, earlier),
        )
    }

    fn compose(&mut self, info: FrameInfo, worker: &Worker) -> Result<Frame> {
        let picture = Layer::Picture(info.format);
        match &mut self.behind {
            Behind::Nothing => {
                let memory = self.place.write(
                    picture,
                    gpu::Matte::write_picture,
                    cpu::Matte::write_picture,
                )?;
                let alpha = self.place.write(
                    Layer::Alpha(info.format),
                    gpu::Matte::write_alpha,
                    cpu::Matte::write_alpha,
                )?;
                return Ok(Frame { alpha: Some(alpha), ..Frame::new(info, memory) });
            }
            Behind::Backdrop(backdrop) => {
                if let Some(frame) = backdrop.next_at(info, worker)? {
                    self.place.read(
                        &frame,
                        gpu::Matte::load_background,
                        cpu::Matte::load_background,
                    )?;
                }
            }
            Behind::Blur => {}
        }
        Ok(Frame::new(info, self.place.write(picture, gpu::Matte::compose, cpu::Matte::compose)?))
    }
}

impl Filter for Masker {
    fn accepts(&self) -> MemoryKind {
        self.place.memory()
    }

    fn start(&mut self, run: &RunStart) {
        self.position = run.position;
        self.earlier.clear();
    }

    fn push(&mut self, picture: Frame, stage: &FilterStage) -> Result<()> {
        let worker = stage.worker;
        let info = picture.info;
        let mask = worker.step_for(StageId::Model, || self.model.find(&picture))?;
        worker.step(|| self.fit(&picture, &mask))?;
        drop(picture);
        if info.duration.ticks == 0 && !self.feeds_interpolator {
            return Ok(());
        }
        if self.cfr.is_none() {
            return stage.send(worker.step(|| self.compose(info, worker))?);
        }
        for (info, after) in self.position.frames_of(info, self.cfr) {
            stage.send(worker.step(|| self.compose(info, worker))?)?;
            self.position = after;
        }
        Ok(())
    }
}
