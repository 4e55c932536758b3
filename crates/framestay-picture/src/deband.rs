//! Evening out the steps that too few bits leave in smooth gradients.
//!
//! A sample becomes the mean of pairs of others on opposite sides of it, along a spiral that widens
//! until a pair differs by more than a band would. So edges and texture stop it at once, a steep
//! gradient is smoothed over a short way and a shallow one over a long way, and no slope is bent.
//! The result has 16 bits, which dither carries into the output.

use framestay_core::pixel::{Packing, PictureFormat, PixelFormat, subsampling};
use framestay_core::size::Size;

pub(crate) const PAIRS: usize = 16;

/// The spiral's radius in pixels, for pictures up to 1920 on their longer side. Larger ones get more.
const RADIUS: f64 = 96.0;
const RADIUS_SIDE: f64 = 1920.0;

/// Half a turn over the golden ratio, since a pair covers two directions.
const ANGLE: f64 = 1.941_611_038_7;

pub(crate) struct Deband {
    /// For luma and for chroma: how many samples across and down one of each pair lies.
    pub spirals: [[[i32; 2]; PAIRS]; 2],
    /// The greatest difference that is still a band, in sample values.
    pub threshold: u32,
    /// The format of the result, whose low bits are fractions of the source's sample values.
    pub pixel: PixelFormat,
}

/// The spiral's radius in a frame of this `size`.
pub(crate) fn radius(size: Size) -> f64 {
    RADIUS * (f64::from(size.width.max(size.height)) / RADIUS_SIDE).max(1.0)
}

impl Deband {
    pub fn new(PictureFormat { size, pixel, .. }: PictureFormat) -> Self {
        let radius = radius(size);
        let spiral = |steps: [u32; 2]| {
            std::array::from_fn(|pair| {
                let (sine, cosine) = (pair as f64 * ANGLE).sin_cos();
                let distance = radius * (pair + 1) as f64 / PAIRS as f64;
                [cosine / f64::from(steps[0]), sine / f64::from(steps[1])]
                    .map(|share| (share * distance).round() as i32)
            })
        };

        let step = subsampling(pixel.chroma);
        let packing = if pixel.is_interleaved() { Packing::SemiPlanar } else { Packing::Planar };
        Self {
            spirals: [[1, 1], [step.width, step.height]].map(spiral),
            // Deeper video has finer bands of its own, but often those of an 8-bit source too.
            threshold: (1 << (pixel.depth - 8)).max(2),
            pixel: PixelFormat { depth: 16, packing, ..pixel },
        }
    }
}
