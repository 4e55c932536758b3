//! Telling which kind of Dolby Vision a video is, from its container or from its frames.

use framestay_core::dynamic_hdr::DolbyVisionRecord;

/// The record in an `AVDOVIDecoderConfigurationRecord`, whose header the bindings leave out. It is public ABI, and has
/// ended with the method of compression since FFmpeg 7.1.
pub(crate) fn read_record(bytes: &[u8]) -> Option<DolbyVisionRecord> {
    let (&[_, _, profile, level, _, enhancement, _, compatibility], rest) =
        bytes.split_first_chunk()?;
    let compression = rest.first().copied().unwrap_or(0);
    let has_enhancement_layer = enhancement != 0;
    Some(DolbyVisionRecord { profile, level, compatibility, has_enhancement_layer, compression })
}

/// The `record` as FFmpeg holds it: of version 1.0, with RPUs and a base layer.
pub(crate) fn write_record(record: DolbyVisionRecord) -> [u8; 9] {
    let DolbyVisionRecord { profile, level, compatibility, has_enhancement_layer, compression } =
        record;
    [1, 0, profile, level, 1, has_enhancement_layer.into(), 1, compatibility, compression]
}

/// Places in `AVDOVIRpuDataHeader`, which is public ABI too.
const RPU_PROFILE: usize = 4;
const MAPPED_DEPTH: usize = 13;
const RESIDUAL_IS_OFF: usize = 16;

/// A kind of Dolby Vision.
#[derive(Clone, Copy, Debug)]
pub struct DolbyVision {
    /// Its number in Dolby's "Profiles and Levels".
    pub profile: u8,
    /// Whether the pictures are HDR10, HLG or SDR without it. Otherwise they are in a colour space of Dolby's own.
    pub has_ordinary_base: bool,
}

impl DolbyVision {
    /// From the profile of a frame's RPU.
    pub fn of_profile(profile: u8) -> Self {
        Self { profile, has_ordinary_base: profile != 5 }
    }

    /// From a container's configuration record.
    pub(crate) fn from_record(record: &[u8]) -> Option<Self> {
        let DolbyVisionRecord { profile, compatibility, .. } = read_record(record)?;
        // Older records have no compatibility field, so a zero counts only in the profiles that allow one.
        let is_own = matches!((profile, compatibility), (5, _) | (10 | 20, 0));
        Some(Self { profile, has_ordinary_base: !is_own })
    }

    /// From a frame's `AVDOVIMetadata`, which FFmpeg also makes of an RPU that fails its checksum.
    pub(crate) fn from_metadata(metadata: &[u8]) -> Option<Self> {
        let header = metadata.get(usize::from_ne_bytes(*metadata.first_chunk()?)..)?;
        let header: &[u8; RESIDUAL_IS_OFF + 1] = header.first_chunk()?;

        let profile = match [RPU_PROFILE, RESIDUAL_IS_OFF, MAPPED_DEPTH].map(|at| header[at]) {
            [0, ..] => 5,
            [_, 0, 12] => 7,
            [_, 0, _] => 4,
            _ => 8,
        };
        Some(Self::of_profile(profile))
    }
}
