//! The functions of CUDA's driver, under the names that `cuda.h` gives them.
//!
//! cudarc supplies only the types. Its own functions return a Rust enum that lacks the error codes of newer drivers,
//! and they prefer `libcuda.so`, which may be the toolkit's stub.

#![allow(non_snake_case, reason = "the names are the library's symbols")]
#![cfg_attr(
    not(any(target_os = "linux", windows)),
    allow(
        dead_code,
        unused_imports,
        reason = "memory is shared with Vulkan only on Linux and Windows"
    )
)]

pub use cudarc::driver::sys::{
    CU_MEMHOSTALLOC_PORTABLE, CUDA_EXTERNAL_MEMORY_BUFFER_DESC, CUDA_EXTERNAL_MEMORY_DEDICATED,
    CUDA_EXTERNAL_MEMORY_HANDLE_DESC,
    CUDA_EXTERNAL_MEMORY_HANDLE_DESC_st__bindgen_ty_1 as MemoryHandle,
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC,
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC_st__bindgen_ty_1 as SemaphoreHandle,
    CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS, CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS, CUDA_MEMCPY2D,
    CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUevent, CUevent_flags, CUexternalMemory,
    CUexternalMemoryHandleType, CUexternalSemaphore, CUexternalSemaphoreHandleType, CUmemorytype,
    CUstream, CUstream_flags, CUuuid,
};
#[cfg(windows)]
pub use cudarc::driver::sys::{
    CUDA_EXTERNAL_MEMORY_HANDLE_DESC_st__bindgen_ty_1__bindgen_ty_1 as Win32MemoryHandle,
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC_st__bindgen_ty_1__bindgen_ty_1 as Win32SemaphoreHandle,
};

use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;
use std::{fmt, ptr};

const NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

// SAFETY: loading NVIDIA's driver runs its initialisers, which is what it is for.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| unsafe { Library::new(NAME) }.ok());

pub fn is_installed() -> bool {
    LIBRARY.is_some()
}

/// A `CUresult`. Any number is a valid one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(c_uint);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const NOT_INITIALIZED: Self = Self(3);
    /// What a function that the driver lacks returns.
    pub const NOT_FOUND: Self = Self(500);
    pub const NOT_READY: Self = Self(600);
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut name = ptr::null();
        // SAFETY: the pointer is to a live local, which a success points at a static string.
        unsafe {
            if cuGetErrorName(*self, &mut name) == Self::SUCCESS {
                formatter.write_str(&CStr::from_ptr(name).to_string_lossy())
            } else {
                write!(formatter, "CUDA error {}", self.0)
            }
        }
    }
}

/// Declares functions that are looked up when they are first called.
macro_rules! functions {
    ($(fn $name:ident($($parameter:ident: $kind:ty),* $(,)?);)+) => {$(
        /// # Safety
        /// The arguments must be as CUDA's reference demands for this function.
        pub unsafe fn $name($($parameter: $kind),*) -> Status {
            type Function = unsafe extern "system" fn($($kind),*) -> Status;
            static FUNCTION: LazyLock<Option<Function>> = LazyLock::new(|| {
                // SAFETY: the signature is that of `cuda.h`, and the library is never unloaded.
                let symbol = unsafe { LIBRARY.as_ref()?.get::<Function>(stringify!($name)) };
                symbol.ok().map(|function| *function)
            });

            match *FUNCTION {
                // SAFETY: the caller's contract.
                Some(function) => unsafe { function($($parameter),*) },
                None => Status::NOT_FOUND,
            }
        }
    )+};
}

functions! {
    fn cuInit(flags: c_uint);
    fn cuGetErrorName(status: Status, name: *mut *const c_char);

    fn cuDeviceGetCount(count: *mut c_int);
    fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    fn cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
    fn cuDeviceGetLuid(luid: *mut c_char, node_mask: *mut c_uint, device: CUdevice);
    fn cuDeviceGetName(name: *mut c_char, len: c_int, device: CUdevice);
    fn cuDeviceGetPCIBusId(address: *mut c_char, len: c_int, device: CUdevice);
    fn cuDeviceGetUuid_v2(uuid: *mut CUuuid, device: CUdevice);
    fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);

    fn cuCtxPushCurrent_v2(context: CUcontext);
    fn cuCtxPopCurrent_v2(context: *mut CUcontext);
    fn cuCtxRecordEvent(context: CUcontext, event: CUevent);
    fn cuCtxSynchronize();

    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    fn cuMemAlloc_v2(address: *mut CUdeviceptr, len: usize);
    fn cuMemFree_v2(address: CUdeviceptr);
    fn cuMemHostAlloc(start: *mut *mut c_void, len: usize, flags: c_uint);
    fn cuMemFreeHost(start: *mut c_void);
    fn cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, len: usize, stream: CUstream);
    fn cuMemcpy2DAsync_v2(copy: *const CUDA_MEMCPY2D, stream: CUstream);

    fn cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    fn cuStreamDestroy_v2(stream: CUstream);
    fn cuEventCreate(event: *mut CUevent, flags: c_uint);
    fn cuEventRecord(event: CUevent, stream: CUstream);
    fn cuEventQuery(event: CUevent);
    fn cuEventDestroy_v2(event: CUevent);

    fn cuGraphicsGLRegisterBuffer(resource: *mut *mut c_void, buffer: c_uint, flags: c_uint);
    fn cuGraphicsUnregisterResource(resource: *mut c_void);
    fn cuGraphicsMapResources(count: c_uint, resources: *mut *mut c_void, stream: CUstream);
    fn cuGraphicsUnmapResources(count: c_uint, resources: *mut *mut c_void, stream: CUstream);
    fn cuGraphicsResourceGetMappedPointer_v2(address: *mut CUdeviceptr, len: *mut usize, resource: *mut c_void);

    fn cuImportExternalMemory(
        memory: *mut CUexternalMemory,
        description: *const CUDA_EXTERNAL_MEMORY_HANDLE_DESC,
    );
    fn cuExternalMemoryGetMappedBuffer(
        address: *mut CUdeviceptr,
        memory: CUexternalMemory,
        range: *const CUDA_EXTERNAL_MEMORY_BUFFER_DESC,
    );
    fn cuDestroyExternalMemory(memory: CUexternalMemory);
    fn cuImportExternalSemaphore(
        semaphore: *mut CUexternalSemaphore,
        description: *const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC,
    );
    fn cuWaitExternalSemaphoresAsync(
        semaphores: *const CUexternalSemaphore,
        parameters: *const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS,
        count: c_uint,
        stream: CUstream,
    );
    fn cuSignalExternalSemaphoresAsync(
        semaphores: *const CUexternalSemaphore,
        parameters: *const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS,
        count: c_uint,
        stream: CUstream,
    );
    fn cuDestroyExternalSemaphore(semaphore: CUexternalSemaphore);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_that_no_header_knows_is_an_error_with_its_number() {
        let error = crate::cuda::check("copying", Status(54_321)).unwrap_err();
        assert_eq!(error.to_string(), "copying: CUDA error 54321");
    }
}
