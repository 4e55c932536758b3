//! Our Vulkan device, with what the runtime adds to it, on the card that the headset is plugged into.

use super::refused;
use crate::{Error, Result};
use ash::vk::{self, Handle};
use framestay_gpu::{Gpu, Priority, VulkanHost, failed};
use openxr as xr;
use std::{mem, ptr};

/// wgpu speaks no newer Vulkan.
const NEWEST_VULKAN: xr::Version = xr::Version::new(1, 3, u32::MAX);

pub fn open(instance: &xr::Instance, system: xr::SystemId) -> Result<Gpu> {
    // A runtime opens no session until it has been asked this.
    let needs = instance.graphics_requirements::<xr::Vulkan>(system);
    let oldest = needs.map_err(refused("naming its Vulkan"))?.min_api_version_supported;
    if oldest > NEWEST_VULKAN {
        return Err(Error::Unavailable(format!("the OpenXR runtime needs Vulkan {oldest}")));
    }
    Ok(Gpu::open_hosted(&Host { instance, system }, Priority::High)?)
}

struct Host<'a> {
    instance: &'a xr::Instance,
    system: xr::SystemId,
}

fn loader(entry: &ash::Entry) -> xr::sys::platform::VkGetInstanceProcAddr {
    // SAFETY: both types describe `vkGetInstanceProcAddr`.
    unsafe { mem::transmute(entry.static_fn().get_instance_proc_addr) }
}

/// The handle that the runtime has made, unless it or the driver has refused.
fn made<T: Handle>(
    action: &'static str,
    outcome: xr::Result<std::result::Result<*const std::ffi::c_void, i32>>,
) -> framestay_gpu::Result<T> {
    let raw = outcome.map_err(failed(action))?.map_err(vk::Result::from_raw);
    Ok(T::from_raw(raw.map_err(failed(action))? as u64))
}

// SAFETY: by XR_KHR_vulkan_enable2 the runtime only adds to each description, and the application owns the result.
unsafe impl VulkanHost for Host<'_> {
    fn create_instance(
        &self,
        entry: &ash::Entry,
        description: &vk::InstanceCreateInfo,
    ) -> framestay_gpu::Result<vk::Instance> {
        let description = ptr::from_ref(description).cast();
        // SAFETY: the system is this instance's, and the description is valid for the loader.
        let outcome = unsafe {
            self.instance.create_vulkan_instance(self.system, loader(entry), description)
        };
        made("starting Vulkan for the headset", outcome)
    }

    fn physical_device(&self, instance: vk::Instance) -> framestay_gpu::Result<vk::PhysicalDevice> {
        // SAFETY: the runtime has made that instance.
        let card =
            unsafe { self.instance.vulkan_graphics_device(self.system, instance.as_raw() as _) };
        made("finding the headset's GPU", card.map(Ok))
    }

    fn create_device(
        &self,
        entry: &ash::Entry,
        card: vk::PhysicalDevice,
        description: &vk::DeviceCreateInfo,
    ) -> framestay_gpu::Result<vk::Device> {
        let card = card.as_raw() as _;
        let description = ptr::from_ref(description).cast();
        // SAFETY: the runtime has chosen that card, and the description is valid for it.
        let outcome = unsafe {
            self.instance.create_vulkan_device(self.system, loader(entry), card, description)
        };
        made("opening the headset's GPU", outcome)
    }
}
