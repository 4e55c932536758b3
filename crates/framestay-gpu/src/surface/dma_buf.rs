//! Surfaces that Linux shares as dma-bufs. Each plane becomes a Vulkan image with the buffer's DRM format modifier, so
//! that the driver undoes any tiling as it copies.

use super::plane_copy::PlaneCopy;
use super::{Shape, Texel, release_after};
use crate::vulkan::{self, raw_device, require};
use crate::{Direction, Error, GPU_LIMIT, Gpu, GpuPixels, HandleKind, Result, failed};
use ash::{ext, khr, vk};
use framestay_core::size::Size;
use rustix::event::{PollFd, PollFlags, poll};
use std::os::fd::{AsRawFd, BorrowedFd};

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

/// Copies frames of one shape, one way.
pub struct DmaBufCopier {
    gpu: Gpu,
    shape: Shape,
    direction: Direction,
    /// The queue family that stands for the buffers' other users.
    foreign: u32,
    /// For each plane, the modifiers with which the driver imports it.
    modifiers: Vec<Vec<vk::DrmFormatModifierPropertiesEXT>>,
}

impl DmaBufCopier {
    /// A copier into or out of the buffers of `gpu`.
    pub fn new(gpu: &Gpu, shape: &Shape, direction: Direction) -> Result<Self> {
        let hal = raw_device(gpu.device())?;
        require(&hal, ext::external_memory_dma_buf::NAME)?;
        require(&hal, ext::image_drm_format_modifier::NAME)?;
        let of_plane =
            |&(_, texel): &(Size, Texel)| importable(&hal, format_of(texel), usage_for(direction));
        Ok(Self {
            gpu: gpu.clone(),
            shape: shape.clone(),
            direction,
            foreign: vulkan::other_family(&hal, HandleKind::DmaBuf),
            modifiers: shape.planes.iter().map(of_plane).collect(),
        })
    }

    /// Copies between `pixels` and a surface, once the work that other drivers have on that is over.
    pub fn copy(&mut self, planes: &[DmaBufPlane], pixels: &GpuPixels) -> Result<()> {
        if planes.len() != self.shape.planes.len() || *pixels.layout() != self.shape.layout {
            return Err(Error::Device("a dma-buf has other planes than its frame".into()));
        }
        let mut images = Vec::new();
        for ((plane, &(size, texel)), modifiers) in
            planes.iter().zip(&self.shape.planes).zip(&self.modifiers)
        {
            if plane.size.width < size.width || plane.size.height < size.height {
                return Err(Error::Device("a dma-buf is smaller than its frame".into()));
            }
            check_modifier(plane, modifiers)?;
            wait_for_fences(plane.file, self.direction)?;
            images.push(Image::import(&self.gpu, plane, texel, self.direction)?);
        }

        let ours = raw_device(self.gpu.device())?.queue_family_index();
        let whole = |image: &Image| {
            vulkan::whole_image(image.raw, vk::ImageLayout::GENERAL, vk::ImageLayout::GENERAL)
        };
        let handed = |from, to| -> Vec<_> {
            images
                .iter()
                .map(|image| whole(image).src_queue_family_index(from).dst_queue_family_index(to))
                .collect()
        };
        let copy = PlaneCopy {
            shape: &self.shape,
            direction: self.direction,
            planes: images.iter().map(|image| (image.raw, vk::ImageAspectFlags::COLOR)).collect(),
            image_layout: vk::ImageLayout::GENERAL,
            buffer: vulkan::raw_buffer(pixels.buffer())?,
        };
        let mut commands = self.gpu.encoder();
        // SAFETY: the images and the buffer are this device's, have room for the shape, and are kept until the end.
        unsafe {
            vulkan::record_into(self.gpu.device(), &mut commands, |device, commands| {
                vulkan::barrier(device, commands, &[], &handed(self.foreign, ours));
                copy.record(device, commands);
                vulkan::barrier(device, commands, &[], &handed(ours, self.foreign));
            })
        }?;
        let done = self.gpu.submit_ticket(commands, &[pixels]).and_then(|ticket| ticket.wait());
        release_after(done, (images, pixels.clone()))
    }
}

