//! A buffer that the host may write at any time, also while the GPU reads it. wgpu maps only idle buffers.

use super::buffer::memory_of_kind;
use super::raw_device;
use crate::{Result, failed};
use ash::vk;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU32;
use wgpu::hal::{api::Vulkan, vulkan};

/// Words in coherent memory that stays mapped. They start as zeros.
///
/// A kernel sees each word whole, but several words in no particular order.
pub struct MappedWords {
    /// Owns the memory, and with it the mapping. It is never handed out, so nobody can destroy it early.
    buffer: wgpu::Buffer,
    words: NonNull<[AtomicU32]>,
}

// SAFETY: the mapping is tied to no thread, and is reached only through atomics.
unsafe impl Send for MappedWords {}
// SAFETY: as for `Send`.
unsafe impl Sync for MappedWords {}

impl MappedWords {
    /// A storage buffer of `count` words, which must not be zero.
    pub fn new(device: &wgpu::Device, label: &str, count: usize) -> Result<Self> {
        const ACTION: &str = "making a mapped buffer";
        assert!(count > 0, "Vulkan has no empty buffers");
        let size = (count * size_of::<u32>()) as u64;
        let hal = raw_device(device)?;
        let vulkan = hal.raw_device();
        let description =
            vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        let coherent =
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let descriptor = wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage: wgpu::BufferUsages::STORAGE,
            mapped_at_creation: false,
        };

        // SAFETY: the buffer and its memory are made on wgpu's device, and destroyed either here or by `managed`'s
        // owner. A mapping is aligned to 64 bytes or more, and lasts until its memory is freed.
        unsafe {
            let raw = vulkan.create_buffer(&description, None).map_err(failed(ACTION))?;
            let needs = vulkan.get_buffer_memory_requirements(raw);
            let memory = memory_of_kind(&hal, needs.memory_type_bits, coherent).and_then(|kind| {
                let request = vk::MemoryAllocateInfo::default()
                    .allocation_size(needs.size)
                    .memory_type_index(kind);
                vulkan.allocate_memory(&request, None).map_err(failed(ACTION))
            });
            let memory = memory.inspect_err(|_| vulkan.destroy_buffer(raw, None))?;

            let mapped = vulkan
                .bind_buffer_memory(raw, memory, 0)
                .and_then(|()| vulkan.map_memory(memory, 0, size, Default::default()));
            let managed = vulkan::Buffer::from_raw_managed(raw, memory, 0, needs.size);
            let buffer = device.create_buffer_from_hal::<Vulkan>(managed, &descriptor);
            let first = NonNull::new_unchecked(mapped.map_err(failed(ACTION))?.cast::<AtomicU32>());
            first.write_bytes(0, count);
            Ok(Self { buffer, words: NonNull::slice_from_raw_parts(first, count) })
        }
    }

    /// The words, as the host reaches them.
    pub fn words(&self) -> &[AtomicU32] {
        // SAFETY: `buffer` keeps the mapping.
        unsafe { self.words.as_ref() }
    }

    /// A group with this `layout` whose binding 0 is the words, followed by the `others`.
    pub fn bind(
        &self,
        device: &wgpu::Device,
        layout: &wgpu::BindGroupLayout,
        others: &[&wgpu::Buffer],
    ) -> wgpu::BindGroup {
        let buffers = std::iter::once(&self.buffer).chain(others.iter().copied());
        crate::bind(device, layout, buffers.map(wgpu::Buffer::as_entire_binding))
    }
}
