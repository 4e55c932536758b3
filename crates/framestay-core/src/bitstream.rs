//! Adding messages to the coded frames of H.264, HEVC and AV1, whichever encoder made them.

use crate::codec::Codec;
use crate::spatial::{Packing, Stereo};
use crate::units::{Framing, nal_unit, obus, sei_messages, unescape, without_padding};

// SEI payload types (ITU-T H.264, D.1.1; H.265, D.2.1) and NAL unit headers.
pub(crate) const SEI_REGISTERED: u8 = 4;
const SEI_FRAME_PACKING: u8 = 45;
pub(crate) const SEI_AMBIENT_LIGHT: u8 = 148;
pub(crate) const H264_SEI_HEADER: &[u8] = &[6];
pub(crate) const HEVC_PREFIX_SEI_HEADER: &[u8] = &[39 << 1, 1];

// The AV1 specification, 6.2.2 and 6.7.1.
const OBU_FRAME_HEADER: u8 = 3;
pub(crate) const OBU_METADATA: u8 = 5;
const OBU_FRAME: u8 = 6;
const OBU_HAS_SIZE: u8 = 0b10;
pub(crate) const METADATA_REGISTERED: u8 = 4;

/// The length of the start code that [`nal_unit`] writes.
const START_CODE_BYTES: usize = 4;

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

/// The unit that carries a `message` of ITU-T T.35, which begins with its country's code.
pub fn registered(codec: Codec, message: &[u8]) -> Vec<u8> {
    match codec {
        Codec::Av1 => metadata_obu(METADATA_REGISTERED, message),
        _ => sei_unit(codec, SEI_REGISTERED, message),
    }
}

/// The messages that carry a frame's closed captions, which are triplets of CTA-708.
pub fn captions(codec: Codec, triplets: &[u8]) -> Vec<u8> {
    let message = |triplets: &[u8]| {
        let count = HAS_CAPTIONS | (triplets.len() / 3) as u8;
        registered(codec, &[CAPTION_CODES, &[count, 0xff], triplets, &[0xff]].concat())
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

/// A `frame` of the codec that FFmpeg calls `codec` without its messages of frame packing, if it has any.
pub fn without_frame_packing(codec: &str, extradata: &[u8], frame: &[u8]) -> Option<Vec<u8>> {
    let (framing, header) = match codec {
        "h264" => (Framing::of_h264(extradata), H264_SEI_HEADER),
        "hevc" => (Framing::of_hevc(extradata), HEVC_PREFIX_SEI_HEADER),
        _ => return None,
    };
    let without = |unit: &[u8]| {
        let payload = unescape(without_padding(unit.strip_prefix(header)?));
        let (packings, others): (Vec<_>, Vec<_>) =
            sei_messages(&payload).partition(|&(kind, _)| kind == SEI_FRAME_PACKING.into());
        let unit_of = |(kind, message): (usize, &[u8])| {
            let body =
                [&sei_number(kind)[..], &sei_number(message.len()), message, &[TRAILING_BITS]];
            framing.frame(&nal_unit(header, &body.concat())[START_CODE_BYTES..])
        };
        (!packings.is_empty()).then(|| others.into_iter().flat_map(unit_of).collect::<Vec<_>>())
    };
    framing.units(frame).find_map(without)?;
    Some(
        framing
            .units(frame)
            .flat_map(|unit| without(unit).unwrap_or_else(|| framing.frame(unit)))
            .collect(),
    )
}

/// The message that describes the light in which HDR is meant to be seen, if the codec has one. Its
/// `payload` is that of an `amve` box.
pub fn ambient_light(codec: Codec, payload: [u8; 8]) -> Option<Vec<u8>> {
    matches!(codec, Codec::H264 | Codec::Hevc).then(|| sei_unit(codec, SEI_AMBIENT_LIGHT, &payload))
}

/// The frame with `messages` just before its picture data, or `None` if it has none. In AV1 that is the data of the
/// picture which is shown, since a decoder gives messages to the next picture, though that be a hidden one.
///
/// H.264 and HEVC must have start codes (Annex B), as FFmpeg's encoders give them.
pub fn insert(codec: Codec, messages: &[u8], frame: &[u8]) -> Option<Vec<u8>> {
    let position = match codec {
        Codec::H264 => first_slice(frame, |header| matches!(header & 0x1f, 1..=5)),
        Codec::Hevc => first_slice(frame, |header| header >> 1 < 32),
        _ => shown_frame_obu(frame),
    }?;
    Some([&frame[..position], messages, &frame[position..]].concat())
}

pub(crate) fn sei_unit(codec: Codec, kind: u8, payload: &[u8]) -> Vec<u8> {
    let header = if codec == Codec::H264 { H264_SEI_HEADER } else { HEVC_PREFIX_SEI_HEADER };
    nal_unit(header, &[&[kind], &sei_number(payload.len())[..], payload, &[TRAILING_BITS]].concat())
}

/// The type or the size of an SEI message. It is the sum of its bytes, of which all but the last are full.
fn sei_number(number: usize) -> Vec<u8> {
    let mut bytes = vec![0xff; number / 0xff];
    bytes.push((number % 0xff) as u8);
    bytes
}

pub(crate) fn metadata_obu(kind: u8, payload: &[u8]) -> Vec<u8> {
    let mut unit = vec![OBU_METADATA << 3 | OBU_HAS_SIZE];
    // The size follows in groups of seven bits, lowest first.
    let mut size = payload.len() + 2;
    while size > 0x7f {
        unit.push(size as u8 | 0x80);
        size >>= 7;
    }
    [&unit[..], &[size as u8, kind], payload, &[TRAILING_BITS]].concat()
}

/// Where the start code of the first slice begins.
fn first_slice(packet: &[u8], is_slice: impl Fn(u8) -> bool) -> Option<usize> {
    let position =
        packet.windows(4).position(|bytes| bytes[..3] == [0, 0, 1] && is_slice(bytes[3]))?;
    Some(position - usize::from(packet[..position].ends_with(&[0])))
}

/// A temporal unit shows its last frame.
fn shown_frame_obu(packet: &[u8]) -> Option<usize> {
    let frames = obus(packet).filter(|obu| matches!(obu.kind, OBU_FRAME_HEADER | OBU_FRAME));
    frames.last().map(|obu| obu.place.start)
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
