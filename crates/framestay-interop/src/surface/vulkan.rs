//! Frames of Vulkan Video. No encoder takes those, so they only come in.

use super::{Ends, SurfaceCopier};
use crate::{Error, Result};
use framestay_av as av;
use framestay_av::surface::vulkan::{ImageState, VulkanDevice};
use framestay_gpu::surface::Shape;
use framestay_gpu::surface::vulkan_video::{ForeignDevice, ForeignImage, VulkanVideoCopier};
use framestay_gpu::{Direction, GpuPixels};

struct VulkanVideo {
    // The copier has objects on the device, and so goes first.
    copier: VulkanVideoCopier,
    device: VulkanDevice,
}

pub fn open(ends: &Ends, shape: &Shape) -> Result<Box<dyn SurfaceCopier>> {
    if ends.direction == Direction::Out {
        return Err(Error::Unfit("it leads only from a decoder".into()));
    }
    let device = VulkanDevice::of(&ends.device)?;
    let [instance, physical_device, raw_device] = device.handles;
    let foreign = ForeignDevice {
        get_instance_proc_addr: device.get_instance_proc_addr,
        instance,
        physical_device,
        device: raw_device,
        queue_family: device.queue_family,
        queue_flags: device.queue_flags,
    };
    // SAFETY: the device has the extension, and is kept beside the copier.
    let copier = unsafe { VulkanVideoCopier::new(&ends.gpu, shape, foreign) }?;
    Ok(Box::new(VulkanVideo { copier, device }))
}

impl SurfaceCopier for VulkanVideo {
    fn copy(&mut self, surface: &av::Frame, pixels: &GpuPixels) -> Result<()> {
        self.device.read(surface, |states| {
            let describe = |&ImageState { image, layout, semaphore, value }: &ImageState| {
                ForeignImage { image, layout, semaphore, value }
            };
            let mut images: Vec<_> = states.iter().map(describe).collect();
            // SAFETY: `read` holds both locks, and the caller keeps a surface whose copy fails.
            let started = unsafe { self.copier.start(&mut images) };
            for (state, image) in states.iter_mut().zip(images) {
                state.layout = image.layout;
                state.value = image.value;
            }
            started
        })??;
        Ok(self.copier.finish(pixels)?)
    }
}
