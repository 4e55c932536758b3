//! An open GPU: submitting work to it, waiting with a limit, and noticing its faults.

use crate::batch::{Batcher, Work};
use crate::commands::Slices;
use crate::queue::Opened;
use crate::receipt::Receipts;
use crate::vulkan::{self, OwnershipTransfer};
use crate::{
    Abilities, Commands, Direction, Error, GPU_LIMIT, Identity, Priority, QueueFacts, Result,
    SHORT_SLICE, ShadingRate, Uploads, cuda,
};
use framestay_core::pool::CancelScope;
use framestay_core::settings::Bridge;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread::{self, ThreadId};
use std::time::Duration;

/// So many receipts of work that nobody has waited for are read at the next submission.
const MOST_UNREAD_RECEIPTS: usize = 256;

/// Benchmarks and a headset's views are timed on the GPU's own clock, where it has one.
const FOR_TIMING: wgpu::Features = wgpu::Features::TIMESTAMP_QUERY;

/// A GPU that kernels run on. Clones are the same device.
#[derive(Clone)]
pub struct Gpu(Arc<Shared>);

struct Shared {
    adapter: wgpu::Adapter,
    device: wgpu::Device,
    queue: wgpu::Queue,
    queue_facts: QueueFacts,
    /// Whether a headset's views must get between this device's submissions.
    wants_short_slices: AtomicBool,
    abilities: Abilities,
    cuda: Option<cuda::Device>,
    cancel_scope: CancelScope,
    faults: Arc<Mutex<Faults>>,
    batcher: Batcher<Work, Submitted>,
    /// How many batches have been submitted.
    batches: AtomicU64,
    /// The rungs that have passed a pattern, each in one direction.
    proven: Mutex<Vec<(Bridge, Direction)>>,
    /// Only where wgpu does not report work that fails.
    receipts: Option<Receipts>,
}

/// What came of a batch. It may have started even though something has failed.
#[derive(Clone, Default)]
struct Submitted {
    index: Option<wgpu::SubmissionIndex>,
    batch: u64,
    fault: Option<String>,
}

/// What wgpu has complained of. Left to itself it would panic.
#[derive(Default)]
struct Faults {
    loss: Option<String>,
    /// Each thread's first error since its last check. wgpu reports one on the thread that caused it,
    /// and no other may take it, or that thread would go on with a frame that was never made.
    errors: HashMap<ThreadId, String>,
}

/// What the frames of a submission add around its kernels.
pub(crate) struct Submission {
    pub before: wgpu::CommandEncoder,
    pub after: wgpu::CommandEncoder,
    pub ownership: OwnershipTransfer,
}

/// A submission that can be waited for.
#[derive(Clone)]
pub struct Ticket {
    gpu: Gpu,
    index: wgpu::SubmissionIndex,
    batch: u64,
}

impl Ticket {
    /// Returns when its work is done.
    pub fn wait(&self) -> Result<()> {
        self.gpu.wait_for(Some(self.index.clone()), self.batch)
    }
}

/// A slot that submitted work binds. It is locked until it has heard of the submission.
pub(crate) trait BoundSlot {
    /// Adds the copies and the waits that must surround the work.
    fn join(&mut self, submission: &mut Submission) -> Result<()>;

    fn submitted(&mut self, ticket: &Ticket);
}

impl Gpu {
    pub(crate) fn open(
        adapter: &wgpu::Adapter,
        cuda: Option<cuda::Device>,
        priority: Priority,
    ) -> Result<Self> {
        let needs_receipts = adapter.get_info().backend == wgpu::Backend::Metal;
        Self::open_by(adapter, cuda, needs_receipts, |descriptor| {
            vulkan::open(adapter, descriptor, priority)
        })
    }

    /// Opens another device on this one's card, with a queue of its own.
    pub fn open_sibling(&self, priority: Priority) -> Result<Self> {
        Self::open(self.adapter(), None, priority)
    }

