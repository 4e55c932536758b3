//! The video of a file that is open for playing.

use super::Waker;
use crate::{CancelToken, Settings};
use framestay::{Result, Size, Timecode};
use framestay_av::{Presentation, Stream, StreamKind};
use framestay_core::panes::Panes;
use framestay_core::plan::{Request, SinkKind, Target};
use framestay_core::sphere::Sphere;
use framestay_core::time::Fraction;
use framestay_engine::demux::Reader;
use framestay_engine::filter::Models;
use framestay_engine::pipeline::{Backends, JobSpec};
use framestay_engine::sink::kept_presentation;
use framestay_engine::source::{FrameIndex, Input, Seeker, settle_crop_in};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

/// A video track, with the settings that its pictures are made with.
pub struct Video {
    /// How the pictures are processed. No start is set, so times count from the start of the file.
    pub settings: Settings,
    /// The size of its pictures, once they are processed.
    pub size: Size,
    /// How those pictures lie around a viewer.
    pub(super) sphere: Arc<Sphere>,
    /// What is wrong with the video's projection, if it is flat for that reason.
    pub(super) sphere_fault: Option<String>,
    pub(super) models: Models,
    pub(super) input: Input,
    pub(super) seeker: Arc<Seeker>,
    /// The rate that a timecode track counts at, which a variable frame rate's mean is not.
    timecode_rate: Option<Fraction>,
    /// The outer one is set when the counting of frames begins, and the inner one when it has ended.
    frames: OnceLock<Arc<OnceLock<Result<FrameIndex>>>>,
    closed: CancelToken,
}

impl Video {
    /// `end` is the time in the file at which its pictures stop.
    pub(super) fn open(
        path: &Path,
        mut settings: Settings,
        end: Option<Duration>,
    ) -> Result<(Self, Reader)> {
        let closed = CancelToken::new();
        let sink = SinkKind::Screen { is_hdr: false };
        let survey = settle_crop_in(&path.into(), &mut settings, &closed)?;
        settings.start = Duration::ZERO;
        settings.duration = end;
        let models = Models::open(&settings)?;
        let job = JobSpec::new(&settings, sink, &Backends::default()).with_models(&models);
        let (input, file) = job.open_input(&path.into(), survey.as_ref(), &closed)?;
        let target = Target::new(&input.video.source, Request { settings: &settings, sink })?;
        let size = target.format.size;
        let Presentation { projection, stereo, .. } = kept_presentation(&input, &settings, &target);
        let sphere =
            projection.map(|projection| Sphere::new(&projection, stereo, size)).transpose();
        let sphere_fault = sphere.as_ref().err().cloned();
        let screen =
            || Sphere::screen(eye_aspect(&target, input.video.source.joins_layers), stereo);
        let sphere = Arc::new(sphere.ok().flatten().unwrap_or_else(screen));
        let seeker = Arc::new(Seeker::open(&input)?);
        let is_timecode = |stream: &&Arc<Stream>| {
            stream.kind == StreamKind::Data && stream.tags.get("timecode").is_some()
        };
        let timecode_rate =
            file.streams().iter().find(is_timecode).and_then(|stream| stream.frame_rate);
        Ok((
            Self {
                settings,
                size,
                sphere,
                sphere_fault,
                models,
                input,
                seeker,
                timecode_rate,
                frames: OnceLock::new(),
                closed,
            },
            file,
        ))
    }

    /// The track's place among all of the file's.
    pub fn track(&self) -> usize {
        self.input.video.stream.index
    }

    /// The upright picture's size in stored pixels, which is what a crop counts in.
    pub fn stored_size(&self) -> Size {
        let source = &self.input.video.source;
        source.orientation.turn(source.shown.size)
    }

    /// How many pictures are played in a second, at the speed of the settings.
    #[cfg(target_os = "linux")]
    pub fn picture_rate(&self) -> f64 {
        let own = self.input.picture_timing().rate.value() * self.settings.speed.fraction().value();
        self.settings.fps.map_or(own, |fps| fps.fraction().value())
    }

    /// The static metadata of the pictures once they are PQ. SDR video has none.
    #[cfg(target_os = "linux")]
    pub fn hdr_metadata(&self) -> Option<framestay_core::color::HdrMetadata> {
        let source = &self.input.video.source;
        let request = Request { settings: &self.settings, sink: SinkKind::Screen { is_hdr: true } };
        let target = Target::new(source, request).ok()?;
        target.format.color.transfer.is_hdr().then_some(target.hdr)
    }

    /// The codec, the size, the samples and the rate.
    pub fn description(&self) -> String {
        let source = &self.input.video.source;
        let rate = self.input.picture_timing().rate.value();
        let format = source.format;
        let rate = (rate * 1000.0).round() / 1000.0;
        let codec = &source.codec;
        let transfer = format.color.transfer;
        format!("{codec} {}, {} {transfer}, {rate} fps", format.size, format.pixel)
    }

    /// The file's own label for the frame at `time`. Without any, labels count from midnight.
    pub fn timecode_at(&self, time: Duration) -> Timecode {
        let info = self.input.video_info();
        info.source_timecode_at(time.into(), [self.timecode_rate.unwrap_or(info.timing.rate); 2])
    }

    /// The index of the frame at `time`, from 0. A variable rate leaves no way but to count, which the first call starts
    /// on a thread. Until that calls `wake`, there is none.
    pub fn frame_at(&self, time: Duration, wake: &Waker) -> Option<Result<usize>> {
        let start_counting = || {
            let frames = Arc::new(OnceLock::new());
            let result = Arc::clone(&frames);
            let input = self.input.clone();
            let closed = self.closed.clone();
            let wake = Arc::clone(wake);
            thread::spawn(move || {
                result.get_or_init(|| FrameIndex::of(&input, &closed));
                wake();
            });
            frames
        };
        let frames = self.frames.get_or_init(start_counting).get()?;
        Some(frames.as_ref().map(|frames| frames.at(time)).map_err(Clone::clone))
    }
}

/// The shape of each eye's picture in flat video. Films often squeeze both into a frame of that shape, which the frame's
/// own gives away: whole eyes would make it wider or taller than a film is. The layers of MV-HEVC always `are_whole`.
fn eye_aspect(target: &Target, are_whole: bool) -> f32 {
    const FILM_SHAPES: RangeInclusive<f32> = 1.3..=2.45;
    let Size { width, height } = target.format.size;
    let frame = width as f32 / height as f32;
    let is_squeezed = !are_whole && FILM_SHAPES.contains(&frame);
    let Panes { across, down } = target.panes;
    if is_squeezed { frame } else { frame * down.eyes as f32 / across.eyes as f32 }
}

impl Drop for Video {
    fn drop(&mut self) {
        self.closed.cancel();
    }
}
