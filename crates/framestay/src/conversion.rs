//! The job of converting one file.

use crate::capacity::Permit;
use crate::destination::{self, Inputs};
use crate::export::{Export, Exported};
use crate::open_job::OpenJob;
use crate::report::fallbacks;
use crate::reporter::Observer;
use crate::store::{Content, Receipt, SplitPlan, Workspace};
use crate::{
    CancelToken, Error, ErrorKind, LoadControl, Plan, Progress, Report, Result, Route,
    SegmentReport, Settings, Split, Stage,
};
use framestay_av::Location;
use framestay_core::plan::{Request, SinkKind, check_settings};
use framestay_engine::filter::Models;
use framestay_engine::pipeline::{Backends, Builder, JobSpec};
use framestay_engine::runtime::JobStats;
use framestay_engine::source::subtitles::Charset;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

/// One file to convert. Nothing happens until [`run`](Self::run) or [`plan`](Self::plan).
#[must_use = "a conversion does nothing until it is run"]
pub struct Conversion<'a> {
    input: PathBuf,
    output: Option<PathBuf>,
    settings: Settings,
    overwrite: bool,
    restart: bool,
    /// Files that went into the settings, and that the output may not replace.
    tools: Vec<PathBuf>,
    /// Whether the output gets a receipt, by which a later batch can skip it.
    pub(crate) is_in_batch: bool,
    /// For a preview's sample, the frames of the whole job.
    pub(crate) whole_frames: Option<u64>,
    observer: Observer<'a>,
    control: LoadControl,
    /// The models of the settings, if they have been read already.
    pub(crate) models: Option<Models>,
    pub(crate) permit: Permit,
    pub(crate) backends: Backends,
}

impl<'a> Conversion<'a> {
    /// A conversion of `input` to `output`, whose extension names the container: mp4, mov, mkv or webm.
    pub fn new(input: impl Into<PathBuf>, output: impl Into<PathBuf>, settings: Settings) -> Self {
        Self { output: Some(output.into()), ..Self::discarding(input, settings) }
    }

