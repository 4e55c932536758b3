//! Adding messages to the coded frames of H.264, HEVC and AV1, whichever encoder made them.

use crate::codec::Codec;
use crate::spatial::{Packing, Stereo};

// SEI payload types (ITU-T H.264, D.1.1; H.265, D.2.1) and NAL unit headers.
const SEI_REGISTERED: u8 = 4;
const SEI_FRAME_PACKING: u8 = 45;
const SEI_AMBIENT_LIGHT: u8 = 148;
const H264_SEI_HEADER: &[u8] = &[6];
const HEVC_PREFIX_SEI_HEADER: &[u8] = &[39 << 1, 1];

// The AV1 specification, 6.2.2 and 6.7.1.
const OBU_FRAME_HEADER: u8 = 3;
const OBU_METADATA: u8 = 5;
const OBU_FRAME: u8 = 6;
const OBU_HAS_EXTENSION: u8 = 0b100;
const OBU_HAS_SIZE: u8 = 0b10;
const METADATA_REGISTERED: u8 = 4;

/// A one bit and then zeros, which ends a unit in all three codecs.
const TRAILING_BITS: u8 = 0x80;

/// ATSC A/53 part 4, 6.2.3: the codes of ITU-T T.35 for its captions, the flag that says that a message has
/// some, and how many triplets of bytes fit.
const CAPTION_CODES: &[u8] = b"\xb5\x00\x31GA94\x03";
const HAS_CAPTIONS: u8 = 0x40;
const MOST_TRIPLETS: usize = 31;

/// Whether the frames of `codec` can carry closed captions.
pub fn carries_captions(codec: Codec) -> bool {
    matches!(codec, Codec::H264 | Codec::Hevc | Codec::Av1 | Codec::Copy)
}

/// The messages that carry a frame's closed captions, which are triplets of CTA-708.
pub fn captions(codec: Codec, triplets: &[u8]) -> Vec<u8> {
    let message = |triplets: &[u8]| {
        let count = HAS_CAPTIONS | (triplets.len() / 3) as u8;
        let payload = [CAPTION_CODES, &[count, 0xff], triplets, &[0xff]].concat();
        match codec {
            Codec::Av1 => metadata_obu(METADATA_REGISTERED, &payload),
            _ => sei_unit(codec, SEI_REGISTERED, &payload),
        }
    };
    triplets.chunks(3 * MOST_TRIPLETS).flat_map(message).collect()
}

/// The triplets of the closed captions in a coded frame of MPEG-2, H.264, HEVC or AV1.
pub fn captions_in(frame: &[u8]) -> Vec<u8> {
    const USER_DATA: &[u8] = b"\0\0\x01\xb2";
    let (provider, name) = CAPTION_CODES.split_at(3);
    let mut triplets = Vec::new();
    for (at, _) in frame.windows(name.len()).enumerate().filter(|&(_, bytes)| bytes == name) {
        let is_message = frame[..at].ends_with(provider) || frame[..at].ends_with(USER_DATA);
        // Each triplet begins with five ones, so none has a byte that escapes a start code.
        if let [flags, _, rest @ ..] = &frame[at + name.len()..]
            && is_message
            && flags & HAS_CAPTIONS != 0
        {
            let count = usize::from(flags & 0x1f);
            triplets.extend(rest.as_chunks::<3>().0.iter().take(count).flatten());
        }
    }
    triplets
}

/// The message that gives a stereo layout until the next keyframe, if the codec has one for it
/// (ITU-T H.264, D.1.26; H.265, D.2.16).
pub fn frame_packing(codec: Codec, stereo: Stereo) -> Option<Vec<u8>> {
    let kind: u64 = match (stereo.packing, codec) {
        (Packing::Checkerboard, Codec::H264) => 0,
        (Packing::Columns, Codec::H264) => 1,
        (Packing::Rows, Codec::H264) => 2,
        (Packing::SideBySide, Codec::H264 | Codec::Hevc) => 3,
        (Packing::TopBottom, Codec::H264 | Codec::Hevc) => 4,
        _ => return None,
    };
    let is_quincunx = stereo.packing == Packing::Checkerboard;
    let first_eye = 1 + u64::from(stereo.is_right_first);
    let fields = [
        // Identifier 0, which is not cancelled.
        (0b10, 2),
        (kind, 7),
        (is_quincunx.into(), 1),
        (first_eye, 6),
        // No flips, no grid offsets, and a reserved byte.
        (0, if is_quincunx { 14 } else { 30 }),
        // It persists and has no extension, and the payload is filled to a byte.
        if codec == Codec::H264 { (0b01_0010_0000, 10) } else { (0b10, 2) },
    ];
    let bits = fields.iter().fold(0, |bits, (value, width)| bits << width | value);
    let bytes = fields.iter().map(|(_, width)| width).sum::<usize>() / 8;
    Some(sei_unit(codec, SEI_FRAME_PACKING, &u64::to_be_bytes(bits)[8 - bytes..]))
}

