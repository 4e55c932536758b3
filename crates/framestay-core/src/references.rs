//! What the NAL units of H.264 and HEVC say of how frames depend on each other.

use crate::bits::BitReader;
use crate::units::{Framing, unescape};

/// Types of NAL unit (ITU-T H.264, table 7-1).
const H264_SLICES: std::ops::RangeInclusive<u8> = 1..=5;
const H264_NON_IDR: u8 = 1;
const H264_IDR: u8 = 5;
const H264_SPS: u8 = 7;
const H264_PPS: u8 = 8;
const H264_END_OF_SEQUENCE: u8 = 10;
/// SEI, the access unit delimiter and filler data.
const H264_ASIDES: [u8; 3] = [6, 9, 12];

/// More than the header of an IDR picture's slice takes, which has no lists of references.
const IDR_HEADER_BYTES: usize = 64;

/// The profiles whose SPS states its chroma format (ITU-T H.264, 7.3.2.1.1).
const H264_HIGH_PROFILES: [u32; 13] =
    [100, 110, 122, 244, 44, 83, 86, 118, 128, 138, 139, 134, 135];

/// Types of NAL unit (ITU-T H.265, table 7-1). These slices are of pictures that their own sub-layer does not refer to.
const HEVC_NON_REFERENCE_SLICES: [u8; 5] = [0, 2, 4, 6, 8];
const HEVC_SPS: u8 = 33;
/// The access unit delimiter, filler data, both kinds of SEI, and Dolby Vision's RPU.
const HEVC_ASIDES: [u8; 5] = [35, 38, 39, 40, 62];

/// Tells the packets of one stream that can be left out without changing any other frame.
#[derive(Clone, Copy)]
pub struct Disposability {
    framing: Framing,
    /// For HEVC, the `nuh_temporal_id_plus1` of the highest sub-layer.
    top_sub_layer: Option<u8>,
}

impl Disposability {
    /// The rule for a stream of the codec that FFmpeg calls `codec`, if its packets can tell.
    pub fn of(codec: &str, extradata: &[u8]) -> Option<Self> {
        match codec {
            "h264" => Some(Self { framing: Framing::of_h264(extradata), top_sub_layer: None }),
            "hevc" => Some(Self {
                framing: Framing::of_hevc(extradata),
                top_sub_layer: Some(hevc_sub_layers(extradata)?),
            }),
            _ => None,
        }
    }

    /// Whether no frame refers to the one in `packet`, and the packet has nothing else that a decoder must see.
    pub fn allows(self, packet: &[u8]) -> bool {
        self.framing.units(packet).all(|unit| self.is_disposable(unit))
    }

    fn is_disposable(self, unit: &[u8]) -> bool {
        let &[first, second, ..] = unit else { return false };
        let Some(top_sub_layer) = self.top_sub_layer else {
            // All bits above the type are zero where `nal_ref_idc` is.
            return first == H264_NON_IDR || H264_ASIDES.contains(&first);
        };
        let kind = first >> 1;
        let is_in_top_sub_layer = second & 7 == top_sub_layer;
        HEVC_ASIDES.contains(&kind)
            || (HEVC_NON_REFERENCE_SLICES.contains(&kind) && is_in_top_sub_layer)
    }
}

/// The number of temporal sub-layers that the first SPS in HEVC's `extradata` allows (ITU-T H.265, 7.3.2.2.1).
fn hevc_sub_layers(extradata: &[u8]) -> Option<u8> {
    let is_sps = |unit: &&[u8]| unit.first().is_some_and(|first| first >> 1 == HEVC_SPS);
    let sps = match Framing::of_hevc(extradata) {
        Framing::StartCodes => Framing::StartCodes.units(extradata).find(is_sps)?,
        Framing::Lengths(_) => hvcc_units(extradata)?.into_iter().find(is_sps)?,
    };
    Some((sps.get(2)? >> 1 & 7) + 1)
}

/// The NAL units in the arrays of an `hvcC` record (ISO/IEC 14496-15, 8.3.3.1).
fn hvcc_units(record: &[u8]) -> Option<Vec<&[u8]>> {
    let (&arrays, mut rest) = record.get(22..)?.split_first()?;
    let mut units = Vec::new();
    for _ in 0..arrays {
        let (&[_, high, low], list) = rest.split_first_chunk()?;
        rest = list;
        for unit in Framing::Lengths(2).units(list).take(u16::from_be_bytes([high, low]).into()) {
            rest = &rest[2 + unit.len()..];
            units.push(unit);
        }
    }
    Some(units)
}

/// Whether a `packet` of H.264 with this `extradata` has an IDR picture.
pub fn is_idr(packet: &[u8], extradata: &[u8]) -> bool {
    let units = Framing::of_h264(extradata).units(packet);
    let mut kinds = units.filter_map(|unit| Some(unit.first()? & 0x1f));
    kinds.find(|kind| H264_SLICES.contains(kind)) == Some(H264_IDR)
}

/// The start of a `packet` of H.264 that has an IDR picture, up to just past the header of its first slice. A decoder
/// learns of that all that it would of the whole, but for the pixels.
pub fn idr_headers(packet: &[u8], extradata: &[u8]) -> Option<Vec<u8>> {
    if !is_idr(packet, extradata) {
        return None;
    }
    let framing = Framing::of_h264(extradata);
    let mut headers = Vec::new();
    for unit in framing.units(packet) {
        if unit.first()? & 0x1f == H264_IDR {
            headers.extend(framing.frame(&unit[..unit.len().min(IDR_HEADER_BYTES)]));
            break;
        }
        headers.extend(framing.frame(unit));
    }
    Some(headers)
}

