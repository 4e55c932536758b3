//! What a submission needs around it when another API also uses its buffers.

use super::commands::{handed_over, record_into};
use super::{ExternalBuffer, SharedSemaphore, raw_device};
use crate::{Error, Result};
use ash::vk;
use wgpu::hal::api::Vulkan;

/// The shared buffers of one submission, and the semaphores that order it.
#[derive(Default)]
pub struct OwnershipTransfer {
    /// Each buffer, with the queue family of its other users.
    buffers: Vec<(vk::Buffer, u32)>,
    semaphores: Vec<(vk::Semaphore, u64)>,
}

impl OwnershipTransfer {
    /// Takes the buffer from the other API before the work, and gives it back after.
    pub fn add_buffer(&mut self, buffer: &ExternalBuffer) {
        self.buffers.push((buffer.raw, buffer.other_family));
    }

    /// Waits for `value` before the work, and signals `value + 1` after.
    ///
    /// The signal of `value` must be enqueued already, or the queue may hang for good.
    pub fn add_semaphore(&mut self, semaphore: &SharedSemaphore, value: u64) {
        self.semaphores.push((semaphore.raw, value));
    }

    /// Takes on those of another submission, which has none of the same.
    pub fn merge(&mut self, other: Self) {
        self.buffers.extend(other.buffers);
        self.semaphores.extend(other.semaphores);
    }

    /// Submits `commands`. `None` means that the submission did not start.
    ///
    /// # Safety
    /// All that was added must still live and belong to `device`. No other thread may submit
    /// meanwhile: wgpu attaches semaphores to the next submission, whoever makes it.
    pub unsafe fn submit(
        self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        mut commands: Vec<wgpu::CommandBuffer>,
    ) -> Result<Option<wgpu::SubmissionIndex>> {
        if self.buffers.is_empty() {
            return Ok(queue.submit(commands));
        }

        let ours = raw_device(device)?.queue_family_index();
        let taking = self.buffers.iter().map(|&(buffer, other)| handed_over(buffer, other, ours));
        let giving = self.buffers.iter().map(|&(buffer, other)| handed_over(buffer, ours, other));
        // SAFETY: the caller's contract.
        unsafe {
            commands.insert(0, Self::handing_over(device, taking.collect())?);
            commands.push(Self::handing_over(device, giving.collect())?);

            let hal = queue
                .as_hal::<Vulkan>()
                .ok_or_else(|| Error::Device("the queue is not a Vulkan one".into()))?;
            for &(semaphore, value) in &self.semaphores {
                hal.add_wait_semaphore(
                    semaphore,
                    Some(value),
                    vk::PipelineStageFlags::ALL_COMMANDS,
                );
                hal.add_signal_semaphore(semaphore, Some(value + 1));
            }
            let index = queue.submit(commands);
            // A submission that did not start leaves them for the next one, which may outlive them.
            if index.is_none() {
                for &(semaphore, _) in &self.semaphores {
                    hal.remove_wait_semaphore(semaphore);
                    hal.remove_signal_semaphore(semaphore);
                }
            }
            Ok(index)
        }
    }

    /// The commands that pass buffers from one queue family to another.
    ///
    /// # Safety
    /// The buffers must still live and belong to `device`.
    unsafe fn handing_over(
        device: &wgpu::Device,
        barriers: Vec<vk::BufferMemoryBarrier>,
    ) -> Result<wgpu::CommandBuffer> {
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        let mut encoder = device.create_command_encoder(&Default::default());
        // SAFETY: only a barrier is recorded.
        unsafe {
            record_into(device, &mut encoder, |raw, commands| {
                raw.cmd_pipeline_barrier(
                    commands,
                    all,
                    all,
                    Default::default(),
                    &[],
                    &barriers,
                    &[],
                );
            })?;
        }
        Ok(encoder.finish())
    }
}
