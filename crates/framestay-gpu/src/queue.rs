//! A device's queue: how it ranks against those of other devices and processes, and what else it can do.

use serde::Serialize;
use std::time::Duration;

/// How long one submission of background work should take while a headset's views must get between them. A view
/// may wait for two, and a refresh at 90 Hz lasts 11 ms.
pub const SHORT_SLICE: Duration = Duration::from_millis(1);

/// Whose work the driver runs first. It holds across processes, as Vulkan's global priority does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    /// Below that of any program that does not ask.
    Low,
    /// What every program has that does not ask.
    #[default]
    Normal,
    /// For a headset's views. The priority above it is left to the headset's compositor.
    High,
}

/// How many pixels share one run of a fragment shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShadingRate {
    /// Each pixel is shaded.
    Full = 1,
    /// Squares of 2 by 2.
    Half = 2,
    /// Squares of 4 by 4, or the largest that the device has.
    Quarter = 4,
}

/// What a device's queue was opened with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct QueueFacts {
    /// The priority that the driver granted, which is [`Priority::Normal`] where it refused the one asked for.
    pub priority: Priority,
    /// Whether the card has further queues for kernels. If not, all devices' submissions take turns on one.
    pub has_compute_queues: bool,
    /// Whether render pipelines can have a coarse [`ShadingRate`].
    pub has_shading_rate: bool,
}

impl QueueFacts {
    /// Whether the driver will run any other program's work before what this queue has begun.
    pub fn can_be_overtaken(self) -> bool {
        self.has_compute_queues && self.priority == Priority::Low
    }
}

/// The part of wgpu's queue that submits nothing. What it writes takes effect before the next submission.
pub struct Uploads<'a>(pub(crate) &'a wgpu::Queue);

impl Uploads<'_> {
    /// As [`wgpu::Queue::write_buffer`].
    pub fn write_buffer(&self, buffer: &wgpu::Buffer, offset: u64, bytes: &[u8]) {
        self.0.write_buffer(buffer, offset, bytes);
    }

    /// As [`wgpu::Queue::write_buffer_with`].
    pub fn write_buffer_with(
        &self,
        buffer: &wgpu::Buffer,
        offset: u64,
        size: wgpu::BufferSize,
    ) -> Option<wgpu::QueueWriteBufferView> {
        self.0.write_buffer_with(buffer, offset, size)
    }

    /// As [`wgpu::Queue::write_texture`].
    pub fn write_texture(
        &self,
        texture: wgpu::TexelCopyTextureInfo,
        bytes: &[u8],
        layout: wgpu::TexelCopyBufferLayout,
        size: wgpu::Extent3d,
    ) {
        self.0.write_texture(texture, bytes, layout, size);
    }
}

/// A device that has just been opened.
pub(crate) struct Opened {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub facts: QueueFacts,
}

impl Opened {
    /// Opens a device as wgpu does by itself, for the APIs that nothing more is asked of.
    pub fn plainly(
        adapter: &wgpu::Adapter,
        descriptor: &wgpu::DeviceDescriptor,
    ) -> crate::Result<Self> {
        let opened = pollster::block_on(adapter.request_device(descriptor));
        let (device, queue) = opened.map_err(crate::failed("opening the GPU"))?;
        Ok(Self { device, queue, facts: QueueFacts::default() })
    }
}
