//! What Vulkan says of an adapter.

use crate::adapter_details::{AdapterDetails, CardId};
use crate::vulkan::handle;
use ash::{ext, vk};
use framestay_core::plan::{Sharing, Vendor};
use framestay_core::settings::Bridge;
use wgpu::hal::api::Vulkan;

pub fn details(adapter: &wgpu::Adapter) -> AdapterDetails {
    // SAFETY: the adapter is only asked questions.
    let Some(hal) = (unsafe { adapter.as_hal::<Vulkan>() }) else {
        return AdapterDetails::default();
    };
    let capabilities = hal.physical_device_capabilities();
    if capabilities.properties().api_version < vk::API_VERSION_1_2 {
        return AdapterDetails::default();
    }

    let instance = hal.shared_instance().raw_instance();
    let physical = hal.raw_physical_device();
    let mut identity = vk::PhysicalDeviceIDProperties::default();
    let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
    let has_budget = capabilities.supports_extension(ext::memory_budget::NAME);
    let mut memory = vk::PhysicalDeviceMemoryProperties2::default();
    if has_budget {
        memory = memory.push_next(&mut budget);
    }
    // SAFETY: both calls are part of Vulkan 1.1, and the chains hold only what the device supports.
    unsafe {
        instance.get_physical_device_properties2(
            physical,
            &mut vk::PhysicalDeviceProperties2::default().push_next(&mut identity),
        );
        instance.get_physical_device_memory_properties2(physical, &mut memory);
    }

    let heaps = memory.memory_properties;
    let local = heaps
        .memory_heaps_as_slice()
        .iter()
        .enumerate()
        .filter(|(_, heap)| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
    let free_memory = local
        .map(|(heap, _)| budget.heap_budget[heap].saturating_sub(budget.heap_usage[heap]))
        .max();

    let sharing = match [handle::MEMORY_EXTENSION, handle::SEMAPHORE_EXTENSION]
        .map(|name| capabilities.supports_extension(name))
    {
        [true, true] => Sharing::MemoryAndSemaphores,
        [true, false] => Sharing::Memory,
        [false, _] => Sharing::Nothing,
    };
    let mut surface_bridges = Vec::new();
    if sharing != Sharing::Nothing {
        let has_vaapi = matches!(
            Vendor::from_pci(capabilities.properties().vendor_id),
            Vendor::Intel | Vendor::Amd
        );
        let imports_dma_bufs =
            [ext::external_memory_dma_buf::NAME, ext::image_drm_format_modifier::NAME]
                .iter()
                .all(|name| capabilities.supports_extension(name));
        surface_bridges.extend((has_vaapi && imports_dma_bufs).then_some(Bridge::DmaBuf));
        surface_bridges.extend(
            (cfg!(windows) && imports_direct3d(instance, physical)).then_some(Bridge::Direct3d),
        );
        surface_bridges.push(Bridge::Vulkan);
    }

    // Only Windows has LUIDs, and there the other APIs know a card by nothing else.
    let has_luid = identity.device_luid_valid == vk::TRUE;
    AdapterDetails {
        id: Some(if has_luid {
            CardId::Luid(identity.device_luid)
        } else {
            CardId::Uuid(identity.device_uuid)
        }),
        free_memory: if has_budget { free_memory } else { None },
        sharing,
        surface_bridges,
        dxgi_index: None,
    }
}

fn imports_direct3d(instance: &ash::Instance, physical: vk::PhysicalDevice) -> bool {
    crate::vulkan::sharing_of(instance, physical, vk::ExternalMemoryHandleTypeFlags::D3D12_RESOURCE)
        .contains(vk::ExternalMemoryFeatureFlags::IMPORTABLE)
}
