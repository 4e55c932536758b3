//! Writes static HDR metadata into H.264, HEVC and AV1 keyframes.
//!
//! Whether an encoder writes it depends on the encoder, its version and FFmpeg's. Adding it to the
//! packets afterwards gives the same result from all of them.

use crate::codec::Codec;
use crate::color::{HdrMetadata, LightLevels, MasteringDisplay};

// SEI payload types (ITU-T H.264, D.1.1; H.265, D.2.1) and NAL unit headers.
const SEI_MASTERING_DISPLAY: u8 = 137;
const SEI_LIGHT_LEVELS: u8 = 144;
const H264_SEI_HEADER: &[u8] = &[6];
const HEVC_PREFIX_SEI_HEADER: &[u8] = &[39 << 1, 1];

// The AV1 specification, 6.2.2 and 6.7.1.
const OBU_FRAME_HEADER: u8 = 3;
const OBU_METADATA: u8 = 5;
const OBU_FRAME: u8 = 6;
const OBU_HAS_EXTENSION: u8 = 0b100;
const OBU_HAS_SIZE: u8 = 0b10;
const METADATA_LIGHT_LEVELS: u8 = 1;
const METADATA_MASTERING_DISPLAY: u8 = 2;

/// A one bit and then zeros, which ends a unit in all three codecs.
const TRAILING_BITS: u8 = 0x80;

/// A stream's metadata, coded once and added to each keyframe.
#[derive(Clone, Debug)]
pub struct HdrHeaders {
    codec: Codec,
    bytes: Vec<u8>,
}

impl HdrHeaders {
    /// `None` if there is no metadata, or the codec leaves it to the container.
    pub fn new(codec: Codec, metadata: HdrMetadata) -> Option<Self> {
        let HdrMetadata { mastering, light } = metadata;
        let sei = |header| {
            [
                mastering.map(|display| {
                    sei_unit(header, SEI_MASTERING_DISPLAY, &sei_mastering(display))
                }),
                light.map(|light| sei_unit(header, SEI_LIGHT_LEVELS, &light_levels(light))),
            ]
        };
        let units = match codec {
            Codec::H264 => sei(H264_SEI_HEADER),
            Codec::Hevc => sei(HEVC_PREFIX_SEI_HEADER),
            Codec::Av1 => [
                mastering.map(|display| {
                    metadata_obu(METADATA_MASTERING_DISPLAY, &av1_mastering(display))
                }),
                light.map(|light| metadata_obu(METADATA_LIGHT_LEVELS, &light_levels(light))),
            ],
            _ => return None,
        };

        let bytes: Vec<u8> = units.into_iter().flatten().flatten().collect();
        (!bytes.is_empty()).then_some(Self { codec, bytes })
    }

    /// The keyframe with the metadata just before its picture data, or `None` if it has none.
    ///
    /// H.264 and HEVC must have start codes (Annex B), as FFmpeg's encoders give them.
    pub fn insert(&self, keyframe: &[u8]) -> Option<Vec<u8>> {
        let position = match self.codec {
            Codec::H264 => first_slice(keyframe, |header| matches!(header & 0x1f, 1..=5)),
            Codec::Hevc => first_slice(keyframe, |header| header >> 1 < 32),
            _ => first_frame_obu(keyframe),
        }?;
        Some([&keyframe[..position], &self.bytes, &keyframe[position..]].concat())
    }
}

fn light_levels(light: LightLevels) -> Vec<u8> {
    [light.max_content, light.max_average]
        .iter()
        .flat_map(|level| (level.0.round() as u16).to_be_bytes())
        .collect()
}

/// Chromaticities in units of 1 / `unit`, and then two luminances that are already scaled.
fn mastering_payload(points: [[f64; 2]; 4], unit: f64, luminances: [f64; 2]) -> Vec<u8> {
    let points = points
        .into_iter()
        .flatten()
        .flat_map(|value| ((value * unit).round() as u16).to_be_bytes());
    points
        .chain(luminances.into_iter().flat_map(|value| (value.round() as u32).to_be_bytes()))
        .collect()
}

/// ITU-T H.265, D.3.28: green first.
fn sei_mastering(display: MasteringDisplay) -> Vec<u8> {
    let [red, green, blue] = display.primaries;
    mastering_payload(
        [green, blue, red, display.white],
        50_000.0,
        [display.max.0 * 1e4, display.min.0 * 1e4],
    )
}

/// The AV1 specification, 6.7.4: red first, in fixed point of 0.16, 24.8 and 18.14 bits.
fn av1_mastering(display: MasteringDisplay) -> Vec<u8> {
    let [red, green, blue] = display.primaries;
    mastering_payload(
        [red, green, blue, display.white],
        65_536.0,
        [display.max.0 * 256.0, display.min.0 * 16_384.0],
    )
}

fn sei_unit(header: &[u8], kind: u8, payload: &[u8]) -> Vec<u8> {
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

fn metadata_obu(kind: u8, payload: &[u8]) -> Vec<u8> {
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
    use crate::color::Nits;
    use proptest::prelude::*;

    fn headers(codec: Codec, max_content: f64) -> HdrHeaders {
        let light = LightLevels { max_content: Nits(max_content), max_average: Nits(0.0) };
        HdrHeaders::new(codec, HdrMetadata { mastering: None, light: Some(light) }).unwrap()
    }

    #[test]
    fn the_sei_goes_between_parameter_sets_and_slices_and_is_escaped() {
        let (parameters, slice) = ([0, 0, 0, 1, 0x67, 9], [0, 0, 0, 1, 0x65, 7]);
        let sei = [0, 0, 0, 1, 6, 144, 4, 0, 0, 3, 0, 0, 0x80];
        let result = headers(Codec::H264, 0.0).insert(&[parameters, slice].concat());
        assert_eq!(result, Some([&parameters[..], &sei, &slice].concat()));
    }

    #[test]
    fn the_obu_goes_after_the_sequence_header() {
        let (before, frame) = ([0x12, 0, 0x0a, 2, 0x32, 0x32], [0x32, 1, 5]);
        let obu = [0x2a, 6, 1, 0x03, 0xe8, 0, 0, 0x80];
        let result = headers(Codec::Av1, 1000.0).insert(&[&before[..], &frame].concat());
        assert_eq!(result, Some([&before[..], &obu, &frame].concat()));
    }

    proptest! {
        #[test]
        fn any_bytes_are_either_extended_or_declined(packet: Vec<u8>) {
            for headers in [Codec::H264, Codec::Hevc, Codec::Av1].map(|codec| headers(codec, 1000.0)) {
                let grown = packet.len() + headers.bytes.len();
                prop_assert!(headers.insert(&packet).is_none_or(|result| result.len() == grown));
            }
        }
    }
}
