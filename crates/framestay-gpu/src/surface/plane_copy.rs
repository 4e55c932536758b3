//! The Vulkan commands that copy a frame's planes.

use super::Shape;
use crate::Direction;
use ash::vk;

/// A copy between a buffer of the kernels' layout and the planes of a surface.
pub struct PlaneCopy<'a> {
    pub shape: &'a Shape,
    pub direction: Direction,
    /// The image that has each plane, and which of its aspects that is.
    pub planes: Vec<(vk::Image, vk::ImageAspectFlags)>,
    pub image_layout: vk::ImageLayout,
    pub buffer: vk::Buffer,
}

impl PlaneCopy<'_> {
    /// # Safety
    /// `commands` must be recording, and the buffer and the images must be the device's and have room for the shape.
    pub unsafe fn record(&self, device: &ash::Device, commands: vk::CommandBuffer) {
        let Self { shape, image_layout, buffer, .. } = *self;
        let places = shape.planes.iter().zip(shape.layout.planes());
        for (&(image, aspect), (&(size, texel), place)) in self.planes.iter().zip(places) {
            let region = vk::BufferImageCopy::default()
                .buffer_offset(place.offset as u64)
                .buffer_row_length(place.pitch as u32 / texel.bytes())
                .image_subresource(
                    vk::ImageSubresourceLayers::default().aspect_mask(aspect).layer_count(1),
                )
                .image_extent(vk::Extent3D { width: size.width, height: size.height, depth: 1 });
            // SAFETY: the caller's contract.
            unsafe {
                match self.direction {
                    Direction::In => device.cmd_copy_image_to_buffer(
                        commands,
                        image,
                        image_layout,
                        buffer,
                        &[region],
                    ),
                    Direction::Out => device.cmd_copy_buffer_to_image(
                        commands,
                        buffer,
                        image,
                        image_layout,
                        &[region],
                    ),
                }
            }
        }
    }
}
