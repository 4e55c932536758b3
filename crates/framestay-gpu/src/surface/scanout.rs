//! Render targets that a display controller reads where they lie, through a dma-buf.

use super::dma_buf_image::{DmaBufPlane, Image, ImageKind, check_modifier};
use crate::vulkan::{self, raw_device, require};
use crate::{Error, Gpu, HandleKind, Result, Ticket, failed};
use ash::{ext, vk};
use framestay_core::size::Size;
use std::os::fd::OwnedFd;
use wgpu::TextureFormat;
use wgpu::hal::api::Vulkan;
use wgpu::hal::vulkan::TextureMemory;

const LABEL: Option<&str> = Some("a picture for the display");

/// A texture to draw on, whose memory is a dma-buf.
pub struct ScanoutImage {
    gpu: Gpu,
    texture: wgpu::Texture,
    /// The texture's image, which is taken only by `drop`.
    image: Option<Image>,
    raw: vk::Image,
}

/// The dma-buf of an image that the GPU has allocated, and where the pixels lie in it.
pub struct ExportedImage {
    /// The dma-buf.
    pub file: OwnedFd,
    /// The DRM format modifier that the driver chose.
    pub modifier: u64,
    /// The bytes before the first row.
    pub offset: u32,
    /// The bytes from one row to the next.
    pub pitch: u32,
}

/// The DRM format modifiers with which `gpu` exports a render target. Those that keep data about compression in
/// further planes are left out.
pub fn exportable_modifiers(gpu: &Gpu, format: TextureFormat) -> Result<Vec<u64>> {
    let offered = offered_modifiers(gpu, format, vk::ExternalMemoryFeatureFlags::EXPORTABLE)?;
    let plain = offered.iter().filter(|offer| offer.drm_format_modifier_plane_count == 1);
    Ok(plain.map(|offer| offer.drm_format_modifier).collect())
}

/// The modifiers with which the driver shares a render target and can blend on it.
fn offered_modifiers(
    gpu: &Gpu,
    format: TextureFormat,
    sharing: vk::ExternalMemoryFeatureFlags,
) -> Result<Vec<vk::DrmFormatModifierPropertiesEXT>> {
    let hal = raw_device(gpu.device())?;
    require(&hal, ext::external_memory_dma_buf::NAME)?;
    require(&hal, ext::image_drm_format_modifier::NAME)?;
    let mut offered = image_kind(format)?.modifiers(&hal, sharing);
    offered.retain(|offer| {
        let features = offer.drm_format_modifier_tiling_features;
        features.contains(vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND)
    });
    Ok(offered)
}

fn image_kind(format: TextureFormat) -> Result<ImageKind> {
    let format = match format {
        TextureFormat::Bgra8Unorm => vk::Format::B8G8R8A8_UNORM,
        TextureFormat::Rgba8Unorm => vk::Format::R8G8B8A8_UNORM,
        TextureFormat::Rgb10a2Unorm => vk::Format::A2B10G10R10_UNORM_PACK32,
        other => return Err(Error::Device(format!("{other:?} is no format for a display"))),
    };
    Ok(ImageKind { format, usage: vk::ImageUsageFlags::COLOR_ATTACHMENT })
}

impl ScanoutImage {
    /// Allocates an image in the GPU's memory, with whichever of these `modifiers` its driver likes best.
    pub fn export(
        gpu: &Gpu,
        size: Size,
        format: TextureFormat,
        modifiers: &[u64],
    ) -> Result<(Self, ExportedImage)> {
        let mut usable = exportable_modifiers(gpu, format)?;
        usable.retain(|modifier| modifiers.contains(modifier));
        if usable.is_empty() {
            return Err(Error::Device("Vulkan exports no layout that the display reads".into()));
        }
        let (image, file) = Image::export(gpu, size, image_kind(format)?, &usable)?;

        let hal = raw_device(gpu.device())?;
        let instance = hal.shared_instance().raw_instance();
        let mut chosen = vk::ImageDrmFormatModifierPropertiesEXT::default();
        let plane =
            vk::ImageSubresource::default().aspect_mask(vk::ImageAspectFlags::MEMORY_PLANE_0_EXT);
        // SAFETY: the extension is enabled, and the image is tiled by a modifier that has one plane.
        let layout = unsafe {
            ext::image_drm_format_modifier::Device::new(instance, hal.raw_device())
                .get_image_drm_format_modifier_properties(image.raw, &mut chosen)
                .map_err(failed("asking for an image's modifier"))?;
            hal.raw_device().get_image_subresource_layout(image.raw, plane)
        };
        let exported = ExportedImage {
            file,
            modifier: chosen.drm_format_modifier,
            offset: layout.offset as u32,
            pitch: layout.row_pitch as u32,
        };
        Ok((Self::wrap(gpu, image, size, format)?, exported))
    }

