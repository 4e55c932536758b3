//! Vulkan images whose memory is a dma-buf, and the DRM format modifiers that a driver offers for them.

use crate::vulkan::{handle, raw_device};
use crate::{Error, Gpu, Result, failed};
use ash::{khr, vk};
use framestay_core::size::Size;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};

const HANDLE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::DMA_BUF_EXT;

/// `DRM_FORMAT_MOD_INVALID`: the layout is known only to the driver that made the buffer.
const IMPLICIT_MODIFIER: u64 = (1 << 56) - 1;

/// Where one plane of a picture is.
#[derive(Clone, Debug)]
pub struct DmaBufPlane<'a> {
    /// The dma-buf.
    pub file: BorrowedFd<'a>,
    /// The buffer's DRM format modifier.
    pub modifier: u64,
    /// The offset and the pitch of the samples, and then of any data that the modifier keeps about their compression.
    pub parts: Vec<(u64, u64)>,
    /// The size of the plane as it was allocated.
    pub size: Size,
}

/// What an image holds, and what is done with it.
#[derive(Clone, Copy)]
pub struct ImageKind {
    pub format: vk::Format,
    pub usage: vk::ImageUsageFlags,
}

/// One plane of a dma-buf, as Vulkan sees it.
pub struct Image {
    device: wgpu::Device,
    pub raw: vk::Image,
    memory: vk::DeviceMemory,
}

impl Image {
    /// An image of another allocator's dma-buf, whose modifier has passed [`check_modifier`].
    pub fn import(gpu: &Gpu, plane: &DmaBufPlane, kind: ImageKind) -> Result<Self> {
        let layout = |&(offset, row_pitch): &(u64, u64)| vk::SubresourceLayout {
            offset,
            row_pitch,
            ..Default::default()
        };
        let layouts: Vec<_> = plane.parts.iter().map(layout).collect();
        let mut modifier = vk::ImageDrmFormatModifierExplicitCreateInfoEXT::default()
            .drm_format_modifier(plane.modifier)
            .plane_layouts(&layouts);
        let mut image = Self::unbound(gpu, plane.size, kind, &mut modifier)?;
        image.bind(&*raw_device(gpu.device())?, plane)?;
        Ok(image)
    }

    /// An image in the GPU's own memory, and its dma-buf. The driver takes the best of the `modifiers`, all of which it
    /// must have offered for export.
    pub fn export(
        gpu: &Gpu,
        size: Size,
        kind: ImageKind,
        modifiers: &[u64],
    ) -> Result<(Self, OwnedFd)> {
        const ACTION: &str = "exporting a dma-buf";
        let mut list =
            vk::ImageDrmFormatModifierListCreateInfoEXT::default().drm_format_modifiers(modifiers);
        let mut image = Self::unbound(gpu, size, kind, &mut list)?;
        let hal = raw_device(gpu.device())?;
        let device = hal.raw_device();

        // SAFETY: the image is new, and gets a dedicated allocation that fits it and that can be exported.
        unsafe {
            let needs = device.get_image_memory_requirements(image.raw);
            let instance = hal.shared_instance().raw_instance();
            let memory = instance.get_physical_device_memory_properties(hal.raw_physical_device());
            let is_local = |&index: &u32| {
                let flags = memory.memory_types[index as usize].property_flags;
                flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
            };
            let index = (0..memory.memory_type_count)
                .filter(|index| needs.memory_type_bits & (1 << index) != 0)
                .find(is_local)
                .unwrap_or(needs.memory_type_bits.trailing_zeros());

            let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(HANDLE);
            let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().image(image.raw);
            let request = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(index)
                .push_next(&mut export)
                .push_next(&mut dedicated);
            image.memory = device.allocate_memory(&request, None).map_err(failed(ACTION))?;
            device.bind_image_memory(image.raw, image.memory, 0).map_err(failed(ACTION))?;
            let file = handle::export_memory(&hal, image.memory, HANDLE).map_err(failed(ACTION))?;
            Ok((image, file))
        }
    }

