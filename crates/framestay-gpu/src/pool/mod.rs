//! Frames in buffers that kernels can bind, and pools of them.

mod proof;

pub use proof::{FAILED_PROOF, test_pattern};

use crate::bridge::{BufferDescriptor, InteropBuffer, PooledBuffer};
use crate::device::{BoundSlot, Submission, Ticket};
use crate::vulkan::ExternalBuffer;
use crate::{
    Commands, Direction, Error, ExportedMemory, Gpu, HandleKind, Result, STALL_LIMIT, cuda,
};
use framestay_core::layout::{FrameLayout, Plane};
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::shares_memory;
use framestay_core::pool::{CancelScope, Pool, Slot};
use framestay_core::settings::Bridge;
use framestay_core::sync::{Mutex, MutexGuard};
use std::sync::Arc;
use std::time::Duration;

/// A frame in a buffer on a [`Gpu`]: its pixels in our own [`FrameLayout`], or the bytes that kernels code them in.
///
/// Clones are the same buffer, which goes back to its pool with the last of them. Only who took it from there
/// should write it.
#[derive(Clone)]
pub struct GpuPixels(Arc<Shared>);

struct Shared {
    buffer: wgpu::Buffer,
    layout: FrameLayout,
    gpu: Gpu,
    state: Mutex<SlotState>,
}

struct SlotState {
    interop_buffer: Slot<PooledBuffer>,
    last_work: Option<Ticket>,
}

impl GpuPixels {
    /// A buffer of no pool, and a handle by which another API can import it. The caller has the host wait between that
    /// API's work on it and the kernels'.
    pub fn exported(
        gpu: &Gpu,
        layout: &FrameLayout,
        kind: HandleKind,
    ) -> Result<(Self, ExportedMemory)> {
        /// llvmpipe may read past a buffer's end, and imports only memory that has room for that.
        const SPARE_BYTES: u64 = 256;
        let buffer =
            ExternalBuffer::exportable(gpu.device(), layout.bytes() as u64 + SPARE_BYTES, kind)?;
        let memory = buffer.export(gpu.device())?;
        Ok((Self::external(gpu, buffer, layout)?, memory))
    }

    /// A buffer of no pool, behind this rung.
    pub fn single(
        gpu: &Gpu,
        bridge: Bridge,
        direction: Direction,
        layout: &FrameLayout,
    ) -> Result<Self> {
        GpuPool::new(gpu, bridge, direction, layout.clone(), 1, &CancelScope::default())?.take()
    }

    pub(crate) fn external(
        gpu: &Gpu,
        buffer: ExternalBuffer,
        layout: &FrameLayout,
    ) -> Result<Self> {
        Self::alone(gpu, Box::new(buffer), layout)
    }

    #[cfg(windows)]
    pub(crate) fn plain(gpu: &Gpu, buffer: wgpu::Buffer, layout: &FrameLayout) -> Result<Self> {
        Self::alone(gpu, Box::new(crate::bridge::PlainBuffer::of(gpu, buffer, layout)), layout)
    }

    fn alone(gpu: &Gpu, buffer: Box<dyn InteropBuffer>, layout: &FrameLayout) -> Result<Self> {
        gpu.check()?;
        let pool = Pool::filled(vec![buffer.into()], gpu.cancel_scope().clone());
        let slot =
            pool.acquire(Duration::ZERO, || Err(Error::Device("a buffer is gone".into())))?;
        Ok(Self::in_slot(gpu, slot, layout))
    }

    fn in_slot(gpu: &Gpu, interop_buffer: Slot<PooledBuffer>, layout: &FrameLayout) -> Self {
        Self(Arc::new(Shared {
            buffer: interop_buffer.buffer().clone(),
            layout: layout.clone(),
            gpu: gpu.clone(),
            state: Mutex::new(SlotState { interop_buffer, last_work: None }),
        }))
    }

    /// The device that has the buffer.
    pub fn gpu(&self) -> &Gpu {
        &self.0.gpu
    }

    /// Where the planes lie in the buffer.
    pub fn layout(&self) -> &FrameLayout {
        &self.0.layout
    }

    /// The buffer to bind. Work on it must go through [`Gpu::submit`].
    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.0.buffer
    }

    /// Waits until the kernels that were submitted for it have run.
    pub fn wait(&self) -> Result<()> {
        let last_work = self.0.state.lock().last_work.clone();
        last_work.map_or(Ok(()), |ticket| ticket.wait())
    }

    /// Fills the buffer from system memory. The planes are free again on return.
    pub fn write(&self, planes: &[Plane]) -> Result<()> {
        if !self.0.layout.is_layout_of(planes) {
            return Err(Error::Device("a frame's planes do not fit its buffer".into()));
        }
        self.0.state.lock().interop_buffer.write(planes)
    }

    /// Copies the buffer to system memory, after the kernels that were submitted for it.
    ///
    /// A pinned `target` must not be used again after an error; see [`cuda::Stream::finish`].
    pub fn read(&self, target: &mut [u8]) -> Result<()> {
        self.0.state.lock().interop_buffer.read(target)
    }

    /// The CUDA context that can reach the buffer directly, if any can.
    pub fn shared_with(&self) -> Option<cuda::Context> {
        self.0.state.lock().interop_buffer.shared_with()
    }

    /// Lets `copy` enqueue work on the buffer, behind all earlier work, on a stream of that context.
    pub fn with_cuda(
        &self,
        stream: &cuda::Stream,
        copy: &dyn Fn(&cuda::Region) -> Result<()>,
    ) -> Result<()> {
        self.0.state.lock().interop_buffer.with_cuda(stream, copy)
    }

    /// Waits for all work on a buffer that is shared with CUDA, and gives its address in the primary context.
    /// Whatever is started on it there must be done before it is next submitted.
    pub fn idle_address(&self) -> Result<u64> {
        self.0.state.lock().interop_buffer.idle_address()
    }

    /// Locks each of the `frames` once. All threads lock them in the same order, as two may share some.
    fn lock_all<'a>(frames: &[&'a Self], gpu: &Gpu) -> Result<Vec<MutexGuard<'a, SlotState>>> {
        if !frames.iter().all(|frame| frame.0.gpu.is(gpu)) {
            return Err(Error::Device("a frame was given to a GPU that does not hold it".into()));
        }
        let mut frames = frames.to_vec();
        frames.sort_by_key(|frame| Arc::as_ptr(&frame.0));
        frames.dedup_by_key(|frame| Arc::as_ptr(&frame.0));
        Ok(frames.into_iter().map(|frame| frame.0.state.lock()).collect())
    }
}

