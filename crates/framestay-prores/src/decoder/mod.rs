//! The decoder, for every profile: 4:2:2 and 4:4:4, 10 and 12 bits, alpha of 8 and 16 bits, frames and fields.
//!
//! The host reads a frame's headers into a [`CodedFrame`], and checks every size in them. The kernels in [`gpu`] and the
//! plain [`reference`](mod@reference) decode its slices in whole numbers, and make the same samples of any bytes.
//!
//! # Damage
//!
//! | What is wrong | Outcome |
//! |---|---|
//! | The frame's header, a picture's header, or its table of slices | The frame is refused |
//! | A slice's header | The slice is grey and opaque |
//! | A component's codes | The levels before the fault are kept, and the rest are zero |
//! | The codes of alpha | The rest of the slice has the last opacity |
//!
//! In the last three cases the frame counts as damaged.

mod frame;
pub mod gpu;
pub mod reference;
mod slices;

pub use frame::CodedFrame;

use framestay_core::pixel::PixelFormat;

/// Levels are cut to this magnitude, so that any step times one fits in 32 bits. No picture needs more than half.
const LARGEST_LEVEL: i32 = (1 << 14) - 1;

/// Samples keep so far from both ends of their range. At 10 bits, SDI reserves the values beyond.
const RESERVED_VALUES: u32 = 4;

/// Why a frame cannot be decoded at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a ProRes frame {0}")]
pub struct BadFrame(&'static str);

/// What a frame is decoded to.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    /// The bits of a sample, 10 or 12. The bitstream itself has no depth.
    pub depth: u8,
    /// Whether a picture that has alpha is darkened as far as it is transparent.
    pub lays_over_black: bool,
}

impl Output {
    /// The samples of `frame`, which lie in three planes.
    pub fn pixel(self, frame: &CodedFrame) -> PixelFormat {
        PixelFormat::planar(frame.chroma, self.depth)
    }

    /// The value that a component has in black. ProRes has only the limited range.
    fn black(self, component: usize) -> u32 {
        let at_8_bits = if component == 0 { 16 } else { 128 };
        at_8_bits << (self.depth - 8)
    }
}
