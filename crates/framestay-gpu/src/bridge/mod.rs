//! The buffers of the bridge ladder's rungs. Each is a kind of [`InteropBuffer`].

mod copy;
mod cpu_wait;
mod external;
mod kept;
mod semaphore;
mod shared;
mod staging;

pub(crate) use copy::PlainBuffer;
pub(crate) use kept::PooledBuffer;

use crate::cuda::{Context, Region, Stream};
use crate::device::{Submission, Ticket};
use crate::{Direction, Error, Gpu, Result};
use framestay_core::layout::{FrameLayout, Plane};
use framestay_core::plan::is_for_surfaces;
use framestay_core::settings::Bridge;
use shared::CudaSharedBuffer;

/// One frame's buffer on a GPU, with its way in and out.
///
/// The buffer remembers the last work on it, and orders whatever comes next behind it. So its
/// slot may go back to the pool at any moment, with that work still running.
pub(crate) trait InteropBuffer: Send {
    /// The buffer that kernels bind.
    fn buffer(&self) -> &wgpu::Buffer;

    /// Fills the buffer from system memory. The planes are free again on return.
    fn write(&mut self, planes: &[Plane]) -> Result<()>;

    /// Copies the buffer to system memory, after the kernels that were submitted for it.
    fn read(&mut self, target: &mut [u8]) -> Result<()>;

    /// Adds what must surround kernels that bind the buffer.
    fn join(&mut self, submission: &mut Submission) -> Result<()>;

    /// Notes that the submission which it joined has started.
    fn submitted(&mut self, ticket: &Ticket);

    /// The context that can reach the buffer directly.
    fn shared_with(&self) -> Option<Context> {
        None
    }

    /// The buffer's address in that context, once all work on it is done.
    fn idle_address(&mut self) -> Result<u64> {
        Err(not_shared())
    }

    /// Lets `copy` enqueue work on the buffer, in its turn, on a stream of that context.
    fn with_cuda(&mut self, _stream: &Stream, _copy: &dyn Fn(&Region) -> Result<()>) -> Result<()> {
        Err(not_shared())
    }
}

fn not_shared() -> Error {
    Error::Device("the buffer is not shared with CUDA".into())
}

/// What a rung needs in order to make a slot.
pub(crate) struct BufferDescriptor {
    pub gpu: Gpu,
    pub bridge: Bridge,
    pub direction: Direction,
    /// The stream for the copies between shared memory and the host.
    pub stream: Option<Stream>,
}

fn interop_buffer(
    descriptor: &BufferDescriptor,
    layout: &FrameLayout,
) -> Result<Box<dyn InteropBuffer>> {
    let BufferDescriptor { gpu, direction, .. } = descriptor;
    Ok(match (descriptor.bridge, &descriptor.stream) {
        (Bridge::Semaphore, Some(stream)) => Box::new(CudaSharedBuffer::new(
            gpu,
            stream,
            layout,
            semaphore::Timeline::new(gpu, stream.context)?,
        )?),
        (Bridge::CpuWait, Some(stream)) => {
            Box::new(CudaSharedBuffer::new(gpu, stream, layout, cpu_wait::HostWaits::default())?)
        }
        (Bridge::Staging, _) => Box::new(staging::StagedBuffer::new(gpu, layout, *direction)?),
        (rung, _) if is_for_surfaces(rung) => Box::new(PlainBuffer::cleared(gpu, layout)?),
        _ => Box::new(PlainBuffer::new(gpu, layout)?),
    })
}

/// The buffer of a rung that shares no memory.
fn private_buffer(gpu: &Gpu, layout: &FrameLayout) -> Result<wgpu::Buffer> {
    use wgpu::BufferUsages as Usage;
    gpu.buffer("a frame", layout.bytes(), Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)
}

/// Copies planes into memory that wgpu has mapped.
fn write_rows(planes: &[Plane], layout: &FrameLayout, mut target: wgpu::WriteOnly<[u8]>) {
    for (plane, place) in planes.iter().zip(layout.planes()) {
        for (y, row) in plane.rows().enumerate() {
            let start = place.offset + y * place.pitch;
            target.slice(start..start + row.len()).copy_from_slice(row);
        }
    }
}

/// Copies out a mappable buffer that the GPU has finished with.
fn read_mapped(gpu: &Gpu, buffer: &wgpu::Buffer, target: &mut [u8]) -> Result<()> {
    gpu.map(buffer, wgpu::MapMode::Read)?;
    let copied =
        buffer.get_mapped_range(..).map(|bytes| target[..bytes.len()].copy_from_slice(&bytes));
    buffer.unmap();
    copied.map_err(crate::failed("reading a frame from the GPU"))
}
