//! The job of showing what a conversion would do, on a few seconds of it.
//!
//! The sample is converted for real, so that its time, its size and its encoder's marks are the job's. A second,
//! plain conversion of the same frames then shows the middle of both side by side.

mod estimate;
mod split;

pub use estimate::Estimate;

use crate::destination::{Destination, Inputs};
use crate::reporter::Observer;
use crate::{
    CancelToken, Codec, ColorTarget, Container, Conversion, Effort, Error, Fallback, FilterChoice,
    Hwaccel, Moments, Progress, ProjectionChoice, Rate, Report, Result, Route, Settings, SizeLimit,
    StereoChoice, Stills, VideoFormat,
};
use estimate::{Extent, Sample};
use framestay_av::Location;
use framestay_engine::demux::{Reader, Timing, TrimRange};
use framestay_engine::runtime::JobStats;
use framestay_engine::source::{VideoInput, find_video, settle, settle_crop};
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

const USUAL_LENGTH: Duration = Duration::from_secs(3);
const FRAMES_FOR_AN_ESTIMATE: u64 = 10;
/// The split clip's own encoding should not show.
const FAITHFUL: Rate = Rate::Crf(14.0);

/// A short clip or a picture, with the source on the left and a conversion's result on the right. Nothing happens
/// until [`run`](Self::run).
#[must_use = "a preview does nothing until it is run"]
pub struct Preview<'a> {
    input: PathBuf,
    output: PathBuf,
    settings: Settings,
    at: Option<Duration>,
    length: Option<Duration>,
    overwrite: bool,
    /// Files that went into the settings, and that may not be replaced.
    tools: Vec<PathBuf>,
    observer: Observer<'a>,
}

/// What a preview found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PreviewReport {
    /// The version of this format.
    pub version: u32,
    /// The sample's frames.
    pub frames: u64,
    /// The video that goes in.
    pub input: VideoFormat,
    /// The video that the job would make.
    pub output: VideoFormat,
    /// The way that the sample's frames took.
    #[serde(flatten)]
    pub route: Route,
    /// What was done to the pictures, in order.
    pub picture: Vec<String>,
    /// The whole job.
    pub estimate: Estimate,
    /// Each step down.
    pub fallbacks: Vec<Fallback>,
    /// What the user should know about the job.
    pub warnings: Vec<String>,
}

impl<'a> Preview<'a> {
    /// A preview of converting `input` with `settings`, whose start and duration are the whole job's. `output` ends
    /// in `.png`, or as the job's own output would.
    pub fn new(input: impl Into<PathBuf>, output: impl Into<PathBuf>, settings: Settings) -> Self {
        let input = input.into();
        let output = output.into();
        let observer = Observer::default();
        Self {
            input,
            output,
            settings,
            at: None,
            length: None,
            overwrite: false,
            tools: Vec::new(),
            observer,
        }
    }

    /// Takes the sample from this time of the input on. By default, from where the job starts.
    pub fn at(self, time: Duration) -> Self {
        Self { at: Some(time), ..self }
    }

    /// Takes a sample of this length. By default a clip has three seconds, and a picture takes only the frame that it
    /// shows, which makes its estimate rough.
    pub fn length(self, length: Duration) -> Self {
        Self { length: Some(length), ..self }
    }

    /// Allows an existing output to be replaced. No file that the job reads ever is.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Names further files that must not be replaced, such as the one that a LUT was read from.
    pub fn protect(mut self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.tools.extend(files.into_iter().map(Into::into));
        self
    }

    /// Lets `token` stop the job.
    pub fn cancel_with(mut self, token: &CancelToken) -> Self {
        self.observer.cancel = token.clone();
        self
    }

    /// Calls `callback` about ten times a second while the sample is converted, on the thread that runs the job.
    pub fn on_progress(mut self, callback: impl FnMut(&Progress) + Send + 'a) -> Self {
        self.observer.progress = Box::new(callback);
        self
    }

    /// Calls `callback` with each warning as it arises. The report has them too.
    pub fn on_warning(mut self, callback: impl FnMut(&str) + Send + 'a) -> Self {
        self.observer.warning = Box::new(callback);
        self
    }

