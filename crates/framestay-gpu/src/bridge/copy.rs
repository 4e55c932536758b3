//! The bottom rung: wgpu's plainest transfers, with no memory set aside and nothing overlapped.

use super::{InteropBuffer, private_buffer, read_mapped, write_rows};
use crate::device::{Submission, Ticket};
use crate::{Error, Gpu, Result};
use framestay_core::layout::{FrameLayout, Plane};
use wgpu::BufferUsages as Usage;

pub struct PlainBuffer {
    gpu: Gpu,
    layout: FrameLayout,
    storage: wgpu::Buffer,
}

impl PlainBuffer {
    pub fn new(gpu: &Gpu, layout: &FrameLayout) -> Result<Self> {
        Ok(Self::of(gpu, private_buffer(gpu, layout)?, layout))
    }

    pub fn of(gpu: &Gpu, storage: wgpu::Buffer, layout: &FrameLayout) -> Self {
        Self { gpu: gpu.clone(), layout: layout.clone(), storage }
    }

    /// A buffer that raw commands can fill. wgpu does not see those, and would clear it before its own first use.
    pub fn cleared(gpu: &Gpu, layout: &FrameLayout) -> Result<Self> {
        let buffer = Self::new(gpu, layout)?;
        let mut commands = gpu.encoder();
        commands.clear_buffer(&buffer.storage, 0, None);
        gpu.submit(commands, &[]).map(|()| buffer)
    }
}

// Everything goes through wgpu's one queue, which keeps it in order.
impl InteropBuffer for PlainBuffer {
    fn buffer(&self) -> &wgpu::Buffer {
        &self.storage
    }

    fn write(&mut self, planes: &[Plane]) -> Result<()> {
        let size = wgpu::BufferSize::new(self.storage.size());
        let bytes =
            size.and_then(|size| self.gpu.queue().write_buffer_with(&self.storage, 0, size));
        let written = bytes.map(|mut bytes| write_rows(planes, &self.layout, bytes.slice(..)));
        self.gpu.check()?;
        written.ok_or_else(|| Error::Device("the GPU took no frame".into()))
    }

    fn read(&mut self, target: &mut [u8]) -> Result<()> {
        let mappable = self.gpu.buffer(
            "a frame being read",
            self.layout.bytes(),
            Usage::MAP_READ | Usage::COPY_DST,
        )?;
        let mut copy = self.gpu.encoder();
        copy.copy_buffer_to_buffer(&self.storage, 0, &mappable, 0, None);
        self.gpu.submit_ticket(copy, &[])?.wait()?;
        read_mapped(&self.gpu, &mappable, target)
    }

    fn join(&mut self, _: &mut Submission) -> Result<()> {
        Ok(())
    }

    fn submitted(&mut self, _: &Ticket) {}
}
