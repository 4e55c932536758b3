//! An open GPU: submitting work to it, waiting with a limit, and noticing its faults.

use crate::batch::{Batcher, Work};
use crate::vulkan::{self, Handover};
use crate::{Abilities, Error, GPU_LIMIT, GpuPixels, Result, cuda, failed};
use framestay_core::pool::Generation;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

/// A GPU that kernels run on. Clones are the same device.
#[derive(Clone)]
pub struct Gpu(Arc<Shared>);

struct Shared {
    device: wgpu::Device,
    queue: wgpu::Queue,
    abilities: Abilities,
    cuda: Option<cuda::Device>,
    generation: Generation,
    faults: Arc<Mutex<Faults>>,
    batcher: Batcher<Work, Submitted>,
}

/// What came of a batch. It may have started even though something has failed.
#[derive(Clone)]
struct Submitted {
    index: Option<wgpu::SubmissionIndex>,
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
    pub handover: Handover,
}

/// A submission that can be waited for.
#[derive(Clone)]
pub struct Ticket(Gpu, wgpu::SubmissionIndex);

impl Ticket {
    /// Returns when its work is done.
    pub fn wait(&self) -> Result<()> {
        let Self(gpu, index) = self;
        gpu.poll(wgpu::PollType::Wait {
            submission_index: Some(index.clone()),
            timeout: Some(GPU_LIMIT),
        })
    }
}

