//! The job of taking still pictures from a video.

mod image_sink;
mod moments;

pub use image_sink::StillFormat;
pub use moments::Moments;

use crate::destination::Inputs;
use crate::report::fallbacks;
use crate::reporter::{Observer, ProgressReporter};
use crate::{
    CancelToken, Error, ErrorKind, Fallback, Progress, Result, Route, Settings, Size, SizeLimit,
};
use framestay_av::Location;
use framestay_core::plan::{Request, SinkKind, Target, check_settings};
use framestay_core::time::Timestamp;
use framestay_engine::context::MemoryKind;
use framestay_engine::demux::{Reader, Span};
use framestay_engine::filter::{Models, Selection, take_passed};
use framestay_engine::pipeline::{Backends, Builder, JobSpec};
use framestay_engine::runtime::{JobStats, ProgressState};
use framestay_engine::sink::PullSink;
use framestay_engine::source::{FileSource, Input, Seeker, VideoInput, settle, settle_crop_in};
use image_sink::ImageSink;
use serde::Serialize;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// The box that a sheet's tiles are shrunk into, unless the settings give a size.
const TILE: Size = Size::new(480, 480);
const VIEW_TILE: Size = Size::new(480, 270);
/// A millisecond clock has rounded its frames' times, so a frame this much later is the one that is meant.
const ROUNDING: Duration = Duration::from_micros(500);

/// Stills to take from one file, through the same processing as a conversion, as SDR. Settings for
/// encoding play no part. Nothing happens until [`run`](Self::run).
#[must_use = "stills are not taken until the job is run"]
pub struct Stills<'a> {
    input: PathBuf,
    folder: PathBuf,
    moments: Moments,
    settings: Settings,
    format: StillFormat,
    overwrite: bool,
    /// Files that went into the settings, and that may not be replaced.
    tools: Vec<PathBuf>,
    observer: Observer<'a>,
    pub(crate) backends: Backends,
}

/// What a job of [`Stills`] did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StillsReport {
    /// The version of this format.
    pub version: u32,
    /// The files, in order of time.
    pub files: Vec<PathBuf>,
    /// The way that the last still took.
    #[serde(flatten)]
    pub route: Route,
    /// What was done to the pictures, in order.
    pub picture: Vec<String>,
    /// Each step down.
    pub fallbacks: Vec<Fallback>,
    /// What the user should know about the result.
    pub warnings: Vec<String>,
}

impl<'a> Stills<'a> {
    /// Stills of `input` in `folder`, which is made if need be. They are named for the input and their
    /// time, as in `holiday_00-01-30.500.png`, or `holiday_sheet.png`.
    pub fn new(
        input: impl Into<PathBuf>,
        folder: impl Into<PathBuf>,
        moments: Moments,
        settings: Settings,
    ) -> Self {
        let input = input.into();
        let folder = folder.into();
        let format = StillFormat::default();
        Self {
            input,
            folder,
            moments,
            settings,
            format,
            overwrite: false,
            tools: Vec::new(),
            observer: Observer::default(),
            backends: Backends::default(),
        }
    }

    /// Chooses the kind of file, which is PNG by default.
    pub fn format(self, format: StillFormat) -> Self {
        Self { format, ..self }
    }

    /// Allows existing files to be replaced. Otherwise the job fails before it writes any.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Names further files that must not be replaced, such as the one that a LUT was read from.
    pub fn protect(mut self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.tools.extend(files.into_iter().map(Into::into));
        self
    }

    /// Lets `token` stop the job. The stills that are finished stay.
    pub fn cancel_with(mut self, token: &CancelToken) -> Self {
        self.observer.cancel = token.clone();
        self
    }

    /// Calls `callback` about ten times a second, on the thread that runs the job. Its frames are stills.
    pub fn on_progress(mut self, callback: impl FnMut(&Progress) + Send + 'a) -> Self {
        self.observer.progress = Box::new(callback);
        self
    }

    /// Takes the stills.
    pub fn run(mut self) -> Result<StillsReport> {
        let stats = JobStats::default();
        settle(&mut self.settings, &Location::from(&self.input), None, &self.observer.cancel)?;
        let (mut builder, mut input, reader) = self.open_input(&stats)?;
        let times = self.choose_times(&reader, &input.video)?;
        self.fit_tiles(&mut builder.job, &input)?;
        let mut image_sink = self.image_sink(&times)?;

        let runs: Vec<_> = moments::runs(&times, !reader.container().clock_may_jump()).collect();
        input.video.source.frames = Some(frames_in(&runs, &input));
        let seeker = Arc::new(Seeker::open(&input)?);
        let mut source = FileSource::new(input, reader).for_activity("reading");
        source.limit_to(span_of(runs[0], &seeker));
        let mut pipeline = builder.open(source, vec![PullSink::new(MemoryKind::SYSTEM)])?;
        pipeline.advise(0);

        let cancel = self.observer.cancel.clone();
        let length = times[times.len() - 1] - times[0];
        let mut reporter = ProgressReporter::new(&mut self.observer, &stats, Some(length));
        for run in runs {
            let mut waiting: VecDeque<_> =
                run.iter().map(|time| time.saturating_add(ROUNDING)).collect();
            let span = span_of(run, &seeker);
            pipeline.seek(&seeker, span, Selection::At(waiting.clone()), &cancel)?;
            while let Some(frame) = pipeline.next_frame(|| reporter.beat())? {
                let count = take_passed(&mut waiting, frame.info.time, frame.info.duration);
                image_sink.add(
                    &frame.planes().map_err(Error::failed)?,
                    frame.info.format.size,
                    count,
                )?;
                stats.set_progress(ProgressState {
                    done: image_sink.done(),
                    lanes: 1,
                    ..ProgressState::default()
                });
            }
            if !waiting.is_empty() {
                break;
            }
        }
        reporter.report();

        match times.get(image_sink.taken) {
            // The last packets of a damaged file may hold no picture.
            Some(_) if image_sink.taken > 0 && !matches!(self.moments, Moments::At(_)) => {}
            Some(&time) => return Err(self.too_late(time)),
            None => {}
        }
        let route_info = pipeline.route_info(0);
        let diagnostics = stats.diagnostics();
        Ok(StillsReport {
            version: crate::FORMAT_VERSION,
            files: image_sink.finish()?,
            route: Route::from(&route_info),
            picture: route_info.steps,
            fallbacks: fallbacks(&diagnostics),
            warnings: diagnostics.messages(),
        })
    }

