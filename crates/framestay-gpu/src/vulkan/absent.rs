//! Stands in for the `vulkan` module where kernels run on Metal.

use crate::cuda::{Context, Stream};
use crate::queue::Opened;
use crate::{Error, ExportedMemory, HandleKind, Identity, Priority, Result, ShadingRate};
use std::sync::atomic::AtomicU32;

pub fn open(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
    _: Priority,
) -> Result<Opened> {
    Opened::plainly(adapter, descriptor)
}

pub unsafe fn render_pipeline(
    device: &wgpu::Device,
    descriptor: &wgpu::RenderPipelineDescriptor,
    _: ShadingRate,
) -> wgpu::RenderPipeline {
    device.create_render_pipeline(descriptor)
}

pub unsafe fn share_texture(
    _: &wgpu::Adapter,
    _: &wgpu::Device,
    _: &wgpu::Device,
    _: &wgpu::TextureDescriptor,
) -> Result<[wgpu::Texture; 2]> {
    unavailable()
}

pub fn record_release(
    _: &wgpu::Device,
    _: &mut wgpu::CommandEncoder,
    _: &wgpu::Texture,
) -> Result<()> {
    unavailable()
}

pub fn record_taking(
    _: &wgpu::Device,
    _: &mut wgpu::CommandEncoder,
    _: &wgpu::Texture,
) -> Result<()> {
    unavailable()
}

/// Words in memory that stays mapped, which only Vulkan gives.
pub enum MappedWords {}

impl MappedWords {
    /// Always fails.
    pub fn new(_: &wgpu::Device, _: &str, _: usize) -> Result<Self> {
        Err(Error::Device("a buffer that stays mapped needs Vulkan".into()))
    }

    /// The words, as the host reaches them.
    pub fn words(&self) -> &[AtomicU32] {
        match *self {}
    }

    /// A group of bindings that begins with the words.
    pub fn bind(
        &self,
        _: &wgpu::Device,
        _: &wgpu::BindGroupLayout,
        _: &[&wgpu::Buffer],
    ) -> wgpu::BindGroup {
        match *self {}
    }
}

fn unavailable<T>() -> Result<T> {
    Err(Error::Device("Metal exports no memory".into()))
}

pub fn identity(_: &wgpu::Adapter) -> Option<Identity> {
    None
}

pub struct ExternalBuffer {
    pub buffer: wgpu::Buffer,
}

impl ExternalBuffer {
    pub fn exportable(_: &wgpu::Device, _: u64, _: HandleKind) -> Result<Self> {
        unavailable()
    }

    pub fn export(&self, _: &wgpu::Device) -> Result<ExportedMemory> {
        unavailable()
    }
}

pub enum SharedBuffer {}

impl SharedBuffer {
    pub fn new(_: &wgpu::Device, _: Context, _: u64) -> Result<Self> {
        unavailable()
    }

    pub fn external(&self) -> &ExternalBuffer {
        match *self {}
    }

    pub fn address(&self) -> u64 {
        match *self {}
    }
}

pub enum SharedSemaphore {}

impl SharedSemaphore {
    pub fn new(_: &wgpu::Device, _: Context) -> Result<Self> {
        unavailable()
    }

    pub fn cuda_wait(&self, _: &Stream, _: u64) -> Result<()> {
        match *self {}
    }

    pub fn cuda_signal(&self, _: &Stream, _: u64) -> Result<()> {
        match *self {}
    }

    pub fn host_wait(&self, _: u64) -> Result<()> {
        match *self {}
    }
}

#[derive(Default)]
pub struct OwnershipTransfer {}

impl OwnershipTransfer {
    pub fn add_buffer(&mut self, _: &ExternalBuffer) {}

    pub fn add_semaphore(&mut self, semaphore: &SharedSemaphore, _: u64) {
        match *semaphore {}
    }

    pub fn merge(&mut self, _: Self) {}

    pub unsafe fn submit(
        self,
        _: &wgpu::Device,
        queue: &wgpu::Queue,
        commands: Vec<wgpu::CommandBuffer>,
    ) -> Result<Option<wgpu::SubmissionIndex>> {
        Ok(queue.submit(commands))
    }
}
