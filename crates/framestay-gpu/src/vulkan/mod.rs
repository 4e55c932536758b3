//! What wgpu does not offer of Vulkan: memory and semaphores that others share, priorities, shading rates and raw commands.
//!
//! With CUDA, Vulkan allocates and CUDA imports, never the reverse. `absent.rs` stands in on macOS.

mod buffer;
mod commands;
mod cuda_buffer;
#[cfg_attr(unix, path = "fd.rs")]
#[cfg_attr(windows, path = "win32.rs")]
pub mod handle;
mod mapped;
mod open;
mod ownership;
mod semaphore;
mod shading_rate;
mod texture;

#[cfg(windows)]
pub use buffer::descriptor;
#[cfg(target_os = "linux")]
pub use buffer::other_family;
pub use buffer::{ExternalBuffer, sharing_of};
pub use commands::{barrier, handed_over, whole_image};
#[cfg(target_os = "linux")]
pub use commands::{raw_buffer, record_into};
pub use cuda_buffer::SharedBuffer;
pub use mapped::MappedWords;
pub use open::{open, open_through};
pub use ownership::OwnershipTransfer;
pub use semaphore::SharedSemaphore;
pub use shading_rate::render_pipeline;
pub use texture::{adopt, record_release, record_taking, share_texture};

use crate::{Error, Identity, Result};
use ash::vk;
use std::ops::Deref;
use wgpu::hal::{api::Vulkan, vulkan};

pub fn raw_device(device: &wgpu::Device) -> Result<impl Deref<Target = vulkan::Device>> {
    // SAFETY: callers only make objects of their own on it.
    unsafe { device.as_hal::<Vulkan>() }
        .ok_or_else(|| Error::Device("the device is not a Vulkan one".into()))
}

/// The card and the driver of an adapter, if it is Vulkan's.
pub fn identity(adapter: &wgpu::Adapter) -> Option<Identity> {
    // SAFETY: the adapter is only asked a question, which came with Vulkan 1.1.
    unsafe {
        let hal = adapter.as_hal::<Vulkan>()?;
        let can_say =
            hal.physical_device_capabilities().properties().api_version >= vk::API_VERSION_1_1;
        can_say
            .then(|| identity_of(hal.shared_instance().raw_instance(), hal.raw_physical_device()))
    }
}

/// # Safety
/// The device must be one of this instance's, and both must have Vulkan 1.1.
pub unsafe fn identity_of(instance: &ash::Instance, device: vk::PhysicalDevice) -> Identity {
    let mut ids = vk::PhysicalDeviceIDProperties::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut ids);
    // SAFETY: the caller's contract.
    unsafe { instance.get_physical_device_properties2(device, &mut properties) };
    Identity { device: ids.device_uuid, driver: ids.driver_uuid }
}

pub fn require(device: &vulkan::Device, extension: &std::ffi::CStr) -> Result<()> {
    if device.enabled_device_extensions().contains(&extension) {
        Ok(())
    } else {
        Err(Error::Device(format!("the driver lacks {}", extension.to_string_lossy())))
    }
}
