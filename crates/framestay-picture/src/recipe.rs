//! From a description of source and target to the tables that every route reads.
//!
//! A frame is resampled first, so that a picture that shrinks has fewer pixels to colour. All work
//! runs along the source's axes: flips are in the weights, and a transposition happens in packing.

use crate::color_table::ColorTable;
use framestay_core::color::{Color, Levels, Nits};
use framestay_core::orientation::Orientation;
use framestay_core::pixel::{PictureFormat, subsampling};
use framestay_core::resample::{Grid, Kernel, Weights};
use framestay_core::size::Size;
use glam::Vec3;

/// What is to become of a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Treatment {
    /// The frame as decoded.
    pub source: PictureFormat,
    /// The frame that is wanted, upright.
    pub target: PictureFormat,
    /// What turns the source upright.
    pub orientation: Orientation,
    /// The source's brightest level. It matters only from HDR to SDR.
    pub peak: Nits,
}

impl Treatment {
    /// Whether the samples stay as they are, and at most move in memory.
    pub fn keeps_samples(&self) -> bool {
        self.orientation == Orientation::UPRIGHT && self.source.has_same_samples(self.target)
    }
}

/// A separable filter.
pub(crate) struct Resampling {
    pub across: Weights,
    pub down: Weights,
}

impl Resampling {
    fn new(kernel: Kernel, from: [Grid; 2], to: [Grid; 2]) -> Self {
        Self {
            across: Weights::new(kernel, from[0], to[0]),
            down: Weights::new(kernel, from[1], to[1]),
        }
    }

    pub fn output(&self) -> Size {
        Size::new(self.across.outputs() as u32, self.down.outputs() as u32)
    }
}

/// How resampled values become the target's.
pub(crate) enum ColorStep {
    /// Only range and depth change, so each component goes by itself: `value * gain + offset`.
    Levels { gain: Vec3, offset: Vec3 },
    /// Each pixel's three components go through a table together.
    Table(ColorTable),
}

/// The tables for one [`Treatment`].
pub struct Recipe {
    pub(crate) treatment: Treatment,
    /// From the source's luma to the target's.
    pub(crate) luma: Resampling,
    /// From the source's chroma to where the colour step wants it: on the target's chroma samples
    /// for levels, and on its every pixel for a table.
    pub(crate) chroma: Resampling,
    pub(crate) color: ColorStep,
    /// From there to the target's chroma samples.
    pub(crate) subsample: Resampling,
}

impl Recipe {
    /// Computes the tables. With a change of colour this takes some tens of milliseconds.
    pub fn new(treatment: Treatment) -> Self {
        let Treatment { source, target, orientation, .. } = treatment;
        let (source_luma, source_chroma) = grids(source);
        let (mut target_luma, mut target_chroma) = grids(target);
        if orientation.transpose {
            target_luma.reverse();
            target_chroma.reverse();
        }

        let color = color_step(&treatment);
        let working_chroma =
            if matches!(color, ColorStep::Table(_)) { target_luma } else { target_chroma };
        let flipped =
            |[x, y]: [Grid; 2]| [x.flipped(orientation.flip_x), y.flipped(orientation.flip_y)];
        Self {
            treatment,
            luma: Resampling::new(Kernel::Lanczos3, source_luma, flipped(target_luma)),
            chroma: Resampling::new(Kernel::Lanczos3, source_chroma, flipped(working_chroma)),
            color,
            subsample: Resampling::new(Kernel::Triangle, working_chroma, target_chroma),
        }
    }

    /// What the recipe is for.
    pub fn treatment(&self) -> &Treatment {
        &self.treatment
    }

    /// The factor that takes a word of the source to its sample value.
    pub(crate) fn source_scale(&self) -> f32 {
        1.0 / (1u32 << self.treatment.source.pixel.shift()) as f32
    }
}

/// The luma and the chroma samples of a picture, each across and down.
fn grids(format: PictureFormat) -> ([Grid; 2], [Grid; 2]) {
    let Size { width, height } = format.size;
    let step = subsampling(format.pixel.chroma);
    let [x, y] = format.color.chroma_location.position();
    (
        [Grid::luma(width), Grid::luma(height)],
        [Grid::chroma(width, step.width, x), Grid::chroma(height, step.height, y)],
    )
}

fn color_step(treatment: &Treatment) -> ColorStep {
    let Treatment { source, target, .. } = *treatment;
    let meaning = |color: Color| (color.primaries, color.transfer, color.matrix);
    if meaning(source.color) != meaning(target.color) {
        return ColorStep::Table(ColorTable::new(treatment));
    }

    let [from, to] =
        [source, target].map(|format| Levels::new(format.color.range, format.pixel.depth));
    let Levels { gain, offset } = from.to(to);
    ColorStep::Levels { gain: gain.as_vec3(), offset: offset.as_vec3() }
}
