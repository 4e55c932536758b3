//! The video that an encoder is opened for.

use framestay_core::pixel::PictureFormat;
use framestay_core::time::Fraction;

/// The longest side of a picture.
pub const LONGEST_SIDE: u32 = 8192;

/// The frames that go in.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// 4:2:0 of 8 or 10 bits and of an even size, with chroma in one plane or two.
    pub picture: PictureFormat,
    /// The usual number of frames a second.
    pub frame_rate: Fraction,
}

impl Format {
    /// The bits of a sample.
    pub fn depth(&self) -> u32 {
        self.picture.pixel.depth.into()
    }

    /// A frame's three planes without padding. `sample_at` gives the sample of a plane at a column and row.
    pub fn planes(&self, sample_at: impl Fn(usize, [usize; 2]) -> u16) -> Vec<u16> {
        let size = self.picture.size;
        let mut samples = Vec::new();
        for (plane, subsampling) in [1, 2, 2].into_iter().enumerate() {
            for y in 0..size.height as usize / subsampling {
                let columns = 0..size.width as usize / subsampling;
                samples.extend(columns.map(|x| sample_at(plane, [x, y])));
            }
        }
        samples
    }
}
