//! A buffer of wgpu's whose memory another API reaches too.

use super::{handle, raw_device, require};
use crate::{Error, ExportedMemory, HandleKind, Result, failed};
use ash::vk;
use wgpu::hal::{api::Vulkan, vulkan};

/// wgpu frees the buffer and its memory. An importer has a reference of its own to that.
pub struct ExternalBuffer {
    pub buffer: wgpu::Buffer,
    pub(super) raw: vk::Buffer,
    memory: vk::DeviceMemory,
    handle_type: vk::ExternalMemoryHandleTypeFlags,
    /// The queue family that stands for its other users.
    pub(super) other_family: u32,
    /// The size of the allocation, and its kind of memory.
    allocated: u64,
    memory_type: u32,
}

/// What wgpu is told of a shared buffer.
pub fn descriptor(size: u64) -> wgpu::BufferDescriptor<'static> {
    use wgpu::BufferUsages as Usage;
    let usage = Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST;
    wgpu::BufferDescriptor { label: Some("a shared frame"), size, usage, mapped_at_creation: false }
}

/// The queue family that stands for whoever imports this `kind` of handle. A dma-buf's may have another driver.
pub fn other_family(hal: &vulkan::Device, kind: HandleKind) -> u32 {
    if kind == HandleKind::DmaBuf && require(hal, ash::ext::queue_family_foreign::NAME).is_ok() {
        vk::QUEUE_FAMILY_FOREIGN_EXT
    } else {
        vk::QUEUE_FAMILY_EXTERNAL
    }
}

/// Whether a device can export our buffers as this type of handle, and import them.
pub fn sharing_of(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    handle_type: vk::ExternalMemoryHandleTypeFlags,
) -> vk::ExternalMemoryFeatureFlags {
    let question =
        vk::PhysicalDeviceExternalBufferInfo::default().usage(usage()).handle_type(handle_type);
    let mut answer = vk::ExternalBufferProperties::default();
    // SAFETY: the call is part of Vulkan 1.1, and the device is one of this instance's.
    unsafe {
        instance.get_physical_device_external_buffer_properties(physical, &question, &mut answer)
    };
    answer.external_memory_properties.external_memory_features
}

fn usage() -> vk::BufferUsageFlags {
    use vk::BufferUsageFlags as Usage;
    Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST
}

/// # Safety
/// The device must take buffers of this handle type.
unsafe fn create(
    device: &ash::Device,
    size: u64,
    handle_type: vk::ExternalMemoryHandleTypeFlags,
) -> Result<vk::Buffer> {
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(handle_type);
    let description =
        vk::BufferCreateInfo::default().size(size).usage(usage()).push_next(&mut external);
    // SAFETY: the caller's contract.
    unsafe { device.create_buffer(&description, None) }.map_err(failed("making a shared buffer"))
}

impl ExternalBuffer {
    /// A buffer in memory of its own, which can be exported as this `kind` of handle.
    pub fn exportable(device: &wgpu::Device, size: u64, kind: HandleKind) -> Result<Self> {
        let (handle_type, extension) = handle::memory_type(kind)?;
        let hal = raw_device(device)?;
        require(&hal, extension)?;
        let sharing = sharing_of(
            hal.shared_instance().raw_instance(),
            hal.raw_physical_device(),
            handle_type,
        );
        if !sharing.contains(vk::ExternalMemoryFeatureFlags::EXPORTABLE) {
            return Err(Error::Device(format!("Vulkan exports no buffer as {handle_type:?}")));
        }

        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(handle_type);
        // SAFETY: the device exports such buffers.
        let buffer = unsafe { Self::new(device, size, handle_type, u32::MAX, &mut export) }?;
        Ok(Self { other_family: other_family(&hal, kind), ..buffer })
    }

    /// A buffer in the memory of a committed resource of Direct3D 12, of which `resource` is a shared handle.
    #[cfg(windows)]
    pub fn of_direct3d(
        device: &wgpu::Device,
        resource: &crate::OwnedHandle,
        size: u64,
    ) -> Result<Self> {
        use std::os::windows::io::AsRawHandle;
        const HANDLE: vk::ExternalMemoryHandleTypeFlags =
            vk::ExternalMemoryHandleTypeFlags::D3D12_RESOURCE;
        let raw = resource.as_raw_handle() as vk::HANDLE;
        let mut properties = vk::MemoryWin32HandlePropertiesKHR::default();
        let hal = raw_device(device)?;
        require(&hal, ash::khr::external_memory_win32::NAME)?;

        // SAFETY: the extension is enabled, and the handle is of this type. The import does not take it.
        unsafe {
            ash::khr::external_memory_win32::Device::new(
                hal.shared_instance().raw_instance(),
                hal.raw_device(),
            )
            .get_memory_win32_handle_properties(HANDLE, raw, &mut properties)
            .map_err(failed("importing a buffer of Direct3D 12"))?;
            let mut import =
                vk::ImportMemoryWin32HandleInfoKHR::default().handle_type(HANDLE).handle(raw);
            Self::new(device, size, HANDLE, properties.memory_type_bits, &mut import)
        }
    }

