//! A timeline semaphore that both Vulkan and CUDA can wait on and signal.

use super::{handle, raw_device, require};
use crate::cuda::{Context, Stream, driver as cu};
use crate::export::release_imported;
use crate::{GPU_LIMIT, Result, failed};
use ash::vk;
use std::{mem, ptr};

/// It starts at zero. Drop it only when neither side has work left that names it.
pub struct SharedSemaphore {
    device: wgpu::Device,
    context: Context,
    pub(super) raw: vk::Semaphore,
    import: cu::CUexternalSemaphore,
}

// SAFETY: the handles are not tied to a thread.
unsafe impl Send for SharedSemaphore {}

impl SharedSemaphore {
    pub fn new(device: &wgpu::Device, context: Context) -> Result<Self> {
        let hal = raw_device(device)?;
        require(&hal, handle::SEMAPHORE_EXTENSION)?;
        let vulkan = hal.raw_device();

        let mut timeline =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(handle::SEMAPHORE);
        let description =
            vk::SemaphoreCreateInfo::default().push_next(&mut timeline).push_next(&mut export);

        // SAFETY: the extension is enabled, and `semaphore` keeps the device alive and owns the handles.
        unsafe {
            let raw = vulkan
                .create_semaphore(&description, None)
                .map_err(failed("making a semaphore"))?;
            let mut semaphore =
                Self { device: device.clone(), context, raw, import: ptr::null_mut() };

            let exported =
                handle::export_semaphore(&hal, raw).map_err(failed("exporting a semaphore"))?;
            let (type_, handle) = handle::cuda_semaphore(&exported);
            let description = cu::CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC {
                type_,
                handle,
                flags: 0,
                reserved: [0; 16],
            };
            context.call("importing a semaphore into CUDA", || {
                cu::cuImportExternalSemaphore(&mut semaphore.import, &description)
            })?;
            release_imported(exported);
            Ok(semaphore)
        }
    }

    /// Holds back the stream's later work until the semaphore reaches `value`.
    pub fn cuda_wait(&self, stream: &Stream, value: u64) -> Result<()> {
        // SAFETY: the parameters are plain integers, and the handles are live.
        unsafe {
            let mut parameters: cu::CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS = mem::zeroed();
            parameters.params.fence.value = value;
            self.context.call("waiting on a semaphore", || {
                cu::cuWaitExternalSemaphoresAsync(&self.import, &parameters, 1, stream.raw)
            })
        }
    }

    /// Sets the semaphore to `value` once the stream's earlier work is done.
    pub fn cuda_signal(&self, stream: &Stream, value: u64) -> Result<()> {
        // SAFETY: as in `cuda_wait`.
        unsafe {
            let mut parameters: cu::CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS = mem::zeroed();
            parameters.params.fence.value = value;
            self.context.call("signalling a semaphore", || {
                cu::cuSignalExternalSemaphoresAsync(&self.import, &parameters, 1, stream.raw)
            })
        }
    }

    /// Blocks until the semaphore reaches `value`.
    pub fn host_wait(&self, value: u64) -> Result<()> {
        let semaphores = [self.raw];
        let values = [value];
        let request = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is this device's, and sharing is offered only from Vulkan 1.2 on.
        let waited = unsafe {
            raw_device(&self.device)?
                .raw_device()
                .wait_semaphores(&request, GPU_LIMIT.as_nanos() as u64)
        };
        waited.map_err(failed("waiting for the GPU"))
    }
}

impl Drop for SharedSemaphore {
    fn drop(&mut self) {
        // SAFETY: we own both handles.
        unsafe {
            if !self.import.is_null() {
                self.context.release(|| cu::cuDestroyExternalSemaphore(self.import));
            }
            if let Ok(hal) = raw_device(&self.device) {
                hal.raw_device().destroy_semaphore(self.raw, None);
            }
        }
    }
}
