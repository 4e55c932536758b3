//! The job of converting one file.

mod commit;
mod stdout;
mod target_size;

use crate::capacity::Permit;
use crate::destination::{self, Inputs};
use crate::export::{Export, Exported};
use crate::open_job::OpenJob;
use crate::report::fallbacks;
use crate::reporter::Observer;
use crate::store::{Content, SplitPlan, Workspace};
use crate::{
    CancelToken, Container, Error, ErrorKind, LoadControl, Plan, Progress, Rate, Report, Result,
    SegmentReport, Settings, Split, Stage,
};
use framestay_av::Location;
use framestay_core::plan::{self, Request, SinkKind};
use framestay_engine::filter::{Models, overlay};
use framestay_engine::pipeline::{Backends, Builder, JobSpec, Remux};
use framestay_engine::runtime::JobStats;
use framestay_engine::source::settle;
use framestay_engine::source::subtitles::Charset;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

/// One file to convert. Nothing happens until [`run`](Self::run) or [`plan`](Self::plan).
#[must_use = "a conversion does nothing until it is run"]
pub struct Conversion<'a> {
    input: Location,
    output: Option<PathBuf>,
    /// The container of standard output.
    container: Option<Container>,
    /// The file whose dates the output may get, if that is not its input.
    pub(crate) dated_by: Option<PathBuf>,
    settings: Settings,
    overwrite: bool,
    restart: bool,
    /// Files that went into the settings, and that the output may not replace.
    tools: Vec<PathBuf>,
    /// Whether the output gets a receipt, by which a later batch can skip it.
    pub(crate) is_in_batch: bool,
    /// For a preview's sample, the frames of the whole job.
    pub(crate) whole_frames: Option<u64>,
    /// Why the output must not have Dolby Vision, if it is one of several clips that are joined.
    pub(crate) dolby_vision_obstacle: Option<&'static str>,
    pub(crate) observer: Observer<'a>,
    control: LoadControl,
    /// The models of the settings, if they have been read already.
    pub(crate) models: Option<Models>,
    pub(crate) permit: Permit,
    pub(crate) backends: Backends,
}

impl<'a> Conversion<'a> {
    /// A conversion of `input` to `output`, whose extension names the [`Container`]. `-` stands for standard input, and
    /// for standard output, which needs [`to_container`](Self::to_container).
    pub fn new(input: impl Into<PathBuf>, output: impl Into<PathBuf>, settings: Settings) -> Self {
        Self { output: Some(output.into()), ..Self::discarding(input, settings) }
    }

    /// A job that decodes and processes every frame as for an MP4 file, and encodes none. It is for measuring.
    pub fn discarding(input: impl Into<PathBuf>, settings: Settings) -> Self {
        Self::of(Location::from(&input.into()), None, settings)
    }

    pub(crate) fn of(input: Location, output: Option<PathBuf>, settings: Settings) -> Self {
        let observer = Observer::default();
        Self {
            input: input.as_set(&settings),
            output,
            container: None,
            dated_by: None,
            settings,
            overwrite: false,
            restart: false,
            tools: Vec::new(),
            is_in_batch: false,
            whole_frames: None,
            dolby_vision_obstacle: None,
            observer,
            control: LoadControl::new(),
            models: None,
            permit: Permit::alone(),
            backends: Backends::default(),
        }
    }

    /// The job that was [split](Self::split) for `output`, on this machine or another.
    ///
    /// Once that has been joined, this and its other steps fail with [`ErrorKind::OutputExists`], which a step
    /// that is run twice may take for success. Any other file under the output's name gives [`ErrorKind::Usage`].
    pub fn from_split(output: impl Into<PathBuf>) -> Result<Self> {
        let output = output.into();
        let workspace = Workspace::visit(&output, None);
        workspace.sweep();
        let SplitPlan { input, overwrite, settings, .. } = SplitPlan::read(&workspace)?;
        Ok(Self::new(input, output, settings).overwrite(overwrite))
    }

