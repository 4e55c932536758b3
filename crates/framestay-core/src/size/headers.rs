//! The part of a coded frame that sets the size and the shape of its pictures.
//!
//! Frames with equal headers are alike, so one of each kind is all that must be decoded to know them.

use super::Size;
use crate::bits::BitReader;
use crate::units::{Framing, obus};

/// The codecs whose headers are found, by FFmpeg's names.
pub const CODECS: [&str; 10] =
    ["h264", "hevc", "mpeg1video", "mpeg2video", "mpeg4", "vp8", "vp9", "av1", "mjpeg", "dvvideo"];

/// Headers come before a frame's first slice, and so within this many bytes of any but a freak.
const SEARCHED_BYTES: usize = 4096;

/// What a coded frame says of its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Header<'a> {
    /// These bytes, which only a decoder can read.
    Coded(&'a [u8]),
    /// This, for a codec whose pixels are square.
    Size(Size),
}

/// The header of a `frame` of the codec that FFmpeg calls `codec`, if it has one and we know where.
/// `extradata` is that of its stream.
pub fn find<'a>(codec: &str, frame: &'a [u8], extradata: &[u8]) -> Option<Header<'a>> {
    let coded = match codec {
        // The sequence parameter set: ITU-T H.264, table 7-1, and H.265, table 7-1.
        "h264" => find_unit(frame, Framing::of_h264(extradata), |first| first & 0x1f == 7),
        "hevc" => find_unit(frame, Framing::of_hevc(extradata), |first| first >> 1 == 33),
        // The size and the aspect ratio open the sequence header: ITU-T H.262, 6.2.2.1.
        "mpeg1video" | "mpeg2video" => {
            find_unit(frame, Framing::StartCodes, |code| code == 0xb3)?.get(..5)
        }
        // The video object layer: ISO/IEC 14496-2, table 6-3.
        "mpeg4" => find_unit(frame, Framing::StartCodes, |code| code >> 4 == 2),
        // A keyframe's size follows its start code: RFC 6386, 9.1.
        "vp8" => frame.get(6..10).filter(|_| frame[0] & 1 == 0),
        "vp9" => return vp9_size(frame).map(Header::Size),
        "av1" => av1_sequence_header(frame),
        "mjpeg" => jpeg_size(frame),
        "dvvideo" => dv_display_format(frame),
        _ => None,
    };
    coded.map(Header::Coded)
}

/// Whether an MPEG-1 or MPEG-2 `frame` opens a GOP that refers to no earlier one: ITU-T H.262, 6.2.2.6.
pub fn opens_closed_gop(frame: &[u8]) -> bool {
    let header = find_unit(frame, Framing::StartCodes, |code| code == 0xb8);
    header.and_then(|header| header.get(4)).is_some_and(|flags| flags & 0x40 != 0)
}

/// The first unit whose first byte `is_wanted`.
fn find_unit(frame: &[u8], framing: Framing, is_wanted: impl Fn(u8) -> bool) -> Option<&[u8]> {
    let searched = match framing {
        Framing::StartCodes => &frame[..frame.len().min(SEARCHED_BYTES)],
        Framing::Lengths(_) => frame,
    };
    framing.units(searched).find(|unit| unit.first().is_some_and(|&first| is_wanted(first)))
}

/// AV1 Bitstream and Decoding Process Specification, 5.3.
fn av1_sequence_header(frame: &[u8]) -> Option<&[u8]> {
    const SEQUENCE_HEADER: u8 = 1;
    obus(frame).find(|obu| obu.kind == SEQUENCE_HEADER).map(|obu| obu.payload)
}

/// The height and the width in the start-of-frame segment: ITU-T T.81, B.2.2.
fn jpeg_size(frame: &[u8]) -> Option<&[u8]> {
    let mut rest = frame.get(2..)?;
    loop {
        let &[0xff, marker, high, low, ..] = rest else { return None };
        if (0xc0..=0xc3).contains(&marker) {
            return rest.get(5..9);
        }
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..)?;
    }
}

