//! HDR10+: the metadata of SMPTE ST 2094-40, in a message of ITU-T T.35.

use crate::color::Nits;
use hdr10plus::metadata::Hdr10PlusMetadata;

/// The codes of the United States, of Samsung and of HDR10+, and the number of the application.
pub const HDR10_PLUS_CODES: &[u8] = b"\xb5\x00\x3c\x00\x01\x04";

/// Levels count in tenths of a nit, up to the limit of PQ.
const NITS_IN_A_STEP: f64 = 0.1;
const HIGHEST_LEVEL: u32 = 100_000;

/// One frame's HDR10+ metadata.
#[derive(Clone, Debug, PartialEq)]
pub struct Hdr10Plus {
    message: Vec<u8>,
    peak: Option<Nits>,
    has_windows: bool,
}

impl Hdr10Plus {
    /// Reads a message from its country code on. HDR10+ has no checksum, so only a message that is cut short or holds
    /// impossible values counts as damaged. Phones break the standard's lesser rules, and players take their video.
    pub fn parse(message: &[u8]) -> Option<Self> {
        let fields = Hdr10PlusMetadata::parse(message).ok()?;
        let percentiles = fields.distribution_maxrgb.iter().map(|entry| entry.percentile);
        let mut levels = percentiles.chain(fields.maxscl).chain([fields.average_maxrgb]);
        let is_sound = message.starts_with(HDR10_PLUS_CODES)
            && fields.application_version <= 1
            && fields.num_windows > 0
            && f64::from(fields.targeted_system_display_maximum_luminance) <= Nits::PQ_LIMIT.0
            && levels.all(|level| level <= HIGHEST_LEVEL);

        // The crate keeps only the last window's levels.
        let has_windows = fields.num_windows > 1;
        let peak = if has_windows { None } else { peak(&fields) };
        is_sound.then(|| Self { message: message.to_vec(), peak, has_windows })
    }

    /// The message as it was read.
    pub fn message(&self) -> &[u8] {
        &self.message
    }

    /// The scene's brightest level, if it is stated.
    pub fn peak(&self) -> Option<Nits> {
        self.peak
    }

    /// Whether the metadata names parts of the picture by their pixels.
    pub fn has_windows(&self) -> bool {
        self.has_windows
    }
}

/// The scene's peak: its highest percentile, or else its brightest pixel. A phone measures that pixel anew for each
/// frame, which would make the picture flicker. A level of zero has not been measured.
fn peak(fields: &Hdr10PlusMetadata) -> Option<Nits> {
    const HIGHEST_PERCENTAGE: u8 = 99;

    let highest =
        fields.distribution_maxrgb.iter().find(|entry| entry.percentage == HIGHEST_PERCENTAGE);
    let levels = [highest.map(|entry| entry.percentile), fields.maxscl.into_iter().max()];
    let level = levels.into_iter().flatten().find(|&level| level > 0)?;
    Some(Nits(f64::from(level) * NITS_IN_A_STEP))
}
