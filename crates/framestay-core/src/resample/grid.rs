//! Where the samples of a plane lie along one axis.

use crate::panes::Division;
use std::ops::Range;

/// Evenly spaced samples along one axis of a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub(super) count: usize,
    /// The first pixel of the picture, and its length with any margins. The other pixels are cropped away.
    start: u32,
    length: u32,
    subsampling: u32,
    position: f64,
    is_flipped: bool,
    division: Division,
}

/// The samples of one pane, which runs from 0 at one edge to 1 at the other.
#[derive(Clone, Copy)]
struct Pane {
    /// The place of the axis's first sample, and the distance to the next.
    first: f64,
    step: f64,
    /// The first and the last sample that belong to the pane or its margins.
    own: [usize; 2],
}

/// The place of an output sample among the input samples.
#[derive(Clone, Copy)]
pub(super) struct Centre {
    /// The place, counted in input samples.
    pub at: f64,
    /// How much a kernel widens, so that detail too fine for the output is removed rather than folded back.
    pub stretch: f64,
    /// The first and the last input sample that may be read.
    readable: [usize; 2],
}

impl Centre {
    /// The readable sample that is nearest to `index`.
    pub fn nearest_readable(self, index: i64) -> usize {
        index.clamp(self.readable[0] as i64, self.readable[1] as i64) as usize
    }
}

impl Grid {
    /// One sample at the centre of each of `pixels` pixels.
    pub fn luma(pixels: u32) -> Self {
        Self::new(pixels, 0..pixels, 1, 0.0)
    }

    /// One sample for each `subsampling` of the stored `pixels`, at `position` between the centres of
    /// the first (0) and the last (1) of them. The picture is the `shown` ones, of which there must be any.
    pub fn new(pixels: u32, shown: Range<u32>, subsampling: u32, position: f64) -> Self {
        Self {
            count: pixels.div_ceil(subsampling) as usize,
            start: shown.start,
            length: shown.end - shown.start,
            subsampling,
            position,
            is_flipped: false,
            division: Division::NONE,
        }
    }

    /// The same grid counted from the other edge, if `flip` is set.
    pub fn flipped(self, flip: bool) -> Self {
        Self { is_flipped: self.is_flipped != flip, ..self }
    }

    /// Returns this grid divided into panes. Resampling needs as many panes in the source as in the target.
    pub fn divided(self, division: Division) -> Self {
        Self { division, ..self }
    }

    /// The pane at this `place` in the order of the samples.
    fn pane(self, place: u32) -> Pane {
        let pixels = self.division.pane(place, self.length);
        let start = self.start + pixels.start;
        let end = self.start + pixels.end;
        let pixel = 1.0 / f64::from(end - start);
        let sited = 0.5 + self.position * f64::from(self.subsampling - 1);
        let first = (sited - f64::from(start)) * pixel;
        let step = f64::from(self.subsampling) * pixel;

        let margin = self.division.margin;
        let own = [start - margin, end + margin - 1].map(|at| (at / self.subsampling) as usize);
        if self.is_flipped {
            Pane { first: 1.0 - first, step: -step, own }
        } else {
            Pane { first, step, own }
        }
    }

    /// The place of the pane that has the first pixel of a sample.
    fn pane_of(self, sample: usize) -> u32 {
        let pixel = sample as u32 * self.subsampling;
        let Division { margin, .. } = self.division;
        let is_before =
            |&pane: &u32| self.start + self.division.pane(pane, self.length).end + margin <= pixel;
        (0..self.division.count() - 1).filter(is_before).count() as u32
    }

    /// Where each sample of `other` lies among this grid's samples.
    pub(super) fn places_of(self, other: Self) -> impl Iterator<Item = Centre> {
        let has_same_margins = (self.division, self.length) == (other.division, other.length);
        (0..other.count).map(move |index| {
            let place = other.pane_of(index);
            let to = other.pane(place);
            let is_mirrored = self.is_flipped != other.is_flipped;
            let from =
                self.pane(if is_mirrored { self.division.count() - 1 - place } else { place });

            let share = to.first + index as f64 * to.step;
            let share = if has_same_margins { share } else { other.continued(share, to.step) };
            let stretch = (to.step / from.step).abs().max(1.0);
            Centre { at: (share - from.first) / from.step, stretch, readable: from.own }
        })
    }

    /// The `share` of a pane that a margin shows at that place: the other end, or else a `step` past the edge at most.
    fn continued(self, share: f64, step: f64) -> f64 {
        match self.division {
            Division { margin: 0, .. } => share,
            Division { wraps: true, .. } => share.rem_euclid(1.0),
            _ => share.clamp(-step.abs() / 2.0, 1.0 + step.abs() / 2.0),
        }
    }
}