    /// Opens the whole file, since the times of stills count from its start. Only the crop follows the settings' range.
    fn open_input(&self, stats: &JobStats) -> Result<(Builder, Input, Reader)> {
        let cancel = &self.observer.cancel;
        let mut settings = self.settings.clone();
        check_settings(Request { settings: &settings, sink: SinkKind::Pictures })?;
        let models = Models::open(&settings)?;
        if self.input.exists() && !self.input.is_file() && !self.input.is_dir() {
            return Err(Error::input(
                &self.input,
                "stills need a file that can be read more than once",
            ));
        }
        let survey = settle_crop_in(&Location::from(&self.input), &mut settings, cancel)?;
        settings.start = Duration::ZERO;
        settings.duration = None;

        let job = JobSpec::new(&settings, SinkKind::Pictures, &self.backends).with_models(&models);
        Builder::for_file(job, &self.input, survey.as_ref(), stats, cancel)
    }

    fn image_sink(&self, times: &[Duration]) -> Result<ImageSink> {
        let image_sink = ImageSink {
            input: self.input.clone(),
            inputs: Inputs::of_job(&self.input, &self.settings).with_tools(&self.tools),
            folder: self.folder.clone(),
            format: self.format,
            overwrite: self.overwrite,
            grid: match self.moments {
                Moments::Sheet { columns, rows } => Some([columns, rows]),
                _ => None,
            },
            times: times.to_vec(),
            taken: 0,
            sheet: None,
            files: Vec::new(),
        };
        image_sink.prepare()?;
        Ok(image_sink)
    }

    fn too_late(&self, time: Duration) -> Error {
        let name = self.input.display();
        let seconds = time.as_secs_f64();
        Error::new(ErrorKind::Usage, format_args!("{name} has ended by {seconds} s"))
    }

    fn choose_times(&self, reader: &Reader, video: &VideoInput) -> Result<Vec<Duration>> {
        let Settings { start, duration, .. } = self.settings;
        if let Moments::At(_) = self.moments {
            return if start.is_zero() && duration.is_none() {
                self.moments.times(start, Duration::MAX)
            } else {
                Err(Error::new(ErrorKind::Usage, "stills at given times take no start or duration"))
            };
        }

        let whole = video.measure_length(reader, &self.observer.cancel)?;
        self.moments
            .times(start, whole.saturating_sub(start).min(duration.unwrap_or(Duration::MAX)))
    }

    /// Has a sheet's tiles shrunk, unless the settings give a size.
    fn fit_tiles(&self, job: &mut JobSpec, input: &Input) -> Result<()> {
        let size = Target::new(&input.video.source, job.request())?.format.size;
        let is_large = size.width > TILE.width || size.height > TILE.height;
        if is_large && matches!(self.moments, Moments::Sheet { .. }) {
            let settings = Arc::make_mut(&mut job.outputs[0].settings);
            // A view would take the shape of the box.
            let tile = if settings.view.is_some() { VIEW_TILE } else { TILE };
            settings.size.get_or_insert(SizeLimit::Box(tile));
        }
        Ok(())
    }
}

/// About how many frames lie in the `runs`. The planner weighs them against the time that hardware takes to start.
fn frames_in(runs: &[&[Duration]], input: &Input) -> u64 {
    let rate = input.picture_timing().rate.value();
    let frames = |run: &&[Duration]| 1.0 + (run[run.len() - 1] - run[0]).as_secs_f64() * rate;
    runs.iter().map(frames).sum::<f64>() as u64
}

/// The part of the timeline that the `times` lie in, with a tick of the video's clock to spare at each end.
fn span_of(times: &[Duration], seeker: &Seeker) -> Span {
    let tick = Timestamp::new(1, seeker.video.stream.time_base).to_duration();
    Span {
        start: times.first().map(|first| first.saturating_sub(tick).into()),
        end: times.last().map(|last| last.saturating_add(tick + ROUNDING).into()),
        keyframe: None,
    }
}
