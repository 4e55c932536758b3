//! What the two upper rungs have in common: a buffer that CUDA and the kernels both reach.

use super::InteropBuffer;
use crate::cuda::{Context, Region, Stream};
use crate::device::{Submission, Ticket};
use crate::vulkan::SharedBuffer;
use crate::{Gpu, Result};
use framestay_core::layout::{FrameLayout, Plane};

/// How CUDA and the kernels take turns with one buffer.
pub trait Synchronization: Send {
    /// Puts the stream's next work behind all earlier work on the buffer.
    fn before_cuda(&mut self, stream: &Stream) -> Result<()>;

    /// Notes that the stream's work on the buffer has been enqueued.
    fn after_cuda(&mut self, stream: &Stream) -> Result<()>;

    /// Puts the submission behind all earlier work on the buffer.
    fn before_kernels(&mut self, submission: &mut Submission) -> Result<()>;

    /// Notes that the submission has started.
    fn after_kernels(&mut self, ticket: &Ticket);

    /// Blocks until all work on the buffer is done.
    fn finish(&mut self) -> Result<()>;
}

pub struct CudaSharedBuffer<T: Synchronization> {
    /// Taken only on drop.
    parts: Option<(SharedBuffer, T)>,
    stream: Stream,
    layout: FrameLayout,
}

impl<T: Synchronization> CudaSharedBuffer<T> {
    pub fn new(gpu: &Gpu, stream: &Stream, layout: &FrameLayout, sync: T) -> Result<Self> {
        let memory = SharedBuffer::new(gpu.device(), stream.context, layout.bytes() as u64)?;
        gpu.check()?;
        Ok(Self { parts: Some((memory, sync)), stream: stream.clone(), layout: layout.clone() })
    }

    fn parts(&mut self) -> &mut (SharedBuffer, T) {
        self.parts.as_mut().expect("the parts stay until the drop")
    }

    /// Runs a copy between the buffer and system memory to its end, also if enqueueing it failed half-way.
    fn copy_with_host(
        &mut self,
        copy: &dyn Fn(&Stream, &Region, &FrameLayout) -> Result<()>,
    ) -> Result<()> {
        let stream = self.stream.clone();
        let layout = self.layout.clone();
        let enqueued = self.with_cuda(&stream, &|shared| copy(&stream, shared, &layout));
        enqueued.and(stream.finish())
    }
}

impl<T: Synchronization> InteropBuffer for CudaSharedBuffer<T> {
    fn buffer(&self) -> &wgpu::Buffer {
        &self.parts.as_ref().expect("the parts stay until the drop").0.external().buffer
    }

    fn write(&mut self, planes: &[Plane]) -> Result<()> {
        let source = Region::planes(planes);
        // SAFETY: `GpuPixels::write` checked the planes against the layout. They are only read, so a copy that
        // outlasts `Stream::finish` does no harm.
        self.copy_with_host(&|stream, shared, layout| unsafe {
            stream.copy(&source, shared, layout)
        })
    }

    fn read(&mut self, target: &mut [u8]) -> Result<()> {
        let target = Region::host(target, &self.layout);
        // SAFETY: the target has room for the layout. It is pageable, or a pinned slot that its pool gives up after
        // an error, as `Stream::finish` demands.
        self.copy_with_host(&|stream, shared, layout| unsafe {
            stream.copy(shared, &target, layout)
        })
    }

    fn join(&mut self, submission: &mut Submission) -> Result<()> {
        let (memory, sync) = self.parts();
        submission.ownership.add_buffer(memory.external());
        sync.before_kernels(submission)
    }

    fn submitted(&mut self, ticket: &Ticket) {
        self.parts().1.after_kernels(ticket);
    }

    fn shared_with(&self) -> Option<Context> {
        Some(self.stream.context)
    }

    fn idle_address(&mut self) -> Result<u64> {
        let (memory, sync) = self.parts();
        sync.finish().map(|()| memory.address())
    }

    fn with_cuda(&mut self, stream: &Stream, copy: &dyn Fn(&Region) -> Result<()>) -> Result<()> {
        let address = self.parts().0.address();
        self.parts().1.before_cuda(stream)?;
        let copied = copy(&Region::device(address, &self.layout));
        // Part of a failed copy may be enqueued, so it takes its turn all the same.
        copied.and(self.parts().1.after_cuda(stream))
    }
}

impl<T: Synchronization> Drop for CudaSharedBuffer<T> {
    fn drop(&mut self) {
        if let Err(error) = self.parts().1.finish() {
            // Freeing what a stuck GPU may still use could take the driver down with it.
            tracing::debug!("leaking a shared buffer: {error}");
            std::mem::forget(self.parts.take());
        }
    }
}
