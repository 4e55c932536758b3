//! Surfaces of Direct3D (`hwcontext_d3d11va.h` and `hwcontext_d3d12va.h`).

use crate::{Error, Frame, HardwareDevice, Result};
use framestay_core::plan::HardwareApi;
use std::ffi::c_void;

/// The head of `AVD3D11VADeviceContext`.
#[repr(C)]
struct D3d11Device {
    interfaces: [*mut c_void; 4],
    lock: unsafe extern "C" fn(*mut c_void),
    unlock: unsafe extern "C" fn(*mut c_void),
    lock_ctx: *mut c_void,
}

/// The head of FFmpeg 9's `AVD3D12VAFrame`. Earlier versions have others.
#[repr(C)]
struct D3d12Frame {
    texture: *mut c_void,
    subresource_index: std::ffi::c_int,
    fence: *mut c_void,
    event: *mut c_void,
    fence_value: u64,
}

/// A surface's texture, which lasts as long as this does.
pub struct Texture {
    /// The `ID3D11Texture2D` or the `ID3D12Resource`.
    pub raw: *mut c_void,
    /// The frame's place in the texture's array.
    pub slice: u32,
    /// Under Direct3D 12, the `ID3D12Fence` of the last work on the texture, and the value that this signals.
    pub ready: Option<(*mut c_void, u64)>,
    device: HardwareDevice,
    _surface: Frame,
}

impl Frame {
    /// The texture of a surface of Direct3D or Quick Sync.
    pub fn texture(&self) -> Result<Texture> {
        let (surface, device) = self.native()?;
        let [first, second, ..] = surface.raw().data;
        let (raw, slice, ready) = match device.api() {
            HardwareApi::D3d11va => (first.cast(), second.addr() as u32, None),
            HardwareApi::D3d12va if cfg!(ffmpeg_9_0) => {
                // SAFETY: a frame of this format points to its struct.
                let frame = unsafe { &*first.cast::<D3d12Frame>() };
                (
                    frame.texture,
                    frame.subresource_index as u32,
                    Some((frame.fence, frame.fence_value)),
                )
            }
            other => {
                return Err(Error::new(format!(
                    "this FFmpeg's surfaces of {other} cannot be shared"
                )));
            }
        };
        Ok(Texture { raw, slice, ready, device, _surface: surface })
    }
}

impl Texture {
    /// Runs `work` while no codec uses the immediate context of Direct3D 11.
    pub fn alone(&self, work: &mut dyn FnMut()) {
        if self.device.api() != HardwareApi::D3d11va {
            return work();
        }
        // SAFETY: a device of this API has this struct, and FFmpeg has filled in its functions.
        unsafe {
            let device = &*self.device.context::<D3d11Device>();
            (device.lock)(device.lock_ctx);
            work();
            (device.unlock)(device.lock_ctx);
        }
    }
}
