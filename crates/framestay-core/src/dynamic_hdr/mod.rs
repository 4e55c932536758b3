//! The HDR metadata that changes from frame to frame: Dolby Vision's RPU, HDR10+ and the ambient viewing environment.
//!
//! The metadata is read from packets and written into packets, so it does not depend on the decoder, the encoder or
//! FFmpeg's version. In between, each frame holds its own.

mod emdf;
mod hdr10_plus;
mod reader;
mod record;
mod reshaping;
mod rpu;
mod rpu_parts;
#[cfg(test)]
mod tests;

pub use hdr10_plus::{HDR10_PLUS_CODES, Hdr10Plus};
pub use reader::{CodedFrame, MetadataReader, Reading};
pub use record::DolbyVisionRecord;
pub use rpu::Rpu;

use crate::color::Nits;
use crate::color::reshaping::Reshaping;
use std::sync::Arc;
use std::time::Duration;

/// The pixels beside a part of a picture: on the left, above, on the right and below.
pub type Margins = [u32; 4];

/// One frame's dynamic metadata. It is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DynamicHdr {
    /// The frame's Dolby Vision metadata, as the source has it.
    pub rpu: Option<Arc<Rpu>>,
    /// The frame's HDR10+ metadata.
    pub hdr10_plus: Option<Arc<Hdr10Plus>>,
    /// The light in which the frame is meant to be seen, as the payload of an `amve` box.
    pub ambient_light: Option<[u8; 8]>,
    /// The reshaping to HDR10, in video that needs one. A frame without an RPU has a neighbour's.
    pub reshaping: Option<Arc<Reshaping>>,
    /// The bars around the picture, once it has been cropped, scaled or turned, so that the RPU's no longer hold.
    pub new_bars: Option<Margins>,
    /// The time of the last frame up to this one whose RPU marks a new scene, among those that the job converts.
    pub scene_start: Option<Duration>,
    /// Whether the frame's RPU could not be read, or is missing from video that needs it.
    pub has_damaged_rpu: bool,
    /// Whether the frame's HDR10+ metadata could not be read.
    pub has_damaged_hdr10_plus: bool,
}

impl DynamicHdr {
    /// The black bars around the picture, as it is now.
    pub fn bars(&self) -> Margins {
        self.new_bars.or_else(|| self.rpu.as_ref()?.bars()).unwrap_or_default()
    }

    /// The brightest level of the frame's scene, if its metadata gives one.
    pub fn scene_peak(&self) -> Option<Nits> {
        let of_rpu = self.rpu.as_ref().and_then(|rpu| rpu.peak());
        of_rpu.or_else(|| self.hdr10_plus.as_ref()?.peak())
    }
}
