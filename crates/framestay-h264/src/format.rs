//! The video that an encoder is opened for.

use crate::macroblock::Grid;
use framestay_core::pixel::PictureFormat;
use framestay_core::time::Fraction;

/// The most places by which a picture is shown earlier than it is coded.
pub const REORDERING: u32 = 3;

/// The most pictures that a decoder must keep. Every level allows four of its largest frames.
pub const MOST_REFERENCES: u32 = 4;

/// The longest side of a picture.
pub const LONGEST_SIDE: u32 = 8192;

/// The frames that go in.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// 8-bit 4:2:0 of an even size, with chroma in one plane or two.
    pub picture: PictureFormat,
    /// The usual number of frames a second.
    pub frame_rate: Fraction,
}

impl Format {
    /// The macroblocks that cover a frame.
    pub fn grid(&self) -> Grid {
        Grid::covering(self.picture.size)
    }
}
