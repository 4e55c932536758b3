//! The job of making a character go a route.

mod cast;
mod clips;
mod data;
mod sources;
mod video;

use crate::destination::Destination;
use crate::reporter::{Observer, ProgressReporter};
use crate::{
    CancelToken, Container, Encoder, Error, ErrorKind, Fallback, FilterChoice, FrameRate, Load,
    PixelBytes, Progress, Result, Settings, SizeLimit, VideoFormat,
};
use cast::Cast;
use framestay_engine::runtime::JobStats;
use serde::Serialize;
use sources::Sources;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A character that goes a route, as a video or as animation data. Nothing happens until [`run`](Self::run).
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let [route, output] = ["route.json", "walk.glb"].map(|name| folder.path().join(name));
/// std::fs::write(&route, r#"{"waypoints": [{"x": 0, "z": 0, "speed": 1.5}, {"x": 0, "z": 6}]}"#)?;
/// let report = framestay::Animation::new(&route, &output, Default::default()).run()?;
/// assert!((report.duration - 4.0).abs() < 0.05);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "nothing is animated until the job is run"]
pub struct Animation<'a> {
    files: Files,
    output: PathBuf,
    settings: Settings,
    render_size: Option<SizeLimit>,
    overwrite: bool,
    observer: Observer<'a>,
}

/// What a job reads.
#[derive(Default)]
struct Files {
    route: PathBuf,
    clips: Vec<PathBuf>,
    unit: Option<f32>,
    character: Option<PathBuf>,
    map: Option<PathBuf>,
}

/// What an [`Animation`] has made.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AnimationReport {
    /// The version of this format.
    pub version: u32,
    /// The output's frames.
    pub frames: u64,
    /// The seconds that they last.
    pub duration: f64,
    /// The seconds that the job took.
    pub seconds: f64,
    /// The clips that were read, which are none for generated motion.
    pub clips: usize,
    /// The poses that the character chose from, with their mirror images.
    pub poses: usize,
    /// For a video. In JSON its keys stand beside the others.
    #[serde(flatten)]
    pub rendering: Option<Rendering>,
    /// What the user should know about the result.
    pub warnings: Vec<String>,
}

/// How an [`Animation`]'s video was made.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Rendering {
    /// The video that came out.
    pub output: VideoFormat,
    /// The encoder.
    pub encoder: Encoder,
    /// The names of the GPUs that took part.
    pub gpus: Vec<String>,
    /// Pixel bytes that crossed between system memory and a GPU.
    pub pixel_bytes: PixelBytes,
    /// Each step down, in order.
    pub fallbacks: Vec<Fallback>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Bvh,
    Glb,
    Video,
}

/// The times that the output has frames for.
#[derive(Clone, Copy)]
struct Frames {
    start: Duration,
    rate: FrameRate,
    count: u64,
}

impl<'a> Animation<'a> {
    /// An animation of the route in this JSON file. The extension of `output` says what it is: `.bvh`, `.glb`, or a
    /// video's.
    ///
    /// Of the `settings`, all outputs take `fps`, `start` and `duration`. A video also takes those that a
    /// [`VideoWriter`](crate::VideoWriter) does, and is rendered at their `size`, or 1080p. Others are refused.
    pub fn new(route: impl Into<PathBuf>, output: impl Into<PathBuf>, settings: Settings) -> Self {
        let files = Files { route: route.into(), ..Files::default() };
        let output = output.into();
        let observer = Observer::default();
        Self { files, output, settings, render_size: None, overwrite: false, observer }
    }

    /// Takes the motion from these BVH or glTF files, or folders of BVH files, rather than generate it.
    pub fn clips(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.files.clips = paths.into_iter().map(Into::into).collect();
        self
    }

    /// Says how many metres a unit of a BVH file is. Otherwise that is guessed from the legs, with a warning.
    pub fn unit(mut self, metres: f32) -> Self {
        self.files.unit = Some(metres);
        self
    }

    /// Moves this skinned glTF model rather than a plain figure.
    pub fn character(mut self, path: impl Into<PathBuf>) -> Self {
        self.files.character = Some(path.into());
        self
    }

    /// Names a JSON file that says which of the character's joints are the capture's.
    pub fn joint_map(mut self, path: impl Into<PathBuf>) -> Self {
        self.files.map = Some(path.into());
        self
    }

    /// Renders a video at this size, which is then scaled to fit that of the settings.
    pub fn render_size(self, size: SizeLimit) -> Self {
        Self { render_size: Some(size), ..self }
    }

    /// Allows an existing output to be replaced, once the new one is whole.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Lets `token` stop the job, which then leaves nothing behind.
    pub fn cancel_with(mut self, token: &CancelToken) -> Self {
        self.observer.cancel = token.clone();
        self
    }

    /// Calls `callback` about ten times a second, on the thread that runs the job.
    pub fn on_progress(mut self, callback: impl FnMut(&Progress) + Send + 'a) -> Self {
        self.observer.progress = Box::new(callback);
        self
    }

    /// Calls `callback` with each warning as it comes up.
    pub fn on_warning(mut self, callback: impl FnMut(&str) + Send + 'a) -> Self {
        self.observer.warning = Box::new(callback);
        self
    }

