//! Surfaces that Linux shares as dma-bufs. Each plane becomes a Vulkan image with the buffer's DRM format modifier, so
//! that the driver undoes any tiling as it copies.

pub use super::dma_buf_image::DmaBufPlane;

use super::dma_buf_image::{Image, ImageKind, check_modifier};
use super::plane_copy::PlaneCopy;
use super::{Shape, Texel, release_after};
use crate::vulkan::{self, raw_device, require};
use crate::{Direction, Error, GPU_LIMIT, Gpu, GpuPixels, HandleKind, Result, failed};
use ash::{ext, vk};
use framestay_core::size::Size;
use rustix::event::{PollFd, PollFlags, poll};
use std::os::fd::BorrowedFd;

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
        let of_plane = |&(_, texel): &(Size, Texel)| {
            let kind = image_kind(texel, direction);
            kind.modifiers(&hal, vk::ExternalMemoryFeatureFlags::IMPORTABLE)
        };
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
            images.push(Image::import(&self.gpu, plane, image_kind(texel, self.direction))?);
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

/// A modifier that compresses may depend on the format, so these are the ones that DRM's own formats stand for.
fn image_kind(texel: Texel, direction: Direction) -> ImageKind {
    let format = match texel {
        Texel::R8 => vk::Format::R8_UNORM,
        Texel::Rg8 => vk::Format::R8G8_UNORM,
        Texel::R16 => vk::Format::R16_UNORM,
        Texel::Rg16 => vk::Format::R16G16_UNORM,
        Texel::Rgb10A2 => vk::Format::A2B10G10R10_UNORM_PACK32,
    };
    let usage = match direction {
        Direction::In => vk::ImageUsageFlags::TRANSFER_SRC,
        Direction::Out => vk::ImageUsageFlags::TRANSFER_DST,
    };
    ImageKind { format, usage }
}