    /// Makes an image of a dma-buf that the display's driver has allocated.
    pub fn import(gpu: &Gpu, plane: &DmaBufPlane, format: TextureFormat) -> Result<Self> {
        let offered = offered_modifiers(gpu, format, vk::ExternalMemoryFeatureFlags::IMPORTABLE)?;
        check_modifier(plane, &offered)?;
        let image = Image::import(gpu, plane, image_kind(format)?)?;
        Self::wrap(gpu, image, plane.size, format)
    }

    fn wrap(gpu: &Gpu, image: Image, size: Size, format: TextureFormat) -> Result<Self> {
        let description = wgpu::TextureDescriptor {
            label: LABEL,
            size: wgpu::Extent3d {
                width: size.width,
                height: size.height,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        let for_hal = wgpu::hal::TextureDescriptor {
            label: LABEL,
            size: description.size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: description.dimension,
            format,
            usage: wgpu::TextureUses::COLOR_TARGET,
            memory_flags: wgpu::hal::MemoryFlags::empty(),
            view_formats: Vec::new(),
            texture_binding_view_dimension: None,
        };

        let raw = image.raw;
        // With a callback, wgpu leaves the image to us.
        let keep = Box::new(|| ());
        // SAFETY: the image is this device's and is as both descriptions say. `drop` keeps it until the texture has been
        // destroyed.
        let texture = unsafe {
            let hal = raw_device(gpu.device())?;
            let texture = hal.texture_from_raw(raw, &for_hal, Some(keep), TextureMemory::External);
            drop(hal);
            let state = wgpu::TextureUses::UNINITIALIZED;
            gpu.device().create_texture_from_hal::<Vulkan>(texture, &description, state, false)
        };
        let wrapped = Self { gpu: gpu.clone(), texture, image: Some(image), raw };
        gpu.check().map(|()| wrapped)
    }

    /// Takes the image from the display, which must have finished with it. All of the texture must then be drawn anew.
    pub fn acquire(&self) -> Result<&wgpu::Texture> {
        let (ours, display) = self.queue_families()?;
        let target = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
        let barrier = vulkan::whole_image(self.raw, vk::ImageLayout::UNDEFINED, target);
        self.submit(barrier.src_queue_family_index(display).dst_queue_family_index(ours))?;
        Ok(&self.texture)
    }

    /// Gives the image to the display after [`acquire`](Self::acquire), and returns when the GPU has finished it.
    pub fn release(&self) -> Result<()> {
        let (ours, display) = self.queue_families()?;
        // The texture has no other usage, so wgpu has left it in this layout.
        let target = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
        let barrier = vulkan::whole_image(self.raw, target, vk::ImageLayout::GENERAL);
        self.submit(barrier.src_queue_family_index(ours).dst_queue_family_index(display))?.wait()
    }

    /// Our queue family, and the one that stands for the display.
    fn queue_families(&self) -> Result<(u32, u32)> {
        let hal = raw_device(self.gpu.device())?;
        Ok((hal.queue_family_index(), vulkan::other_family(&hal, HandleKind::DmaBuf)))
    }

    fn submit(&self, barrier: vk::ImageMemoryBarrier) -> Result<Ticket> {
        let mut commands = self.gpu.encoder();
        // SAFETY: the barrier is of this device's image, and `drop` waits for the GPU before that goes.
        unsafe {
            vulkan::record_into(self.gpu.device(), &mut commands, |device, commands| {
                vulkan::barrier(device, commands, &[], &[barrier]);
            })
        }?;
        self.gpu.submit_ticket(commands, &[])
    }
}

impl Drop for ScanoutImage {
    fn drop(&mut self) {
        let finished = self.gpu.wait();
        self.texture.destroy();
        _ = super::release_after(finished, self.image.take());
    }
}
