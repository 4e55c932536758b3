//! What Metal says of an adapter.

use crate::adapter_details::AdapterDetails;
use framestay_core::settings::Bridge;
use objc2_metal::MTLDevice;
use wgpu::hal::api::Metal;

pub fn details(adapter: &wgpu::Adapter) -> AdapterDetails {
    // SAFETY: the adapter is only asked questions.
    let Some(hal) = (unsafe { adapter.as_hal::<Metal>() }) else {
        return AdapterDetails::default();
    };
    let device = hal.raw_device();
    let in_use = device.currentAllocatedSize() as u64;
    let free_memory = device.recommendedMaxWorkingSetSize().saturating_sub(in_use);
    AdapterDetails {
        free_memory: Some(free_memory),
        surface_bridges: vec![Bridge::IoSurface],
        ..AdapterDetails::default()
    }
}
