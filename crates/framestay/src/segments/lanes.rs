//! The places where a job's segments run, and running one there.

use super::schedule::Task;
use crate::store::{Record, SegmentStore, SegmentWriter};
use crate::{CancelToken, Error, Result};
use framestay_core::plan::{self, Constraints, Failure, LaneDevice, Machine, Part, Route};
use framestay_core::settings::Load;
use framestay_core::time::Timestamp;
use framestay_engine::context::Resources;
use framestay_engine::demux::Span;
use framestay_engine::pipeline::{Builder, RouteInfo};
use framestay_engine::runtime::{Done, JobStats, Share, Shared, shared};
use framestay_engine::sink::EncodeSink;
use framestay_engine::source::{FileSource, Input};
use std::sync::Arc;
use std::time::Duration;

/// All lanes of a job have the same encoder, with the same settings, and the same filters.
#[derive(Clone)]
pub struct Lanes {
    builder: Builder,
    input: Input,
    /// The route to each rendition.
    routes: Vec<Route>,
    /// The GPUs that can each take all the routes, with the form that they have there. Their own is first.
    devices: Vec<(LaneDevice, Vec<Route>)>,
    /// The GPU of each lane.
    pub places: Vec<Option<usize>>,
    pub load: Load,
    /// Whether no other job shares the machine's lanes.
    is_alone: bool,
}

/// All that a lane needs for one segment.
pub struct SegmentTask {
    pub task: Task,
    pub place: Option<usize>,
    pub share: Share,
    pub cancel: CancelToken,
    pub stats: JobStats,
    /// A source that is open already, and at the segment's start.
    pub source: Option<FileSource>,
}

pub struct Made {
    pub record: Record,
    pub route_info: RouteInfo,
}

/// Why a segment was not made.
pub struct SegmentError {
    pub error: Error,
    /// The encoders, filters and engines of models that failed, for which a lane has no other.
    pub failures: Vec<Failure>,
    pub met_other_extradata: bool,
}

impl Lanes {
    pub fn new(builder: &Builder, input: &Input, routes: &[Route]) -> Self {
        let settings = builder.job.request().settings;
        let mut lanes = Self {
            builder: builder.clone(),
            input: input.clone(),
            routes: routes.to_vec(),
            devices: Vec::new(),
            places: Vec::new(),
            load: settings.load,
            is_alone: false,
        };
        if let [own] = routes[0].gpus()[..] {
            lanes.add_device(own, routes.to_vec());
            for gpu in (0..lanes.machine().gpus.len()).filter(|&gpu| gpu != own) {
                let is_allowed = settings.gpus.is_empty() || settings.gpus.contains(&gpu);
                let twins = (0..routes.len()).map(|output| lanes.route_on(output, gpu, own));
                if is_allowed && let Some(twins) = twins.collect() {
                    lanes.add_device(gpu, twins);
                }
            }
        }
        lanes.set_load(settings.load, settings.lanes);
        lanes
    }

    /// Limits the lanes to the number that speeds up a job which has the machine to itself.
    pub fn alone(mut self) -> Self {
        self.is_alone = true;
        self.set_load(self.load, self.builder.job.request().settings.lanes);
        self
    }

    pub fn count(&self) -> usize {
        self.places.len()
    }

    pub fn set_load(&mut self, load: Load, forced: Option<usize>) {
        let devices: Vec<_> = self.devices.iter().map(|(device, _)| *device).collect();
        let source = &self.input.video.source;
        let route = &self.routes[0];
        let mut places = plan::lanes(source, route, self.machine(), &devices, load, forced);
        if self.is_alone
            && forced.is_none()
            && let Some(most) = plan::most_lanes_alone(source, route, self.machine(), load)
        {
            places.truncate(most);
        }
        self.places = places;
        self.load = load;
    }

    /// A lane's share of the CPU, where there is work for no more than `wanted` of them.
    pub fn share(&self, wanted: usize) -> Share {
        Share {
            cores: plan::cores_for(self.machine(), self.count().min(wanted)),
            ..Share::at(self.load)
        }
    }

    /// The GPU whose `turn` it is, for a job that is one lane, unless that is its own.
    pub fn elsewhere(&self, turn: usize) -> Option<usize> {
        self.places[turn % self.count()].filter(|&gpu| self.routes[0].gpus() != [gpu])
    }

    fn machine(&self) -> &Machine {
        &self.builder.resources.machine
    }

    fn add_device(&mut self, gpu: usize, routes: Vec<Route>) {
        let Resources { hardware, cards, .. } = &self.builder.resources;
        let engines =
            if routes[0].waits_for_nvdec() { hardware.decoder_engines(&cards[gpu]) } else { 1 };
        self.devices.push((LaneDevice { gpu, engines }, routes));
    }