/// The byte of the video source control pack that tells 4:3 from 16:9, in the first DIF sequence's
/// last block of auxiliary data.
fn dv_display_format(frame: &[u8]) -> Option<&[u8]> {
    const PACK: usize = 5 * 80 + 53;
    const SOURCE_CONTROL: u8 = 0x61;
    frame.get(PACK + 2..PACK + 3).filter(|_| frame[PACK] == SOURCE_CONTROL)
}

/// The size that a VP9 frame states. Of the layers of a superframe, the last is shown.
///
/// VP9 Bitstream and Decoding Process Specification, 6.2 and annex B.
fn vp9_size(packet: &[u8]) -> Option<Size> {
    let &marker = packet.last()?;
    if marker >> 5 != 0b110 {
        return vp9_frame_size(packet);
    }
    let frames = usize::from(marker & 7) + 1;
    let bytes = usize::from(marker >> 3 & 3) + 1;
    let index = packet.len().checked_sub(2 + frames * bytes)?;

    let mut start = 0usize;
    let mut size = None;
    for length in packet[index + 1..].chunks_exact(bytes).take(frames) {
        size = vp9_frame_size(packet.get(start..)?).or(size);
        let length = length.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte));
        start = start.checked_add(length)?;
    }
    size
}

/// `None` for a frame that has the size of an earlier one.
fn vp9_frame_size(frame: &[u8]) -> Option<Size> {
    const FRAME_MARKER: u32 = 2;
    const SYNC_CODE: u32 = 0x49_8342;
    const RGB: u32 = 7;

    let mut bits = BitReader::new(frame);
    bits.expect(2, FRAME_MARKER)?;
    let profile = bits.read(1)? | bits.read(1)? << 1;
    bits.read(usize::from(profile == 3))?;
    let shows_existing_frame = bits.flag()?;
    if shows_existing_frame {
        return None;
    }
    let is_keyframe = !bits.flag()?;
    let is_shown = bits.flag()?;
    let is_error_resilient = bits.flag()?;

    if is_keyframe {
        bits.expect(24, SYNC_CODE)?;
        bits.read(usize::from(profile >= 2))?;
        let has_subsampling = profile % 2 == 1;
        let color_bits = match bits.read(3)? {
            RGB => usize::from(has_subsampling),
            _ if has_subsampling => 4,
            _ => 1,
        };
        bits.read(color_bits)?;
    } else {
        let is_intra_only = !is_shown && bits.flag()?;
        if is_intra_only {
            return None;
        }
        bits.read(if is_error_resilient { 0 } else { 2 })?;
        // The references that it refreshes, and the three that it uses.
        bits.read(8 + 3 * 4)?;
        bits.expect(3, 0)?;
    }
    Some(Size::new(bits.read(16)? + 1, bits.read(16)? + 1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_parameter_set_is_found_in_either_framing() {
        let set = Some(Header::Coded(&[0x67, 5]));
        assert_eq!(find("h264", &[0, 0, 1, 9, 16, 0, 0, 1, 0x67, 5, 0, 0, 1, 0x65], &[]), set);
        assert_eq!(find("h264", &[0, 1, 9, 0, 2, 0x67, 5, 0, 1, 0x65], &[1, 0, 0, 0, 0xfd]), set);
        assert_eq!(find("h264", &[0, 0, 1, 0x41, 0x67], &[]), None);
    }

    proptest! {
        #[test]
        fn a_header_in_any_bytes_is_part_of_them(
            frame in prop::collection::vec(prop_oneof![Just(0u8), Just(1), Just(0xff), any::<u8>()], 0..500),
            extradata in prop::collection::vec(0..3u8, 0..30),
        ) {
            for codec in CODECS {
                if let Some(Header::Coded(bytes)) = find(codec, &frame, &extradata) {
                    prop_assert!(bytes.len() <= frame.len());
                }
            }
        }
    }
}
