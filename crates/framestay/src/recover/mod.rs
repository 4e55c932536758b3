//! The job of rebuilding a recording that was cut off.

mod index;
mod rebuild;
mod reference;

use crate::destination::{Destination, Inputs};
use crate::reporter::{Observer, ProgressReporter};
use crate::{CancelToken, Container, Error, ErrorKind, FrameRate, Progress, Result, VideoFormat};
use framestay_core::time::Timestamp;
use framestay_engine::demux::Reader;
use framestay_engine::runtime::{Done, JobStats, ProgressState};
use index::Index;
use rebuild::Rebuild;
use reference::Reference;
use serde::Serialize;
use std::path::PathBuf;
use std::time::Duration;

/// The length that progress is a share of, since the true one is known only at the end.
const WHOLE: Duration = Duration::from_secs(100);

/// An MP4 or MOV file of H.264 or HEVC that has no index, as when a battery ran out. It is only ever read.
///
/// Its frames are copied, with one track of AAC or plain samples. The index had their times, so they get an even rate.
///
/// ```no_run
/// let report = framestay::Recovery::new("cut-off.mp4", "whole.mp4").like("good.mp4").run()?;
/// println!("{} frames are back", report.frames);
/// # Ok::<(), framestay::Error>(())
/// ```
#[must_use = "a recovery does nothing until it is run"]
pub struct Recovery<'a> {
    input: PathBuf,
    output: PathBuf,
    like: Option<PathBuf>,
    rate: Option<FrameRate>,
    overwrite: bool,
    observer: Observer<'a>,
}

/// What a recovery brought back.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RecoveryReport {
    /// The version of this format.
    pub version: u32,
    /// The output's frames.
    pub frames: u64,
    /// The format of the recovered video.
    pub video: VideoFormat,
    /// How long the recovered video lasts, in seconds.
    pub video_seconds: f64,
    /// How long the audio lasts.
    pub audio_seconds: f64,
    /// The bytes that are neither, such as telemetry and a part of the last frame.
    pub unknown_bytes: u64,
    /// What the user should know about the result.
    pub warnings: Vec<String>,
}

impl<'a> Recovery<'a> {
    /// A recovery of `input` into `output`, which ends in `.mp4` or `.mov`.
    pub fn new(input: impl Into<PathBuf>, output: impl Into<PathBuf>) -> Self {
        Self {
            input: input.into(),
            output: output.into(),
            like: None,
            rate: None,
            overwrite: false,
            observer: Observer::default(),
        }
    }

    /// Takes the headers from a file that the same camera recorded with the same settings. Without one they must be
    /// among the frames, and only AAC is looked for.
    pub fn like(self, good_file: impl Into<PathBuf>) -> Self {
        Self { like: Some(good_file.into()), ..self }
    }

    /// Gives the frames this rate, rather than that of the good file or of their headers.
    pub fn input_fps(self, rate: FrameRate) -> Self {
        Self { rate: Some(rate), ..self }
    }

    /// Allows an existing output to be replaced. No file that the job reads ever is.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Lets `token` stop the job.
    pub fn cancel_with(mut self, token: &CancelToken) -> Self {
        self.observer.cancel = token.clone();
        self
    }

    /// Calls `callback` about ten times a second. Its position and its length only say what share is done.
    pub fn on_progress(mut self, callback: impl FnMut(&Progress) + Send + 'a) -> Self {
        self.observer.progress = Box::new(callback);
        self
    }