    /// Makes the file.
    pub fn run(mut self) -> Result<AnimationReport> {
        let started = Instant::now();
        let stats = JobStats::default();
        let kind = Kind::of(&self.output)?;
        self.check(kind)?;
        Destination::check(&self.files.route, &self.output, self.overwrite)?;

        let sources = Sources {
            output: &self.output,
            cancel: &self.observer.cancel,
            stats: &stats,
            inputs: Default::default(),
        };
        let cast = Cast::read(&self.files, kind, &sources)?;
        let frames = Frames::of(&self.settings, kind, cast.performance.duration())?;
        let clips = cast.clips;
        let poses = cast.database.features().len();

        let mut reporter = ProgressReporter::new(&mut self.observer, &stats, Some(frames.length()));
        let rendering = match kind {
            Kind::Video => {
                let spec = video::VideoSpec {
                    output: &self.output,
                    overwrite: self.overwrite,
                    settings: &self.settings,
                    render_size: self.render_size,
                };
                Some(video::render(cast, frames, &spec, &stats, &mut reporter)?)
            }
            _ => data::write(cast, frames, &self.output, self.overwrite, kind, &mut reporter)
                .map(|()| None)?,
        };
        reporter.report();

        Ok(AnimationReport {
            version: crate::FORMAT_VERSION,
            frames: frames.count,
            duration: frames.length().as_secs_f64(),
            seconds: started.elapsed().as_secs_f64(),
            clips,
            poses,
            rendering,
            warnings: stats.diagnostics().messages(),
        })
    }

    /// Refuses what would have no effect, or cannot be done.
    fn check(&self, kind: Kind) -> Result<()> {
        let has_more =
            without_times(&self.settings) != Settings::default() || self.render_size.is_some();
        let message = if kind != Kind::Video && has_more {
            "the options for pictures and encoding need a video as the output"
        } else if kind == Kind::Bvh && self.files.character.is_some() {
            "a .bvh file keeps the capture's skeleton and holds no model; write a .glb file or a video"
        } else if self.files.map.is_some() && self.files.character.is_none() {
            "a map of joints needs a character"
        } else if self.settings.filters == FilterChoice::Cpu {
            "rendering cannot be done with the CPU's filters; without a GPU it takes a software adapter"
        } else if self.settings.load == Load::Full || self.settings.preserve {
            "an animation has no lanes for a full load, and no source to preserve"
        } else if self.settings.input_fps.is_some() || self.settings.subtitle_encoding.is_some() {
            "an animation reads no video and no subtitles, so it takes no input rate or subtitle encoding"
        } else if self.settings.denoise.is_some()
            || self.settings.interpolates()
            || self.settings.mask.is_some()
        {
            "an animation renders each of its frames, so it takes no denoising, no interpolation and no mask"
        } else if self.settings.changes_speed() {
            "an animation takes its speeds from its route"
        } else if self.settings.duration.is_some_and(|duration| duration.is_zero()) {
            "the duration must be more than zero"
        } else if self.files.unit.is_some_and(|unit| !(1e-6..=1e3).contains(&unit)) {
            "the unit must be from 0.000001 to 1000 metres; centimetres are 0.01"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Usage, message))
    }
}

fn without_times(settings: &Settings) -> Settings {
    let mut rest = settings.clone();
    (rest.fps, rest.start, rest.duration) = Default::default();
    rest
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

impl Kind {
    fn of(output: &Path) -> Result<Self> {
        match () {
            () if has_extension(output, &["bvh"]) => Ok(Self::Bvh),
            () if has_extension(output, &["glb"]) => Ok(Self::Glb),
            () if Container::of(output).is_some() => Ok(Self::Video),
            () => {
                let name = output.display();
                let ends = ".bvh, .glb, .mp4, .mov, .mkv or .webm";
                let message =
                    format!("cannot tell what kind of file {name} is; end its name in {ends}");
                Err(Error::new(ErrorKind::Usage, message))
            }
        }
    }
}

impl Frames {
    /// They go on until one shows the route's end, unless the settings stop them before.
    fn of(settings: &Settings, kind: Kind, route: Duration) -> Result<Self> {
        let usual = FrameRate::new(if kind == Kind::Video { 30 } else { 60 }, 1);
        let rate = settings.fps.or(usual).expect("both are rates");
        let Some(left) = route.checked_sub(settings.start) else {
            let message =
                format!("the route ends after {:.2} s, before the start", route.as_secs_f64());
            return Err(Error::new(ErrorKind::Usage, message));
        };
        let within =
            |time: Duration| (time.as_secs_f64() * rate.fraction().value() - 1e-4).ceil() as u64;
        let count = settings.duration.map_or(u64::MAX, within).clamp(1, within(left) + 1);
        Ok(Self { start: settings.start, rate, count })
    }

    /// The time in the route of the frame with this number.
    fn time(self, index: u64) -> Duration {
        self.start + Duration::from_secs_f64(index as f64 / self.rate.fraction().value())
    }

    fn length(self) -> Duration {
        self.time(self.count) - self.start
    }
}
