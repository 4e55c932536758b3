//! What wgpu does not offer of Vulkan: memory and semaphores for CUDA to import.
//!
//! Vulkan allocates and CUDA imports, never the reverse. `absent.rs` stands in on other systems.

mod buffer;
mod ownership;
mod semaphore;

pub use buffer::SharedBuffer;
pub use ownership::OwnershipTransfer;
pub use semaphore::SharedSemaphore;

use crate::{Error, Result, failed};
use ash::khr;
use std::ops::Deref;
use wgpu::hal::{api::Vulkan, vulkan};

fn raw_device(device: &wgpu::Device) -> Result<impl Deref<Target = vulkan::Device>> {
    // SAFETY: callers only make objects of their own on it.
    unsafe { device.as_hal::<Vulkan>() }
        .ok_or_else(|| Error::Device("the device is not a Vulkan one".into()))
}

/// Opens a device that can export semaphores if the driver can. wgpu asks only for memory by itself.
pub fn open(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
) -> Result<(wgpu::Device, wgpu::Queue)> {
    // SAFETY: the callback only adds a supported extension, and the device goes back to the adapter
    // that it came from, with the same descriptor.
    unsafe {
        let hal = adapter
            .as_hal::<Vulkan>()
            .ok_or_else(|| Error::Device("the adapter is not a Vulkan one".into()))?;
        let extension = Some(khr::external_semaphore_fd::NAME)
            .filter(|name| hal.physical_device_capabilities().supports_extension(name));
        let opened = hal.open_with_callback(
            descriptor.required_features,
            &descriptor.required_limits,
            &descriptor.memory_hints,
            Some(Box::new(|arguments| arguments.extensions.extend(extension))),
        );
        adapter
            .create_device_from_hal(opened.map_err(failed("opening the GPU"))?, descriptor)
            .map_err(failed("opening the GPU"))
    }
}

fn require(device: &vulkan::Device, extension: &std::ffi::CStr) -> Result<()> {
    if device.enabled_device_extensions().contains(&extension) {
        Ok(())
    } else {
        Err(Error::Device(format!("the driver lacks {}", extension.to_string_lossy())))
    }
}