    /// Names the container of standard output. A file must have this one's extension.
    pub fn to_container(self, container: Container) -> Self {
        Self { container: Some(container), ..self }
    }

    /// Allows an existing output to be replaced, once the new one is whole. No file that the job reads ever is.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Names further files that the output must not replace, such as the one that a LUT was read from.
    pub fn protect(mut self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.tools.extend(files.into_iter().map(Into::into));
        self
    }

    /// Gives up the segments that an earlier run finished, rather than go on from them.
    pub fn restart(self, restart: bool) -> Self {
        Self { restart, ..self }
    }

    /// Lets `control` change how much of the machine the job takes.
    pub fn control_load_with(self, control: &LoadControl) -> Self {
        Self { control: control.clone(), ..self }
    }

    /// Lets `token` stop the job.
    pub fn cancel_with(mut self, token: &CancelToken) -> Self {
        self.observer.cancel = token.clone();
        self
    }

    /// Calls `callback` about ten times a second and at the end, on the thread that runs the job.
    pub fn on_progress(mut self, callback: impl FnMut(&Progress) + Send + 'a) -> Self {
        self.observer.progress = Box::new(callback);
        self
    }

    /// Calls `callback` with each warning as it arises; most do before the first frame. The report has them too.
    pub fn on_warning(mut self, callback: impl FnMut(&str) + Send + 'a) -> Self {
        self.observer.warning = Box::new(callback);
        self
    }

    /// Finds the route that [`run`](Self::run) would take, opening each part as it would. No file is written.
    pub fn plan(&self) -> Result<Plan> {
        let stats = JobStats::default();
        let cancel = &self.observer.cancel;
        let request = self.check()?;
        let mut settings = self.settled()?;
        if let Some(container) = request.sink.container()
            && Remux::suits(request)
        {
            return Ok(Plan::of_remux(
                &Remux::open(&self.input, &settings, container, &stats, cancel)?,
                &stats,
            ));
        }
        // The quality and the size of the picture that meet a target size are found only by encoding.
        settings.rate.take_if(|rate| matches!(rate, Rate::TargetSize(_)));
        let (builder, input, reader) =
            Builder::for_file(self.job(&settings)?, &self.input, None, &stats, cancel)?;
        Ok(Plan::new(&OpenJob::new(builder, input, reader)?))
    }

    /// Converts the file. On any failure, no output is left and an existing one is untouched.
    ///
    /// A long job runs in segments. Those that it finishes before it is stopped are
    /// [kept](Error::kept_work) beside the output, and the same job goes on from there.
    pub fn run(self) -> Result<Report> {
        self.run_with(&JobStats::default())
    }