/// The message that describes the light in which HDR is meant to be seen, if the codec has one. Its
/// `payload` is that of an `amve` box.
pub fn ambient_light(codec: Codec, payload: [u8; 8]) -> Option<Vec<u8>> {
    matches!(codec, Codec::H264 | Codec::Hevc).then(|| sei_unit(codec, SEI_AMBIENT_LIGHT, &payload))
}

/// The frame with `messages` just before its picture data, or `None` if it has none.
///
/// H.264 and HEVC must have start codes (Annex B), as FFmpeg's encoders give them.
pub fn insert(codec: Codec, messages: &[u8], frame: &[u8]) -> Option<Vec<u8>> {
    let position = match codec {
        Codec::H264 => first_slice(frame, |header| matches!(header & 0x1f, 1..=5)),
        Codec::Hevc => first_slice(frame, |header| header >> 1 < 32),
        _ => first_frame_obu(frame),
    }?;
    Some([&frame[..position], messages, &frame[position..]].concat())
}

/// The payload must be shorter than 255 bytes.
pub(crate) fn sei_unit(codec: Codec, kind: u8, payload: &[u8]) -> Vec<u8> {
    let header = if codec == Codec::H264 { H264_SEI_HEADER } else { HEVC_PREFIX_SEI_HEADER };
    let mut unit = [&[0, 0, 0, 1], header].concat();
    for byte in [&[kind, payload.len() as u8], payload, &[TRAILING_BITS]].concat() {
        // Emulation prevention: no start code may appear inside a unit.
        if byte <= 3 && unit.ends_with(&[0, 0]) {
            unit.push(3);
        }
        unit.push(byte);
    }
    unit
}

/// The payload must be shorter than 126 bytes.
pub(crate) fn metadata_obu(kind: u8, payload: &[u8]) -> Vec<u8> {
    [&[OBU_METADATA << 3 | OBU_HAS_SIZE, payload.len() as u8 + 2, kind], payload, &[TRAILING_BITS]]
        .concat()
}

/// Where the start code of the first slice begins.
fn first_slice(packet: &[u8], is_slice: impl Fn(u8) -> bool) -> Option<usize> {
    let position =
        packet.windows(4).position(|bytes| bytes[..3] == [0, 0, 1] && is_slice(bytes[3]))?;
    Some(position - usize::from(packet[..position].ends_with(&[0])))
}

fn first_frame_obu(packet: &[u8]) -> Option<usize> {
    let mut position = 0;
    loop {
        let header = *packet.get(position)?;
        if matches!(header >> 3 & 0xf, OBU_FRAME_HEADER | OBU_FRAME) {
            return Some(position);
        }
        if header & OBU_HAS_SIZE == 0 {
            return None;
        }

        // The size follows in groups of seven bits, lowest first.
        position += 1 + usize::from(header & OBU_HAS_EXTENSION != 0);
        let rest = packet.get(position..)?;
        let length = 1 + rest.iter().take(4).position(|byte| byte & 0x80 == 0)?;
        position += length
            + rest[..length]
                .iter()
                .rev()
                .fold(0, |size, byte| size << 7 | usize::from(byte & 0x7f));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn captions_are_read_as_they_were_written_however_many_a_frame_has() {
        let triplets = [0xfc, 0x94, 0x20, 0xfa, 0, 0].repeat(20);
        for codec in [Codec::H264, Codec::Hevc, Codec::Av1] {
            assert_eq!(captions_in(&captions(codec, &triplets)), triplets);
        }
    }
}
