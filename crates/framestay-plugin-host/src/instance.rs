//! What an open decoder and an open encoder have in common, and our types as the C interface has them.

use framestay_av::{self as av, ColorCodes, Error, HardwareDevice, Result};
use framestay_core::pixel::{Chroma, PixelFormat};
use framestay_core::plan::HardwareApi;
use framestay_core::size::Size;
use framestay_plugin::abi;
use std::ffi::CStr;
use std::ptr::{self, NonNull};

/// A codec of a plug-in's, which is closed when this is dropped.
pub struct Instance {
    pub state: abi::State,
    /// Set once the codec has opened.
    pub close: Option<unsafe extern "C" fn(abi::State)>,
    /// The plug-in keeps a pointer to it.
    message: NonNull<[u8; abi::MESSAGE_SIZE]>,
    pub device: Option<HardwareDevice>,
    has_failed: bool,
}

// SAFETY: the header lets any thread call a codec, one at a time.
unsafe impl Send for Instance {}

impl Instance {
    pub fn new(device: Option<HardwareDevice>) -> Self {
        let message = NonNull::from(Box::leak(Box::new([0; abi::MESSAGE_SIZE])));
        Self { state: ptr::null_mut(), close: None, message, device, has_failed: false }
    }

    pub fn host(&self, threads: usize) -> abi::Host {
        let handles = self.device.as_ref().map(HardwareDevice::handles).unwrap_or_default();
        let memory = match self.api() {
            None => abi::MEMORY_SYSTEM,
            Some(HardwareApi::Cuda) => abi::MEMORY_CUDA,
            Some(HardwareApi::Vaapi) => abi::MEMORY_VAAPI,
            Some(HardwareApi::VideoToolbox) => abi::MEMORY_VIDEOTOOLBOX,
            Some(_) => abi::MEMORY_D3D11,
        };
        abi::Host {
            message: self.message.as_ptr().cast(),
            device: handles.device,
            stream: handles.stream,
            memory,
            threads: threads as u32,
        }
    }

    fn api(&self) -> Option<HardwareApi> {
        self.device.as_ref().map(HardwareDevice::api)
    }

    /// Makes a call, unless an earlier one has failed. It gives `false` if the codec has nothing ready.
    pub fn call(&mut self, call: impl FnOnce(&mut abi::State) -> Option<i32>) -> Result<bool> {
        let status = if self.has_failed { None } else { call(&mut self.state) };
        match status {
            Some(abi::OK) => Ok(true),
            Some(abi::AGAIN) => Ok(false),
            _ => {
                self.has_failed = true;
                Err(Error::new(self.message()))
            }
        }
    }

    /// Makes a call that must do its work at once.
    pub fn demand(&mut self, call: impl FnOnce(&mut abi::State) -> Option<i32>) -> Result<()> {
        if !self.call(call)? {
            self.has_failed = true;
            return Err(Error::new("it answers FRAMESTAY_AGAIN to another call than `receive`"));
        }
        Ok(())
    }

    fn message(&self) -> String {
        // SAFETY: the plug-in writes it only during a call.
        let bytes = unsafe { self.message.read() };
        let words = CStr::from_bytes_until_nul(&bytes).map_or(&bytes[..], CStr::to_bytes);
        if words.is_empty() {
            "it fails, and does not say why".into()
        } else {
            String::from_utf8_lossy(words).into()
        }
    }

    /// Where the pixels of a frame in the codec's own memory are.
    pub fn pixels_of(&self, frame: &av::Frame) -> abi::Pixels {
        let (data, pitches) = frame.addresses();
        match self.api() {
            None | Some(HardwareApi::Cuda) => abi::Pixels {
                planes: [data[0], data[1], data[2]],
                pitches: [pitches[0], pitches[1], pitches[2]],
                ..Default::default()
            },
            Some(HardwareApi::D3d11va) => abi::Pixels {
                surface: data[0] as usize,
                slice: data[1] as usize,
                ..Default::default()
            },
            Some(_) => abi::Pixels { surface: data[3] as usize, ..Default::default() },
        }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the codec is open if it can be closed, and has no use for the message afterwards.
        unsafe {
            if let Some(close) = self.close {
                close(self.state);
            }
            drop(Box::from_raw(self.message.as_ptr()));
        }
    }
}

/// The header's number for each subsampling.
pub const CHROMAS: [(Chroma, u32); 3] =
    [(Chroma::Yuv420, 420), (Chroma::Yuv422, 422), (Chroma::Yuv444, 444)];

pub fn format(size: Size, pixel: PixelFormat) -> abi::Format {
    let chroma =
        CHROMAS.iter().find(|(chroma, _)| *chroma == pixel.chroma).map_or(0, |(_, number)| *number);
    abi::Format { width: size.width, height: size.height, chroma, depth: pixel.depth.into() }
}

pub fn color(ColorCodes { primaries, transfer, matrix, is_full_range }: ColorCodes) -> abi::Color {
    abi::Color { primaries, transfer, matrix, is_full_range: is_full_range.into() }
}
