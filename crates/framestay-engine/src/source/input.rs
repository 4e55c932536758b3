//! Opening the file, and learning all that a job must know of it beforehand.

use super::subtitles::{self, Charset, Loader};
use super::{Questions, Sampler, Survey, VideoInput, bars, pulldown, whole_frames};
use crate::context::VideoInfo;
use crate::demux::{
    Damage, EntryPoint, KeyframeIndex, Reader, Span, SpareReaders, Timeline, Timing, TrimRange,
    Window, long_cues, named_track,
};
use crate::runtime::{CancelToken, Error, Result, Warning};
use framestay_av::{Location, StreamKind};
use framestay_core::codec::Codec;
use framestay_core::crop::{Area, Crop};
use framestay_core::fields::{Deinterlace, FieldRule};
use framestay_core::plan::{Chain, Request, SinkKind};
use framestay_core::settings::Settings;
use framestay_core::timecode::Timecode;
use framestay_core::tracks::{SubtitleSource, TrackChoice};
use framestay_subtitles::Script;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

/// Video up to this height is searched for pulldown even if it is not flagged as interlaced, as careless
/// copies of DVDs are not. Above it, that would hold up the start of every ordinary job.
const STANDARD_DEFINITION: u32 = 576;

/// A constant rate that is this many times the video's has use for both fields. 30 and 29.97 are one rate.
const FASTER: f64 = 1.1;

/// What a job knows of its file.
#[derive(Clone)]
pub struct Input {
    pub location: Location,
    /// The input's name in messages.
    pub path: PathBuf,
    /// The stamp that the file had when it was opened.
    pub stamp: Option<Stamp>,
    pub video: VideoInput,
    /// The label of the video's first frame.
    timecode: Option<Timecode>,
    pub burn_in: Option<BurnIn>,
    pub trim: TrimRange,
    pub spare_readers: SpareReaders,
    /// The other streams that go into an output.
    pub side_streams: Vec<usize>,
    /// What is decoded around the pictures that are wanted, for the filters that look at a frame's neighbours.
    pub window: Window,
    /// How long before the trimmed range reading must begin for its subtitles.
    cue_lead: Duration,
    /// How long the output should turn out, if the file says.
    pub length: Option<Duration>,
    pub field_rule: FieldRule,
    /// Whether it looks telecined, and the job would leave that in.
    pub unwanted_pulldown: bool,
    /// About how many bytes of dynamic HDR metadata each of the output's frames gets.
    pub metadata_bytes: usize,
    /// Whether damage ends the job.
    strict: bool,
}

/// Subtitles that are drawn into the pictures. All are read first, so that no trimmed range can miss one.
#[derive(Clone)]
pub struct BurnIn {
    pub script: Arc<Script>,
    /// Their track, if they are the file's own.
    pub track: Option<usize>,
    /// How many could not be read.
    pub damaged: usize,
}

impl BurnIn {
    fn read(
        source: &SubtitleSource,
        charset: Charset,
        file: &Reader,
        video: &VideoInput,
        cancel: &CancelToken,
    ) -> Result<Self> {
        let mut loader = Loader::new(source, charset, file, video)?;
        subtitles::renderer(&loader.script)?;
        loader.read_all(cancel)?;
        let track = subtitles::track(source, file)?.map(|stream| stream.index);
        Ok(Self { script: loader.script, track, damaged: loader.damaged })
    }
}

/// A file's length and the time of its last change.
pub type Stamp = (u64, Option<SystemTime>);

/// `None` for a pipe or the like, which cannot be read twice.
pub fn stamp(location: &Location) -> Option<Stamp> {
    if let Location::Memory(_) = location {
        return Some(Stamp::default());
    }
    let file = location.name().metadata().ok()?;
    location.can_be_read_again().then(|| (file.len(), file.modified().ok()))
}