/// Whether a `packet` of H.264 with this `extradata` has an SPS or a PPS.
pub fn has_parameter_sets(packet: &[u8], extradata: &[u8]) -> bool {
    let is_one = |unit: &[u8]| {
        unit.first().is_some_and(|first| [H264_SPS, H264_PPS].contains(&(first & 0x1f)))
    };
    Framing::of_h264(extradata).units(packet).any(is_one)
}

/// A packet that only ends a sequence of H.264 with this `extradata`. `None` where lengths are shorter than usual.
pub fn end_of_sequence(extradata: &[u8]) -> Option<[u8; 5]> {
    // As a start code and as a length, the four bytes are the same.
    let is_usual = matches!(Framing::of_h264(extradata), Framing::StartCodes | Framing::Lengths(4));
    is_usual.then_some([0, 0, 0, 1, H264_END_OF_SEQUENCE])
}

/// The `max_num_ref_frames` of the first SPS in H.264's `extradata` (ITU-T H.264, 7.3.2.1.1).
pub fn h264_reference_frames(extradata: &[u8]) -> Option<u32> {
    let mut units = match Framing::of_h264(extradata) {
        Framing::StartCodes => Framing::StartCodes.units(extradata),
        Framing::Lengths(_) => Framing::Lengths(2).units(extradata.get(6..)?),
    };
    let sps = units.find(|unit| unit.first().is_some_and(|first| first & 0x1f == H264_SPS))?;
    let payload = unescape(&sps[1..]);
    let mut bits = BitReader::new(&payload);

    let profile = bits.read(8)?;
    // The constraints, the level and the identifier.
    bits.skip(16)?;
    bits.golomb()?;
    if H264_HIGH_PROFILES.contains(&profile) {
        skip_sample_format(&mut bits)?;
    }
    // The length of `frame_num`.
    bits.golomb()?;
    skip_picture_order(&mut bits)?;
    bits.golomb()
}

/// Passes over the chroma format, the depths and the scaling lists of an SPS.
fn skip_sample_format(bits: &mut BitReader) -> Option<()> {
    let is_444 = bits.golomb()? == 3;
    bits.skip(is_444.into())?;
    bits.golomb()?;
    bits.golomb()?;
    bits.skip(1)?;
    if !bits.flag()? {
        return Some(());
    }
    for list in 0..if is_444 { 12 } else { 8 } {
        if bits.flag()? {
            skip_scaling_list(bits, if list < 6 { 16 } else { 64 })?;
        }
    }
    Some(())
}

/// A scale of zero ends a list before its `length` (ITU-T H.264, 7.3.2.1.1.1).
fn skip_scaling_list(bits: &mut BitReader, length: usize) -> Option<()> {
    let mut scale = 8u8;
    for _ in 0..length {
        let code = bits.golomb()?;
        let step = code.div_ceil(2) as u8;
        scale = if code % 2 == 1 { scale.wrapping_add(step) } else { scale.wrapping_sub(step) };
        if scale == 0 {
            break;
        }
    }
    Some(())
}

/// Passes over the fields of an SPS that say how pictures are ordered.
fn skip_picture_order(bits: &mut BitReader) -> Option<()> {
    let codes = match bits.golomb()? {
        0 => 1,
        1 => {
            bits.skip(1)?;
            bits.golomb()?;
            bits.golomb()?;
            bits.golomb()?
        }
        _ => 0,
    };
    for _ in 0..codes {
        bits.golomb()?;
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_slice_tells_an_idr_picture_in_either_framing() {
        let mp4 = [1, 100, 0, 30, 0xfd];
        assert!(is_idr(&[0, 2, 6, 5, 0, 1, 0x65], &mp4));
        assert!(!is_idr(&[0, 2, 6, 0x65, 0, 1, 0x41], &mp4));
        assert!(!is_idr(&[0, 9, 0x65], &mp4));
        assert!(is_idr(&[0, 0, 0, 1, 9, 16, 0, 0, 1, 0x65, 0], &[]));
        assert!(!is_idr(&[0, 0, 1, 0x41, 0, 0, 1, 0x65], &[0, 0, 1, 0x67, 0]));
    }

    #[test]
    fn h264_is_disposable_without_references_or_headers() {
        let rule = Disposability::of("h264", &[]).unwrap();
        assert!(rule.allows(&[0, 0, 1, 9, 16, 0, 0, 1, 6, 1, 0, 0, 1, 1, 7]));
        assert!(!rule.allows(&[0, 0, 1, 0x21, 7]));
        assert!(!rule.allows(&[0, 0, 1, 0x68, 7, 0, 0, 1, 1, 7]));
        assert!(!rule.allows(&[0, 0, 1, 1, 7, 0, 0, 1, H264_END_OF_SEQUENCE]));
    }

    #[test]
    fn hevc_is_disposable_only_in_its_highest_sub_layer() {
        let two_sub_layers = [0, 0, 1, HEVC_SPS << 1, 1, 0b0011];
        let rule = Disposability::of("hevc", &two_sub_layers).unwrap();
        assert!(rule.allows(&[0, 0, 1, 0, 2, 7]));
        assert!(!rule.allows(&[0, 0, 1, 0, 1, 7]));
        assert!(!rule.allows(&[0, 0, 1, 1 << 1, 2, 7]));
        assert!(Disposability::of("hevc", &[]).is_none());
    }
}
