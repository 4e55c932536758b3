//! RGB pictures as arrays of numbers, which is how models take and give them.

use crate::pixel::{Chroma, PixelFormat};
use crate::size::Size;
use std::ops::Range;

named! {
    /// The kind of number in a tensor. Whole numbers run from zero to their largest value, the others from 0 to 1.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum DataType {
        /// A byte.
        #[default]
        U8 = "uint8",
        /// Sixteen bits, unsigned.
        U16 = "uint16",
        /// IEEE 754's half precision.
        F16 = "float16",
        /// The upper half of a single-precision number.
        Bf16 = "bfloat16",
        /// IEEE 754's single precision.
        F32 = "float32",
    }
}

impl DataType {
    /// The bytes of one number.
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::F32 => 4,
        }
    }
}

named! {
    /// The order of a picture's axes, from the outermost. The channels are red, green and blue.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Layout {
        /// Channels, rows, columns, as PyTorch has them.
        #[default]
        Chw = "chw",
        /// Rows, columns, channels, as NumPy and JAX have them.
        Hwc = "hwc",
    }
}

/// Puts what belongs to channels, rows and columns into the order of a layout's axes.
pub fn along_axes<T>(layout: Layout, [channels, rows, columns]: [T; 3]) -> [T; 3] {
    match layout {
        Layout::Chw => [channels, rows, columns],
        Layout::Hwc => [rows, columns, channels],
    }
}

/// The planes of green, blue and red that such numbers are made of, or made into.
pub const fn planes_for(data_type: DataType) -> PixelFormat {
    PixelFormat::planar(Chroma::Yuv444, if matches!(data_type, DataType::U8) { 8 } else { 16 })
}

/// Which of those planes red, green and blue are.
pub const PLANE_OF_CHANNEL: [usize; 3] = [2, 0, 1];

/// The shares of red, green and blue in grey, in 65,536ths (ITU-R BT.709, 3.2).
pub const GREY_WEIGHTS: [u32; 3] = [13_933, 46_871, 4_732];

/// How the planes of a picture become the numbers of a dense tensor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Packing {
    /// The tensor's kind of number.
    pub data_type: DataType,
    /// The order of its axes.
    pub layout: Layout,
    /// Whether it has one channel of luma, in place of three.
    pub is_grey: bool,
    /// Whether its columns run from right to left.
    pub is_flipped: bool,
    /// What is subtracted from each channel of a float.
    pub mean: [f32; 3],
    /// What each channel of a float is then divided by.
    pub std: [f32; 3],
}

impl Packing {
    /// Red, green and blue as they are.
    pub fn plain(data_type: DataType, layout: Layout) -> Self {
        Self { data_type, layout, is_grey: false, is_flipped: false, mean: [0.0; 3], std: [1.0; 3] }
    }

    /// The number of the tensor's channels.
    pub fn channels(&self) -> usize {
        if self.is_grey { 1 } else { 3 }
    }

    /// The tensor's axes for a picture of this `size`.
    pub fn shape(&self, size: Size) -> [usize; 3] {
        along_axes(self.layout, [self.channels(), size.height as usize, size.width as usize])
    }

    /// Where the numbers of a picture of this `size` lie. Grey is each of red, green and blue.
    pub fn arrangement(&self, size: Size) -> Arrangement {
        let mut dense = Arrangement::dense(size, self.data_type, self.layout);
        if self.is_grey {
            dense.strides = [0, size.width as isize, 1];
        }
        dense
    }
}

/// Where the numbers of one picture lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrangement {
    /// The picture's columns and rows.
    pub size: Size,
    /// The tensor's kind of number.
    pub data_type: DataType,
    /// In numbers, from one channel, row and column to the next. Any may be zero or negative.
    pub strides: [isize; 3],
}

impl Arrangement {
    /// An arrangement without gaps.
    pub fn dense(size: Size, data_type: DataType, layout: Layout) -> Self {
        let width = size.width as isize;
        let height = size.height as isize;
        let strides = match layout {
            Layout::Chw => [width * height, width, 1],
            Layout::Hwc => [1, 3 * width, 3],
        };
        Self { size, data_type, strides }
    }

    /// The numbers that it reaches over, counted from the red of its top left pixel.
    pub fn reach(&self) -> Range<isize> {
        let lasts = [2, self.size.height as isize - 1, self.size.width as isize - 1];
        let steps = [0, 1, 2].map(|axis| lasts[axis] * self.strides[axis]);
        let sum = |part: fn(isize, isize) -> isize| steps.map(|step| part(step, 0)).iter().sum();
        let (lowest, highest): (isize, isize) = (sum(isize::min), sum(isize::max));
        lowest..highest + 1
    }

    /// The length of that reach.
    pub fn bytes(&self) -> usize {
        self.reach().len() * self.data_type.bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reach_covers_reversed_and_repeated_axes() {
        let dense = Arrangement::dense(Size::new(5, 4), DataType::F32, Layout::Hwc);
        assert_eq!((dense.reach(), dense.bytes()), (0..60, 240));
        assert_eq!(Arrangement { strides: [-1, 15, 3], ..dense }.reach(), -2..58);
        assert_eq!(Arrangement { strides: [0, -5, 1], ..dense }.reach(), -15..5);
    }
}