impl Gpu {
    /// Submits `work`, in order with the bridges' copies into and out of the `frames` that it binds.
    pub fn submit(&self, work: Commands, frames: &[&GpuPixels]) -> Result<()> {
        self.submit_ticket(work, frames).map(drop)
    }

    /// Submits `work` as [`submit`](Self::submit) does, and gives a ticket to wait on.
    pub fn submit_ticket(&self, mut work: Commands, frames: &[&GpuPixels]) -> Result<Ticket> {
        for slice in work.take_earlier_slices() {
            self.submit_ticket(slice, frames)?.wait()?;
        }
        self.submit_with(work, &mut GpuPixels::lock_all(frames, self)?)
    }

    /// Submits a copy of one buffer into another of its layout.
    pub fn copy(&self, from: &GpuPixels, to: &GpuPixels) -> Result<Ticket> {
        let mut commands = self.encoder();
        commands.copy_buffer_to_buffer(
            from.buffer(),
            0,
            to.buffer(),
            0,
            from.layout().bytes() as u64,
        );
        self.submit_ticket(commands, &[from, to])
    }
}

impl BoundSlot for MutexGuard<'_, SlotState> {
    fn join(&mut self, submission: &mut Submission) -> Result<()> {
        self.interop_buffer.join(submission)
    }

    fn submitted(&mut self, ticket: &Ticket) {
        self.interop_buffer.submitted(ticket);
        self.last_work = Some(ticket.clone());
    }
}

/// A bounded number of [`GpuPixels`] behind one bridge. It dies with its device or its job.
pub struct GpuPool {
    descriptor: BufferDescriptor,
    slots: usize,
    cancel_scope: CancelScope,
    layout: FrameLayout,
    pool: Pool<PooledBuffer>,
}

impl GpuPool {
    /// Allocates all `slots` for frames of `layout` at once, so that a rung that cannot work fails now. A rung that has
    /// buffers of its own proves itself first, once for each device.
    pub fn new(
        gpu: &Gpu,
        bridge: Bridge,
        direction: Direction,
        layout: FrameLayout,
        slots: usize,
        job: &CancelScope,
    ) -> Result<Self> {
        if shares_memory(bridge) || bridge == Bridge::Staging {
            gpu.once_proven((bridge, direction), || proof::prove(gpu, bridge, direction))?;
        }
        Self::unproven(gpu, bridge, direction, layout, slots, job)
    }

    fn unproven(
        gpu: &Gpu,
        bridge: Bridge,
        direction: Direction,
        layout: FrameLayout,
        slots: usize,
        job: &CancelScope,
    ) -> Result<Self> {
        let stream = shares_memory(bridge).then(|| cuda::Stream::new(gpu.cuda()?)).transpose()?;
        let descriptor = BufferDescriptor { gpu: gpu.clone(), bridge, direction, stream };
        let cancel_scope = CancelScope::within([gpu.cancel_scope(), job]);

        let buffers =
            (0..slots).map(|_| PooledBuffer::new(&descriptor, &layout)).collect::<Result<_>>()?;
        Ok(Self {
            descriptor,
            slots,
            pool: Pool::filled(buffers, cancel_scope.clone()),
            cancel_scope,
            layout,
        })
    }

    /// Empties the pool and gives it room for so many `slots`, each of which is allocated when it is first needed.
    pub fn growing_to(self, slots: usize) -> Self {
        Self { slots, pool: Pool::new(slots, self.cancel_scope.clone()), ..self }
    }

    /// The device that has the buffers.
    pub fn gpu(&self) -> &Gpu {
        &self.descriptor.gpu
    }

    /// Waits for a free slot. If `format` is new, the old buffers are given up as they return.
    pub fn acquire(&mut self, format: PictureFormat) -> Result<GpuPixels> {
        let layout = FrameLayout::new(format.size, format.pixel);
        if layout != self.layout {
            self.layout = layout;
            self.pool = Pool::new(self.slots, self.cancel_scope.clone());
        }
        self.take()
    }

    /// Waits for a free slot like the last.
    pub fn take(&mut self) -> Result<GpuPixels> {
        let interop_buffer =
            self.pool.acquire(STALL_LIMIT, || PooledBuffer::new(&self.descriptor, &self.layout));
        // A cancelled pool says less than its device does.
        let interop_buffer =
            interop_buffer.or_else(|error| self.descriptor.gpu.check().and(Err(error)))?;
        Ok(GpuPixels::in_slot(&self.descriptor.gpu, interop_buffer, &self.layout))
    }

    /// The number of slots of the current format that are out.
    pub fn in_use(&self) -> usize {
        self.pool.in_use()
    }

    /// The context whose frames can be copied straight into the pool's.
    pub fn shared_with(&self) -> Option<cuda::Context> {
        self.descriptor.stream.as_ref().map(|stream| stream.context)
    }
}
