//! One try at opening the parts of a pipeline's routes, and starting a run on them.

use super::chain::Chain;
use super::deliver::{Delivery, tee};
use super::{Builder, JobSpec, OutputSpec};
use crate::context::{MemoryKind, OpenContext, OpenError, OpenGpu};
use crate::filter::{Filter, FilterEntry, Processing, RunStart, picture};
use crate::runtime::{
    BATCH, Error, ErrorKind, FRAME_QUEUE, Fallback, Queue, Result, Shared, StageGroup, StageId,
    join, shared,
};
use crate::sink::{Checkpoint, Needs, Sink, TakeFrame};
use crate::source::{Source, Tap, Wanted};
use framestay_core::plan::{Failure, Part, Plan};
use framestay_core::pool::CancelScope;
use framestay_gpu::Gpu;
use framestay_interop::Frame;
use framestay_picture::RenderTables;
use std::sync::Arc;
use std::thread;

/// The parts between a source and its sinks, open.
pub struct OpenRoute {
    pub outputs: Vec<OpenOutput>,
    /// The scope that its pools end with.
    pub cancel_scope: CancelScope,
    /// The open filters, until a run takes them over so that each ends with its stage.
    pub stages: Option<Stages>,
    /// The devices that its kernels run on, each with its user. An encoder comes before the filters that it follows.
    pub devices: Vec<Device>,
}

pub struct OpenOutput {
    pub plan: Plan,
    pub processing: Processing,
    /// For a later rendition, what scales the first output's pictures. That spares it all their other steps.
    scaling: Option<Processing>,
}

pub struct Device {
    pub gpu: Gpu,
    pub user: Part,
    pub output: usize,
}

pub struct Stages {
    trunk: Chain,
    branches: Vec<(Chain, Shared<Delivery>)>,
    /// Whether the later branches begin where the first one's filters end.
    is_cascade: bool,
}

impl OpenOutput {
    pub fn cheaper_scaler(&self) -> Option<Fallback> {
        self.processing.cheaper_scaler(self.plan.route.filters)
    }
}

impl OpenRoute {
    /// `filter_gpu` is kept from one try to the next, as the source and the sinks keep their own slow parts.
    pub fn open(
        builder: &Builder,
        plans: Vec<Plan>,
        cancel_scope: &CancelScope,
        filter_gpu: &mut Option<OpenGpu>,
        source: &mut impl Source,
        sinks: &mut [impl Sink],
    ) -> Result<Self, OpenError> {
        let video = &source.video().clone();
        let requests = || builder.job.outputs.iter().map(OutputSpec::request);
        let first = plans[0].route.target;
        let mut outputs = Vec::new();
        for (plan, spec) in plans.into_iter().zip(&builder.job.outputs) {
            let target = plan.route.target;
            let processing = Processing::new(video, target, spec.request());
            let can_be_scaled = spec.follows_first
                && first.fields.is_none()
                && !first.alpha
                && !processing.interpolates;
            let scaling = can_be_scaled
                .then(|| Processing::of_pictures(video, first, target, spec.request()));
            outputs.push(OpenOutput { plan, processing, scaling: scaling.transpose()? });
        }
        check_alike(&outputs)?;

        let resources = &builder.resources;
        let mut contexts = Vec::new();
        for (output, request) in outputs.iter().zip(requests()) {
            let route = &output.plan.route;
            contexts.push(OpenContext {
                resources,
                video,
                request,
                route,
                cancel_scope,
                filter_gpu: None,
            });
        }
        let opening = Opening { job: &builder.job, outputs: &outputs, contexts };
        opening.open_slow_parts(filter_gpu, source, sinks)?;
        let (stages, devices) = opening.with_gpu(filter_gpu.as_ref()).connect(source, sinks)?;
        Ok(Self { outputs, cancel_scope: cancel_scope.clone(), stages: Some(stages), devices })
    }

    /// What the outputs want of the source's frames.
    pub fn wanted(&self, taps: Vec<Tap>) -> Wanted {
        let mut wanted = Wanted { taps, ..Wanted::default() };
        for OpenOutput { processing, .. } in &self.outputs {
            wanted.preserves |= processing.preserve;
            wanted.keeps_alpha |= processing.keeps_alpha();
            wanted.keeps_size |= processing.keeps_size;
            wanted.loses_fields |= processing.loses_fields();
            if processing.limits_gaps {
                wanted.limits_gaps = Some(processing.time_base);
            }
        }
        wanted
    }
}

/// Frames are decoded one way for all outputs.
fn check_alike(outputs: &[OpenOutput]) -> Result<()> {
    let decoding =
        |output: &OpenOutput| (output.processing.preserve, output.processing.keeps_alpha());
    if outputs.iter().all(|output| decoding(output) == decoding(&outputs[0])) {
        return Ok(());
    }
    let message =
        "either all outputs of one job keep transparency and preserve the video, or none does";
    Err(Error::new(ErrorKind::Usage, message))
}