impl Gpu {
    pub(crate) fn open(adapter: &wgpu::Adapter, cuda: Option<cuda::Device>) -> Result<Self> {
        let abilities = Abilities::of(adapter);
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("framestay"),
            required_features: abilities.features(),
            // SAFETY: the one that is asked for is cooperative matrices, whose kernels are tested.
            experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
            required_limits: adapter.limits(),
            // A job's buffers are few and large, so big blocks would only waste memory and start-up time.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = vulkan::open(adapter, &descriptor)?;

        let (generation, faults) = (Generation::default(), Arc::<Mutex<Faults>>::default());
        let (on_error, on_loss, lost) =
            (Arc::clone(&faults), Arc::clone(&faults), generation.clone());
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
            lost.retire();
        });
        Ok(Self(Arc::new(Shared {
            device,
            queue,
            abilities,
            cuda,
            generation,
            faults,
            batcher: Batcher::new(),
        })))
    }

    /// wgpu's device, for making kernels. Call [`check`](Self::check) afterwards.
    pub fn device(&self) -> &wgpu::Device {
        &self.0.device
    }

    /// What its kernels may use.
    pub fn abilities(&self) -> Abilities {
        self.0.abilities
    }

    /// wgpu's queue, for filling textures and presenting. Commands go through [`submit`](Self::submit).
    pub fn queue(&self) -> &wgpu::Queue {
        &self.0.queue
    }

    pub(crate) fn generation(&self) -> &Generation {
        &self.0.generation
    }

    pub(crate) fn cuda(&self) -> Result<cuda::Context> {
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
        self.0.generation.is_retired()
    }

    /// Returns when all the work that it has now is done.
    pub fn wait(&self) -> Result<()> {
        self.poll(wgpu::PollType::Wait { submission_index: None, timeout: Some(GPU_LIMIT) })
    }

    /// Runs `work` while no thread submits, as wgpu needs in order to configure a surface.
    pub fn undisturbed<T>(&self, work: impl FnOnce() -> T) -> T {
        self.0.batcher.between_batches(work)
    }

    /// A device that does not answer in time counts as lost, so that no later job is given it.
    fn poll(&self, how: wgpu::PollType) -> Result<()> {
        // wgpu has no other way to say that the driver lost the device during the wait.
        let cause = match catch_unwind(AssertUnwindSafe(|| self.device().poll(how))) {
            Ok(Ok(_)) => return self.check(),
            Ok(Err(error)) => format!("waiting for it: {error}"),
            Err(_) => "the device was lost".into(),
        };
        self.0.faults.lock().loss.get_or_insert(cause);
        self.0.generation.retire();
        self.check()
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

    /// Submits `work`, in order with the bridges' copies into and out of the `frames` that it binds.
    pub fn submit(&self, work: wgpu::CommandEncoder, frames: &mut [&mut GpuPixels]) -> Result<()> {
        self.submit_ticket(work, frames).map(drop)
    }

    /// The same, for work that is to be waited for.
    pub fn submit_ticket(
        &self,
        work: wgpu::CommandEncoder,
        frames: &mut [&mut GpuPixels],
    ) -> Result<Ticket> {
        let mut submission = Submission {
            before: self.encoder(),
            after: self.encoder(),
            handover: Handover::default(),
        };
        for frame in frames.iter_mut() {
            frame.join(self, &mut submission)?;
        }

        let Submission { before, after, handover } = submission;
        let commands = vec![before.finish(), work.finish(), after.finish()];
        // Commands that are not valid would spoil the other threads' too.
        self.check()?;
        let submitted =
            self.0.batcher.join(Work { commands, handover }, |parts| self.submit_batch(parts));
        let Submitted { index, fault } =
            submitted.unwrap_or(Submitted { index: None, fault: None });

        // The frames hear of a submission that started even if something else has failed.
        let ticket = index.map(|index| Ticket(self.clone(), index));
        ticket
            .iter()
            .for_each(|ticket| frames.iter_mut().for_each(|frame| frame.submitted(ticket)));
        fault.map_or(Ok(()), |fault| Err(Error::Device(fault)))?;
        ticket.ok_or_else(|| Error::Device("the GPU took no work".into()))
    }

    fn submit_batch(&self, parts: Vec<Work>) -> Submitted {
        let Work { commands, handover } = Work::merged(parts);
        // SAFETY: each part's thread waits, with the frames that keep what they added alive. They are
        // this device's, and the batcher lets no other thread submit.
        let index = unsafe { handover.submit(self.device(), self.queue(), commands) };
        let fault = self.check().err().map(|error| error.to_string());
        match index {
            Ok(index) => Submitted { index, fault },
            Err(error) => Submitted { index: None, fault: fault.or(Some(error.to_string())) },
        }
    }

    /// An empty list of commands.
    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device().create_command_encoder(&Default::default())
    }

    /// Whether the two are one device.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// A buffer that holds `bytes`. wgpu's own helper for this panics when memory has run out.
    pub fn upload(
        &self,
        label: &str,
        bytes: &[u8],
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer> {
        let size = bytes.len().max(1).next_multiple_of(16) as u64;
        let descriptor =
            wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: true };
        let buffer = self.device().create_buffer(&descriptor);
        self.check()?;
        let mut mapped = buffer.get_mapped_range_mut(..).map_err(failed("filling a buffer"))?;
        mapped.slice(..bytes.len()).copy_from_slice(bytes);
        drop(mapped);
        buffer.unmap();
        Ok(buffer)
    }

    /// A buffer of zeros.
    pub fn buffer(
        &self,
        label: &str,
        size: usize,
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer> {
        let descriptor = wgpu::BufferDescriptor {
            label: Some(label),
            size: size as u64,
            usage,
            mapped_at_creation: false,
        };
        let buffer = self.device().create_buffer(&descriptor);
        self.check().map(|()| buffer)
    }

    /// Maps a buffer that the GPU has finished with.
    pub fn map(&self, buffer: &wgpu::Buffer, mode: wgpu::MapMode) -> Result<()> {
        let (sender, outcome) = mpsc::channel();
        buffer.map_async(mode, .., move |result| drop(sender.send(result)));

        // The answer comes from whichever thread polls first, which need not be this one.
        let deadline = Instant::now() + GPU_LIMIT;
        while Instant::now() < deadline {
            self.poll(wgpu::PollType::Poll)?;
            if let Ok(result) = outcome.recv_timeout(Duration::from_millis(1)) {
                return result.map_err(failed("mapping a buffer"));
            }
        }
        Err(Error::Device(format!("the GPU did not release a buffer in {GPU_LIMIT:?}")))
    }
}
