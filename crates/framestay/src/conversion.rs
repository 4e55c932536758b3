//! The job of converting one file.

use crate::destination::{self, Destination};
use crate::pipeline::{self, Observer, Outlet, OutputFile};
use crate::setup::{Backends, Installed, Setup};
use crate::{CancelToken, Error, ErrorKind, Plan, Progress, Report, Result, Segments, Settings};
use framestay_core::plan::{Request, Sink, check_settings};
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
    observer: Observer<'a>,
    pub(crate) backends: Arc<dyn Backends>,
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
            observer,
            backends: Arc::new(Installed),
        }
    }

    /// Allows an existing output to be replaced, once the new one is whole. The input never is.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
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
        Ok(Setup::new(
            &self.input,
            request(self.output.as_deref(), &self.settings)?,
            Arc::clone(&self.backends),
            &self.observer.cancel,
        )?
        .plan)
    }

    /// Converts the file. On any failure, no output is left and an existing one is untouched.
    pub fn run(mut self) -> Result<Report> {
        let started = Instant::now();
        let request = request(self.output.as_deref(), &self.settings)?;
        let destination = self
            .output
            .as_deref()
            .map(|output| Destination::create(&self.input, output, self.overwrite))
            .transpose()?;

        let setup = Setup::new(&self.input, request, self.backends, &self.observer.cancel)?;
        let (input, output) = (setup.plan.input.clone(), setup.plan.output.clone());

        let file = destination.as_ref().map(Destination::partial_path).zip(self.output.as_deref());
        let outlet =
            file.map_or(Outlet::Discard, |(path, name)| Outlet::File(OutputFile { path, name }));
        let outcome = pipeline::run(setup, outlet, &mut self.observer)?;
        self.observer.cancel.check()?;
        if outcome.frames == 0 {
            let message =
                format!("{} has no frame in the range that was asked for", self.input.display());
            return Err(Error::new(ErrorKind::Usage, message));
        }
        destination.map(Destination::commit).transpose()?;

        let seconds = started.elapsed().as_secs_f64();
        Ok(Report {
            version: crate::FORMAT_VERSION,
            frames: outcome.frames,
            seconds,
            fps: outcome.frames as f64 / seconds,
            input,
            output,
            route: outcome.route,
            picture: outcome.picture,
            pixel_bytes: outcome.pixel_bytes,
            fallbacks: outcome.fallbacks,
            warnings: outcome.warnings,
            segments: Segments { total: 1, reused: 0 },
            bottleneck: outcome.bottleneck,
        })
    }
}

fn request<'a>(output: Option<&Path>, settings: &'a Settings) -> Result<Request<'a>> {
    let container = output.map(destination::container).transpose()?;
    let request = Request { settings, sink: container.map_or(Sink::Discard, Sink::File) };
    check_settings(request).map_err(Error::planning)?;
    Ok(request)
}
