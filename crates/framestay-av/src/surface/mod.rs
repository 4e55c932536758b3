//! What FFmpeg's hardware surfaces are in their own APIs. Its headers for those need each API's, so the bindings leave
//! them out, and the few structs are declared here.

pub mod direct3d;
#[cfg(unix)]
pub mod dma_buf;
pub mod vulkan;

use crate::error::call;
use crate::hardware::{BENEATH_QUICK_SYNC, surface_format};
use crate::{Error, Frame, HardwareDevice, Result, ff};
use framestay_core::plan::HardwareApi;
use std::ffi::c_void;

/// What is done with a surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// The surface is read, once its decoder has finished with it.
    Read,
    /// All of the surface is written anew.
    Write,
}

impl Frame {
    /// The same surface with its device, and for Quick Sync as a surface of the API beneath that.
    fn native(&self) -> Result<(Self, HardwareDevice)> {
        let device = self.device().ok_or_else(|| Error::new("a frame is on no surface"))?;
        if device.api() != HardwareApi::Qsv {
            return Ok((self.share()?, device));
        }

        let beneath = device.derive(BENEATH_QUICK_SYNC)?;
        let format = surface_format(BENEATH_QUICK_SYNC);
        let mut mapped = Self::empty()?;
        let mut reference = beneath.share()?;
        // SAFETY: all references are live. The frame owns the derived context, which takes references of its own.
        unsafe {
            let derived = &raw mut mapped.raw_mut().hw_frames_ctx;
            let made = call("mapping a surface", || {
                ff::av_hwframe_ctx_create_derived(
                    derived,
                    format,
                    reference,
                    self.raw().hw_frames_ctx,
                    0,
                )
            });
            ff::av_buffer_unref(&mut reference);
            made?;
        }
        Ok((self.map_to(mapped, format, Access::Read)?, beneath))
    }

    /// Makes `mapped` a view of this surface in another `format`. It keeps this one.
    fn map_to(&self, mut mapped: Self, format: ff::AVPixelFormat, access: Access) -> Result<Self> {
        const READ: i32 = 1;
        const WRITE_ALL: i32 = 2 | 4;
        let flags = if access == Access::Read { READ } else { WRITE_ALL };
        mapped.raw_mut().format = format.0;
        // SAFETY: both frames are live, and the target has no pixels.
        call("mapping a surface", || unsafe {
            ff::av_hwframe_map(mapped.raw_mut(), self.raw(), flags)
        })?;
        Ok(mapped)
    }

    /// The `CVPixelBufferRef` of a surface of VideoToolbox, which lasts as long as the frame.
    pub fn pixel_buffer(&self) -> Result<*mut c_void> {
        if self.raw().format != surface_format(HardwareApi::VideoToolbox).0 {
            return Err(Error::new("a frame is on no surface of VideoToolbox"));
        }
        Ok(self.raw().data[3].cast())
    }
}
