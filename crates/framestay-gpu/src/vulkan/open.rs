//! Opening a Vulkan device with what wgpu does not ask for: a global priority, shading rates, exported semaphores.

use super::{handle, shading_rate};
use crate::queue::Opened;
use crate::{Priority, QueueFacts, Result, failed};
use ash::{ext, khr, vk};
use std::ffi::CStr;
use wgpu::hal::{api::Vulkan, vulkan};

/// wgpu takes only adapters whose first family of queues can draw.
const FAMILY: u32 = 0;

/// Calls `vkCreateDevice`, or has someone else call it who may add to the description.
pub type CreateDevice<'a> = &'a dyn Fn(&vk::DeviceCreateInfo) -> Result<vk::Device>;

/// Opens a device at this `priority`, or at the normal one if the driver refuses that.
pub fn open(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
    priority: Priority,
) -> Result<Opened> {
    // SAFETY: the adapter is only used to open a device.
    let Some(hal) = (unsafe { adapter.as_hal::<Vulkan>() }) else {
        return Opened::plainly(adapter, descriptor);
    };
    let create = |description: &vk::DeviceCreateInfo| {
        let instance = hal.shared_instance().raw_instance();
        // SAFETY: `open_through` describes a device of this adapter.
        let device =
            unsafe { instance.create_device(hal.raw_physical_device(), description, None) };
        Ok(device.map_err(failed("opening the GPU"))?.handle())
    };
    // SAFETY: `create` makes the device that it is given the description of, on this adapter.
    unsafe { open_through(adapter, &hal, descriptor, priority, &create) }
}

/// As [`open`], with a device that `create` makes.
///
/// # Safety
/// `hal` must be `adapter`'s. `create` must return a new device of that adapter with all that it was asked for.
pub unsafe fn open_through(
    adapter: &wgpu::Adapter,
    hal: &vulkan::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
    priority: Priority,
    create: CreateDevice,
) -> Result<Opened> {
    let mut request = Request::new(hal, descriptor.required_features, priority);
    let mut created = request.create(hal, create);
    if let Err(error) = &created
        && request.facts.priority != Priority::Normal
    {
        // Most drivers grant a high priority only to a process that has CAP_SYS_NICE.
        tracing::debug!("the driver refuses a queue of priority {priority:?}: {error}");
        request = Request::new(hal, descriptor.required_features, Priority::Normal);
        created = request.create(hal, create);
    }
    let raw = created?;

    // SAFETY: the device was made with wgpu's own extensions and features, and one queue of `FAMILY`. wgpu owns it
    // from here on, and it goes back to the adapter that it came from, with the same descriptor.
    let (device, queue) = unsafe {
        let functions = shading_rate::load_device(hal.shared_instance().raw_instance(), raw);
        let opened = hal.device_from_raw(
            functions,
            None,
            &request.extensions,
            descriptor.required_features,
            &descriptor.required_limits,
            &descriptor.memory_hints,
            FAMILY,
            0,
        );
        let opened = opened.map_err(failed("opening the GPU"))?;
        adapter.create_device_from_hal(opened, descriptor).map_err(failed("opening the GPU"))?
    };
    Ok(Opened { device, queue, facts: request.facts })
}

/// What is asked of the driver, all of which it has.
struct Request {
    features: wgpu::Features,
    extensions: Vec<&'static CStr>,
    facts: QueueFacts,
}

impl Request {
    fn new(hal: &vulkan::Adapter, features: wgpu::Features, priority: Priority) -> Self {
        let capabilities = hal.physical_device_capabilities();
        let is_supported = |name: &&CStr| capabilities.supports_extension(name);
        let mut extensions = hal.required_device_extensions(features);
        extensions.extend(handle::FURTHER_EXTENSIONS.iter().copied().filter(is_supported));

        let mut facts =
            QueueFacts { has_compute_queues: compute_queues(hal) > 1, ..Default::default() };
        let priorities = [khr::global_priority::NAME, ext::global_priority::NAME];
        if priority != Priority::Normal
            && let Some(extension) = priorities.into_iter().find(is_supported)
        {
            extensions.push(extension);
            facts.priority = priority;
        }

        // The extension needs render passes of Vulkan 1.2, and always has rates for whole pipelines.
        if capabilities.properties().api_version >= vk::API_VERSION_1_2
            && is_supported(&khr::fragment_shading_rate::NAME)
        {
            extensions.push(khr::fragment_shading_rate::NAME);
            facts.has_shading_rate = true;
        }
        Self { features, extensions, facts }
    }

    fn create(&self, hal: &vulkan::Adapter, create: CreateDevice) -> Result<vk::Device> {
        let level = match self.facts.priority {
            Priority::Low => Some(vk::QueueGlobalPriorityKHR::LOW),
            Priority::Normal => None,
            Priority::High => Some(vk::QueueGlobalPriorityKHR::HIGH),
        };
        let mut priority = level.map(|level| {
            vk::DeviceQueueGlobalPriorityCreateInfoKHR::default().global_priority(level)
        });
        let mut queue = vk::DeviceQueueCreateInfo::default()
            .queue_family_index(FAMILY)
            .queue_priorities(&[1.0]);
        if let Some(priority) = &mut priority {
            queue = queue.push_next(priority);
        }

        let queues = [queue];
        let names: Vec<_> = self.extensions.iter().map(|name| name.as_ptr()).collect();
        let mut features = hal.physical_device_features(&self.extensions, self.features);
        let mut rates = vk::PhysicalDeviceFragmentShadingRateFeaturesKHR::default()
            .pipeline_fragment_shading_rate(true);
        let mut description = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names);
        if self.facts.has_shading_rate {
            description = description.push_next(&mut rates);
        }
        create(&features.add_to_device_create(description))
    }
}

/// How many of the card's queues can run kernels.
fn compute_queues(hal: &vulkan::Adapter) -> u32 {
    let instance = hal.shared_instance().raw_instance();
    // SAFETY: the adapter is only asked a question.
    let families =
        unsafe { instance.get_physical_device_queue_family_properties(hal.raw_physical_device()) };
    let computing =
        families.iter().filter(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE));
    computing.map(|family| family.queue_count).sum()
}
