//! The few raw commands that copies of shared memory need.

use super::raw_device;
use crate::{Error, Result};
use ash::vk;
use wgpu::hal::api::Vulkan;

const ANY_ACCESS: vk::AccessFlags = vk::AccessFlags::from_raw(
    vk::AccessFlags::MEMORY_READ.as_raw() | vk::AccessFlags::MEMORY_WRITE.as_raw(),
);

/// Lets `raw` record by hand into a fresh `encoder`. wgpu forbids mixing such commands with its own.
///
/// # Safety
/// `raw` must record only valid commands, and all that they use must live until they have run.
pub unsafe fn record_into(
    device: &wgpu::Device,
    encoder: &mut wgpu::CommandEncoder,
    raw: impl FnOnce(&ash::Device, vk::CommandBuffer),
) -> Result<()> {
    let hal = raw_device(device)?;
    // SAFETY: the caller's contract.
    let recorded = unsafe {
        encoder.as_hal_mut::<Vulkan, _, _>(|encoder| {
            encoder.map(|encoder| raw(hal.raw_device(), encoder.raw_handle()))
        })
    };
    recorded.ok_or_else(|| Error::Device("the GPU takes no more commands".into()))
}

/// The handle of one of wgpu's buffers, which lasts as long as that does.
#[cfg(target_os = "linux")]
pub fn raw_buffer(buffer: &wgpu::Buffer) -> Result<vk::Buffer> {
    // SAFETY: the handle is only read.
    let raw = unsafe { buffer.as_hal::<Vulkan>().map(|hal| hal.raw_handle()) };
    raw.ok_or_else(|| Error::Device("a frame's buffer is gone".into()))
}

/// Passes a buffer from one queue family to another.
pub fn handed_over(buffer: vk::Buffer, from: u32, to: u32) -> vk::BufferMemoryBarrier<'static> {
    vk::BufferMemoryBarrier::default()
        .buffer(buffer)
        .size(vk::WHOLE_SIZE)
        .src_access_mask(ANY_ACCESS)
        .dst_access_mask(ANY_ACCESS)
        .src_queue_family_index(from)
        .dst_queue_family_index(to)
}

/// Takes an image from one layout to another, within one queue family.
pub fn whole_image(
    image: vk::Image,
    from: vk::ImageLayout,
    to: vk::ImageLayout,
) -> vk::ImageMemoryBarrier<'static> {
    let range = vk::ImageSubresourceRange::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .level_count(1)
        .layer_count(1);
    vk::ImageMemoryBarrier::default()
        .image(image)
        .subresource_range(range)
        .old_layout(from)
        .new_layout(to)
        .src_access_mask(ANY_ACCESS)
        .dst_access_mask(ANY_ACCESS)
        .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
}

/// Puts all later commands behind all earlier ones. wgpu does not know of raw commands, and adds no barrier for them.
///
/// # Safety
/// `commands` must be recording, and the buffers and images must be the device's.
pub unsafe fn barrier(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    buffers: &[vk::BufferMemoryBarrier],
    images: &[vk::ImageMemoryBarrier],
) {
    let all = vk::PipelineStageFlags::ALL_COMMANDS;
    let memory =
        vk::MemoryBarrier::default().src_access_mask(ANY_ACCESS).dst_access_mask(ANY_ACCESS);
    // SAFETY: the caller's contract.
    unsafe {
        device.cmd_pipeline_barrier(
            commands,
            all,
            all,
            Default::default(),
            &[memory],
            buffers,
            images,
        )
    };
}
