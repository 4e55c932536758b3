//! What is to become of one frame. Every route follows this same description.

use crate::color::{ColorChange, Lut, Nits};
use crate::crop::Area;
use crate::look::{Look, Scaler};
use crate::orientation::Orientation;
use crate::pixel::PictureFormat;
use crate::size::Size;
use std::time::Duration;

/// A picture must grow by this much both ways to count as enlarged. Less is only the rounding of its size.
const ENLARGED: f64 = 1.02;

/// How far back the frames lie that bear on a measured peak.
pub const PEAK_WINDOW: Duration = Duration::from_secs(2);

/// What is to become of a progressive frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Treatment {
    /// The frame as decoded.
    pub source: PictureFormat,
    /// The part of it that is kept.
    pub crop: Area,
    /// What turns that into the target's position.
    pub orientation: Orientation,
    /// The frame that is wanted.
    pub target: PictureFormat,
    /// The methods.
    pub look: Look,
    /// The user's look-up table.
    pub lut: Option<Lut>,
    /// The source's brightest level, for where it is not measured.
    pub stated_peak: Nits,
    /// About how many pictures come in a second, which paces a measured peak.
    pub frame_rate: f64,
}

impl Treatment {
    /// The whole of `source` made into `target`, with the default look.
    pub fn plain(source: PictureFormat, target: PictureFormat) -> Self {
        Self {
            source,
            crop: Area::whole(source.size),
            orientation: Orientation::UPRIGHT,
            target,
            look: Look::default(),
            lut: None,
            stated_peak: Nits::NOMINAL_PEAK,
            frame_rate: 25.0,
        }
    }

    /// Whether the samples stay as they are, and at most move in memory.
    pub fn keeps_samples(&self) -> bool {
        self.orientation == Orientation::UPRIGHT
            && self.crop == Area::whole(self.source.size)
            && self.source.has_same_samples(self.target)
            && self.lut.is_none()
            && !self.look.deband
    }

    /// The part of the target that the picture fills. Where odd sides only grow to the even ones that a
    /// codec needs, the last column or row is repeated, since scaling by one pixel would blur them all.
    pub fn filled(&self) -> Size {
        let (from, to) = (self.orientation.turn(self.crop.size), self.target.size);
        let is_padded = |from: u32, to: u32| to == from || to == from.next_multiple_of(2);
        if is_padded(from.width, to.width) && is_padded(from.height, to.height) { from } else { to }
    }

    /// The scaler that the look asks for, if the size changes.
    pub fn scaler(&self) -> Option<Scaler> {
        let (from, to) = (self.crop.size, self.orientation.turn(self.filled()));
        let grows = |from: u32, to: u32| f64::from(to) > f64::from(from) * ENLARGED;
        let enlarged = grows(from.width, to.width) && grows(from.height, to.height);
        (from != to).then_some(if enlarged { self.look.upscaler } else { self.look.downscaler })
    }

    /// The change of colour.
    pub fn color_change(&self) -> ColorChange {
        ColorChange {
            source: self.source.color,
            lut: self.lut.clone(),
            curve: self.look.tone_curve,
            target: self.target.color,
        }
    }

    /// The peak to map from where it is not measured. The source's metadata says nothing of a LUT's result.
    pub fn peak(&self) -> Nits {
        if self.lut.is_some() { Nits::NOMINAL_PEAK } else { self.stated_peak }
    }

    /// Whether the peak is measured. It is read from the source's samples, which say nothing of a LUT's.
    pub fn measures_peak(&self) -> bool {
        self.look.measure_peak && self.lut.is_none() && self.color_change().tone_range().is_some()
    }
}