    /// Makes a buffer with a dedicated allocation, in one of the `allowed` kinds of memory, that `sharing` exports or
    /// imports.
    ///
    /// # Safety
    /// The device must take buffers of this handle type, and `sharing` must be valid for it.
    unsafe fn new(
        device: &wgpu::Device,
        size: u64,
        handle_type: vk::ExternalMemoryHandleTypeFlags,
        allowed: u32,
        sharing: &mut impl vk::ExtendsMemoryAllocateInfo,
    ) -> Result<Self> {
        let hal = raw_device(device)?;
        let vulkan = hal.raw_device();
        // SAFETY: the buffer and its memory are made on wgpu's device and then given to wgpu, with a descriptor that
        // matches them. Until then a failure destroys them here.
        unsafe {
            let raw = create(vulkan, size, handle_type)?;
            let needs = vulkan.get_buffer_memory_requirements(raw);
            let local = vk::MemoryPropertyFlags::DEVICE_LOCAL;
            let bound = memory_of_kind(&hal, needs.memory_type_bits & allowed, local).and_then(
                |memory_type| {
                    let request = vk::MemoryAllocateInfo::default()
                        .allocation_size(needs.size)
                        .memory_type_index(memory_type);
                    let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().buffer(raw);
                    let memory = vulkan.allocate_memory(
                        &request.push_next(sharing).push_next(&mut dedicated),
                        None,
                    );
                    let memory = memory.map_err(failed("allocating shared memory"))?;
                    let bound = vulkan
                        .bind_buffer_memory(raw, memory, 0)
                        .inspect_err(|_| vulkan.free_memory(memory, None));
                    bound.map(|()| (memory, memory_type)).map_err(failed("binding shared memory"))
                },
            );
            let (memory, memory_type) = bound.inspect_err(|_| vulkan.destroy_buffer(raw, None))?;

            let managed = vulkan::Buffer::from_raw_managed(raw, memory, 0, needs.size);
            let buffer = device.create_buffer_from_hal::<Vulkan>(managed, &descriptor(size));
            Ok(Self {
                buffer,
                raw,
                memory,
                handle_type,
                other_family: vk::QUEUE_FAMILY_EXTERNAL,
                allocated: needs.size,
                memory_type,
            })
        }
    }

    /// A new handle of the memory of a buffer that was made [exportable](Self::exportable) on `device`.
    pub fn export(&self, device: &wgpu::Device) -> Result<ExportedMemory> {
        // SAFETY: the memory is this device's, and can be exported so.
        let handle =
            unsafe { handle::export_memory(&*raw_device(device)?, self.memory, self.handle_type) };
        Ok(ExportedMemory {
            handle: handle.map_err(failed("exporting GPU memory"))?,
            bytes: self.allocated,
        })
    }

    /// Makes a twin of an opaque buffer of `ours` on another `device`. The caller destroys `buffer` and `memory`, also
    /// after a failure.
    ///
    /// # Safety
    /// Both devices must be of one card and one driver, and have the extension for opaque handles enabled.
    pub unsafe fn import_into(
        &self,
        ours: &wgpu::Device,
        device: &ash::Device,
        buffer: &mut vk::Buffer,
        memory: &mut vk::DeviceMemory,
    ) -> Result<()> {
        const ACTION: &str = "importing shared memory";
        let exported = self.export(ours)?;
        // SAFETY: the caller's contract. Buffer and allocation are described just as the exported ones were.
        unsafe {
            *buffer = create(device, self.buffer.size(), self.handle_type)?;
            let mut import = handle::import_info(&exported.handle);
            let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().buffer(*buffer);
            let request = vk::MemoryAllocateInfo::default()
                .allocation_size(self.allocated)
                .memory_type_index(self.memory_type);
            *memory = device
                .allocate_memory(&request.push_next(&mut import).push_next(&mut dedicated), None)
                .map_err(failed(ACTION))?;
            exported.note_imported();
            device.bind_buffer_memory(*buffer, *memory, 0).map_err(failed(ACTION))
        }
    }
}

/// The first of the `allowed` kinds of memory that has the `wanted` properties.
pub(super) fn memory_of_kind(
    hal: &vulkan::Device,
    allowed: u32,
    wanted: vk::MemoryPropertyFlags,
) -> Result<u32> {
    let instance = hal.shared_instance().raw_instance();
    // SAFETY: the device is only asked a question.
    let kinds =
        unsafe { instance.get_physical_device_memory_properties(hal.raw_physical_device()) };
    let fits = |(index, kind): &(u32, &vk::MemoryType)| {
        allowed >> index & 1 == 1 && kind.property_flags.contains(wanted)
    };
    let found = (0..).zip(kinds.memory_types_as_slice()).find(fits);
    found
        .map(|(index, _)| index)
        .ok_or_else(|| Error::Device("the GPU has no memory to share".into()))
}