    /// Cuts the job into segments, and writes its plan beside the output. Any machine that sees the same paths can
    /// then [make](Self::run_segment) any of them. Splitting the same job again keeps those that are finished.
    ///
    /// ```
    #[doc = include_str!("../example_clip.md")]
    /// # let output = folder.path().join("out.mkv");
    /// use framestay::{Conversion, Settings};
    ///
    /// let split = Conversion::new(&path, &output, Settings::default()).split()?;
    /// for segment in split.missing {
    ///     // Each of these could run anywhere, in any order, and more than once.
    ///     Conversion::from_split(&output)?.run_segment(segment)?;
    /// }
    /// assert_eq!(Conversion::from_split(&output)?.join()?.frames, 30);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn split(mut self) -> Result<Split> {
        let request = self.check()?;
        if Remux::suits(request)
            || self.goes_to_stdout()
            || matches!(self.settings.rate, Some(Rate::TargetSize(_)))
        {
            let message =
                "a copy, audio alone, a target size and standard output are not split; use convert";
            return Err(Error::new(ErrorKind::Usage, message));
        }
        self.disown_other_join();
        let split_plan = SplitPlan::new(self.input.name(), self.overwrite, &self.settings)?;
        let workspace = self.begin()?;
        self.with_export(
            &self.settled()?,
            workspace.as_ref(),
            &JobStats::default(),
            |export, observer| export.split(&split_plan, observer),
        )
    }

    /// Makes one segment of a job that is split, unless it is finished. It fails on a machine that lacks the job's encoder.
    pub fn run_segment(mut self, segment: usize) -> Result<SegmentReport> {
        self.check()?;
        let workspace = self
            .output
            .as_deref()
            .map(|output| Arc::new(Workspace::visit(output, Some(&self.input))));
        self.with_export(
            &self.settled()?,
            workspace.as_ref(),
            &JobStats::default(),
            |export, observer| export.run_segment(segment, observer),
        )
    }

    /// Makes the output of a split job's segments, which must all have been run, and of its audio. One that is
    /// damaged or does not fit its neighbour is made again here.
    pub fn join(mut self) -> Result<Report> {
        let started = Instant::now();
        let stats = JobStats::default();
        let workspace = self.begin()?;
        self.with_export(&self.settled()?, workspace.as_ref(), &stats, |export, _| {
            export.check_complete()
        })?;
        self.restart(false).run_in(workspace, &stats, started)
    }

    pub(crate) fn run_with(mut self, stats: &JobStats) -> Result<Report> {
        if self.is_spooled()? {
            return self.run_spooled(stats);
        }
        let started = Instant::now();
        let workspace = self.begin()?;
        self.run_in(workspace, stats, started)
    }

    fn container(&self) -> Result<Option<Container>> {
        if self.goes_to_stdout() {
            return self.container_of_stdout().map(Some);
        }
        let named = self.output.as_deref().map(destination::container).transpose()?;
        match named.zip(self.container) {
            Some((named, given)) if named != given => Err(Error::new(
                ErrorKind::Usage,
                format_args!(
                    "the output's name asks for .{named}, and --container for .{given}; leave that out"
                ),
            )),
            _ => Ok(named),
        }
    }

    /// Refuses settings that no input would do for.
    fn check(&self) -> Result<Request<'_>> {
        let request = Request {
            settings: &self.settings,
            sink: self.container()?.map_or(SinkKind::Discard, SinkKind::File),
        };
        check_request(request)?;
        if self.settings.keep_dates && !self.input.is_named() {
            return Err(Error::new(
                ErrorKind::Usage,
                "standard input has no dates; leave out --keep-dates",
            ));
        }
        Ok(request)
    }

    /// Checks the settings, reads the models, and takes the folder beside the output if the job has one.
    fn begin(&mut self) -> Result<Option<Arc<Workspace>>> {
        let is_sequence = self.check()?.sink.container().is_some_and(Container::is_sequence);
        self.models = Some(self.models()?);
        if self.goes_to_stdout() {
            return Ok(None);
        }
        let Some(output) = &mut self.output else { return Ok(None) };
        if is_sequence {
            *output = destination::first_picture(output)?;
        }
        let inputs = Inputs::of_job(&self.input, &self.settings).with_tools(&self.tools);
        Ok(Some(Arc::new(Workspace::open(&self.input, &inputs, output, self.overwrite)?)))
    }

    fn run_in(
        mut self,
        workspace: Option<Arc<Workspace>>,
        stats: &JobStats,
        started: Instant,
    ) -> Result<Report> {
        let exported = self.export(workspace.as_ref(), stats);
        let closed = workspace.map(|workspace| workspace.close(exported.as_ref().err()));
        let (Exported { input, outputs, frames, route, steps, segments, .. }, output_bytes) =
            exported.map_err(|error| error.with_kept_work(closed.flatten()))?;
        self.observer.pass_on_warnings(stats);

        let seconds = started.elapsed().as_secs_f64();
        let diagnostics = stats.diagnostics();
        Ok(Report {
            version: crate::FORMAT_VERSION,
            frames,
            seconds,
            fps: (frames - stats.progress_state().reused.frames) as f64 / seconds,
            input,
            output: outputs[0].clone(),
            renditions: outputs,
            input_bytes: input_bytes(&self.input),
            output_bytes,
            route,
            picture: steps,
            pixel_bytes: stats.traffic.totals(),
            warnings: diagnostics.messages(),
            fallbacks: fallbacks(&diagnostics),
            segments,
            bottleneck: Stage::of(stats.bottleneck()),
        })
    }

    fn models(&self) -> Result<Models> {
        self.models.clone().map_or_else(|| Models::open(&self.settings), Ok)
    }

    /// The settings, with all that they leave for the input to say.
    fn settled(&self) -> Result<Settings> {
        let mut settings = self.settings.clone();
        settle(&mut settings, &self.input, self.container()?, &self.observer.cancel)?;
        Ok(settings)
    }

    fn job(&self, settings: &Settings) -> Result<JobSpec> {
        let sink = self.container()?.map_or(SinkKind::Discard, SinkKind::File);
        let job = JobSpec::new(settings, sink, &self.backends).with_models(&self.models()?);
        Ok(JobSpec {
            whole_frames: self.whole_frames,
            dolby_vision_obstacle: self.dolby_vision_obstacle,
            ..job
        })
    }

    fn with_export<T>(
        &mut self,
        settings: &Settings,
        workspace: Option<&Arc<Workspace>>,
        stats: &JobStats,
        work: impl FnOnce(&mut Export, &mut Observer) -> Result<T>,
    ) -> Result<T> {
        let mut export = Export {
            input: &self.input,
            job: self.job(settings)?,
            workspace,
            restart: self.restart,
            cancel: self.observer.cancel.clone(),
            control: &self.control,
            permit: &self.permit,
            stats,
            size_search: None,
        };
        work(&mut export, &mut self.observer)
    }

    /// With the size of the output's files, if it has any.
    fn export(
        &mut self,
        workspace: Option<&Arc<Workspace>>,
        stats: &JobStats,
    ) -> Result<(Exported, Option<u64>)> {
        let needs_receipt =
            self.is_in_batch || workspace.is_some_and(|workspace| workspace.is_split());
        let has_receipt = needs_receipt && self.input.can_be_read_again();
        let before = has_receipt.then(|| Content::sampled(&self.input)).transpose()?;
        let exported = match (self.settings.rate, workspace) {
            (Some(Rate::TargetSize(size)), Some(workspace)) => {
                self.export_to_size(size, workspace, stats)?
            }
            _ => self.with_export(&self.settled()?, workspace, stats, |export, observer| {
                export.run(observer)
            })?,
        };
        self.observer.cancel.check()?;
        if exported.frames == 0 && !self.container()?.is_some_and(Container::is_audio_only) {
            return Err(Error::no_frame_in_range(self.input.name()));
        }
        let Some(workspace) = workspace else { return Ok((exported, None)) };
        let bytes = exported.bytes();
        self.commit(workspace, &exported.files, before, stats)?;
        Ok((exported, Some(bytes)))
    }
}

fn input_bytes(input: &Location) -> Option<u64> {
    let sizes =
        input.files().ok()?.into_iter().filter_map(|file| Some(file.metadata().ok()?.len()));
    input.can_be_read_again().then(|| sizes.sum())
}

/// Refuses `settings` that contradict each other or this `container`, whatever the input is. It reads no file.
pub fn check_settings(settings: &Settings, container: Container) -> Result<()> {
    let request = Request { settings, sink: SinkKind::File(container) };
    plan::check_settings(request)?;
    Ok(plan::check_quality(request)?)
}

/// Refuses a request that would fail whatever its input is.
pub(crate) fn check_request(request: Request) -> Result<()> {
    plan::check_settings(request)?;
    Charset::of(request.settings)?;
    overlay::check(request.settings)
}
