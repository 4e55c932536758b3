//! Windows' handles of memory and semaphores, which are NT handles. `fd.rs` has the same for Linux.

use crate::cuda::driver as cu;
use crate::{Error, HandleKind, Result};
use ash::prelude::VkResult;
use ash::{khr, vk};
use std::ffi::CStr;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use wgpu::hal::vulkan::Device;

pub const MEMORY_EXTENSION: &CStr = khr::external_memory_win32::NAME;
pub const SEMAPHORE_EXTENSION: &CStr = khr::external_semaphore_win32::NAME;
pub const SEMAPHORE: vk::ExternalSemaphoreHandleTypeFlags =
    vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_WIN32;

/// What a device is opened with, where it has them, beyond what wgpu asks for.
pub const FURTHER_EXTENSIONS: &[&CStr] = &[SEMAPHORE_EXTENSION];

/// Vulkan's name for a kind of handle, and the extension that it needs.
pub fn memory_type(kind: HandleKind) -> Result<(vk::ExternalMemoryHandleTypeFlags, &'static CStr)> {
    match kind {
        HandleKind::Opaque => {
            Ok((vk::ExternalMemoryHandleTypeFlags::OPAQUE_WIN32, MEMORY_EXTENSION))
        }
        HandleKind::DmaBuf => Err(Error::Device("only Linux has dma-bufs".into())),
    }
}

/// # Safety
/// The memory must be the device's, and exportable as this type. Vulkan gives out one such handle for each allocation.
pub unsafe fn export_memory(
    hal: &Device,
    memory: vk::DeviceMemory,
    kind: vk::ExternalMemoryHandleTypeFlags,
) -> VkResult<OwnedHandle> {
    let functions = khr::external_memory_win32::Device::new(
        hal.shared_instance().raw_instance(),
        hal.raw_device(),
    );
    let request = vk::MemoryGetWin32HandleInfoKHR::default().memory(memory).handle_type(kind);
    // SAFETY: the caller's contract, and the handle is new.
    unsafe {
        functions
            .get_memory_win32_handle(&request)
            .map(|handle| OwnedHandle::from_raw_handle(handle as _))
    }
}

/// # Safety
/// The semaphore must be the device's, exportable, and not exported before.
pub unsafe fn export_semaphore(hal: &Device, semaphore: vk::Semaphore) -> VkResult<OwnedHandle> {
    let functions = khr::external_semaphore_win32::Device::new(
        hal.shared_instance().raw_instance(),
        hal.raw_device(),
    );
    let request =
        vk::SemaphoreGetWin32HandleInfoKHR::default().semaphore(semaphore).handle_type(SEMAPHORE);
    // SAFETY: the caller's contract, and the handle is new.
    unsafe {
        functions
            .get_semaphore_win32_handle(&request)
            .map(|handle| OwnedHandle::from_raw_handle(handle as _))
    }
}

/// What makes an allocation import opaque memory.
pub fn import_info(handle: &OwnedHandle) -> vk::ImportMemoryWin32HandleInfoKHR<'static> {
    vk::ImportMemoryWin32HandleInfoKHR::default()
        .handle_type(vk::ExternalMemoryHandleTypeFlags::OPAQUE_WIN32)
        .handle(handle.as_raw_handle() as vk::HANDLE)
}

pub fn cuda_memory(handle: &OwnedHandle) -> (cu::CUexternalMemoryHandleType, cu::MemoryHandle) {
    let win32 = cu::Win32MemoryHandle { handle: handle.as_raw_handle(), name: std::ptr::null() };
    (
        cu::CUexternalMemoryHandleType::CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32,
        cu::MemoryHandle { win32 },
    )
}

/// CUDA has a handle type of its own for timelines, though Vulkan exports an opaque one.
pub fn cuda_semaphore(
    handle: &OwnedHandle,
) -> (cu::CUexternalSemaphoreHandleType, cu::SemaphoreHandle) {
    let win32 = cu::Win32SemaphoreHandle { handle: handle.as_raw_handle(), name: std::ptr::null() };
    let kind = cu::CUexternalSemaphoreHandleType::CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_WIN32;
    (kind, cu::SemaphoreHandle { win32 })
}
