//! Pools of surfaces on FFmpeg's hardware devices.

use crate::error::{allocated, call};
use crate::hardware::{Reference, surface_format};
use crate::{Frame, HardwareDevice, Result, ff, pixel_format};
use framestay_core::color::Range;
use framestay_core::pixel::PixelFormat;
use framestay_core::plan::HardwareApi;
use framestay_core::size::Size;
use std::ffi::{c_uint, c_void};

/// The surfaces of a pool that cannot grow. They cover an encoder's B-frames and its queue, and our own queues.
const FIXED_POOL: i32 = 32;

/// `D3D11_BIND_SHADER_RESOURCE | D3D11_BIND_RENDER_TARGET`. Intel's driver and AMF refuse textures without them.
const D3D11_BINDINGS: c_uint = 0x8 | 0x20;

/// The start of `AVD3D11VAFramesContext`.
#[repr(C)]
struct D3d11Frames {
    texture: *mut c_void,
    bind_flags: c_uint,
}

/// Surfaces for an encoder to read, or for a decoder of a plug-in's to fill. They are made as needed and reused, with each one's planes
/// in one allocation, as NVENC requires.
pub struct SurfacePool {
    reference: Reference,
    device: HardwareDevice,
    surface: ff::AVPixelFormat,
    pixel: PixelFormat,
}

impl SurfacePool {
    /// A pool for samples of limited range.
    pub fn new(device: &HardwareDevice, size: Size, pixel: PixelFormat) -> Result<Self> {
        Self::with_range(device, size, pixel, Range::Limited)
    }

    /// A pool for samples of this `range`, which VideoToolbox's encoders take from their surfaces alone.
    pub fn with_range(
        device: &HardwareDevice,
        size: Size,
        pixel: PixelFormat,
        range: Range,
    ) -> Result<Self> {
        let growing = Self::open(device, size, pixel, range, 0);
        // Quick Sync has pools that grow only from FFmpeg 7 and its API 2.9 on.
        if growing.is_err() && device.api() == HardwareApi::Qsv {
            return Self::open(device, size, pixel, range, FIXED_POOL);
        }
        growing
    }

    /// A `count` of zero lets the pool grow.
    fn open(
        device: &HardwareDevice,
        size: Size,
        pixel: PixelFormat,
        range: Range,
        count: i32,
    ) -> Result<Self> {
        let api = device.api();
        let surface = surface_format(api);
        // VideoToolbox keeps twelve bits in its formats of sixteen.
        let is_widened = api == HardwareApi::VideoToolbox && pixel.depth > 10;
        let stored = if is_widened { PixelFormat { depth: 16, ..pixel } } else { pixel };

        // SAFETY: the device is live, and the frames context is new and ours. Its own part begins as is written here.
        unsafe {
            let reference =
                Reference(allocated(ff::av_hwframe_ctx_alloc(device.reference.0.as_ptr()))?);
            let frames = &mut *reference.data::<ff::AVHWFramesContext>();
            frames.format = surface;
            frames.sw_format = pixel_format::to_ffmpeg(stored)?;
            frames.width = size.width as i32;
            frames.height = size.height as i32;
            frames.initial_pool_size = count;
            match api {
                HardwareApi::D3d11va => {
                    (*frames.hwctx.cast::<D3d11Frames>()).bind_flags = D3D11_BINDINGS
                }
                // `AVVTFramesContext` has only the range, and older versions lack it.
                HardwareApi::VideoToolbox if cfg!(ffmpeg_7_1) && range == Range::Full => {
                    frames.hwctx.cast::<ff::AVColorRange>().write(ff::AVColorRange::JPEG);
                }
                _ => {}
            }
            call("making GPU surfaces", || ff::av_hwframe_ctx_init(reference.0.as_ptr()))?;
            Ok(Self { reference, device: device.clone(), surface, pixel })
        }
    }

    /// The device that its surfaces are on.
    pub fn device(&self) -> &HardwareDevice {
        &self.device
    }

    /// Whether its surfaces are in CUDA's memory.
    pub fn is_cuda(&self) -> bool {
        self.surface == ff::AVPixelFormat::CUDA
    }

    /// A surface that holds whatever was left in it.
    pub fn take(&self) -> Result<Frame> {
        let mut frame = Frame::empty()?;
        frame.depth = Some(self.pixel.depth);
        // SAFETY: the pool is initialised and the frame is empty.
        call("taking a GPU surface", || unsafe {
            ff::av_hwframe_get_buffer(self.reference.0.as_ptr(), frame.raw_mut(), 0)
        })?;
        Ok(frame)
    }

    /// A surface that holds a copy of a frame in system memory, which has the pool's size and format.
    pub fn upload(&self, source: Frame) -> Result<Frame> {
        let surface = self.take()?;
        surface.fill_from(source).map(|()| surface)
    }

    /// The pixel format that stands for its surfaces, and a reference for a codec context to own.
    pub(crate) fn share(&self) -> Result<(ff::AVPixelFormat, *mut ff::AVBufferRef)> {
        Ok((self.surface, self.reference.share()?))
    }
}