struct Opening<'a> {
    job: &'a JobSpec,
    outputs: &'a [OpenOutput],
    /// A context for each output. The source and the trunk are opened with the first.
    contexts: Vec<OpenContext<'a>>,
}

impl<'a> Opening<'a> {
    /// Opens the decoder, the filters' GPU and the encoders side by side.
    fn open_slow_parts(
        &self,
        filter_gpu: &mut Option<OpenGpu>,
        source: &mut impl Source,
        sinks: &mut [impl Sink],
    ) -> Result<(), OpenError> {
        let codecs = &self.job.backends.codecs;
        let first = &self.contexts[0];
        let wanted_gpu = first.route.filter_gpu();
        filter_gpu.take_if(|open| Some(open.index) != wanted_gpu);

        thread::scope(|threads| {
            let mut others = Vec::new();
            if let Some(index) = wanted_gpu {
                let params = self.outputs[0].processing.first_params(first.video.facts.format);
                threads.spawn(move || RenderTables::new(&params).prepare());
                others.push(threads.spawn(move || {
                    if filter_gpu.is_none() {
                        *filter_gpu = Some(first.gpu(index, first.filter_part())?);
                    }
                    Ok(())
                }));
            }
            for (sink, context) in sinks.iter_mut().zip(&self.contexts) {
                others.push(threads.spawn(move || sink.open(context, codecs)));
            }

            let mut failures =
                match first.resources.cancel.guard_reads(|| source.open(first, codecs)) {
                    Ok(()) => Vec::new(),
                    Err(OpenError::Parts(failures)) => failures,
                    fatal => return fatal,
                };
            failures.extend(others.into_iter().filter_map(|thread| join(thread).err()));
            if failures.is_empty() { Ok(()) } else { Err(OpenError::Parts(failures)) }
        })
    }

    fn with_gpu(mut self, filter_gpu: Option<&'a OpenGpu>) -> Self {
        for context in &mut self.contexts {
            context.filter_gpu = filter_gpu;
        }
        self
    }

    fn connect(
        &self,
        source: &mut impl Source,
        sinks: &mut [impl Sink],
    ) -> Result<(Stages, Vec<Device>), Failure> {
        let first = &self.contexts[0];
        let entries = self.job.trunk_filters(first.video).map(|(entry, _)| entry);

        // The branches are in step, so they hold the same frames. A tee and its queue hold some more.
        let by_branches = self.outputs.iter().map(|output| output.processing.frames_held()).max();
        let by_tee = if sinks.len() > 1 { 1 + FRAME_QUEUE } else { 0 };
        let by_pictures = by_branches.unwrap_or(0) + by_tee;
        let filters = self.open_in_a_row(entries, first, by_pictures)?;
        let frames_held = by_pictures + held_by(&filters);

        let mut trunk = Chain::after(source.connect(first, frames_held)?);
        for filter in filters {
            trunk.push(first, filter, frames_held)?;
        }

        let connect = |(sink, context): (&mut _, _)| Sink::connect(sink, context);
        let mut needs: Vec<_> =
            sinks.iter_mut().zip(&self.contexts).map(connect).collect::<Result<_, _>>()?;
        // A picture that is on its way out of the GPU is no longer the kernels' to read.
        let stays_put = first.filter_gpu.is_none() || matches!(needs[0].memory, MemoryKind::Gpu(_));
        let is_cascade =
            stays_put && self.outputs.last().is_some_and(|last| last.scaling.is_some());
        if is_cascade {
            needs[0].frames_held += 1 + FRAME_QUEUE + BATCH;
        }

        let mut devices = Vec::new();
        let mut branches = Vec::<(Chain, _)>::new();
        for (output, needs) in needs.iter().enumerate() {
            let chain = match (&self.outputs[output].scaling, branches.first()) {
                (Some(scaling), Some((made, _))) if is_cascade => {
                    self.open_scaling(output, made, scaling, needs)?
                }
                _ => self.open_filters(output, &mut trunk, by_pictures, needs, &mut devices)?,
            };
            let delivery = self.open_delivery(output, &chain, needs, &mut devices)?;
            branches.push((chain, delivery));
        }
        if let Some(open) = first.filter_gpu {
            devices.push(Device { gpu: open.gpu.clone(), user: first.filter_part(), output: 0 });
        }
        devices.sort_by_key(|device| matches!(device.user, Part::Models(..)));
        Ok((Stages { trunk, branches, is_cascade }, devices))
    }