/// Opens a file's video.
pub fn find_video(
    location: impl Into<Location>,
    track: Option<usize>,
    cancel: &CancelToken,
) -> Result<(Reader, VideoInput)> {
    let mut reader = Reader::open(location)?;
    let video = match track {
        Some(index) => VideoInput::of(
            named_track(reader.streams(), StreamKind::Video, index)?.clone(),
            &mut reader,
            cancel,
        )?,
        None => VideoInput::inspect(&mut reader, cancel)?
            .ok_or_else(|| reader.error("it has no video"))?,
    };
    Ok((reader, video))
}

impl VideoInput {
    /// Opens a file's video as a job with these `settings` sees it, and surveys it unless an `earlier` run has.
    pub fn open(
        location: impl Into<Location>,
        settings: &Settings,
        earlier: Option<&Survey>,
        cancel: &CancelToken,
    ) -> Result<(Reader, Self)> {
        let location = location.into().as_set(settings);
        let (mut reader, video) = find_video(location, settings.video_track, cancel)?;
        let mut video = video.with_layers_joined(&mut reader, settings, cancel)?;
        let leaves_fields = settings.keeps_pictures() || settings.deinterlace == Deinterlace::Off;
        let questions =
            Questions { largest: !settings.preserve, scan: settings.detelecine || !leaves_fields };
        let survey = match earlier {
            Some(survey) => survey.clone(),
            // Of a copy, only MP4's tag for broadcast HEVC depends on what comes later.
            None if settings.copies_video()
                && !(video.is_mpeg_ts_or_ps && video.stream.codec == "hevc") =>
            {
                Survey::default()
            }
            None => Survey::take(&mut reader, &video, questions, cancel)?,
        };
        video.adopt(&survey)?;
        video.lay_out(&reader, settings)?;
        video.settle_rate(settings.input_fps, &mut reader)?;
        Ok((reader, video))
    }
}

/// The part inside the black bars, of the part of the stored picture that is shown.
fn find_picture(
    reader: &Reader,
    video: &VideoInput,
    trim: TrimRange,
    cancel: &CancelToken,
) -> Result<Area> {
    let sampler = Sampler::new(reader, video, trim, cancel)?.ok_or_else(|| {
        reader.error(
            "finding black bars needs a file that can be read twice; give the crop in numbers",
        )
    })?;
    bars::find(sampler, video.source.shown.size)
}

/// Makes an automatic crop the one that these settings' trimmed range gives, for jobs that each take a part of that.
pub fn settle_crop(
    settings: &mut Settings,
    reader: &Reader,
    video: &VideoInput,
    cancel: &CancelToken,
) -> Result<()> {
    if settings.crop == Some(Crop::Auto) {
        let trim = TrimRange::new(video.origin(reader), settings.start, settings.duration);
        let source = &video.source;
        let picture = find_picture(reader, video, trim, cancel)?;
        settings.crop = Some(Crop::Area(source.orientation.to_upright(picture, source.shown.size)));
    }
    Ok(())
}

/// Settles the crop as [`settle_crop`] does, and gives the survey of the video if that had to be opened for it.
pub fn settle_crop_in(
    location: &Location,
    settings: &mut Settings,
    cancel: &CancelToken,
) -> Result<Option<Survey>> {
    if settings.crop != Some(Crop::Auto) {
        return Ok(None);
    }
    let (reader, video) = VideoInput::open(location, settings, None, cancel)?;
    settle_crop(settings, &reader, &video, cancel)?;
    Ok(Some(video.survey))
}

