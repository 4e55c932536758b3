//! The one builder. It plans a route to each output and opens the parts, at a job's start and again after a fault. A
//! part that does not open is ruled out, and the routes are planned again without it.

use super::open_route::OpenRoute;
use super::{Backends, JobSpec, Pipeline};
use crate::context::{MachineSurvey, OpenError, Resources, VideoInfo};
use crate::demux::Reader;
use crate::runtime::{
    CancelToken, Error, ErrorKind, Fallback, JobStats, Result, Share, Warning, join,
};
use crate::sink::Sink;
use crate::source::{Input, Source, Survey};
use framestay_av::{Location, check_option};
use framestay_core::plan::{self, Constraints, Failure, Origin, Plan, SinkKind};
use std::thread;

/// A job, and the machine that it has. Each lane has a clone.
#[derive(Clone)]
pub struct Builder {
    pub job: JobSpec,
    pub resources: Resources,
}

/// Why no pipeline opened.
pub struct BuildError {
    pub error: Error,
    /// All the parts that have failed in the job.
    pub failures: Vec<Failure>,
}

impl From<BuildError> for Error {
    fn from(failed: BuildError) -> Self {
        failed.error
    }
}

impl Builder {
    /// A builder on the machine that `survey` has found.
    pub fn new(
        job: JobSpec,
        survey: MachineSurvey,
        stats: &JobStats,
        cancel: &CancelToken,
    ) -> Self {
        let Backends { hardware, codecs, .. } = &job.backends;
        let mut resources = Resources::new(hardware, survey, stats, cancel);
        resources.share = Share::at(job.request().settings.load);
        resources.machine.codecs = codecs.table();
        for refusal in &codecs.refusals {
            stats.warn(Warning::Advice(refusal.clone()));
        }
        if !job.models.is_empty() {
            resources.machine.runtime = hardware.runtime();
        }
        Self { job, resources }
    }

    /// Looks at the file and at the machine, with the survey of the video that an `earlier` run made if there was
    /// one. The reader is at the place to start from.
    pub fn for_file(
        mut job: JobSpec,
        location: impl Into<Location>,
        earlier: Option<&Survey>,
        stats: &JobStats,
        cancel: &CancelToken,
    ) -> Result<(Self, Input, Reader)> {
        // The drivers start while the input opens. Whether the job needs kernels is certain only
        // once it is open, but a size all but says so.
        let hardware = job.backends.hardware.clone();
        let settings = job.request().settings;
        let expected = job
            .drivers(settings.size.or(settings.max_size).is_some() || !settings.ladder.is_empty());
        let (input, reader, survey) = thread::scope(|threads| -> Result<_> {
            let survey = threads.spawn(|| hardware.survey(expected));
            let (input, reader) =
                cancel.guard_reads(|| job.open_input(&location.into(), earlier, cancel))?;
            job.make_renditions(&input.video.source)?;
            let needed = job.drivers_for(&input.video_info())?;
            let wider = (needed.kernels && !expected.kernels).then(|| hardware.survey(needed));
            Ok((input, reader, wider.unwrap_or(join(survey))))
        })?;
        Ok((Self::new(job, survey, stats, cancel), input, reader))
    }

    /// The best route to one of the job's outputs under `constraints`. Nothing is opened.
    pub fn plan_with(
        &self,
        video: &VideoInfo,
        output: usize,
        mut constraints: Constraints,
    ) -> Result<Plan> {
        let facts = self.job.source_info(video);
        constraints.cores = self.resources.share.cores;
        let request = self.job.outputs[output].request();
        Ok(plan::plan(&facts, &self.resources.machine, request, &constraints)?)
    }

    /// Opens a pipeline from `source` to the `sinks`, of which there is one for each of the job's outputs.
    pub fn open<S: Source, K: Sink>(
        mut self,
        mut source: S,
        mut sinks: Vec<K>,
    ) -> Result<Pipeline<S, K>, BuildError> {
        assert_eq!(sinks.len(), self.job.outputs.len(), "each output has a sink");
        let route = match self.open_route(&mut source, &mut sinks) {
            Ok(route) => route,
            Err(error) => {
                return Err(BuildError { error, failures: self.resources.machine.failures });
            }
        };
        for output in &route.outputs {
            let step_downs = output.plan.step_downs.iter().map(Fallback::from);
            for fallback in step_downs.chain(output.cheaper_scaler()) {
                self.resources.stats.fall_back_once(fallback);
            }
        }
        Ok(Pipeline::new(self, source, sinks, route))
    }

    /// Plans and opens until the routes work. Every failure rules out a candidate, so it comes to an end.
    pub(super) fn open_route(
        &mut self,
        source: &mut impl Source,
        sinks: &mut [impl Sink],
    ) -> Result<OpenRoute> {
        let video = source.video().clone();
        let mut cancel_scope = self.resources.hardware.cancel_scope();
        // Whoever hands frames in or takes them out may take any time over one.
        if self.is_pulled() || video.facts.origin != Origin::Decoder {
            cancel_scope = cancel_scope.pausable();
        }

        let mut filter_gpu = None;
        loop {
            self.resources.cancel.check()?;
            let plans = self.plan_all(&video, sinks)?;
            self.check_encoder_options(&plans[0])?;
            match OpenRoute::open(self, plans, &cancel_scope, &mut filter_gpu, source, sinks) {
                Ok(route) => return Ok(route),
                Err(OpenError::Fatal(error)) => return Err(error),
                Err(OpenError::Parts(failures)) => self.rule_out_all(failures)?,
            }
        }
    }

    /// FFmpeg passes over an option that an encoder lacks.
    fn check_encoder_options(&self, plan: &Plan) -> Result<()> {
        let Some(encoder) = &plan.route.encoder else { return Ok(()) };
        let check = |(name, value): &(String, String)| check_option(encoder.name, name, value);
        let options = &self.job.request().settings.encoder_options;
        options.iter().try_for_each(check).map_err(|error| Error::new(ErrorKind::Usage, error))
    }

    /// Whether the caller takes the frames, and may seek.
    pub(super) fn is_pulled(&self) -> bool {
        !matches!(self.job.request().sink, SinkKind::File(_) | SinkKind::Discard)
    }

    /// The first output chooses the trunk, and a sink that has begun its track keeps its encoder.
    fn plan_all(&self, video: &VideoInfo, sinks: &[impl Sink]) -> Result<Vec<Plan>> {
        let mut plans = Vec::<Plan>::new();
        for (index, (output, sink)) in self.job.outputs.iter().zip(sinks).enumerate() {
            let mut constraints = output.constraints.clone();
            constraints.trunk = plans.first().map(|first| first.route.trunk());
            constraints.track = sink.pinned_track().or(constraints.track);
            plans.push(self.plan_with(video, index, constraints)?);
        }
        Ok(plans)
    }

    /// Fails if all are out already, since the same routes would then be tried for ever.
    fn rule_out_all(&mut self, failures: Vec<Failure>) -> Result<()> {
        let is_known =
            |failure: &Failure| self.resources.machine.failure_of(failure.part).is_some();
        if failures.iter().all(is_known) {
            let reasons: Vec<_> = failures.into_iter().map(|failure| failure.reason).collect();
            return Err(Error::new(ErrorKind::Unavailable, reasons.join("; ")));
        }
        for failure in failures {
            self.resources.rule_out(failure);
        }
        Ok(())
    }
}