    /// An output's route on another GPU than its `own`, if that makes the same pictures of it.
    fn route_on(&self, output: usize, gpu: usize, own: usize) -> Option<Route> {
        let stored = self.builder.job.outputs[output].constraints.stored.clone();
        let constraints =
            Constraints { gpus: vec![gpu], stored, ..self.routes[output].twin_constraints() };
        let route =
            self.builder.plan_with(&self.input.video_info(), output, constraints).ok()?.route;

        let gpus = &self.machine().gpus;
        let kind = |gpu: usize| (gpus[gpu].vendor, gpus[gpu].kind);
        let essence = |route: &Route| {
            (
                route.decoder.map(|setup| setup.decoder),
                route.models.map(|(engine, _)| engine),
                route.target,
                route.encoder.as_ref().map(|setup| setup.options.clone()),
            )
        };
        let is_twin = kind(gpu) == kind(own)
            && essence(&route) == essence(&self.routes[output])
            && route.gpus().iter().eq(self.routes[output].gpus().iter().map(|_| &gpu));
        is_twin.then_some(route)
    }

    /// The job's builder, for a lane that may choose only its decoder and its bridge.
    fn builder_for(&self, segment_task: &SegmentTask) -> Builder {
        let device = self.devices.iter().find(|(device, _)| Some(device.gpu) == segment_task.place);
        let routes = device.map_or(&self.routes, |(_, routes)| routes);

        let mut builder = self.builder.clone();
        for (output, route) in builder.job.outputs.iter_mut().zip(routes) {
            output.constraints =
                Constraints { track: Some(route.pinned_track()), ..route.twin_constraints() };
        }
        builder.resources.share = segment_task.share;
        builder.resources.stats = segment_task.stats.clone();
        builder.resources.cancel = segment_task.cancel.clone();
        builder
    }

    /// Makes one segment unless `beat` fails meanwhile, and puts it in the `store` of a job that has an output.
    pub fn make(
        &self,
        segment_task: SegmentTask,
        store: Option<&Arc<SegmentStore>>,
        beat: impl FnMut() -> Result<()>,
    ) -> Result<Made, SegmentError> {
        framestay_av::trim_heap();
        let segment = segment_task.task.segment;
        let writer = |rendition| Some(shared(SegmentWriter::new(store?, segment, rendition)));
        let writers: Vec<_> = (0..self.routes.len()).filter_map(writer).collect();
        let mut failures = Vec::new();
        let made = self.run(segment_task, &writers, &mut failures, beat).and_then(|mut made| {
            store.map_or(Ok(()), |store| store.save(segment, &mut made.record, &writers))?;
            tracing::debug!("segment {segment} is finished");
            Ok(made)
        });
        made.map_err(|error| {
            let new_failures = failures.into_iter().skip(self.machine().failures.len());
            let is_pinned = |failure: &Failure| {
                matches!(failure.part, Part::Encoder(..) | Part::GpuFilters(_) | Part::Models(..))
            };
            SegmentError {
                error,
                failures: new_failures.filter(is_pinned).collect(),
                met_other_extradata: writers.iter().any(|writer| writer.lock().met_other_extradata),
            }
        })
    }

    /// `failures` gets all the parts that have failed in the job.
    fn run(
        &self,
        segment_task: SegmentTask,
        writers: &[Shared<SegmentWriter>],
        failures: &mut Vec<Failure>,
        beat: impl FnMut() -> Result<()>,
    ) -> Result<Made> {
        let builder = self.builder_for(&segment_task);
        let SegmentTask { task, cancel, stats, source, .. } = segment_task;
        let mut source = match source {
            Some(source) => source,
            None => FileSource::of_span(&self.input, task.span, &cancel)?,
        };
        source.limit_to(task.span);
        let sinks = self.routes.iter().map(|_| EncodeSink::default()).collect();
        let mut pipeline = builder.open(source, sinks).map_err(|failed| {
            *failures = failed.failures;
            failed.error
        })?;
        for (output, writer) in writers.iter().enumerate() {
            pipeline.write_to(output, writer.clone())?;
        }

        tracing::debug!("segment {} begins", task.segment);
        let outcome = pipeline.run(beat);
        failures.clone_from(&pipeline.builder.resources.machine.failures);
        outcome?;

        let Span { start, end, .. } = task.span;
        let reached = end.map_or(stats.progress_state().done.length, Timestamp::to_duration);
        let length = reached.saturating_sub(start.map_or(Duration::ZERO, Timestamp::to_duration));
        let record = Record {
            ends: [start, end].map(|end| Some(end?.ticks)),
            decoded_from: task.decoded_from,
            done: Done { frames: pipeline.frames_written(0), length },
            boundary_checks: pipeline.source.boundary_checks(),
            diagnostics: stats.diagnostics(),
            ..Record::default()
        };
        Ok(Made { record, route_info: pipeline.route_info(0) })
    }
}