    /// An image with no memory yet, which is laid out as `tiling` says.
    fn unbound(
        gpu: &Gpu,
        size: Size,
        kind: ImageKind,
        tiling: &mut impl vk::ExtendsImageCreateInfo,
    ) -> Result<Self> {
        let mut external = vk::ExternalMemoryImageCreateInfo::default().handle_types(HANDLE);
        let description = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(kind.format)
            .extent(vk::Extent3D { width: size.width, height: size.height, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .tiling(vk::ImageTiling::DRM_FORMAT_MODIFIER_EXT)
            .usage(kind.usage)
            .push_next(tiling)
            .push_next(&mut external);
        let hal = raw_device(gpu.device())?;
        // SAFETY: the driver takes this format with these modifiers, and checks the layouts itself.
        let raw = unsafe { hal.raw_device().create_image(&description, None) };
        let raw = raw.map_err(failed("making an image of a dma-buf"))?;
        Ok(Self { device: gpu.device().clone(), raw, memory: vk::DeviceMemory::null() })
    }

    fn bind(&mut self, hal: &wgpu::hal::vulkan::Device, plane: &DmaBufPlane) -> Result<()> {
        const ACTION: &str = "importing a dma-buf";
        let device = hal.raw_device();
        let file = plane.file.try_clone_to_owned().map_err(failed(ACTION))?;
        let bytes =
            rustix::fs::seek(&file, rustix::fs::SeekFrom::End(0)).map_err(failed(ACTION))?;
        let (offset, pitch) = plane.parts[0];
        if offset.saturating_add(pitch.saturating_mul(plane.size.height.into())) > bytes {
            return Err(Error::Device("a plane reaches beyond its dma-buf".into()));
        }

        // SAFETY: the image is new, and the file is a dma-buf of our own.
        unsafe {
            let mut properties = vk::MemoryFdPropertiesKHR::default();
            khr::external_memory_fd::Device::new(hal.shared_instance().raw_instance(), device)
                .get_memory_fd_properties(HANDLE, file.as_raw_fd(), &mut properties)
                .map_err(failed(ACTION))?;
            let needs = device.get_image_memory_requirements(self.raw);
            let kinds = needs.memory_type_bits & properties.memory_type_bits;
            if kinds == 0 {
                return Err(Error::Device(
                    "the GPU has no kind of memory that takes the dma-buf".into(),
                ));
            }

            let mut import =
                vk::ImportMemoryFdInfoKHR::default().handle_type(HANDLE).fd(file.as_raw_fd());
            let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().image(self.raw);
            let request = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(kinds.trailing_zeros())
                .push_next(&mut import)
                .push_next(&mut dedicated);
            self.memory = device.allocate_memory(&request, None).map_err(failed(ACTION))?;
            std::mem::forget(file); // A successful import takes the descriptor.
            device.bind_image_memory(self.raw, self.memory, 0).map_err(failed(ACTION))
        }
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        let Ok(hal) = raw_device(&self.device) else { return };
        // SAFETY: we own both, no work uses them, and null memory is allowed.
        unsafe {
            hal.raw_device().destroy_image(self.raw, None);
            hal.raw_device().free_memory(self.memory, None);
        }
    }
}

/// Making an image that the driver has not offered is undefined, and some drivers crash at it.
pub fn check_modifier(
    plane: &DmaBufPlane,
    offered: &[vk::DrmFormatModifierPropertiesEXT],
) -> Result<()> {
    let modifier = plane.modifier;
    if modifier == IMPLICIT_MODIFIER {
        return Err(Error::Device(
            "the video driver does not say how its surfaces are laid out".into(),
        ));
    }
    let fits = |offer: &vk::DrmFormatModifierPropertiesEXT| {
        offer.drm_format_modifier == modifier
            && offer.drm_format_modifier_plane_count as usize == plane.parts.len()
    };
    if !offered.iter().any(fits) {
        return Err(Error::Device(format!(
            "Vulkan does not import a plane with the DRM format modifier {modifier:#x}"
        )));
    }
    Ok(())
}

impl ImageKind {
    /// The modifiers with which the driver imports or exports such images, as `sharing` asks.
    pub fn modifiers(
        self,
        hal: &wgpu::hal::vulkan::Device,
        sharing: vk::ExternalMemoryFeatureFlags,
    ) -> Vec<vk::DrmFormatModifierPropertiesEXT> {
        /// No driver has anywhere near so many for one format.
        const MOST: usize = 128;
        let mut modifiers = vec![Default::default(); MOST];
        let mut list = vk::DrmFormatModifierPropertiesListEXT::default()
            .drm_format_modifier_properties(&mut modifiers);
        let mut answer = vk::FormatProperties2::default().push_next(&mut list);
        let instance = hal.shared_instance().raw_instance();
        // SAFETY: the extension is enabled, and the list states its room.
        unsafe {
            instance.get_physical_device_format_properties2(
                hal.raw_physical_device(),
                self.format,
                &mut answer,
            )
        };

        let count = list.drm_format_modifier_count as usize;
        modifiers.truncate(count);
        modifiers.retain(|offer| self.sharing(hal, offer.drm_format_modifier).contains(sharing));
        modifiers
    }

    fn sharing(
        self,
        hal: &wgpu::hal::vulkan::Device,
        modifier: u64,
    ) -> vk::ExternalMemoryFeatureFlags {
        let mut tiling = vk::PhysicalDeviceImageDrmFormatModifierInfoEXT::default()
            .drm_format_modifier(modifier);
        let mut external = vk::PhysicalDeviceExternalImageFormatInfo::default().handle_type(HANDLE);
        let question = vk::PhysicalDeviceImageFormatInfo2::default()
            .format(self.format)
            .ty(vk::ImageType::TYPE_2D)
            .tiling(vk::ImageTiling::DRM_FORMAT_MODIFIER_EXT)
            .usage(self.usage)
            .push_next(&mut tiling)
            .push_next(&mut external);
        let mut sharing = vk::ExternalImageFormatProperties::default();
        let mut answer = vk::ImageFormatProperties2::default().push_next(&mut sharing);
        // SAFETY: both extensions are enabled.
        let offered = unsafe {
            let instance = hal.shared_instance().raw_instance();
            instance.get_physical_device_image_format_properties2(
                hal.raw_physical_device(),
                &question,
                &mut answer,
            )
        };
        let features = sharing.external_memory_properties.external_memory_features;
        if offered.is_ok() { features } else { vk::ExternalMemoryFeatureFlags::empty() }
    }
}
