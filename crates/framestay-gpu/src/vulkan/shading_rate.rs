//! Variable-rate shading for wgpu's render pipelines.
//!
//! A pipeline's rate is one more structure in its description, which wgpu gives no way to add. So the table of
//! functions that wgpu gets for a device has ours for making pipelines, which adds it and calls the driver's.

use crate::ShadingRate;
use ash::vk;
use parking_lot::Mutex;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::{ptr, slice};

/// The driver's own function, for each device. One that has the handle of a closed device takes that one's place.
static DRIVER_FUNCTIONS: Mutex<BTreeMap<vk::Device, vk::PFN_vkCreateGraphicsPipelines>> =
    Mutex::new(BTreeMap::new());

thread_local! {
    /// The rate of the pipelines that this thread makes. wgpu makes a pipeline on the thread that asks for it.
    static RATE: Cell<ShadingRate> = const { Cell::new(ShadingRate::Full) };
}

/// Makes a render pipeline with this `rate`.
///
/// # Safety
/// For a coarse rate, the device must have been opened with shading rates.
pub unsafe fn render_pipeline(
    device: &wgpu::Device,
    descriptor: &wgpu::RenderPipelineDescriptor,
    rate: ShadingRate,
) -> wgpu::RenderPipeline {
    struct Reset;
    impl Drop for Reset {
        fn drop(&mut self) {
            RATE.set(ShadingRate::Full);
        }
    }

    let _reset = Reset;
    RATE.set(rate);
    device.create_render_pipeline(descriptor)
}

/// The functions of a device, with ours for making render pipelines.
///
/// # Safety
/// The device must be one of this instance's.
pub unsafe fn load_device(instance: &ash::Instance, device: vk::Device) -> ash::Device {
    // SAFETY: the caller's contract.
    let unchanged = unsafe { ash::Device::load(instance.fp_v1_0(), device) };
    DRIVER_FUNCTIONS.lock().insert(device, unchanged.fp_v1_0().create_graphics_pipelines);

    let ours: vk::PFN_vkCreateGraphicsPipelines = create_graphics_pipelines;
    let find = |name: &CStr| {
        if name == c"vkCreateGraphicsPipelines" {
            return ours as *const c_void;
        }
        // SAFETY: the caller's contract.
        let function = unsafe { instance.get_device_proc_addr(device, name.as_ptr()) };
        function.map_or(ptr::null(), |function| function as *const c_void)
    };
    // SAFETY: each function has the signature that its name stands for.
    unsafe { ash::Device::load_with(find, device) }
}

/// # Safety
/// As for `vkCreateGraphicsPipelines`.
unsafe extern "system" fn create_graphics_pipelines(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    descriptions: *const vk::GraphicsPipelineCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    let Some(create) = DRIVER_FUNCTIONS.lock().get(&device).copied() else {
        return vk::Result::ERROR_UNKNOWN;
    };
    let rate = RATE.get();
    if rate == ShadingRate::Full {
        // SAFETY: the caller's contract.
        return unsafe { create(device, cache, count, descriptions, allocator, pipelines) };
    }

    // SAFETY: the caller gives `count` descriptions.
    let mut descriptions = unsafe { slice::from_raw_parts(descriptions, count as usize) }.to_vec();
    let state = vk::PipelineFragmentShadingRateStateCreateInfoKHR::default()
        .fragment_size(vk::Extent2D { width: rate as u32, height: rate as u32 })
        .combiner_ops([vk::FragmentShadingRateCombinerOpKHR::KEEP; 2]);
    let mut states = vec![state; descriptions.len()];
    for (description, state) in descriptions.iter_mut().zip(&mut states) {
        state.p_next = description.p_next;
        description.p_next = ptr::from_ref(state).cast();
    }
    // SAFETY: a rate is set only for a device that has the feature, and `states` outlives the call. The driver
    // replaces a size that it lacks with the nearest smaller one.
    unsafe { create(device, cache, count, descriptions.as_ptr(), allocator, pipelines) }
}