impl Input {
    /// Opens the input, with the survey of an `earlier` run of the job if there was one. The reader is at the file's
    /// start, until [`start_with`](Self::start_with).
    pub fn open(
        location: &Location,
        request: Request,
        models: Option<Chain>,
        earlier: Option<&Survey>,
        cancel: &CancelToken,
    ) -> Result<(Self, Reader)> {
        let settings = request.settings;
        let stamp = stamp(location);
        let (reader, mut video) = VideoInput::open(location, settings, earlier, cancel)?;
        let location = reader.location();
        if matches!(request.sink, SinkKind::Tensors { .. }) {
            video.keep_rgb_exact();
        }

        let origin = video.origin(&reader);
        let mut trim = TrimRange::new(origin, settings.start, settings.duration);
        if earlier.is_none() && wants_whole_frames(request) {
            video.survey.trim = Some(whole_frames::widen(&reader, &video, trim, cancel)?);
        }
        if let Some(ticks) = video.survey.trim {
            trim = TrimRange::between(origin, ticks);
        }
        let length = trim.expected_length(video.length(&reader));
        let frames = length
            .zip(video.stream.frame_rate)
            .map(|(length, rate)| (length.as_secs_f64() * rate.value()) as u64);
        video.source.frames = frames.or(video.source.frames);
        video.source.models = models;

        if settings.crop == Some(Crop::Auto) {
            video.source.shown =
                find_picture(&reader, &video, trim, cancel)?.within(video.source.shown);
        }
        let source = &video.source;
        let suspect = source.fields.is_some() || source.format.size.height <= STANDARD_DEFINITION;
        let matters = matches!(request.sink, SinkKind::File(_))
            && !settings.detelecine
            && !settings.keeps_pictures();
        let unwanted_pulldown =
            suspect && matters && pulldown::is_telecined(&reader, &video, trim, cancel)?;

        let charset = Charset::of(settings)?;
        let burn_in = settings.burn_subtitles.as_ref();
        let burn_in = burn_in
            .map(|source| BurnIn::read(source, charset, &reader, &video, cancel))
            .transpose()?;

        let field_rule = field_rule(&video, trim, request);
        let keeps_subtitles = matches!(request.sink, SinkKind::File(_))
            && settings.subtitle_tracks != TrackChoice::None;
        let cue_lead =
            if keeps_subtitles { long_cues::lead(&reader, trim)? } else { Duration::ZERO };

        let input = Self {
            location: location.clone(),
            path: location.name().to_owned(),
            stamp,
            timecode: video.timecode(&reader),
            video,
            burn_in,
            trim: trim.at_speed(settings.speed),
            spare_readers: SpareReaders::default(),
            side_streams: Vec::new(),
            window: Window::default(),
            cue_lead,
            length,
            field_rule,
            unwanted_pulldown,
            metadata_bytes: 0,
            strict: settings.strict,
        };
        Ok((input, reader))
    }

    /// Takes on the filters' `window`, and moves the reader from the file's start to where decoding must begin.
    pub fn start_with(
        &mut self,
        window: Window,
        reader: &mut Reader,
        cancel: &CancelToken,
    ) -> Result<()> {
        self.window = window;
        self.seek_to_start(reader, cancel)?;
        tracing::debug!("the input is open");
        Ok(())
    }

    fn seek_to_start(&self, reader: &mut Reader, cancel: &CancelToken) -> Result<()> {
        self.video.seek(reader, self.trim, self.window.preroll.max(self.cue_lead), cancel)
    }

    pub fn video_info(&self) -> VideoInfo {
        let video = &self.video;
        let facts = &video.source;
        VideoInfo {
            name: self.path.clone(),
            facts: facts.clone(),
            timing: Timing::of(&video.stream),
            field_rule: self.field_rule,
            trim: self.trim,
            container_area: video.geometry(facts.format, facts.pixel_aspect).shown,
            original: Some(video.original),
            timecode: self.timecode,
            since_first_frame: self.trim.zero().ticks.saturating_sub(video.start.unwrap_or(0)),
            subtitles: self.burn_in.as_ref().map(|burn_in| Arc::clone(&burn_in.script)),
            metadata_bytes: self.metadata_bytes,
        }
    }

