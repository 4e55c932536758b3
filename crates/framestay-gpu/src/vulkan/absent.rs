//! Stands in for the `vulkan` module where kernels run on Metal.

use crate::cuda::{Context, Stream};
use crate::{Error, ExportedMemory, HandleKind, Identity, Result, failed};

pub fn open(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
) -> Result<(wgpu::Device, wgpu::Queue)> {
    pollster::block_on(adapter.request_device(descriptor)).map_err(failed("opening the GPU"))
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