    /// Opens an output's filters, and has the trunk bring its frames to them.
    fn open_filters(
        &self,
        output: usize,
        trunk: &mut Chain,
        held_of_trunk: usize,
        needs: &Needs,
        devices: &mut Vec<Device>,
    ) -> Result<Chain, Failure> {
        let context = &self.contexts[output];
        let route = context.route;
        let processing = &self.outputs[output].processing;
        let entries = self.job.branch_filters(context.video, context.request);
        let filters = self.open_in_a_row(entries, context, needs.frames_held)?;
        let frames_held =
            needs.frames_held + filters.iter().map(|filter| filter.frames_held()).sum::<usize>();

        let picture = picture::open(context, processing, trunk.format, frames_held)?;
        trunk.bring_to(context, picture.accepts(), held_of_trunk)?;
        let mut chain = trunk.branch();
        chain.push(context, picture, held_of_trunk)?;
        chain.format = route.target.format;
        if let Some((index, rung)) = route.relay_gpu.zip(route.bridge) {
            let user = Part::Bridge(rung);
            let gpu = context.gpu(index, user)?.gpu;
            devices.push(Device { gpu: gpu.clone(), user, output });
            chain.bring_to(context, MemoryKind::Gpu(gpu), frames_held)?;
        }

        if let Some(user @ Part::Models(_, Some(index))) = route.model_part() {
            devices.push(Device { gpu: context.gpu(index, user)?.gpu, user, output });
        }
        let models = self.job.models.open_filter(context, processing, frames_held)?;
        for filter in models.into_iter().chain(filters) {
            chain.push(context, filter, frames_held)?;
        }
        Ok(chain)
    }

    /// Opens the filter that scales the pictures at the end of the chain that has `made` them.
    fn open_scaling(
        &self,
        output: usize,
        made: &Chain,
        scaling: &Processing,
        needs: &Needs,
    ) -> Result<Chain, Failure> {
        let context = &self.contexts[output];
        let mut chain = made.branch();
        chain.push(context, picture::open(context, scaling, made.format, needs.frames_held)?, 0)?;
        chain.format = context.route.target.format;
        Ok(chain)
    }

    fn open_delivery(
        &self,
        output: usize,
        chain: &Chain,
        needs: &Needs,
        devices: &mut Vec<Device>,
    ) -> Result<Shared<Delivery>, Failure> {
        let context = &self.contexts[output];
        let route = context.route;
        let user = route.encoder_part().unwrap_or(context.filter_part());
        if let (MemoryKind::Gpu(gpu), Part::Encoder(..)) = (&needs.memory, user) {
            devices.push(Device { gpu: gpu.clone(), user, output });
        }
        let bridge = route.edges.into_sink;
        let transfer =
            chain.transfer_to(context, &needs.memory, bridge, needs.frames_held, user)?;
        Ok(shared(Delivery {
            transfer,
            waits: needs.is_finished,
            cfr: self.outputs[output].processing.cfr,
        }))
    }

    /// Opens filters, after the last of which up to `frames_held` frames are kept.
    fn open_in_a_row(
        &self,
        entries: impl Iterator<Item = &'a dyn FilterEntry>,
        context: &OpenContext,
        mut frames_held: usize,
    ) -> Result<Vec<Box<dyn Filter>>, Failure> {
        let mut filters = Vec::new();
        for entry in Vec::from_iter(entries).into_iter().rev() {
            let filter = entry.open(context, &self.job.models, frames_held)?;
            frames_held += filter.frames_held();
            filters.insert(0, filter);
        }
        Ok(filters)
    }
}

/// The frames that filters in a row keep between them, with those in their queues.
fn held_by(filters: &[Box<dyn Filter>]) -> usize {
    filters.iter().map(|filter| filter.frames_held() + 1 + filter.queue_length()).sum()
}

/// Where one branch of a run begins, and where it ends.
pub struct BranchStart {
    pub start: RunStart,
    pub checkpoint: Checkpoint,
    pub take: Box<TakeFrame>,
}

impl Stages {
    /// Starts a run's stages after the source's.
    pub fn start(
        &self,
        run: &mut StageGroup,
        frames: Queue<Frame>,
        starts: Vec<BranchStart>,
    ) -> Result<()> {
        let mut frames = self.trunk.start(run, 0, &starts[0].start, frames)?;
        if self.is_cascade {
            let earliest =
                starts.iter().map(|branch| &branch.start).min_by_key(|start| start.position.frames);
            frames =
                self.branches[0].0.start(run, 0, earliest.unwrap_or(&starts[0].start), frames)?;
        }
        let queues = tee(run, frames, starts.len())?;
        for (output, (frames, branch)) in queues.into_iter().zip(starts).enumerate() {
            let BranchStart { start, checkpoint, mut take } = branch;
            let (chain, delivery) = &self.branches[output];
            let pictures = if self.is_cascade && output == 0 {
                frames
            } else {
                chain.start(run, output, &start, frames)?
            };
            let delivery = Arc::clone(delivery);
            run.spawn(StageId::BridgeOut.of_output(output), move |worker| {
                delivery.lock().run(worker, &pictures, &checkpoint, &mut *take)
            })?;
        }
        Ok(())
    }
}
