//! Frames of Vulkan Video, which are images of the decoder's own device. That device imports a buffer of ours and copies
//! each image into it, and our device copies it on from there.

use super::plane_copy::PlaneCopy;
use super::{Shape, release_after};
use crate::vulkan::{self, ExternalBuffer};
use crate::{Direction, Error, GPU_LIMIT, Gpu, GpuPixels, HandleKind, Result, failed};
use ash::vk::{self, Handle};
use std::mem::ManuallyDrop;

/// Another library's device, by its raw handles.
#[derive(Clone, Copy, Debug)]
pub struct ForeignDevice {
    /// The address of its `vkGetInstanceProcAddr`.
    pub get_instance_proc_addr: usize,
    /// The `VkInstance`.
    pub instance: u64,
    /// The `VkPhysicalDevice`.
    pub physical_device: u64,
    /// The `VkDevice`.
    pub device: u64,
    /// A queue family that can copy, and that shares the frames. Its first queue is used.
    pub queue_family: u32,
    /// The `VkDeviceQueueCreateFlags` that the queues were made with.
    pub queue_flags: u32,
}

/// One image of a frame, as its owner keeps track of it. It has either all of the frame's planes or one.
#[derive(Clone, Copy, Debug)]
pub struct ForeignImage {
    /// The `VkImage`.
    pub image: u64,
    /// The image's `VkImageLayout`.
    pub layout: i32,
    /// The timeline `VkSemaphore` that orders all work on the image.
    pub semaphore: u64,
    /// The value that the last work on the image signals.
    pub value: u64,
}

/// Copies frames of one shape into the kernels' buffers. The foreign device must outlive it.
pub struct VulkanVideoCopier {
    gpu: Gpu,
    shape: Shape,
    relay: GpuPixels,
    foreign: ManuallyDrop<Foreign>,
    /// Whether the foreign device has work of ours that is not known to be over.
    is_busy: bool,
}

/// What we have made on the foreign device. Null handles stand for what is not made yet.
struct Foreign {
    device: ash::Device,
    queue: vk::Queue,
    family: u32,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
}

impl VulkanVideoCopier {
    /// Shares a buffer of `gpu` with another device of the same card.
    ///
    /// # Safety
    /// The handles must be valid until the copier is dropped, and the device must have the extension for this system's
    /// opaque memory handles enabled.
    pub unsafe fn new(gpu: &Gpu, shape: &Shape, other: ForeignDevice) -> Result<Self> {
        // SAFETY: the caller's contract.
        let (instance, device) = unsafe {
            let get_instance_proc_addr = std::mem::transmute::<usize, vk::PFN_vkGetInstanceProcAddr>(
                other.get_instance_proc_addr,
            );
            let instance = ash::Instance::load(
                &ash::StaticFn { get_instance_proc_addr },
                vk::Instance::from_raw(other.instance),
            );
            let device = ash::Device::load(instance.fp_v1_0(), vk::Device::from_raw(other.device));
            (instance, device)
        };
        // SAFETY: as above.
        let theirs = unsafe {
            vulkan::identity_of(&instance, vk::PhysicalDevice::from_raw(other.physical_device))
        };
        if Some(theirs) != gpu.identity() {
            return Err(Error::Device(
                "the decoder has another GPU or driver than the kernels".into(),
            ));
        }

        let request = vk::DeviceQueueInfo2::default()
            .queue_family_index(other.queue_family)
            .flags(vk::DeviceQueueCreateFlags::from_raw(other.queue_flags));
        let mut foreign = Foreign {
            // SAFETY: the caller's contract.
            queue: unsafe { device.get_device_queue2(&request) },
            device,
            family: other.queue_family,
            buffer: vk::Buffer::null(),
            memory: vk::DeviceMemory::null(),
            pool: vk::CommandPool::null(),
            commands: vk::CommandBuffer::null(),
            fence: vk::Fence::null(),
        };
        let buffer = ExternalBuffer::exportable(
            gpu.device(),
            shape.layout.bytes() as u64,
            HandleKind::Opaque,
        )?;
        // SAFETY: both devices are of one card and one driver.
        unsafe {
            buffer.import_into(
                gpu.device(),
                &foreign.device,
                &mut foreign.buffer,
                &mut foreign.memory,
            )?;
            foreign.prepare().map_err(failed("preparing the decoder's device"))?;
        }
        let relay = GpuPixels::external(gpu, buffer, &shape.layout)?;
        Ok(Self {
            gpu: gpu.clone(),
            shape: shape.clone(),
            relay,
            foreign: ManuallyDrop::new(foreign),
            is_busy: false,
        })
    }

