//! The filter that lays subtitles, a watermark, text and timecode on the finished pictures, wherever the filters have
//! left them.

mod eyes;
mod labels;
mod stamper;
mod watermark;

pub use watermark::read_picture;

use super::{Filter, FilterEntry, FilterStage, Models, Placement};
use crate::context::{OpenContext, VideoInfo, blame};
use crate::runtime::{Error, ErrorKind, Result};
use eyes::Eyes;
use framestay_core::overlay::Overlay;
use framestay_core::plan::{Failure, Request};
use framestay_core::settings::Settings;
use framestay_core::size::Size;
use framestay_core::time::Timestamp;
use framestay_interop::Frame;
use framestay_subtitles::{Lettering, Renderer};
use labels::TimecodeLabel;
use stamper::Stamper;
use std::time::Duration;

/// Fails for overlays that no route could draw.
pub fn check(settings: &Settings) -> Result<()> {
    if settings.burn_timecode || settings.text.is_some() {
        lettering(Size::new(640, 360), 20)?;
    }
    settings.watermark.as_deref().map_or(Ok(()), |path| watermark::read(path).map(drop))
}

fn lettering(size: Size, line_height: u32) -> Result<Lettering> {
    Lettering::new(size, line_height).map_err(|error| Error::new(ErrorKind::Unavailable, error))
}

/// The room between an overlay and the edge of a picture of this `size`.
fn margin(size: Size) -> u32 {
    size.width.min(size.height) / 30
}

pub struct Entry;

impl FilterEntry for Entry {
    fn placement(&self, _: &VideoInfo, request: Request) -> Option<Placement> {
        request.settings.has_overlays().then_some(Placement::Branch)
    }

    fn step(&self, settings: &Settings) -> Option<String> {
        let layers = [
            ("subtitles", settings.burn_subtitles.is_some()),
            ("watermark", settings.watermark.is_some()),
            ("text", settings.text.is_some()),
            ("timecode", settings.burn_timecode),
        ];
        let names: Vec<_> =
            layers.iter().filter(|(_, is_drawn)| *is_drawn).map(|(name, _)| *name).collect();
        Some(names.join(" + "))
    }

    fn open(
        &self,
        context: &OpenContext,
        _: &Models,
        _: usize,
    ) -> Result<Box<dyn Filter>, Failure> {
        Ok(Box::new(Overlays::open(context).map_err(blame(context.filter_part()))?))
    }
}

struct Overlays {
    subtitles: Option<Renderer>,
    /// Where the output's zero lies on the subtitles' timeline.
    start: Duration,
    /// What every frame has.
    still: Vec<Overlay>,
    timecode: Option<TimecodeLabel>,
    eyes: Eyes,
    stamper: Stamper,
}

impl Overlays {
    fn open(context: &OpenContext) -> Result<Self> {
        let settings = context.request.settings;
        let eyes = Eyes::new(context);
        let size = eyes.size();
        let script =
            if settings.burn_subtitles.is_some() { context.video.subtitles.as_ref() } else { None };
        let logo =
            settings.watermark.as_deref().map(|path| watermark::fitted(path, size)).transpose()?;
        let logo_width = logo.as_ref().map_or(0, |logo| logo.area.size.width + margin(size));

        let mut still: Vec<Overlay> = logo.map(|logo| [logo].into()).into_iter().collect();
        if let Some(text) = &settings.text {
            still.push(labels::text(text, context, size, logo_width)?);
        }
        Ok(Self {
            subtitles: script.map(Renderer::new).transpose().map_err(Error::failed)?,
            start: context.video.trim.start(),
            still,
            timecode: settings
                .burn_timecode
                .then(|| TimecodeLabel::new(context, size))
                .transpose()?,
            eyes,
            stamper: Stamper::new(context),
        })
    }

    /// What lies over a frame, from the lowest up.
    fn over(&mut self, frame: &Frame) -> Vec<Overlay> {
        let time = frame.info.time;
        let mut overlays = Vec::new();
        if let Some(renderer) = &mut self.subtitles {
            let ticks =
                time.ticks.saturating_add(Timestamp::from(self.start).ticks_of(time.time_base));
            overlays
                .push(renderer.render(Timestamp { ticks, ..time }.to_duration(), self.eyes.size()));
        }
        overlays.extend_from_slice(&self.still);
        if let Some(timecode) = &mut self.timecode {
            overlays.extend(timecode.at(time));
        }
        overlays.retain(|overlay| !overlay.is_empty());
        self.eyes.spread(overlays)
    }
}

impl Filter for Overlays {
    fn push(&mut self, frame: Frame, stage: &FilterStage) -> Result<()> {
        let frame = stage.worker.step(|| {
            let overlays = self.over(&frame);
            self.stamper.lay(&overlays, frame, stage.worker)
        })?;
        stage.send(frame)
    }
}