    /// Makes the preview. On any failure, no output is left and an existing one is untouched.
    pub fn run(mut self) -> Result<PreviewReport> {
        let is_picture =
            self.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
        let container = match Container::of(&self.output) {
            _ if self.settings.preserve => {
                return Err(Error::usage(
                    "preserve changes nothing, so there is nothing to compare",
                ));
            }
            _ if self.settings.copies_video() => {
                return Err(Error::usage(
                    "--codec copy changes nothing, so there is nothing to compare",
                ));
            }
            _ if matches!(self.settings.rate, Some(Rate::TargetSize(_))) => {
                return Err(Error::usage(
                    "a preview takes no --target-size, which only the whole video can meet; try --crf",
                ));
            }
            _ if is_picture => self.settings.usual_container(),
            Some(kind @ (Container::Mp4 | Container::Mov | Container::Mkv | Container::Webm)) => {
                kind
            }
            _ => {
                return Err(Error::usage(format_args!(
                    "end the name {} in .png, .mp4, .mov, .mkv or .webm",
                    self.output.display()
                )));
            }
        };
        let inputs = Inputs::of_job(&self.input, &self.settings).with_tools(&self.tools);
        let destination = Destination::create(inputs, &self.output, self.overwrite)?;
        let (settings, whole) = self.sample_settings(is_picture)?;

        let output = self.output.clone();
        let unwritable = |error| Error::output(&output, error);
        let scratch = destination.make_scratch_folder().map_err(unwritable)?;
        let after = scratch.join(format!("after.{container}"));
        let sample = self.convert_sample(&settings, whole, &after)?;
        let estimate = Estimate::new(&sample, whole, &settings, &self.observer.cancel)?;
        let made = if is_picture {
            self.picture(&sample, settings, &scratch)?
        } else {
            self.split(
                &sample,
                plain(settings, &sample.report),
                scratch.join(format!("split.{container}")),
            )?
        };
        crate::destination::file_system::rename(&made, destination.partial_path())
            .map_err(unwritable)?;
        destination.commit()?;
        Ok(self.report(sample.report, estimate))
    }

    /// Writes the sample alone, just as the job would write it, and compares it with nothing. The output may be any
    /// single file that a conversion can make. For a target size, the sample is encoded as the job's first try would be.
    pub fn run_sample(mut self) -> Result<PreviewReport> {
        let mut most_bytes = u64::MAX;
        if let Some(Rate::TargetSize(size)) = self.settings.rate {
            let job =
                Conversion::new(&self.input, &self.output, self.settings).overwrite(self.overwrite);
            self.settings = job.cancel_with(&self.observer.cancel).first_try(size)?;
            most_bytes = size.0;
        }
        let is_audio = Container::of(&self.output).is_some_and(Container::is_audio_only);
        let (settings, whole) =
            if is_audio { self.audio_sample_settings()? } else { self.sample_settings(false)? };
        let sample = self.convert_sample(&settings, whole, &self.output.clone())?;
        let mut estimate = Estimate::new(&sample, whole, &settings, &self.observer.cancel)?;
        estimate.bytes = estimate.bytes.min(most_bytes);
        Ok(self.report(sample.report, estimate))
    }

    /// As [`sample_settings`](Self::sample_settings), for an output of audio alone, whose input needs no video.
    fn audio_sample_settings(&self) -> Result<(Settings, Extent)> {
        let mut settings = self.settings.clone();
        settle(
            &mut settings,
            &Location::from(&self.input),
            Container::of(&self.output),
            &self.observer.cancel,
        )?;
        let reader = Reader::open(&self.input)?;
        let length = reader
            .container()
            .duration()
            .ok_or_else(|| reader.error("it does not say how long it is"))?
            .to_duration();
        let whole =
            length.saturating_sub(settings.start).min(settings.duration.unwrap_or(Duration::MAX));
        settings.start = self.at.unwrap_or(settings.start);
        let sample = settings.speed.in_source(self.length.unwrap_or(USUAL_LENGTH));
        settings.duration = Some(sample.min(length.saturating_sub(settings.start)));
        Ok((settings, Extent { length: whole, rate: 0.0 }))
    }

    fn convert_sample(
        &mut self,
        settings: &Settings,
        whole: Extent,
        file: &Path,
    ) -> Result<Sample> {
        let stats = JobStats::default();
        let mut conversion = Conversion::new(&self.input, file, settings.clone());
        conversion.whole_frames = Some((whole.length.as_secs_f64() * whole.rate) as u64);
        let report = conversion
            .overwrite(self.overwrite)
            .protect(&self.tools)
            .cancel_with(&self.observer.cancel)
            .on_progress(&mut self.observer.progress)
            .on_warning(&mut self.observer.warning)
            .run_with(&stats)?;
        let length = settings.duration.unwrap_or_default();
        Ok(Sample { file: file.to_owned(), length, report, flow: stats.flow() })
    }

    fn report(&mut self, of_sample: Report, estimate: Estimate) -> PreviewReport {
        let Report {
            version, frames, input, output, route, picture, fallbacks, mut warnings, ..
        } = of_sample;
        if frames < FRAMES_FOR_AN_ESTIMATE.min(estimate.frames) {
            warnings.push(format!(
                "the estimate is rough and may be several times too high, as it rests on only {frames} of the \
                 frames; --seconds takes more"
            ));
            (self.observer.warning)(&warnings[warnings.len() - 1]);
        }
        PreviewReport {
            version,
            frames,
            input,
            output,
            route,
            picture,
            estimate,
            fallbacks,
            warnings,
        }
    }

