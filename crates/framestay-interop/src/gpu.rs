//! An open GPU: submitting work to it, waiting with a limit, and noticing its faults.

use crate::vulkan::{self, Handover};
use crate::{Error, GPU_LIMIT, GpuPixels, Result, cuda, failed};
use framestay_core::pool::Generation;
use parking_lot::Mutex;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// A GPU that kernels run on. Clones are the same device.
#[derive(Clone)]
pub struct Gpu(Arc<Shared>);

struct Shared {
    device: wgpu::Device,
    queue: wgpu::Queue,
    cuda: Option<cuda::Device>,
    generation: Generation,
    /// What wgpu first complained of since the last check. Left to itself it would panic.
    fault: Arc<Mutex<Option<String>>>,
    submitting: Mutex<()>,
}

/// What the frames of a submission add around its kernels.
pub(crate) struct Submission {
    pub before: wgpu::CommandEncoder,
    pub after: wgpu::CommandEncoder,
    pub handover: Handover,
}

/// A submission that can be waited for.
#[derive(Clone)]
pub(crate) struct Ticket(Gpu, wgpu::SubmissionIndex);

impl Ticket {
    pub fn wait(&self) -> Result<()> {
        let Self(gpu, index) = self;
        let waited = gpu.device().poll(wgpu::PollType::Wait {
            submission_index: Some(index.clone()),
            timeout: Some(GPU_LIMIT),
        });
        gpu.check()?;
        waited.map(drop).map_err(failed("waiting for the GPU"))
    }
}

impl Gpu {
    pub(crate) fn open(adapter: &wgpu::Adapter, cuda: Option<cuda::Device>) -> Result<Self> {
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("framestay"),
            required_limits: adapter.limits(),
            // A job's buffers are few and large, so big blocks would only waste memory and start-up time.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = vulkan::open(adapter, &descriptor)?;

        let (generation, fault) = (Generation::default(), Arc::new(Mutex::new(None)));
        let (on_error, on_loss, lost) =
            (Arc::clone(&fault), Arc::clone(&fault), generation.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.lock().get_or_insert_with(|| error.to_string());
        }));
        device.set_device_lost_callback(move |_, message| {
            *on_loss.lock() = Some(format!("the device was lost ({message})"));
            lost.retire();
        });
        Ok(Self(Arc::new(Shared {
            device,
            queue,
            cuda,
            generation,
            fault,
            submitting: Mutex::new(()),
        })))
    }

    /// wgpu's device, for making kernels. Call [`check`](Self::check) afterwards.
    pub fn device(&self) -> &wgpu::Device {
        &self.0.device
    }

    pub(crate) fn queue(&self) -> &wgpu::Queue {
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

    /// Fails if anything has gone wrong on the device since the last check, or the device is lost.
    pub fn check(&self) -> Result<()> {
        let mut fault = self.0.fault.lock();
        let fault = if self.0.generation.is_retired() { fault.clone() } else { fault.take() };
        fault
            .map_or(Ok(()), |fault| Err(Error::Device(format!("the GPU failed: {}", fault.trim()))))
    }

    /// Submits `work`, in order with the bridges' copies into and out of the `frames` that it binds.
    pub fn submit(&self, work: wgpu::CommandEncoder, frames: &mut [&mut GpuPixels]) -> Result<()> {
        self.submit_ticket(work, frames).map(drop)
    }

    pub(crate) fn submit_ticket(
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
        let index = {
            let _alone = self.0.submitting.lock();
            // SAFETY: `frames` keeps what they added alive, they are this device's, and we hold the lock.
            unsafe { handover.submit(self.device(), self.queue(), commands) }?
        };

        // The frames hear of a submission that started even if something else has failed.
        let ticket = index.map(|index| Ticket(self.clone(), index));
        ticket
            .iter()
            .for_each(|ticket| frames.iter_mut().for_each(|frame| frame.submitted(ticket)));
        self.check()?;
        ticket.ok_or_else(|| Error::Device("the GPU took no work".into()))
    }

    /// An empty list of commands.
    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device().create_command_encoder(&Default::default())
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn buffer(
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
    pub(crate) fn map(&self, buffer: &wgpu::Buffer, mode: wgpu::MapMode) -> Result<()> {
        let (sender, outcome) = mpsc::channel();
        buffer.map_async(mode, .., move |result| drop(sender.send(result)));

        // The answer comes from whichever thread polls first, which need not be this one.
        let deadline = Instant::now() + GPU_LIMIT;
        while Instant::now() < deadline {
            self.device().poll(wgpu::PollType::Poll).map_err(failed("mapping a buffer"))?;
            self.check()?;
            if let Ok(result) = outcome.recv_timeout(Duration::from_millis(1)) {
                return result.map_err(failed("mapping a buffer"));
            }
        }
        Err(Error::Device(format!("the GPU did not release a buffer in {GPU_LIMIT:?}")))
    }
}
