//! Where the samples of a plane lie along one axis.

use std::ops::Range;

/// Evenly spaced samples along one axis of a picture, which runs from 0 at one edge to 1 at the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub(super) count: usize,
    pub(super) first: f64,
    pub(super) step: f64,
    /// The first and the last sample that belong to the picture. The others are cropped away.
    pub(super) shown: [usize; 2],
}

impl Grid {
    /// One sample at the centre of each of `pixels` pixels.
    pub fn luma(pixels: u32) -> Self {
        Self::new(pixels, 0..pixels, 1, 0.0)
    }

    /// One sample for each `subsampling` of the stored `pixels`, at `position` between the centres of
    /// the first (0) and the last (1) of them. The picture is the `shown` ones, of which there must be any.
    pub fn new(pixels: u32, shown: Range<u32>, subsampling: u32, position: f64) -> Self {
        let pixel = 1.0 / f64::from(shown.end - shown.start);
        Self {
            count: pixels.div_ceil(subsampling) as usize,
            first: (0.5 + position * f64::from(subsampling - 1) - f64::from(shown.start)) * pixel,
            step: f64::from(subsampling) * pixel,
            shown: [shown.start, shown.end - 1].map(|pixel| (pixel / subsampling) as usize),
        }
    }

    /// The same grid counted from the other edge, if `flip` is set.
    pub fn flipped(self, flip: bool) -> Self {
        if flip { Self { first: 1.0 - self.first, step: -self.step, ..self } } else { self }
    }

    /// Where each sample of `other` lies, counted in this grid's samples.
    pub(super) fn places_of(self, other: Self) -> impl Iterator<Item = f64> {
        (0..other.count)
            .map(move |index| (other.first + index as f64 * other.step - self.first) / self.step)
    }

    /// How much a kernel widens on the way to `other`, so that detail too fine for that is removed
    /// rather than folded back.
    pub(super) fn stretch_to(self, other: Self) -> f64 {
        (other.step / self.step).abs().max(1.0)
    }

    /// The shown sample that is nearest to `index`.
    pub(super) fn nearest_shown(self, index: i64) -> usize {
        index.clamp(self.shown[0] as i64, self.shown[1] as i64) as usize
    }
}