    pub(crate) fn open_by(
        adapter: &wgpu::Adapter,
        cuda: Option<cuda::Device>,
        needs_receipts: bool,
        open: impl FnOnce(&wgpu::DeviceDescriptor) -> Result<Opened>,
    ) -> Result<Self> {
        let abilities = Abilities::of(adapter);
        let experimental_features = if abilities.matrices {
            // SAFETY: the only experimental feature that is asked for is cooperative matrices. wgpu does not check
            // that a matrix lies within its array, or that a whole subgroup takes part. The one kernel that has
            // matrices sizes both arrays from the constants that index them, and branches uniformly around them.
            unsafe { wgpu::ExperimentalFeatures::enabled() }
        } else {
            wgpu::ExperimentalFeatures::disabled()
        };
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("framestay"),
            required_features: abilities.features() | (adapter.features() & FOR_TIMING),
            experimental_features,
            required_limits: adapter.limits(),
            // A job's buffers are few and large, so big blocks would only waste memory and start-up time.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let Opened { device, queue, facts } = open(&descriptor)?;

        let cancel_scope = CancelScope::default();
        let faults = Arc::<Mutex<Faults>>::default();
        let on_error = Arc::clone(&faults);
        let on_loss = Arc::clone(&faults);
        let lost = cancel_scope.clone();
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error
                .lock()
                .errors
                .entry(thread::current().id())
                .or_insert_with(|| error.to_string());
        }));
        device.set_device_lost_callback(move |reason, message| {
            let cause = if message.is_empty() { format!("{reason:?}") } else { message };
            on_loss.lock().loss = Some(format!("the device was lost ({cause})"));
            lost.cancel();
        });
        let receipts = needs_receipts.then(|| Receipts::new(&device, &queue));
        Ok(Self(Arc::new(Shared {
            adapter: adapter.clone(),
            device,
            queue,
            queue_facts: facts,
            wants_short_slices: AtomicBool::new(false),
            abilities,
            cuda,
            cancel_scope,
            faults,
            batcher: Batcher::new(),
            batches: AtomicU64::new(0),
            proven: Mutex::default(),
            receipts,
        })))
    }

    /// The adapter that it was opened on.
    pub fn adapter(&self) -> &wgpu::Adapter {
        &self.0.adapter
    }

    /// wgpu's device, for making kernels. Call [`check`](Self::check) afterwards.
    pub fn device(&self) -> &wgpu::Device {
        &self.0.device
    }

    /// The optional features that the device's kernels may use.
    pub fn abilities(&self) -> Abilities {
        self.0.abilities
    }

    /// The priority of the device's queue, and what else that was opened with.
    pub fn queue_facts(&self) -> QueueFacts {
        self.0.queue_facts
    }

    /// Asks those who submit long work to cut it into short slices, or lets them stop.
    pub fn ask_for_short_slices(&self, is_wanted: bool) {
        self.0.wants_short_slices.store(is_wanted, Ordering::Relaxed);
    }

    /// How long a submission should take at most, while short slices are asked for.
    pub fn slice(&self) -> Option<Duration> {
        self.0.wants_short_slices.load(Ordering::Relaxed).then_some(SHORT_SLICE)
    }

    /// A render pipeline that shades at this `rate`. Call [`check`](Self::check) afterwards.
    pub fn render_pipeline_at(
        &self,
        rate: ShadingRate,
        descriptor: &wgpu::RenderPipelineDescriptor,
    ) -> Result<wgpu::RenderPipeline> {
        if rate != ShadingRate::Full && !self.0.queue_facts.has_shading_rate {
            return Err(Error::Device("the GPU has no variable-rate shading".into()));
        }
        // SAFETY: the rate is coarse only if the device was opened with shading rates.
        Ok(unsafe { vulkan::render_pipeline(self.device(), descriptor, rate) })
    }

    /// The queue, for filling buffers and textures. Commands go through [`submit`](Self::submit).
    pub fn queue(&self) -> Uploads<'_> {
        Uploads(&self.0.queue)
    }

    /// The time between two of its timestamps that lie so many `ticks` apart.
    pub fn time_of(&self, ticks: u64) -> Duration {
        Duration::from_nanos(ticks).mul_f32(self.0.queue.get_timestamp_period())
    }

    /// Shows a surface's texture. wgpu may submit work of its own for that, so no other thread submits meanwhile.
    pub fn present(&self, texture: wgpu::SurfaceTexture) {
        self.undisturbed(|| self.0.queue.present(texture));
    }

    pub(crate) fn cancel_scope(&self) -> &CancelScope {
        &self.0.cancel_scope
    }

    /// The card and the driver, if the device is Vulkan's.
    pub fn identity(&self) -> Option<Identity> {
        vulkan::identity(self.adapter())
    }

    /// Runs a rung's `proof`, unless it has passed on this device before.
    pub(crate) fn once_proven(
        &self,
        rung: (Bridge, Direction),
        proof: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let mut proven = self.0.proven.lock();
        if !proven.contains(&rung) {
            proof()?;
            proven.push(rung);
        }
        Ok(())
    }

    /// The card's primary CUDA context. Asking starts CUDA on it.
    pub fn cuda(&self) -> Result<cuda::Context> {
        self.0
            .cuda
            .as_ref()
            .ok_or_else(|| Error::Device("CUDA does not see this GPU".into()))?
            .context()
    }

    /// Whether the device is gone for good, so that another must be opened.
    pub fn is_lost(&self) -> bool {
        // wgpu may tell of a loss only once the work that was in hand is over.
        _ = self.wait();
        self.0.cancel_scope.is_cancelled()
    }

    /// Returns when all the work that it has now is done.
    pub fn wait(&self) -> Result<()> {
        self.wait_for(None, self.0.batches.load(Ordering::Acquire))
    }

    /// Waits for one submission or for all. `batch` is the last that is then sure to be over.
    fn wait_for(&self, submission_index: Option<wgpu::SubmissionIndex>, batch: u64) -> Result<()> {
        self.poll(wgpu::PollType::Wait { submission_index, timeout: Some(GPU_LIMIT) })?;
        match &self.0.receipts {
            Some(receipts) => self.check_receipts(receipts, batch),
            None => Ok(()),
        }
    }

    /// Runs `work` while no thread submits, as wgpu needs in order to configure a surface.
    pub fn undisturbed<T>(&self, work: impl FnOnce() -> T) -> T {
        self.0.batcher.between_batches(work)
    }

    /// A device that does not answer in time counts as lost, so that no later job is given it.
    pub(crate) fn poll(&self, how: wgpu::PollType) -> Result<()> {
        // wgpu has no other way to say that the driver lost the device during the wait.
        let cause = match catch_unwind(AssertUnwindSafe(|| self.device().poll(how))) {
            Ok(Ok(_)) => return self.check(),
            Ok(Err(error)) => format!("waiting for it: {error}"),
            Err(_) => "the device was lost".into(),
        };
        self.give_up(cause);
        self.check()
    }

    /// Counts the device as lost from now on.
    pub(crate) fn give_up(&self, cause: String) {
        self.0.faults.lock().loss.get_or_insert(cause);
        self.0.cancel_scope.cancel();
    }

    /// Fails if anything that this thread asked of the device has gone wrong since its last check, or
    /// the device is lost.
    pub fn check(&self) -> Result<()> {
        let mut faults = self.0.faults.lock();
        let error = faults.errors.remove(&thread::current().id());
        let fault = faults.loss.clone().or(error);
        fault
            .map_or(Ok(()), |fault| Err(Error::Device(format!("the GPU failed: {}", fault.trim()))))
    }

    /// Submits `work` in order with the copies into and out of `slots`.
    pub(crate) fn submit_with(
        &self,
        mut work: Commands,
        slots: &mut [impl BoundSlot],
    ) -> Result<Ticket> {
        let receipts = self.0.receipts.as_ref();
        if receipts.is_some_and(|receipts| receipts.unread() > MOST_UNREAD_RECEIPTS) {
            self.wait()?;
        }

        let mut submission = Submission {
            before: self.device().create_command_encoder(&Default::default()),
            after: self.device().create_command_encoder(&Default::default()),
            ownership: OwnershipTransfer::default(),
        };
        for slot in &mut *slots {
            slot.join(&mut submission)?;
        }

        let Submission { mut before, mut after, ownership } = submission;
        let receipt = receipts
            .map(|receipts| receipts.issue(self.device(), &mut before, &mut work, &mut after));
        let commands = vec![before.finish(), work.encoder.finish(), after.finish()];
        // Commands that are not valid would spoil the other threads' too.
        self.check()?;
        let work = Work { commands, ownership, receipts: receipt.into_iter().collect() };
        let submitted = self.0.batcher.join(work, |parts| self.submit_batch(parts));
        let Submitted { index, batch, fault } = submitted.unwrap_or_default();

        // The frames hear of a submission that started even if something else has failed.
        let ticket = index.map(|index| Ticket { gpu: self.clone(), index, batch });
        if let Some(ticket) = &ticket {
            for slot in slots {
                slot.submitted(ticket);
            }
        }
        fault.map_or(Ok(()), |fault| Err(Error::Device(fault)))?;
        // wgpu names every cause but a loss, of which it may tell only later.
        ticket.ok_or_else(|| {
            let cause = "the GPU took no work";
            self.give_up(cause.into());
            Error::Device(cause.into())
        })
    }

    /// Gives up the device if any submission up to `batch` has not run whole. A frame depends on earlier submissions
    /// that nobody waits for.
    fn check_receipts(&self, receipts: &Receipts, batch: u64) -> Result<()> {
        receipts.read_through(batch, |receipt| {
            match receipt.is_whole(|marks| self.map(marks, wgpu::MapMode::Read)) {
                Ok(true) => {}
                Ok(false) => self.give_up("the system aborted some of its work".into()),
                Err(error) => self.give_up(error.to_string()),
            }
        });
        self.check()
    }

    fn submit_batch(&self, parts: Vec<Work>) -> Submitted {
        let Work { commands, ownership, receipts } = Work::merged(parts);
        // SAFETY: each part's thread waits, with the frames that keep what they added alive. They are this device's.
        // The queue is private to this file, where all that submits on it holds the batcher's turn.
        let index = unsafe { ownership.submit(self.device(), &self.0.queue, commands) };
        let batch = self.0.batches.fetch_add(1, Ordering::AcqRel) + 1;
        if let (Some(all), Ok(Some(_))) = (&self.0.receipts, &index) {
            all.file(batch, receipts);
        }

        let fault = self.check().err().map(|error| error.to_string());
        match index {
            Ok(index) => Submitted { index, batch, fault },
            Err(error) => {
                Submitted { index: None, batch, fault: fault.or(Some(error.to_string())) }
            }
        }
    }

    /// An empty list of commands.
    pub fn encoder(&self) -> Commands {
        Commands {
            encoder: self.device().create_command_encoder(&Default::default()),
            counter: self.0.receipts.as_ref().map(|receipts| receipts.counter(self.device())),
            slices: self.slice().map(|_| Slices::new(self.device())),
        }
    }

    /// Whether the two are one device.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
