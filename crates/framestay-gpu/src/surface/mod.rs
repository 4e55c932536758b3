//! Copies on the GPU between the kernels' buffers and the surfaces of video APIs, with one file for each API.
//!
//! Each copy is over when its call returns, so a surface is needed no longer than that. Whatever is imported for a copy
//! is let go of afterwards, unless the GPU may still be using it. Only `scanout` copies nothing, and keeps its images.

#[cfg(any(windows, test))]
pub mod direct3d;
#[cfg(target_os = "linux")]
pub mod dma_buf;
#[cfg(target_os = "macos")]
pub mod io_surface;
#[cfg(target_os = "linux")]
pub mod scanout;
#[cfg(any(target_os = "linux", windows))]
pub mod vulkan_video;

#[cfg(target_os = "linux")]
mod dma_buf_image;
#[cfg(any(target_os = "linux", windows))]
mod plane_copy;
mod repitch;
#[cfg(any(target_os = "macos", test))]
mod textures;

pub use repitch::Padding;

use crate::{Error, Result};
use framestay_core::layout::FrameLayout;
use framestay_core::pixel::PixelFormat;
use framestay_core::size::Size;

/// What one position of a plane holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Texel {
    /// Luma of 8 bits.
    R8,
    /// Cb and Cr of 8 bits.
    Rg8,
    /// Luma in a 16-bit word.
    R16,
    /// Cb and Cr in 16-bit words.
    Rg16,
    /// Red, green and blue of 10 bits, and two of alpha.
    Rgb10A2,
}

impl Texel {
    /// The bytes that one takes.
    pub fn bytes(self) -> u32 {
        match self {
            Self::R8 => 1,
            Self::Rg8 | Self::R16 => 2,
            Self::Rg16 | Self::Rgb10A2 => 4,
        }
    }
}

/// A picture's planes as a surface has them, and where a buffer of the kernels' has each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The size and the texels of each plane. A surface may be larger.
    pub planes: Vec<(Size, Texel)>,
    /// The layout of the buffer.
    pub layout: FrameLayout,
}

impl Shape {
    /// The shape of NV12, P010 or one of their kin.
    pub fn of_video(size: Size, pixel: PixelFormat) -> Result<Self> {
        if !pixel.is_interleaved() {
            return Err(Error::Device(format!(
                "surfaces of {pixel} in three planes cannot be shared"
            )));
        }
        let [luma, chroma] =
            if pixel.depth > 8 { [Texel::R16, Texel::Rg16] } else { [Texel::R8, Texel::Rg8] };
        let planes = vec![(size, luma), (pixel.chroma_size(size), chroma)];
        Ok(Self { planes, layout: FrameLayout::new(size, pixel) })
    }

    /// The shape of one plane of 10-bit R'G'B', with rows that every API can copy as they lie.
    pub fn of_rgb10(size: Size) -> Self {
        let row_bytes = (size.width * Texel::Rgb10A2.bytes()) as usize;
        let layout = FrameLayout::rows(row_bytes, size.height as usize).padded();
        Self { planes: vec![(size, Texel::Rgb10A2)], layout }
    }
}

/// Gives the `outcome` of a wait, and drops what the work `used` unless the GPU may not have finished with it.
fn release_after<T>(outcome: Result<()>, used: T) -> Result<()> {
    let Err(error) = outcome else { return Ok(()) };
    std::mem::forget(used);
    Err(Error::Unfinished(error.to_string()))
}