    /// Starts the copy out of a frame's `images`, behind the work that they have, and notes their new state.
    ///
    /// # Safety
    /// The images must be the foreign device's, be at least as large as the shape, and live until
    /// [`finish`](Self::finish) has succeeded. No other thread may use the queue or the images' state meanwhile.
    pub unsafe fn start(&mut self, images: &mut [ForeignImage]) -> Result<()> {
        use vk::ImageAspectFlags as Aspect;
        let raw = |image: &ForeignImage| vk::Image::from_raw(image.image);
        if self.is_busy {
            return Err(Error::Device("the decoder's device has not finished a copy".into()));
        }
        let planes = match &*images {
            [both] => vec![(raw(both), Aspect::PLANE_0), (raw(both), Aspect::PLANE_1)],
            [luma, chroma] => vec![(raw(luma), Aspect::COLOR), (raw(chroma), Aspect::COLOR)],
            _ => {
                return Err(Error::Device(
                    "a frame of Vulkan Video has other than two planes".into(),
                ));
            }
        };
        let image_layout = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;
        let copy = PlaneCopy {
            shape: &self.shape,
            direction: Direction::In,
            planes,
            image_layout,
            buffer: self.foreign.buffer,
        };
        // SAFETY: the caller's contract, and the last copy is over.
        unsafe { self.foreign.submit(&copy, images) }
            .map_err(failed("copying a frame of Vulkan Video"))?;

        self.is_busy = true;
        for image in images {
            image.layout = image_layout.as_raw();
            image.value += 1;
        }
        Ok(())
    }

    /// Waits for the copy that was started, and passes its frame on to `pixels`.
    pub fn finish(&mut self, pixels: &GpuPixels) -> Result<()> {
        let Foreign { device, fence, .. } = &*self.foreign;
        // SAFETY: the fence is this device's.
        let waited =
            unsafe { device.wait_for_fences(&[*fence], true, GPU_LIMIT.as_nanos() as u64) };
        release_after(
            waited.map_err(failed("waiting for the decoder's device")),
            self.relay.clone(),
        )?;
        self.is_busy = false;
        self.gpu.copy(&self.relay, pixels)?.wait()
    }
}

impl Drop for VulkanVideoCopier {
    fn drop(&mut self) {
        if !self.is_busy {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.foreign) };
        }
    }
}

impl Foreign {
    /// # Safety
    /// It must be called once.
    unsafe fn prepare(&mut self) -> ash::prelude::VkResult<()> {
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(self.family);
        // SAFETY: the device is live, and `drop` destroys what is made.
        unsafe {
            self.fence = self.device.create_fence(&Default::default(), None)?;
            self.pool = self.device.create_command_pool(&pool, None)?;
            let request = vk::CommandBufferAllocateInfo::default()
                .command_pool(self.pool)
                .command_buffer_count(1);
            self.commands = self.device.allocate_command_buffers(&request)?[0];
        }
        Ok(())
    }

    /// # Safety
    /// As for [`VulkanVideoCopier::start`], and no earlier submission may still be running.
    unsafe fn submit(
        &self,
        copy: &PlaneCopy,
        images: &[ForeignImage],
    ) -> ash::prelude::VkResult<()> {
        let Self { device, commands, family, .. } = self;
        let transition = |image: &ForeignImage| {
            vulkan::whole_image(
                vk::Image::from_raw(image.image),
                vk::ImageLayout::from_raw(image.layout),
                copy.image_layout,
            )
        };
        let transitions: Vec<_> = images.iter().map(transition).collect();
        let semaphores: Vec<_> =
            images.iter().map(|image| vk::Semaphore::from_raw(image.semaphore)).collect();
        let before: Vec<_> = images.iter().map(|image| image.value).collect();
        let after: Vec<_> = before.iter().map(|value| value + 1).collect();
        let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; images.len()];
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&before)
            .signal_semaphore_values(&after);
        let submission = vk::SubmitInfo::default()
            .command_buffers(std::slice::from_ref(commands))
            .wait_semaphores(&semaphores)
            .wait_dst_stage_mask(&stages)
            .signal_semaphores(&semaphores)
            .push_next(&mut values);

        // SAFETY: the caller's contract.
        unsafe {
            device.reset_fences(&[self.fence])?;
            device.reset_command_pool(self.pool, Default::default())?;
            device.begin_command_buffer(*commands, &Default::default())?;
            let acquire = vulkan::handed_over(self.buffer, vk::QUEUE_FAMILY_EXTERNAL, *family);
            vulkan::barrier(device, *commands, &[acquire], &transitions);
            copy.record(device, *commands);
            vulkan::barrier(
                device,
                *commands,
                &[vulkan::handed_over(self.buffer, *family, vk::QUEUE_FAMILY_EXTERNAL)],
                &[],
            );
            device.end_command_buffer(*commands)?;
            device.queue_submit(self.queue, &[submission], self.fence)
        }
    }
}

impl Drop for Foreign {
    fn drop(&mut self) {
        // SAFETY: we own them all, no work uses them, and null handles are allowed.
        unsafe {
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_fence(self.fence, None);
            self.device.destroy_buffer(self.buffer, None);
            self.device.free_memory(self.memory, None);
        }
    }
}