    /// An error that names the file.
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::input(&self.path, cause)
    }

    pub fn damage(&self) -> Damage {
        Damage::new(&self.path, self.trim, self.strict)
    }

    pub fn keyframe_index(&self) -> Result<KeyframeIndex> {
        KeyframeIndex::open(&self.location, &self.video.stream, self.trim, self.video.first_pts())
    }

    /// What has been assumed of the video, which the user should know.
    pub fn assumptions(&self) -> Vec<Warning> {
        let video = &self.video;
        let mut warnings = Vec::new();
        if video.has_assumed_rate {
            let rate = Timing::of(&video.stream).rate.value();
            let kind = if self.location.is_sequence() { "sequence" } else { "raw stream" };
            warnings.push(format!(
                "the {kind} states no frame rate, so {rate} frames a second are assumed; --input-fps gives the right one"
            ));
        }
        if video.survey.ending.is_some() {
            warnings.push(
                "the last frame's time is far past the rest of the file and is taken to be wrong, so that frame \
                 follows the one before it".into(),
            );
        }
        warnings.into_iter().map(Warning::Advice).collect()
    }

    /// Whether it is a file, rather than a pipe or the like.
    pub fn can_be_read_again(&self) -> bool {
        self.stamp.is_some()
    }

    /// Fails unless reading it again would give the same.
    pub fn check_unchanged(&self) -> Result<()> {
        match self.stamp {
            None => Err(self.error("it cannot be read a second time")),
            first if first != stamp(&self.location) => {
                Err(self.error("it has changed since the job began"))
            }
            _ => Ok(()),
        }
    }

    /// A fresh reader where decoding for `span` begins, and the keyframe that it is at if the span names one.
    pub fn read_again(
        &self,
        span: Span,
        cancel: &CancelToken,
    ) -> Result<(Reader, Option<EntryPoint>)> {
        self.check_unchanged()?;
        let Some(keyframe) = span.keyframe else {
            let mut reader = Reader::open(&self.location)?;
            self.seek_to_start(&mut reader, cancel)?;
            return Ok((reader, None));
        };

        let stream = &self.video.stream;
        let mut reader =
            self.spare_readers.take().map_or_else(|| Reader::open(&self.location), Ok)?;
        keyframe.go_to(&mut reader, stream, cancel)?;
        let timeline = Timeline::new(self.trim, stream.time_base);
        Ok((reader, Some(EntryPoint::indexed(keyframe, timeline))))
    }

    /// The timing of the pictures, as the filters make them.
    pub fn picture_timing(&self) -> Timing {
        Timing::of(&self.video.stream).after(self.field_rule)
    }
}

/// Whether the output is for editing programs. A constant rate has whole frames anyway.
fn wants_whole_frames(Request { settings, sink }: Request) -> bool {
    matches!(settings.named_codec(), Some(Codec::Prores | Codec::Dnxhr))
        && matches!(sink, SinkKind::File(_) | SinkKind::Discard)
        && settings.fps.is_none()
}

fn field_rule(
    video: &VideoInput,
    trim: TrimRange,
    Request { settings, sink }: Request,
) -> FieldRule {
    let rule = settings.field_rule(video.cadence(trim));
    // A keyframe that may have fields needs the frame before it, and so a whole group of pictures more. A reader
    // pays that only for video that is known to have fields, or is broadcast.
    let is_progressive = video.source.fields.is_none() && !video.is_mpeg_ts_or_ps;
    let is_automatic = rule == FieldRule::Deinterlace(Deinterlace::Auto);
    if is_automatic && is_progressive && matches!(sink, SinkKind::Tensors { .. }) {
        return FieldRule::Deinterlace(Deinterlace::Off);
    }

    let fps = if sink == SinkKind::Pictures { None } else { settings.fps_in_source() };
    let least = Timing::of(&video.stream).rate.value() * FASTER;
    let is_faster = fps.is_some_and(|fps| fps.fraction().value() > least);
    // Naming a field order leaves the number of pictures automatic.
    let only_names_order = rule == FieldRule::Deinterlace(Deinterlace::Frame)
        && settings.deinterlace == Deinterlace::Auto;
    if only_names_order && is_faster && video.survey.first.is_some() {
        return FieldRule::Deinterlace(Deinterlace::Field);
    }
    rule.for_scan(video.survey.scan, is_faster)
}
