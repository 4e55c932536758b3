//! The one frame type.

use crate::{Error, Result};
use framestay_av as av;
use framestay_core::color::HdrMetadata;
use framestay_core::crop::Area;
use framestay_core::dynamic_hdr::DynamicHdr;
use framestay_core::fields::FieldOrder;
use framestay_core::layout::{FrameLayout, Plane};
use framestay_core::pixel::PictureFormat;
use framestay_core::time::{Fraction, Timestamp};
use framestay_gpu::GpuPixels;

/// Everything about a frame but its pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameInfo {
    /// The frame's size, pixel format and colour.
    pub format: PictureFormat,
    /// The part of it that is picture rather than the codec's padding.
    pub shown: Area,
    /// A pixel's width over its height.
    pub pixel_aspect: Fraction,
    /// The order of its fields, if it is interlaced.
    pub fields: Option<FieldOrder>,
    /// When it is shown, on the output's timeline.
    pub time: Timestamp,
    /// For how long the frame is shown, in the same time base.
    pub duration: Timestamp,
    /// The frame's static HDR metadata.
    pub hdr: HdrMetadata,
}

impl FrameInfo {
    /// From when until when the frame is shown.
    pub fn span(&self) -> std::ops::Range<std::time::Duration> {
        self.time.span(self.duration)
    }

    pub(crate) fn layout(&self) -> FrameLayout {
        FrameLayout::new(self.format.size, self.format.pixel)
    }
}

/// Where a frame's pixels are.
pub enum Memory {
    /// In system memory.
    System(av::Frame),
    /// In CUDA's memory, ready in the order of its stream.
    Cuda(av::Frame),
    /// In a buffer that kernels can bind.
    Gpu(GpuPixels),
    /// On a surface of another hardware API.
    Surface(av::Frame),
}

impl Memory {
    /// Another handle of the same pixels.
    pub fn share(&self) -> av::Result<Self> {
        Ok(match self {
            Self::System(pixels) => Self::System(pixels.share()?),
            Self::Cuda(pixels) => Self::Cuda(pixels.share()?),
            Self::Gpu(pixels) => Self::Gpu(pixels.clone()),
            Self::Surface(pixels) => Self::Surface(pixels.share()?),
        })
    }

    /// The pixels, if they are in system memory.
    pub fn in_system(&self) -> Result<&av::Frame> {
        match self {
            Self::System(pixels) => Ok(pixels),
            _ => Err(not_in_system()),
        }
    }

    /// The planes, if they are in system memory.
    pub fn planes(&self) -> Result<Vec<Plane<'_>>> {
        self.in_system()?.planes().ok_or_else(not_in_system)
    }
}

fn not_in_system() -> Error {
    Error::Unfit("a frame has not been brought to system memory".into())
}

impl From<av::Frame> for Memory {
    fn from(frame: av::Frame) -> Self {
        if let Some(pixels) = frame.foreign_pixels::<GpuPixels>() {
            return Self::Gpu(pixels.clone());
        }
        match (frame.is_surface(), frame.cuda_planes()) {
            (false, _) => Self::System(frame),
            (true, Some(_)) => Self::Cuda(frame),
            (true, None) => Self::Surface(frame),
        }
    }
}

/// A picture on its way through a job. Dropping its last handle frees its slot.
pub struct Frame {
    /// The frame's format and times.
    pub info: FrameInfo,
    /// Where the frame's pixels are.
    pub memory: Memory,
    /// The frame's transparency, in a job that has any, as a frame of [`PictureFormat::alpha`]. It is in system memory,
    /// or on the GPU that holds the picture.
    pub alpha: Option<Memory>,
    /// The dynamic HDR metadata of the source's frame that this is made of.
    pub dynamic_hdr: DynamicHdr,
}

impl Frame {
    /// A frame without transparency or dynamic metadata.
    pub fn new(info: FrameInfo, memory: Memory) -> Self {
        Self { info, memory, alpha: None, dynamic_hdr: DynamicHdr::default() }
    }

    /// Another handle of the same picture. No pixel is copied.
    pub fn share(&self) -> av::Result<Self> {
        let alpha = self.alpha.as_ref().map(Memory::share).transpose()?;
        let dynamic_hdr = self.dynamic_hdr.clone();
        Ok(Self { info: self.info, memory: self.memory.share()?, alpha, dynamic_hdr })
    }

    /// The pixels, if they are in a buffer that kernels can bind.
    pub fn gpu_pixels(&self) -> Result<&GpuPixels> {
        match &self.memory {
            Memory::Gpu(pixels) => Ok(pixels),
            _ => Err(Error::Unfit("a frame has not been brought to the GPU".into())),
        }
    }

    /// The planes, if they are in system memory.
    pub fn planes(&self) -> Result<Vec<Plane<'_>>> {
        self.memory.planes()
    }
}
