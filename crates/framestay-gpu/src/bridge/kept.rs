//! Buffers that are shared with CUDA go from one job to the next. Exporting one and importing it take milliseconds, in
//! which the driver lets no other thread do the same.

use super::{BufferDescriptor, InteropBuffer, interop_buffer};
use crate::{Gpu, Result, Spares};
use framestay_core::layout::FrameLayout;
use framestay_core::plan::shares_memory;
use framestay_core::settings::Bridge;
use std::ops::{Deref, DerefMut};

static SPARES: Spares<(Kind, Box<dyn InteropBuffer>)> = Spares::new();

/// What makes two shared buffers interchangeable.
struct Kind {
    gpu: Gpu,
    bridge: Bridge,
    layout: FrameLayout,
}

/// A pool's buffer, which becomes a spare when it is dropped if it is worth that.
pub(crate) struct PooledBuffer {
    /// Taken only on drop.
    buffer: Option<Box<dyn InteropBuffer>>,
    kind: Option<Kind>,
}

impl PooledBuffer {
    /// A spare buffer or a new one, which may hold anything.
    pub fn new(descriptor: &BufferDescriptor, layout: &FrameLayout) -> Result<Self> {
        let BufferDescriptor { gpu, bridge, .. } = descriptor;
        let make = || interop_buffer(descriptor, layout);
        if !shares_memory(*bridge) {
            return make().map(Self::from);
        }

        let fits =
            |kind: &Kind| kind.gpu.is(gpu) && kind.bridge == *bridge && kind.layout == *layout;
        let buffer = match SPARES.take(|(kind, _)| fits(kind)) {
            Some((_, spare)) => spare,
            // The spares may have the memory that is lacking.
            None => make().or_else(|error| if SPARES.clear() { make() } else { Err(error) })?,
        };
        let kind = Kind { gpu: gpu.clone(), bridge: *bridge, layout: layout.clone() };
        Ok(Self { buffer: Some(buffer), kind: Some(kind) })
    }
}

impl From<Box<dyn InteropBuffer>> for PooledBuffer {
    fn from(buffer: Box<dyn InteropBuffer>) -> Self {
        Self { buffer: Some(buffer), kind: None }
    }
}

impl Deref for PooledBuffer {
    type Target = dyn InteropBuffer;

    fn deref(&self) -> &Self::Target {
        self.buffer.as_deref().expect("the buffer stays until the drop")
    }
}

impl DerefMut for PooledBuffer {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.buffer.as_deref_mut().expect("the buffer stays until the drop")
    }
}

impl Drop for PooledBuffer {
    /// A buffer whose work does not end well is not kept.
    fn drop(&mut self) {
        if let Some(kind) = self.kind.take()
            && let Some(mut buffer) = self.buffer.take()
            && !kind.gpu.cancel_scope().is_cancelled()
            && buffer.idle_address().is_ok()
        {
            let bytes = kind.layout.bytes() as u64;
            SPARES.keep((kind, buffer), bytes);
        }
    }
}