    /// Rebuilds the file. On any failure, no output is left and an existing one is untouched.
    pub fn run(mut self) -> Result<RecoveryReport> {
        let container = self.check()?;
        let inputs = Inputs::from(&self.input).with_tools(self.like.as_slice());
        let destination = Destination::create(inputs, &self.output, self.overwrite)?;
        let cancel = self.observer.cancel.clone();
        let mut reference = match &self.like {
            Some(path) => Reference::like(path, &cancel)?,
            None => Reference::own(&self.input, &cancel)?,
        };
        if let Some(audio) =
            reference.audio.as_ref().filter(|audio| !container.holds_audio(&audio.stream.codec))
        {
            let message = format!(
                "a .{container} file cannot hold its {} audio; end the name in .mov",
                audio.stream.codec
            );
            return Err(Error::new(ErrorKind::Usage, message));
        }

        let stats = JobStats::default();
        let mut reporter = ProgressReporter::new(&mut self.observer, &stats, Some(WHOLE));
        let mut tell = |frames, share: f64| {
            let done = Done { frames, length: WHOLE.mul_f64(share) };
            stats.set_progress(ProgressState { done, lanes: 1, ..ProgressState::default() });
            reporter.beat()
        };
        let index =
            Index::scan(&self.input, &reference, &mut |frames, share| tell(frames, share / 2.0))?;
        let frames = index.video.len() as u64;
        if frames == 0 {
            let codec = &reference.video.stream.codec;
            return Err(Error::input(
                &self.input,
                format_args!("it has no whole keyframe of {codec} to begin with"),
            ));
        }
        let rate = index.settle_rate(&mut reference, self.rate)?;
        let rebuild = Rebuild { input: &self.input, reference: &reference, index: &index, rate };
        let mut beat = |written| tell(frames, 0.5 + written as f64 / frames as f64 / 2.0);
        rebuild.write(destination.partial_path(), &self.output, container, &mut beat)?;
        check_decodes(&destination, &self.input, &cancel)?;
        destination.commit()?;
        Ok(report(reference, &index, Timestamp::new(frames as i64, rate.inverse())))
    }

    fn check(&self) -> Result<Container> {
        let usage = |message: &str| Error::new(ErrorKind::Usage, message);
        self.input.metadata().map_err(|error| Error::input(&self.input, error))?;
        if !self.input.is_file() {
            return Err(Error::input(
                &self.input,
                "a recovery needs a file that can be read twice",
            ));
        }
        if Reader::open(&self.input).is_ok_and(|reader| !reader.streams().is_empty()) {
            return Err(usage(
                "that file has its index; `convert --codec copy` takes all that can be read of it",
            ));
        }
        let container = Container::of(&self.output)
            .filter(|kind| matches!(kind, Container::Mp4 | Container::Mov));
        container.ok_or_else(|| usage("end the output's name in .mp4 or .mov"))
    }
}

/// Fails if the first frame does not decode cleanly, as with the headers of another camera.
fn check_decodes(
    destination: &Destination,
    input: &std::path::Path,
    cancel: &CancelToken,
) -> Result<()> {
    let mut settings = crate::Settings::default();
    settings.strict = true;
    settings.duration = Some(Duration::from_millis(1));
    settings.hwaccel = crate::Hwaccel::Off;
    settings.filters = crate::FilterChoice::Cpu;
    let trial = crate::Conversion::discarding(destination.partial_path(), settings)
        .cancel_with(cancel)
        .run();
    cancel.check()?;
    let cause = "its frames do not fit those headers; --like needs a file of the same camera, with the same settings";
    trial.map(drop).map_err(|_| Error::input(input, cause))
}

fn report(reference: Reference, index: &Index, length: Timestamp) -> RecoveryReport {
    let mut warnings = reference.warnings;
    if index.lost_frames > 0 {
        warnings.push(format!(
            "the {} frames before the first whole keyframe are left out",
            index.lost_frames
        ));
    }
    match &reference.audio {
        Some(_) if index.audio.is_empty() => {
            warnings.push("no audio like the good file's was found".into())
        }
        None if reference.is_in_band => {
            warnings.push("no AAC was found; any other audio needs a good file (--like)".into())
        }
        _ => {}
    }
    RecoveryReport {
        version: crate::FORMAT_VERSION,
        frames: index.video.len() as u64,
        video: VideoFormat::of_source(&reference.video.source),
        video_seconds: length.to_duration().as_secs_f64(),
        audio_seconds: reference
            .audio
            .map_or(0.0, |audio| index.samples() as f64 / f64::from(audio.stream.audio_format().1)),
        unknown_bytes: index.unknown_bytes,
        warnings,
    }
}
