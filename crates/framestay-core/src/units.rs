//! Taking a coded frame apart: the NAL units of H.264 and HEVC, their SEI messages, and the OBUs of AV1.

use std::ops::Range;

/// What tells where each NAL unit of a frame begins.
#[derive(Clone, Copy)]
pub enum Framing {
    /// Start codes, as in Annex B.
    StartCodes,
    /// A length of so many bytes, as in MP4.
    Lengths(usize),
}

impl Framing {
    /// The framing of H.264 that has this `extradata`.
    pub fn of_h264(extradata: &[u8]) -> Self {
        Self::stated_at(extradata, 4)
    }

    /// The framing of HEVC that has this `extradata`.
    pub fn of_hevc(extradata: &[u8]) -> Self {
        Self::stated_at(extradata, 21)
    }

    /// Extradata of MP4's kind gives the size of the lengths at `place`. Any other begins with a start code.
    fn stated_at(extradata: &[u8], place: usize) -> Self {
        match extradata.get(place) {
            Some(byte) if !extradata.starts_with(&[0, 0]) => {
                Self::Lengths(usize::from(byte & 3) + 1)
            }
            _ => Self::StartCodes,
        }
    }

    /// A `unit` after its start code or its length.
    pub fn frame(self, unit: &[u8]) -> Vec<u8> {
        match self {
            Self::StartCodes => [&[0, 0, 1], unit].concat(),
            Self::Lengths(bytes) => {
                [&(unit.len() as u32).to_be_bytes()[4 - bytes..], unit].concat()
            }
        }
    }

    /// The units of a `frame`, as far as they are whole. One that a start code follows may end in zeros.
    pub fn units(self, frame: &[u8]) -> impl Iterator<Item = &[u8]> {
        let mut rest = frame;
        std::iter::from_fn(move || {
            let (unit, after) = match self {
                Self::Lengths(bytes) => {
                    let (length, after) = rest.split_at_checked(bytes)?;
                    let length = length.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
                    after.split_at_checked(length)?
                }
                Self::StartCodes => {
                    let after = &rest[find_start_code(rest)? + 3..];
                    after.split_at(find_start_code(after).unwrap_or(after.len()))
                }
            };
            rest = after;
            Some(unit)
        })
    }
}

fn find_start_code(bytes: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        // No start code that begins within these three bytes has anything but a zero as the third.
        match *bytes.get(at..)?.first_chunk()? {
            [0, 0, 1] => return Some(at),
            [_, _, 0] => at += 1,
            _ => at += 3,
        }
    }
}

/// A NAL unit with its start code, in whose `payload` no start code can appear (ITU-T H.265, 7.4.2).
pub fn nal_unit(header: &[u8], payload: &[u8]) -> Vec<u8> {
    let mut unit = [&[0, 0, 0, 1], header].concat();
    for &byte in payload {
        if byte <= 3 && unit.ends_with(&[0, 0]) {
            unit.push(3);
        }
        unit.push(byte);
    }
    unit
}

/// The payload of a NAL unit without the bytes that prevent start codes.
pub fn unescape(payload: &[u8]) -> Vec<u8> {
    let is_kept = |&(at, &byte): &(usize, &u8)| byte != 3 || !payload[..at].ends_with(&[0, 0]);
    payload.iter().enumerate().filter(is_kept).map(|(_, &byte)| byte).collect()
}

/// `bytes` without the zeros at their end.
pub fn without_padding(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

/// The type and the bytes of each message in the unescaped `payload` of an SEI unit (ITU-T H.265, 7.3.5). The last may
/// be cut short.
pub fn sei_messages(payload: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut rest = payload;
    std::iter::from_fn(move || {
        let mut number = || {
            let full = rest.iter().position(|&byte| byte != 0xff)?;
            let value = 0xff * full + usize::from(rest[full]);
            rest = &rest[full + 1..];
            Some(value)
        };
        let kind = number()?;
        let size = number()?;
        let (message, after) = rest.split_at(size.min(rest.len()));
        rest = after;
        Some((kind, message))
    })
}

/// One unit of AV1 (the AV1 specification, 5.3).
pub struct Obu<'a> {
    pub kind: u8,
    /// Where the OBU lies in its temporal unit, with its header.
    pub place: Range<usize>,
    pub payload: &'a [u8],
}

/// The OBUs of a temporal unit, as far as they are whole.
pub fn obus(frame: &[u8]) -> impl Iterator<Item = Obu<'_>> {
    const HAS_EXTENSION: u8 = 0b100;
    const HAS_SIZE: u8 = 0b10;

    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        let header = *frame.get(start)?;
        let mut rest = frame.get(start + 1 + usize::from(header & HAS_EXTENSION != 0)..)?;

        let mut size = rest.len();
        if header & HAS_SIZE != 0 {
            // The size follows in groups of seven bits, lowest first.
            let count = rest.iter().take(4).position(|byte| byte & 0x80 == 0)? + 1;
            let groups = rest[..count].iter().rev();
            size = groups.fold(0, |sum, &byte| sum << 7 | usize::from(byte & 0x7f));
            rest = &rest[count..];
        }
        let (payload, after) = rest.split_at_checked(size)?;
        end = frame.len() - after.len();
        Some(Obu { kind: header >> 3 & 0xf, place: start..end, payload })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn units_are_found_as_they_were_written(
            payloads in prop::collection::vec(prop::collection::vec(0..5u8, 0..40), 0..5),
        ) {
            let payloads: Vec<_> = payloads.iter().map(|payload| [payload, &[0x80][..]].concat()).collect();
            let frame: Vec<_> = payloads.iter().flat_map(|payload| nal_unit(&[6], payload)).collect();
            let found = Framing::StartCodes.units(&frame).map(|unit| unescape(without_padding(&unit[1..])));
            prop_assert_eq!(found.collect::<Vec<_>>(), payloads);
        }
    }
}
