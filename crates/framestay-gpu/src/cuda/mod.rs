//! The few calls of CUDA's driver API that the bridges need. The library is loaded at run time.

pub(crate) mod driver;
mod engines;
mod gl;
mod memory;
mod stream;

pub use gl::GlBuffer;
pub use memory::{DeviceMemory, Pinned};
pub use stream::{Event, Region, Stream};

use crate::adapter_details::CardId;
use crate::{Error, Result};
use driver as cu;
use parking_lot::Mutex;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;

pub(crate) fn check(action: &str, status: cu::Status) -> Result<()> {
    match status {
        cu::Status::SUCCESS => Ok(()),
        error => Err(Error::Device(format!("{action}: {error}"))),
    }
}

/// A GPU as CUDA sees it.
#[derive(Clone, Debug)]
pub(crate) struct Device {
    handle: cu::CUdevice,
    pub ordinal: i32,
    pub name: String,
    /// The graphics API knows the same card by this. The two need not number cards alike.
    pub id: CardId,
    pub pci_address: String,
    pub integrated: bool,
}

/// Every device, or why CUDA cannot be used and what would help.
pub(crate) fn devices() -> std::result::Result<Vec<Device>, String> {
    if !cu::is_installed() {
        return Err("CUDA's driver library was not found; install NVIDIA's driver, and in a container pass the GPU in".into());
    }

    // SAFETY: no preconditions.
    let status = unsafe { cu::cuInit(0) };
    let mut count = 0;
    if status == cu::Status::NOT_INITIALIZED {
        return Err(crate::FORKED.into());
    }
    // SAFETY: the pointer is to a live local.
    let started = unsafe {
        check("starting CUDA", status)
            .and_then(|()| check("counting CUDA's devices", cu::cuDeviceGetCount(&mut count)))
    };
    let devices = started.and_then(|()| (0..count).map(Device::describe).collect());
    devices.map_err(|error| {
        format!("{error}; see whether nvidia-smi works, and what CUDA_VISIBLE_DEVICES says")
    })
}

impl Device {
    fn describe(ordinal: i32) -> Result<Self> {
        const ACTION: &str = "asking CUDA about a device";
        let mut handle = 0;
        let mut integrated = 0;
        let mut name = [0 as c_char; 256];
        let mut pci_address = [0 as c_char; 32];

        // SAFETY: every pointer is to a live local. The buffers' last bytes stay zero.
        unsafe {
            check(ACTION, cu::cuDeviceGet(&mut handle, ordinal))?;
            check(ACTION, cu::cuDeviceGetName(name.as_mut_ptr(), name.len() as i32 - 1, handle))?;
            check(
                ACTION,
                cu::cuDeviceGetPCIBusId(
                    pci_address.as_mut_ptr(),
                    pci_address.len() as i32 - 1,
                    handle,
                ),
            )?;
            let attribute = cu::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_INTEGRATED;
            check(ACTION, cu::cuDeviceGetAttribute(&mut integrated, attribute, handle))?;

            let text =
                |buffer: &[c_char]| CStr::from_ptr(buffer.as_ptr()).to_string_lossy().into_owned();
            Ok(Self {
                handle,
                ordinal,
                name: text(&name),
                id: identify(handle)?,
                pci_address: text(&pci_address).to_lowercase(),
                integrated: integrated != 0,
            })
        }
    }

    /// A device that no driver stands behind.
    #[cfg(test)]
    pub fn described(ordinal: i32, id: CardId) -> Self {
        let name = "an NVIDIA GPU".into();
        let pci_address = format!("0000:0{}:00.0", ordinal + 1);
        Self { handle: ordinal, ordinal, name, id, pci_address, integrated: false }
    }

    /// The device's primary context, which is started on first use and kept for the life of the process.
    pub fn context(&self) -> Result<Context> {
        static RETAINED: Mutex<Vec<(cu::CUdevice, Context)>> = Mutex::new(Vec::new());

        let mut retained = RETAINED.lock();
        if let Some(&(_, context)) = retained.iter().find(|(handle, _)| *handle == self.handle) {
            return Ok(context);
        }

        let mut context = Context(ptr::null_mut());
        // SAFETY: the pointer is to a live local.
        check("starting a CUDA context", unsafe {
            cu::cuDevicePrimaryCtxRetain(&mut context.0, self.handle)
        })?;
        retained.push((self.handle, context));
        Ok(context)
    }
}

fn identify(device: cu::CUdevice) -> Result<CardId> {
    const ACTION: &str = "asking CUDA which card a device is";
    if cfg!(windows) {
        let mut luid = [0 as c_char; 8];
        // SAFETY: the pointers are to live locals, and a LUID has eight bytes.
        let status = unsafe { cu::cuDeviceGetLuid(luid.as_mut_ptr(), &mut 0, device) };
        // A card in TCC mode has none, and Direct3D does not see it.
        if status == cu::Status::SUCCESS {
            return Ok(CardId::Luid(bytemuck::cast(luid)));
        }
    }

    let mut uuid = cu::CUuuid { bytes: [0; 16] };
    // SAFETY: the pointer is to a live local.
    check(ACTION, unsafe { cu::cuDeviceGetUuid_v2(&mut uuid, device) })?;
    Ok(CardId::Uuid(bytemuck::cast(uuid.bytes)))
}

/// A primary context. FFmpeg, ONNX Runtime and PyTorch can share it, so their pointers are interchangeable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context(pub(crate) cu::CUcontext);

// SAFETY: a context may be made current on any thread.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    /// The `CUcontext`, which lasts as long as the process.
    pub fn as_ptr(self) -> *mut c_void {
        self.0.cast()
    }

    /// Makes one call with the context current, and leaves the thread as it was.
    pub(crate) fn call(self, action: &str, function: impl FnOnce() -> cu::Status) -> Result<()> {
        // SAFETY: contexts are never released.
        check(action, unsafe { cu::cuCtxPushCurrent_v2(self.0) })?;
        let status = function();
        // SAFETY: this undoes the push.
        unsafe { cu::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
        check(action, status)
    }

    /// Makes a call that releases something. Nothing can be done about its failure but to note it.
    pub(crate) fn release(self, function: impl FnOnce() -> cu::Status) {
        if let Err(error) = self.call("releasing a CUDA resource", function) {
            tracing::debug!("{error}");
        }
    }

    /// The bytes of the GPU's memory that nothing has taken.
    pub fn free_memory(self) -> Result<u64> {
        let mut free = 0;
        let mut total = 0;
        // SAFETY: the pointers are to live locals.
        self.call("asking CUDA about memory", || unsafe {
            cu::cuMemGetInfo_v2(&mut free, &mut total)
        })?;
        Ok(free as u64)
    }
}
