//! Frames of Vulkan Video (`hwcontext_vulkan.h`). These structs change with each of FFmpeg's major versions, and are
//! declared as version 9 has them.

use crate::c_text::text;
use crate::{Error, Frame, HardwareDevice, Result, ff};
use framestay_core::plan::HardwareApi;
use std::ffi::{c_char, c_int, c_void};

/// Whether the linked FFmpeg has these structs.
pub const IS_KNOWN: bool = ff::LIBAVUTIL_VERSION_MAJOR == 61;

const MOST_IMAGES: usize = 8;

/// `VK_QUEUE_COMPUTE_BIT`. Such a queue can copy any part of an image.
const COMPUTE: u32 = 2;
/// `VK_ACCESS_2_TRANSFER_READ_BIT`
const TRANSFER_READ: u64 = 0x800;

#[repr(C)]
struct QueueFamily {
    idx: c_int,
    num: c_int,
    flags: u32,
    video_caps: u32,
}

/// `VkPhysicalDeviceFeatures2`
#[repr(C)]
struct Features {
    kind: u32,
    next: *mut c_void,
    features: [u32; 55],
}

type QueueLock = unsafe extern "C" fn(*mut ff::AVHWDeviceContext, u32, u32);
type FrameLock = unsafe extern "C" fn(*const ff::AVHWFramesContext, *mut VkFrame);

/// `AVVulkanDeviceContext`
#[repr(C)]
struct DeviceContext {
    alloc: *const c_void,
    get_proc_addr: usize,
    inst: usize,
    phys_dev: usize,
    act_dev: usize,
    device_features: Features,
    enabled_inst_extensions: *const *const c_char,
    nb_enabled_inst_extensions: c_int,
    enabled_dev_extensions: *const *const c_char,
    nb_enabled_dev_extensions: c_int,
    lock_queue: QueueLock,
    unlock_queue: QueueLock,
    qf: [QueueFamily; 64],
    nb_qf: c_int,
    queue_flags: u32,
}

/// `AVVulkanFramesContext`
#[repr(C)]
struct FramesContext {
    tiling: u32,
    usage: u32,
    create_pnext: *mut c_void,
    alloc_pnext: [*mut c_void; MOST_IMAGES],
    flags: u32,
    img_flags: u32,
    format: [u32; MOST_IMAGES],
    nb_layers: c_int,
    lock_frame: FrameLock,
    unlock_frame: FrameLock,
}

/// The head of `AVVkFrame`.
#[repr(C)]
struct VkFrame {
    img: [u64; MOST_IMAGES],
    tiling: u32,
    mem: [u64; MOST_IMAGES],
    size: [usize; MOST_IMAGES],
    flags: u32,
    access: [u64; MOST_IMAGES],
    layout: [i32; MOST_IMAGES],
    sem: [u64; MOST_IMAGES],
    sem_value: [u64; MOST_IMAGES],
}

/// One of FFmpeg's devices of Vulkan. Its handles last as long as this does.
pub struct VulkanDevice {
    /// The address of its `vkGetInstanceProcAddr`.
    pub get_instance_proc_addr: usize,
    /// The `VkInstance`, the `VkPhysicalDevice` and the `VkDevice`.
    pub handles: [u64; 3],
    /// A queue family that can copy its frames.
    pub queue_family: u32,
    /// The flags that its queues were made with.
    pub queue_flags: u32,
    device: HardwareDevice,
}

/// One image of a frame, and what the last work on it has left.
#[derive(Clone, Copy, Debug)]
pub struct ImageState {
    /// The `VkImage`.
    pub image: u64,
    /// The `VkImageLayout`.
    pub layout: i32,
    /// The timeline `VkSemaphore`.
    pub semaphore: u64,
    /// The value that the last work signals.
    pub value: u64,
}

impl VulkanDevice {
    /// Fails unless `device` is Vulkan's, and can import memory.
    pub fn of(device: &HardwareDevice) -> Result<Self> {
        if !IS_KNOWN || device.api() != HardwareApi::Vulkan {
            return Err(Error::new("only FFmpeg 9's frames of Vulkan can be shared"));
        }
        // SAFETY: a device of this API has this struct, with so many names and families.
        unsafe {
            let context = &*device.context::<DeviceContext>();
            let extensions = crate::compat::array(
                context.enabled_dev_extensions,
                context.nb_enabled_dev_extensions as usize,
            );
            let wanted = if cfg!(windows) {
                "VK_KHR_external_memory_win32"
            } else {
                "VK_KHR_external_memory_fd"
            };
            let family = context.qf[..context.nb_qf as usize]
                .iter()
                .find(|family| family.flags & COMPUTE != 0);
            let (Some(family), true) =
                (family, extensions.iter().any(|&name| text(name) == wanted))
            else {
                return Err(Error::new("the decoder's device cannot share memory"));
            };
            Ok(Self {
                get_instance_proc_addr: context.get_proc_addr,
                handles: [context.inst, context.phys_dev, context.act_dev]
                    .map(|handle| handle as u64),
                queue_family: family.idx as u32,
                queue_flags: context.queue_flags,
                device: device.clone(),
            })
        }
    }

    /// Lets `submit` have the first queue of the family and the images of one of this device's frames to itself. It is
    /// to read them by a transfer, and to note the layouts and the values that this leaves.
    pub fn read<T>(&self, frame: &Frame, submit: impl FnOnce(&mut [ImageState]) -> T) -> Result<T> {
        let pool = frame.surfaces().filter(|pool| pool.device_ctx == self.device.raw());
        let pool = pool.ok_or_else(|| Error::new("a frame is of another device"))?;
        // SAFETY: the frame is of this device, and so has these structs. Its state is used only under its lock.
        unsafe {
            let device = &*self.device.context::<DeviceContext>();
            let frames = &*pool.hwctx.cast::<FramesContext>();
            let raw = frame.raw().data[0].cast::<VkFrame>();
            (frames.lock_frame)(pool, raw);
            (device.lock_queue)(self.device.raw(), self.queue_family, 0);

            let VkFrame { img, access, layout, sem, sem_value, .. } = &mut *raw;
            let state = |index: usize| ImageState {
                image: img[index],
                layout: layout[index],
                semaphore: sem[index],
                value: sem_value[index],
            };
            let mut images: Vec<_> =
                (0..MOST_IMAGES).map(state).take_while(|state| state.image != 0).collect();
            let outcome = submit(&mut images);
            for (index, image) in images.iter().enumerate() {
                access[index] = TRANSFER_READ;
                layout[index] = image.layout;
                sem_value[index] = image.value;
            }

            (device.unlock_queue)(self.device.raw(), self.queue_family, 0);
            (frames.unlock_frame)(pool, raw);
            Ok(outcome)
        }
    }
}