/// A dma-buf is readable once the fences of its writers have signalled, and writable once all its fences have.
fn wait_for_fences(file: BorrowedFd, direction: Direction) -> Result<()> {
    let wanted = if direction == Direction::In { PollFlags::IN } else { PollFlags::OUT };
    let limit = GPU_LIMIT.try_into().ok();
    let ready =
        rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&file, wanted)], limit.as_ref()));
    if ready.map_err(failed("waiting for a dma-buf"))? == 0 {
        return Err(Error::Device(format!("a dma-buf's fences did not signal in {GPU_LIMIT:?}")));
    }
    Ok(())
}

/// One plane as Vulkan sees it. The dma-buf stays its allocator's, and outlives this.
struct Image {
    device: wgpu::Device,
    raw: vk::Image,
    memory: vk::DeviceMemory,
}

impl Image {
    fn import(gpu: &Gpu, plane: &DmaBufPlane, texel: Texel, direction: Direction) -> Result<Self> {
        let hal = raw_device(gpu.device())?;
        let layout = |&(offset, row_pitch): &(u64, u64)| vk::SubresourceLayout {
            offset,
            row_pitch,
            ..Default::default()
        };
        let layouts: Vec<_> = plane.parts.iter().map(layout).collect();
        let mut modifier = vk::ImageDrmFormatModifierExplicitCreateInfoEXT::default()
            .drm_format_modifier(plane.modifier)
            .plane_layouts(&layouts);
        let mut external = vk::ExternalMemoryImageCreateInfo::default().handle_types(HANDLE);
        let description = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format_of(texel))
            .extent(vk::Extent3D { width: plane.size.width, height: plane.size.height, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .tiling(vk::ImageTiling::DRM_FORMAT_MODIFIER_EXT)
            .usage(usage_for(direction))
            .push_next(&mut modifier)
            .push_next(&mut external);
        // SAFETY: the driver takes this format with this modifier, and checks the layouts itself.
        let raw = unsafe { hal.raw_device().create_image(&description, None) };
        let raw = raw.map_err(failed("making an image of a dma-buf"))?;
        let mut image =
            Self { device: gpu.device().clone(), raw, memory: vk::DeviceMemory::null() };
        image.bind(&hal, plane)?;
        Ok(image)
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

/// A modifier that compresses may depend on the format, so these are the ones that DRM's own formats stand for.
fn format_of(texel: Texel) -> vk::Format {
    match texel {
        Texel::R8 => vk::Format::R8_UNORM,
        Texel::Rg8 => vk::Format::R8G8_UNORM,
        Texel::R16 => vk::Format::R16_UNORM,
        Texel::Rg16 => vk::Format::R16G16_UNORM,
        Texel::Rgb10A2 => vk::Format::A2B10G10R10_UNORM_PACK32,
    }
}

fn usage_for(direction: Direction) -> vk::ImageUsageFlags {
    match direction {
        Direction::In => vk::ImageUsageFlags::TRANSFER_SRC,
        Direction::Out => vk::ImageUsageFlags::TRANSFER_DST,
    }
}

/// Making an image that the driver has not offered is undefined, and some drivers crash at it.
fn check_modifier(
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

/// The modifiers with which dma-bufs become images of this format and usage.
fn importable(
    hal: &wgpu::hal::vulkan::Device,
    format: vk::Format,
    usage: vk::ImageUsageFlags,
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
            format,
            &mut answer,
        )
    };

    let count = list.drm_format_modifier_count as usize;
    modifiers.truncate(count);
    modifiers.retain(|offer| imports(hal, format, usage, offer.drm_format_modifier));
    modifiers
}

fn imports(
    hal: &wgpu::hal::vulkan::Device,
    format: vk::Format,
    usage: vk::ImageUsageFlags,
    modifier: u64,
) -> bool {
    let mut tiling =
        vk::PhysicalDeviceImageDrmFormatModifierInfoEXT::default().drm_format_modifier(modifier);
    let mut external = vk::PhysicalDeviceExternalImageFormatInfo::default().handle_type(HANDLE);
    let question = vk::PhysicalDeviceImageFormatInfo2::default()
        .format(format)
        .ty(vk::ImageType::TYPE_2D)
        .tiling(vk::ImageTiling::DRM_FORMAT_MODIFIER_EXT)
        .usage(usage)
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
    offered.is_ok() && features.contains(vk::ExternalMemoryFeatureFlags::IMPORTABLE)
}