    /// A job that decodes and processes every frame as for an MP4 file, and encodes none. It is for measuring.
    pub fn discarding(input: impl Into<PathBuf>, settings: Settings) -> Self {
        let observer = Observer::default();
        Self {
            input: input.into(),
            output: None,
            settings,
            overwrite: false,
            restart: false,
            tools: Vec::new(),
            is_in_batch: false,
            whole_frames: None,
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
        let (builder, input, reader) =
            Builder::for_file(self.job()?, &self.input, None, &stats, &self.observer.cancel)?;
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
    #[doc = include_str!("example_clip.md")]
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
        self.disown_other_join();
        let split_plan = SplitPlan::new(&self.input, self.overwrite, &self.settings)?;
        let workspace = self.begin()?;
        self.with_export(workspace.as_ref(), &JobStats::default(), |export, observer| {
            export.split(&split_plan, observer)
        })
    }

    /// Makes one segment of a job that is split, unless it is finished. It fails on a machine that lacks the job's encoder.
    pub fn run_segment(mut self, segment: usize) -> Result<SegmentReport> {
        let workspace = self
            .output
            .as_deref()
            .map(|output| Arc::new(Workspace::visit(output, Some(&self.input))));
        self.with_export(workspace.as_ref(), &JobStats::default(), |export, observer| {
            export.run_segment(segment, observer)
        })
    }

    /// Makes the output of a split job's segments, which must all have been run, and of its audio. One that is
    /// damaged or does not fit its neighbour is made again here.
    pub fn join(mut self) -> Result<Report> {
        let started = Instant::now();
        let stats = JobStats::default();
        let workspace = self.begin()?;
        self.with_export(workspace.as_ref(), &stats, |export, _| export.check_complete())?;
        self.restart(false).run_in(workspace, &stats, started)
    }

    pub(crate) fn run_with(mut self, stats: &JobStats) -> Result<Report> {
        let started = Instant::now();
        let workspace = self.begin()?;
        self.run_in(workspace, stats, started)
    }

    /// Checks the settings, reads the models, and takes the folder beside the output if the job has one.
    fn begin(&mut self) -> Result<Option<Arc<Workspace>>> {
        request(self.output.as_deref(), &self.settings)?;
        self.models = Some(self.models()?);
        let Some(output) = &self.output else { return Ok(None) };
        let inputs = Inputs::of_job(&self.input, &self.settings).with_tools(&self.tools);
        Ok(Some(Arc::new(Workspace::open(&self.input, &inputs, output, self.overwrite)?)))
    }

    /// Keeps `join` from taking the output of an earlier job for this one's, even if this one fails to split.
    fn disown_other_join(&mut self) {
        let Some(output) = self.output.clone() else { return };
        if !Receipt::read(&output).is_ok_and(|receipt| receipt.is_joined) {
            return;
        }
        self.models = self.models().ok();
        let options =
            self.models.as_ref().and_then(|models| Receipt::options(&self.settings, models).ok());
        let is_same = options.is_some_and(|options| {
            matches!(
                Receipt::check(&output, &self.input, &options, &self.observer.cancel),
                Ok(None)
            )
        });
        if !is_same {
            Receipt::remove(&output);
        }
    }

    fn run_in(
        mut self,
        workspace: Option<Arc<Workspace>>,
        stats: &JobStats,
        started: Instant,
    ) -> Result<Report> {
        let exported = self.export(workspace.as_ref(), stats);
        let closed = workspace.map(|workspace| workspace.close(exported.as_ref().err()));
        let Exported { input, output, frames, route_info, segments, .. } =
            exported.map_err(|error| error.with_kept_work(closed.flatten()))?;

        let seconds = started.elapsed().as_secs_f64();
        let diagnostics = stats.diagnostics();
        Ok(Report {
            version: crate::FORMAT_VERSION,
            frames,
            seconds,
            fps: (frames - stats.progress_state().reused.frames) as f64 / seconds,
            input,
            output,
            input_bytes: input_bytes(&self.input),
            output_bytes: self.output.as_deref().and_then(file_bytes),
            route: Route::from(&route_info),
            picture: route_info.steps,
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

    fn job(&self) -> Result<JobSpec> {
        let sink = request(self.output.as_deref(), &self.settings)?.sink;
        let job = JobSpec::new(&self.settings, sink, &self.backends).with_models(&self.models()?);
        Ok(JobSpec { whole_frames: self.whole_frames, ..job })
    }

    fn with_export<T>(
        &mut self,
        workspace: Option<&Arc<Workspace>>,
        stats: &JobStats,
        work: impl FnOnce(&Export, &mut Observer) -> Result<T>,
    ) -> Result<T> {
        let export = Export {
            input: &self.input,
            job: self.job()?,
            workspace,
            restart: self.restart,
            cancel: self.observer.cancel.clone(),
            control: &self.control,
            permit: &self.permit,
            stats,
        };
        work(&export, &mut self.observer)
    }

    fn export(&mut self, workspace: Option<&Arc<Workspace>>, stats: &JobStats) -> Result<Exported> {
        let needs_receipt =
            self.is_in_batch || workspace.is_some_and(|workspace| workspace.is_split());
        let has_receipt = needs_receipt && self.input.is_file();
        let before = has_receipt.then(|| Content::sampled(&self.input)).transpose()?;
        let exported =
            self.with_export(workspace, stats, |export, observer| export.run(observer))?;
        self.observer.cancel.check()?;
        if exported.frames == 0 {
            let message =
                format!("{} has no frame in the range that was asked for", self.input.display());
            return Err(Error::new(ErrorKind::Usage, message).made_final());
        }
        if let Some((workspace, file)) = workspace.zip(exported.file.as_deref()) {
            if let Some(before) = before {
                self.write_receipt(before, workspace, file)?;
            }
            workspace.commit(file)?;
        }
        Ok(exported)
    }

    /// `before` is the input as the job found it.
    fn write_receipt(&self, before: Content, workspace: &Workspace, finished: &Path) -> Result<()> {
        // A job that takes only a part of its input should not have to read the rest.
        let is_trimmed = !self.settings.start.is_zero() || self.settings.duration.is_some();
        let input = if self.is_in_batch && !is_trimmed {
            Content::whole(&self.input, &self.observer.cancel)?
        } else {
            before.clone()
        };
        if Content::sampled(&self.input)? != before {
            let cause = "it has changed since the job began; if it is still being copied, run this again afterwards";
            return Err(Error::input(&self.input, cause));
        }

        let options = Receipt::options(&self.settings, &self.models()?)?;
        Receipt::new(input, options, finished, workspace.is_split())
            .and_then(|receipt| receipt.write(&workspace.name, workspace.readers))
            .map_err(|error| workspace.error(error))
    }
}

fn file_bytes(path: &Path) -> Option<u64> {
    let metadata = path.metadata().ok()?;
    metadata.is_file().then_some(metadata.len())
}

fn input_bytes(path: &Path) -> Option<u64> {
    let own = file_bytes(path)?;
    let members = Location::from(path).members().ok()?;
    Some(own + members.iter().filter_map(|member| file_bytes(member)).sum::<u64>())
}

fn request<'a>(output: Option<&Path>, settings: &'a Settings) -> Result<Request<'a>> {
    let container = output.map(destination::container).transpose()?;
    let request = Request { settings, sink: container.map_or(SinkKind::Discard, SinkKind::File) };
    check_settings(request)?;
    Charset::of(settings)?;
    Ok(request)
}
