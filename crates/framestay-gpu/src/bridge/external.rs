//! A buffer that another API reaches too, and whose owner has the host wait between that API's work and the kernels'.

use super::InteropBuffer;
use crate::device::{Submission, Ticket};
use crate::vulkan::ExternalBuffer;
use crate::{Error, Result};
use framestay_core::layout::Plane;

fn not_for_host() -> Error {
    Error::Device("a shared buffer is filled and read only on the GPU".into())
}

impl InteropBuffer for ExternalBuffer {
    fn buffer(&self) -> &wgpu::Buffer {
        &self.buffer
    }

    fn write(&mut self, _: &[Plane]) -> Result<()> {
        Err(not_for_host())
    }

    fn read(&mut self, _: &mut [u8]) -> Result<()> {
        Err(not_for_host())
    }

    fn join(&mut self, submission: &mut Submission) -> Result<()> {
        submission.ownership.add_buffer(self);
        Ok(())
    }

    fn submitted(&mut self, _: &Ticket) {}
}
