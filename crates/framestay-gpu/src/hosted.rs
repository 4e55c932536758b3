//! A device whose Vulkan objects another library makes from our descriptions, as an OpenXR runtime must.

use crate::vulkan::{adopt, open_through, raw_device};
use crate::{Error, Gpu, Priority, Result, failed};
use ash::vk;
use wgpu::hal::{api::Vulkan, vulkan};

/// The newest version that wgpu knows. A device may have an older one.
const API_VERSION: u32 = vk::API_VERSION_1_3;

/// A library that adds what it needs to an instance and a device, and chooses the card.
///
/// # Safety
/// Each method must return a valid object with all that was described, which then belongs to the caller.
pub unsafe trait VulkanHost {
    /// Calls `vkCreateInstance`, which `entry` has.
    fn create_instance(
        &self,
        entry: &ash::Entry,
        description: &vk::InstanceCreateInfo,
    ) -> Result<vk::Instance>;

    /// The card that must be used, among those of an instance that this host has made.
    fn physical_device(&self, instance: vk::Instance) -> Result<vk::PhysicalDevice>;

    /// Calls `vkCreateDevice` for the card that this host has chosen.
    fn create_device(
        &self,
        entry: &ash::Entry,
        card: vk::PhysicalDevice,
        description: &vk::DeviceCreateInfo,
    ) -> Result<vk::Device>;
}

/// The Vulkan objects of a [`Gpu`], which last as long as that does.
#[derive(Clone, Copy, Debug)]
pub struct VulkanHandles {
    /// The instance that the device belongs to.
    pub instance: vk::Instance,
    /// The card.
    pub physical_device: vk::PhysicalDevice,
    /// The device.
    pub device: vk::Device,
    /// The family of the device's one queue.
    pub queue_family: u32,
    /// The queue's place in its family. Others may use the queue only within [`Gpu::undisturbed`].
    pub queue_index: u32,
}

impl Gpu {
    /// Opens a device, on an instance of its own, through `host`.
    pub fn open_hosted(host: &impl VulkanHost, priority: Priority) -> Result<Self> {
        // SAFETY: this is the system's Vulkan loader, which wgpu loads too.
        let entry = unsafe { ash::Entry::load() }.map_err(failed("loading Vulkan"))?;
        let instance = open_instance(host, &entry)?;
        let card = host.physical_device(instance.shared_instance().raw_instance().handle())?;
        let exposed = instance.expose_adapter(card);
        let exposed =
            exposed.ok_or_else(|| Error::Device("the GPU lacks what drawing needs".into()))?;
        // SAFETY: the adapter is this instance's.
        let adapter = unsafe {
            wgpu::Instance::from_hal::<Vulkan>(instance).create_adapter_from_hal(exposed)
        };

        let create =
            |description: &vk::DeviceCreateInfo| host.create_device(&entry, card, description);
        Self::open_by(&adapter, None, false, |descriptor| {
            // SAFETY: the adapter is only used to open a device, which the host makes as its contract says.
            unsafe {
                let hal = adapter.as_hal::<Vulkan>().expect("the adapter was made of Vulkan's");
                open_through(&adapter, &hal, descriptor, priority, &create)
            }
        })
    }

    /// The device's Vulkan objects, for a library that draws with it too.
    pub fn vulkan_handles(&self) -> Result<VulkanHandles> {
        let hal = raw_device(self.device())?;
        Ok(VulkanHandles {
            instance: hal.shared_instance().raw_instance().handle(),
            physical_device: hal.raw_physical_device(),
            device: hal.raw_device().handle(),
            queue_family: hal.queue_family_index(),
            queue_index: hal.queue_index(),
        })
    }

    /// A texture of an image that another library owns, and hands over as a colour attachment.
    ///
    /// # Safety
    /// The image must be this device's, match `descriptor`, and outlive all work that uses the texture.
    pub unsafe fn borrow_image(
        &self,
        image: vk::Image,
        descriptor: &wgpu::TextureDescriptor,
    ) -> Result<wgpu::Texture> {
        // SAFETY: the caller's contract.
        unsafe { adopt(self.device(), image, None, descriptor, wgpu::TextureUses::COLOR_TARGET) }
    }
}

fn open_instance(host: &impl VulkanHost, entry: &ash::Entry) -> Result<vulkan::Instance> {
    const ACTION: &str = "starting Vulkan";
    // SAFETY: the loader is only asked a question.
    let version = unsafe { entry.try_enumerate_instance_version() }.map_err(failed(ACTION))?;
    let version = version.ok_or_else(|| Error::Device("the Vulkan loader is of 1.0".into()))?;
    let flags = wgpu::InstanceFlags::empty();
    let extensions =
        vulkan::Instance::desired_extensions(entry, version, flags).map_err(failed(ACTION))?;

    let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
    let application =
        vk::ApplicationInfo::default().application_name(c"framestay").api_version(API_VERSION);
    let description = vk::InstanceCreateInfo::default()
        .application_info(&application)
        .enabled_extension_names(&names);
    let raw = host.create_instance(entry, &description)?;

    // SAFETY: the instance was made from this entry with these extensions, and wgpu owns it from here on.
    let instance = unsafe {
        vulkan::Instance::from_raw(
            entry.clone(),
            ash::Instance::load(entry.static_fn(), raw),
            version,
            0,
            None,
            extensions,
            flags,
            Default::default(),
            false,
            Default::default(),
            None,
            None,
        )
    };
    instance.map_err(failed(ACTION))
}
