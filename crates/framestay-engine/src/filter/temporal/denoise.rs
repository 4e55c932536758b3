//! The filter that denoises the source's frames, before any field is taken out of them.

use super::Around;
use super::place::{Layer, Place};
use crate::context::{MemoryKind, OpenContext, VideoInfo};
use crate::demux::Window;
use crate::filter::{Filter, FilterEntry, FilterStage, Models, Placement, RunStart};
use crate::runtime::Result;
use framestay_core::dynamic_hdr::DynamicHdr;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{Failure, Request};
use framestay_core::settings::{Bridge, Denoise, Settings};
use framestay_core::time::Timestamp;
use framestay_interop::{Frame, FrameInfo, Memory};
use framestay_temporal::{REACH, cpu, gpu};
use std::collections::VecDeque;
use std::time::Duration;

pub struct Denoising;

fn window(video: &VideoInfo) -> Window {
    Window::of_frames(REACH, REACH, video.timing)
}

impl FilterEntry for Denoising {
    fn placement(&self, video: &VideoInfo, request: Request) -> Option<Placement> {
        request.settings.denoise.map(|_| Placement::Trunk(window(video)))
    }

    fn step(&self, settings: &Settings) -> Option<String> {
        settings.denoise.map(|strength| format!("denoise {strength}"))
    }

    fn open(
        &self,
        context: &OpenContext,
        _: &Models,
        frames_held: usize,
    ) -> Result<Box<dyn Filter>, Failure> {
        let video = context.video;
        let settings = context.request.settings;
        let is_flagged = settings.field_order.or(video.facts.fields).is_some();
        let own = video.facts.format;
        let format = Around::Denoiser.format(context, own).unwrap_or(own);
        Ok(Box::new(Denoiser {
            place: Place::open(context, format, Bridge::Copy, frames_held)?,
            strength: match settings.denoise {
                Some(Denoise::Light) => 0.6,
                Some(Denoise::Strong) => 1.6,
                _ => 1.0,
            },
            has_fields: is_flagged || video.field_rule.applies_to(None),
            preroll: window(video).preroll,
            format: None,
            loaded: 0,
            sent: VecDeque::new(),
            waiting: VecDeque::new(),
        }))
    }
}

struct Denoiser {
    place: Place<gpu::Denoiser, cpu::Denoiser>,
    /// What the measured noise is multiplied by.
    strength: f32,
    has_fields: bool,
    /// How far back a neighbour may lie. One that is older is not decoded where a job begins or is cut.
    preroll: Duration,
    /// The format that the worker is made for, and the frames that it has been given.
    format: Option<PictureFormat>,
    loaded: usize,
    /// The last frames loaded: the times of some that have been sent, and then all that wait, with their transparency and
    /// their metadata.
    sent: VecDeque<Timestamp>,
    waiting: VecDeque<(FrameInfo, Option<Memory>, DynamicHdr)>,
}

impl Denoiser {
    fn load(&mut self, frame: Frame) -> Result<()> {
        let format = frame.info.format;
        if self.format != Some(format) {
            let Self { has_fields, strength, .. } = *self;
            self.place.renew(
                |kernels| gpu::Denoiser::new(kernels, format, has_fields, strength),
                || cpu::Denoiser::new(format, has_fields, strength),
            )?;
            self.format = Some(format);
            self.loaded = 0;
            self.sent.clear();
        }
        self.place.read(&frame, gpu::Denoiser::load, cpu::Denoiser::load)?;
        self.loaded += 1;
        self.waiting.push_back((frame.info, frame.alpha, frame.dynamic_hdr));
        Ok(())
    }

    /// Sends frames until no more than so many are `left` waiting.
    fn send_until(&mut self, left: usize, stage: &FilterStage) -> Result<()> {
        while self.waiting.len() > left
            && let Some((info, alpha, dynamic_hdr)) = self.waiting.pop_front()
        {
            let earliest = info
                .time
                .ticks
                .saturating_sub(Timestamp::from(self.preroll).ticks_of(info.time.time_base));
            self.sent.retain(|time| time.ticks >= earliest);
            let number = self.loaded - self.waiting.len() - 1;
            let window = number - self.sent.len()..self.loaded;
            let memory = stage.worker.step(|| {
                self.place.write(
                    Layer::Picture(info.format),
                    |worker, pass, target| worker.make(pass, number, window.clone(), target),
                    |worker, target| worker.make(number, window.clone(), target),
                )
            })?;

            if self.sent.len() == REACH {
                self.sent.pop_front();
            }
            self.sent.push_back(info.time);
            stage.send(Frame { info, memory, alpha, dynamic_hdr })?;
        }
        Ok(())
    }
}

impl Filter for Denoiser {
    fn accepts(&self) -> MemoryKind {
        self.place.memory()
    }

    fn start(&mut self, _: &RunStart) {
        self.sent.clear();
        self.waiting.clear();
    }

    fn push(&mut self, frame: Frame, stage: &FilterStage) -> Result<()> {
        if self.format != Some(frame.info.format) {
            self.finish(stage)?;
        }
        stage.worker.step(|| self.load(frame))?;
        self.send_until(REACH, stage)
    }

    fn finish(&mut self, stage: &FilterStage) -> Result<()> {
        self.send_until(0, stage)
    }
}
