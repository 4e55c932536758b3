//! The colour of a spot on a sphere, from the samples around it.

use super::{Bounds, Sphere, Spot};
use crate::crop::Area;
use crate::size::Size;
use glam::{IVec2, Vec2, Vec3, ivec2, vec2};

/// A kernel that is stretched further than this skips samples. Only near a pole, where a row repeats itself, and in views of
/// a few dozen pixels, does that happen.
const MOST_STRETCH: f32 = 32.0;

/// A sample counts as inside some bounds if more than this share of it is. A place midway between two samples is moved by this share, so that rounding has no say.
const SLIVER: f32 = 0.01;

/// The shape of a filter on a sphere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SphereKernel {
    /// Linear interpolation, which reaches 1 sample.
    Triangle = 1,
    /// The Catmull-Rom cubic, which reaches 2.
    Cubic = 2,
}

impl SphereKernel {
    /// The weight of a sample at this `distance`.
    #[inline(always)]
    pub fn at(self, distance: f32) -> f32 {
        let x = distance.abs().min(2.0);
        match self {
            Self::Triangle => (1.0 - x).max(0.0),
            Self::Cubic if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
            Self::Cubic => ((-0.5 * x + 2.5) * x - 4.0) * x + 2.0,
        }
    }
}

/// Where the samples of a plane lie in its picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lattice {
    /// The samples before the picture's corner.
    pub corner: Vec2,
    /// The picture's size, in samples.
    pub size: Vec2,
    /// How far a sample lies into its own cell.
    pub siting: Vec2,
}

impl Lattice {
    /// The lattice of a plane that has a sample for so many pixels, at a `position` between the centres of the first (0)
    /// and the last (1) of them. The picture is the `shown` part of its frame.
    pub fn new(shown: Area, subsampling: Size, position: [f64; 2]) -> Self {
        let step = vec2(subsampling.width as f32, subsampling.height as f32);
        Self {
            corner: vec2(shown.left as f32, shown.top as f32) / step,
            size: vec2(shown.size.width as f32, shown.size.height as f32) / step,
            siting: (0.5 + Vec2::from(position.map(|share| share as f32)) * (step - 1.0)) / step,
        }
    }

    fn sample_at(self, place: Vec2) -> Vec2 {
        self.corner + place * self.size - self.siting
    }

    fn place_of(self, sample: IVec2) -> Vec2 {
        (sample.as_vec2() + self.siting - self.corner) / self.size
    }

    /// The first and the last sample inside some `bounds`.
    fn samples_in(self, bounds: Bounds) -> [IVec2; 2] {
        let start = self.corner + bounds.corner * self.size;
        let first = (start + SLIVER).floor();
        let last = (start + bounds.size * self.size - SLIVER).ceil() - 1.0;
        [first, last.max(first)].map(|sample| sample.as_ivec2())
    }
}

/// The samples that a filter reads for one spot.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// The spot's middle, counted in samples.
    pub centre: Vec2,
    /// How much the kernel widens, so that detail too fine for the output is removed rather than folded back.
    pub stretch: Vec2,
    /// The first sample that is read.
    pub first: IVec2,
    /// The last sample that may be read.
    pub last: IVec2,
    /// The samples from one that is read to the next.
    pub stride: IVec2,
    /// The first and the last sample that continue the spot without a break.
    pub unbroken: [IVec2; 2],
}

impl Sphere {
    /// The samples of a `lattice` that make a `spot` which an `eye` sees.
    #[inline(always)]
    pub fn footprint(
        &self,
        spot: &Spot,
        eye: usize,
        lattice: Lattice,
        kernel: SphereKernel,
    ) -> Footprint {
        let bounds = self.bounds_of(spot, eye);
        let centre = lattice.sample_at(spot.place.clamp(bounds.corner, bounds.at(Vec2::ONE)));
        let stretch = (spot.spread.min(bounds.size / 4.0) * lattice.size).max(Vec2::ONE);
        let reach = stretch * kernel as u8 as f32;
        let stride = (stretch / MOST_STRETCH).ceil();
        Footprint {
            centre,
            stretch,
            first: (((centre - reach) / stride).ceil() * stride).as_ivec2(),
            last: (centre + reach).floor().as_ivec2(),
            stride: stride.as_ivec2(),
            unbroken: lattice.samples_in(bounds),
        }
    }

    /// The weighted mean of the samples around a `spot`, or zero if that has no coverage. `read` is asked only for samples of the picture.
    pub fn filter(
        &self,
        spot: &Spot,
        eye: usize,
        lattice: Lattice,
        kernel: SphereKernel,
        read: impl Fn(IVec2) -> Vec3,
    ) -> Vec3 {
        if spot.coverage == 0.0 {
            return Vec3::ZERO;
        }
        let Footprint { centre, stretch, first, last, stride, unbroken } =
            self.footprint(spot, eye, lattice, kernel);
        let mut sum = Vec3::ZERO;
        let mut total = 0.0;
        for y in (first.y..=last.y).step_by(stride.y as usize) {
            let row_weight = kernel.at((y as f32 - centre.y) / stretch.y);
            for x in (first.x..=last.x).step_by(stride.x as usize) {
                let mut sample = ivec2(x, y);
                if sample != sample.clamp(unbroken[0], unbroken[1]) {
                    let (place, bounds) = self.across_edge(spot, eye, lattice.place_of(sample));
                    let [first, last] = lattice.samples_in(bounds);
                    sample = (lattice.sample_at(place) + 0.5 + SLIVER)
                        .floor()
                        .as_ivec2()
                        .clamp(first, last);
                }
                let weight = row_weight * kernel.at((x as f32 - centre.x) / stretch.x);
                sum += read(sample) * weight;
                total += weight;
            }
        }
        sum / total
    }
}
