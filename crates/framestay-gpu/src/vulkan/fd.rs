//! Linux's handles of memory and semaphores, which are file descriptors. `win32.rs` has the same for Windows.

use crate::cuda::driver as cu;
use crate::{HandleKind, Result};
use ash::prelude::VkResult;
use ash::{ext, khr, vk};
use std::ffi::CStr;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use wgpu::hal::vulkan::Device;

pub const MEMORY_EXTENSION: &CStr = khr::external_memory_fd::NAME;
pub const SEMAPHORE_EXTENSION: &CStr = khr::external_semaphore_fd::NAME;
pub const SEMAPHORE: vk::ExternalSemaphoreHandleTypeFlags =
    vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;

/// What a device is opened with, where it has them, beyond what wgpu asks for.
pub const FURTHER_EXTENSIONS: &[&CStr] = &[SEMAPHORE_EXTENSION, ext::queue_family_foreign::NAME];

/// Vulkan's name for a kind of handle, and the extension that it needs.
pub fn memory_type(kind: HandleKind) -> Result<(vk::ExternalMemoryHandleTypeFlags, &'static CStr)> {
    Ok(match kind {
        HandleKind::Opaque => (vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD, MEMORY_EXTENSION),
        HandleKind::DmaBuf => {
            (vk::ExternalMemoryHandleTypeFlags::DMA_BUF_EXT, ext::external_memory_dma_buf::NAME)
        }
    })
}

/// # Safety
/// The memory must be the device's, and exportable as this type.
pub unsafe fn export_memory(
    hal: &Device,
    memory: vk::DeviceMemory,
    kind: vk::ExternalMemoryHandleTypeFlags,
) -> VkResult<OwnedFd> {
    let functions = khr::external_memory_fd::Device::new(
        hal.shared_instance().raw_instance(),
        hal.raw_device(),
    );
    let request = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(kind);
    // SAFETY: the caller's contract, and the descriptor is new.
    unsafe { functions.get_memory_fd(&request).map(|file| OwnedFd::from_raw_fd(file)) }
}

/// # Safety
/// The semaphore must be the device's, and exportable.
pub unsafe fn export_semaphore(hal: &Device, semaphore: vk::Semaphore) -> VkResult<OwnedFd> {
    let functions = khr::external_semaphore_fd::Device::new(
        hal.shared_instance().raw_instance(),
        hal.raw_device(),
    );
    let request = vk::SemaphoreGetFdInfoKHR::default().semaphore(semaphore).handle_type(SEMAPHORE);
    // SAFETY: the caller's contract, and the descriptor is new.
    unsafe { functions.get_semaphore_fd(&request).map(|file| OwnedFd::from_raw_fd(file)) }
}

/// What makes an allocation import opaque memory.
pub fn import_info(file: &OwnedFd) -> vk::ImportMemoryFdInfoKHR<'static> {
    vk::ImportMemoryFdInfoKHR::default()
        .handle_type(vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD)
        .fd(file.as_raw_fd())
}

pub fn cuda_memory(file: &OwnedFd) -> (cu::CUexternalMemoryHandleType, cu::MemoryHandle) {
    (
        cu::CUexternalMemoryHandleType::CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD,
        cu::MemoryHandle { fd: file.as_raw_fd() },
    )
}

/// CUDA has a handle type of its own for timelines, though Vulkan exports an opaque one.
pub fn cuda_semaphore(file: &OwnedFd) -> (cu::CUexternalSemaphoreHandleType, cu::SemaphoreHandle) {
    let kind =
        cu::CUexternalSemaphoreHandleType::CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD;
    (kind, cu::SemaphoreHandle { fd: file.as_raw_fd() })
}