    /// The job's settings for the sample alone, and the extent of the whole job.
    fn sample_settings(&self, is_picture: bool) -> Result<(Settings, Extent)> {
        let mut settings = self.settings.clone();
        let cancel = &self.observer.cancel;
        settle(&mut settings, &Location::from(&self.input), None, cancel)?;
        let (reader, video) = VideoInput::open(&self.input, &settings, None, cancel)?;
        if !self.input.is_file() {
            return Err(reader.error("a preview needs a file that can be read more than once"));
        }
        let length = video.measure_length(&reader, cancel)?;
        let at = self.at.unwrap_or(settings.start);
        if let Some(time) = [at, settings.start].into_iter().find(|&time| time >= length) {
            return Err(Error::usage(format_args!(
                "{} has ended by {} s",
                self.input.display(),
                time.as_secs_f64()
            )));
        }

        let whole = (length - settings.start).min(settings.duration.unwrap_or(Duration::MAX));
        let cadence =
            video.cadence(TrimRange::new(video.origin(&reader), settings.start, settings.duration));
        let picture_rate =
            Timing::of(&video.stream).after(settings.field_rule(cadence)).rate.value();
        let rate = settings.fps_in_source().map_or(picture_rate, |fps| fps.fraction().value());
        let whole = Extent { length: whole, rate };
        let one_frame = Duration::from_secs_f64(rate.min(picture_rate).recip());
        let usual = if is_picture { Duration::ZERO } else { USUAL_LENGTH };
        let shortest = if settings.interpolates() { 2 * one_frame } else { one_frame };
        let sample = settings.speed.in_source(self.length.unwrap_or(usual)).max(shortest);

        settle_crop(&mut settings, &reader, &video, cancel)?;
        settings.start = at;
        settings.duration = Some(sample.min(length - at));
        settings.lanes = Some(1);
        settings.segment_length = Some(length);
        Ok((settings, whole))
    }

    fn split(&self, sample: &Sample, settings: Settings, file: PathBuf) -> Result<PathBuf> {
        let mut job =
            Conversion::new(&self.input, &file, settings).cancel_with(&self.observer.cancel);
        job.backends.filters.push(Arc::new(split::RightHalf(sample.file.to_owned())));
        job.run()?;
        self.untagged(file)
    }

    /// The `comparison`, or a copy of it without the input's projection and stereo layout, which are not true of its halves.
    fn untagged(&self, comparison: PathBuf) -> Result<PathBuf> {
        let cancel = &self.observer.cancel;
        let tags = find_video(&comparison, None, cancel)?.1.presentation;
        if tags.projection.is_none() && tags.stereo.is_none() {
            return Ok(comparison);
        }
        let mut settings = Settings::default();
        settings.codec = Some(Codec::Copy);
        settings.projection = Some(ProjectionChoice::Flat);
        settings.stereo = Some(StereoChoice::Mono);
        let copy = comparison
            .with_file_name("flat")
            .with_extension(comparison.extension().unwrap_or_default());
        Conversion::new(&comparison, &copy, settings).cancel_with(cancel).run()?;
        Ok(copy)
    }

    /// By way of a lossless clip, so that both halves of HDR are tone-mapped alike.
    fn picture(&self, sample: &Sample, settings: Settings, folder: &Path) -> Result<PathBuf> {
        // The first frame is always one of the source's own, so it cannot show interpolation.
        let frames = sample.report.frames as f64;
        let shown = if settings.interpolates() && frames > 1.0 { 1.0 } else { 0.0 };
        let frame_time = sample.length.div_f64(frames);
        let moment = settings.speed.played(frame_time.mul_f64(shown * 1.25));

        let mut settings = plain(settings, &sample.report);
        settings.codec = Some(Codec::Ffv1);
        settings.profile = None;
        settings.keyframe_interval = None;
        settings.rate = None;
        settings.depth = Some(sample.report.output.depth.min(12));
        settings.chroma = Some(sample.report.output.chroma);
        settings.duration = Some(frame_time.mul_f64(frames.min(shown + 2.0)));

        let clip = self.split(sample, settings, folder.join("split.mkv"))?;
        let still = Stills::new(clip, folder, Moments::At(vec![moment]), Settings::default());
        let files = still.cancel_with(&self.observer.cancel).run()?.files;
        files.into_iter().next().ok_or_else(|| Error::failed("the preview has no picture"))
    }
}

/// The settings that give the source the frames, the shape and the kind of colour of the `sample`, and nothing more.
fn plain(mut settings: Settings, sample: &Report) -> Settings {
    settings.models = Vec::new();
    settings.denoise = None;
    settings.interpolate = false;
    settings.interpolation_model = None;
    settings.mask = None;
    settings.background = None;
    settings.lut = None;
    settings.look.deband = false;
    settings.size = Some(SizeLimit::Exactly(sample.output.size));
    settings.color = match sample.output.transfer {
        "pq" => ColorTarget::Hdr10,
        "hlg" => ColorTarget::Hlg,
        _ => ColorTarget::Sdr,
    };

    settings.codec = sample.output.codec.parse().ok();
    let has_rate =
        matches!(settings.codec, Some(Codec::H264 | Codec::Hevc | Codec::Vp9 | Codec::Av1));
    settings.max_size = None;
    settings.max_bitrate = None;
    settings.encoder_options.clear();
    settings.rate = has_rate.then_some(FAITHFUL);
    settings.effort = Effort::Fast;
    // The halves are joined in system memory.
    settings.hwaccel = Hwaccel::Off;
    settings.filters = FilterChoice::Cpu;
    settings.decoder = None;
    settings.encoder = None;
    settings.bridge = None;
    settings.gpus.clear();
    settings
}
