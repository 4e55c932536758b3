//! Telling a frame of H.264 or HEVC from any other bytes, by the rules for its NAL units (H.264 and H.265, 7.3.1 and
//! 7.4.1).

use super::Window;
use std::io::{self, Read, Seek};

/// The bytes of the length before each unit, as cameras write it.
pub const LENGTH_BYTES: usize = 4;

/// No unit but a slice or filler has more bytes than this.
const LONGEST_HEADER: u64 = 1 << 18;

/// No frame has more units than this before its first slice.
const MOST_LEADING_UNITS: usize = 32;

/// The kind of video that is looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Syntax {
    /// Whether it is HEVC rather than H.264.
    pub is_hevc: bool,
    /// The most bytes that a slice can have.
    pub longest_slice: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    /// A sequence parameter set.
    Sequence,
    /// Any other that comes before its frame's first slice.
    Prefix,
    Slice {
        is_first: bool,
        is_keyframe: bool,
    },
    /// One that comes after its frame's first slice.
    Suffix,
    Filler,
}

/// A whole frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The frame's size, with the length prefixes of its NAL units.
    pub bytes: u64,
    /// Whether decoding can start there.
    pub is_keyframe: bool,
    /// Whether it brings the headers that decoding needs.
    pub has_headers: bool,
}

/// Reads so many Exp-Golomb numbers from the top of `bits`.
fn golomb<const COUNT: usize>(mut bits: u64) -> Option<[u64; COUNT]> {
    let mut numbers = [0; COUNT];
    for number in &mut numbers {
        let length = 2 * bits.leading_zeros() + 1;
        *number = bits.checked_shr(64_u32.checked_sub(length)?)? - 1;
        bits = bits.checked_shl(length)?;
    }
    Some(numbers)
}

fn h264_unit(header: u8, bits: u64) -> Option<Unit> {
    let is_reference = header >> 5 != 0;
    match (header & 0x9f, is_reference) {
        (kind @ 1, _) | (kind @ 5, true) => {
            let [first_block, slice_type, parameters] = golomb(bits)?;
            let is_intra = matches!(slice_type, 2 | 7);
            let is_known = is_intra || (kind == 1 && matches!(slice_type, 0 | 1 | 5 | 6));
            (is_known && parameters < 256)
                .then_some(Unit::Slice { is_first: first_block == 0, is_keyframe: kind == 5 })
        }
        (7, true) => Some(Unit::Sequence),
        (8, true) | (6 | 9, false) | (14 | 15, _) => Some(Unit::Prefix),
        (12, false) => Some(Unit::Filler),
        // Further layers, and Dolby Vision.
        (10 | 11, false) | (20 | 28 | 30, _) => Some(Unit::Suffix),
        _ => None,
    }
}

fn hevc_unit(header: [u8; 2], bits: u64) -> Option<Unit> {
    let kind = header[0] >> 1;
    let layer = (header[0] & 1) << 5 | header[1] >> 3;
    let temporal = (header[1] & 7).checked_sub(1)?;
    match kind {
        0..=9 | 16..=21 | 32..=40 if layer == 1 => Some(Unit::Suffix),
        _ if layer > 0 => None,
        0..=9 => Some(Unit::Slice { is_first: bits >> 63 == 1, is_keyframe: false }),
        16..=21 if temporal == 0 => {
            Some(Unit::Slice { is_first: bits >> 63 == 1, is_keyframe: true })
        }
        33 if temporal == 0 => Some(Unit::Sequence),
        32 | 34 | 35 | 39 => Some(Unit::Prefix),
        38 => Some(Unit::Filler),
        36 | 37 | 40 | 62 | 63 => Some(Unit::Suffix),
        _ => None,
    }
}

/// Whether bytes have none of the sequences that emulation prevention rules out. Some cameras pad them with zeros.
fn is_escaped(unit: &[u8]) -> bool {
    let end = unit.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let mut rest = &unit[..end];
    while let Some(zero) = rest.iter().position(|&byte| byte == 0) {
        if matches!(rest[zero..], [0, 0, 0..=2, ..]) {
            return false;
        }
        rest = &rest[zero + 1..];
    }
    true
}

impl Syntax {
    /// The kind and the length of the unit whose length stands at `place`, as far as its first bytes tell.
    fn unit_at(
        self,
        file: &mut Window<impl Read + Seek>,
        place: u64,
    ) -> io::Result<Option<(Unit, u64)>> {
        let mut start = [0; LENGTH_BYTES + 10];
        let read = file.at(place, start.len())?;
        start[..read.len()].copy_from_slice(read);
        let [a, b, c, d, header, rest @ ..] = start;
        let length = u64::from(u32::from_be_bytes([a, b, c, d]));
        let bits =
            |skipped: usize| u64::from_be_bytes(std::array::from_fn(|byte| rest[skipped + byte]));
        if length == 0 || length > self.longest_slice.max(LONGEST_HEADER) {
            return Ok(None);
        }
        let unit = if self.is_hevc {
            hevc_unit([header, rest[0]], bits(1))
        } else {
            h264_unit(header, bits(0))
        };
        let header_bytes = 1 + u64::from(self.is_hevc);
        let fits = |unit: &Unit| match unit {
            Unit::Slice { .. } => length > header_bytes + 1,
            Unit::Sequence | Unit::Prefix => length > header_bytes && length <= LONGEST_HEADER,
            Unit::Suffix | Unit::Filler => length >= header_bytes,
        };
        Ok(unit.filter(fits).map(|unit| (unit, length)))
    }

    /// The whole frame that begins at `place`, if one does.
    pub fn frame_at(
        self,
        file: &mut Window<impl Read + Seek>,
        place: u64,
    ) -> io::Result<Option<Frame>> {
        Ok(self.walk(file, place)?.and_then(|(frame, is_whole)| is_whole.then_some(frame)))
    }

    /// Whether a frame begins at `place`, and the file ends inside it.
    pub fn is_cut_off(self, file: &mut Window<impl Read + Seek>, place: u64) -> io::Result<bool> {
        let is_near_the_end = file.end - place < self.longest_slice;
        Ok(is_near_the_end && self.walk(file, place)?.is_some_and(|(_, is_whole)| !is_whole))
    }

    /// The frame that begins at `place`, and whether the file has all of its slices.
    fn walk(
        self,
        file: &mut Window<impl Read + Seek>,
        place: u64,
    ) -> io::Result<Option<(Frame, bool)>> {
        /// So many bytes show most false units, before all of theirs are read.
        const GLANCE: usize = 256;
        let mut frame = Frame { bytes: 0, is_keyframe: false, has_headers: false };
        let mut has_slice = false;
        let mut leading_units = 0;
        while let Some((unit, length)) = self.unit_at(file, place + frame.bytes)? {
            leading_units += usize::from(!has_slice);
            let belongs = match unit {
                Unit::Sequence | Unit::Prefix => !has_slice && leading_units <= MOST_LEADING_UNITS,
                Unit::Slice { is_first, .. } => is_first != has_slice,
                Unit::Suffix | Unit::Filler => has_slice,
            };
            let start = place + frame.bytes + LENGTH_BYTES as u64;
            if !belongs
                || !is_escaped(file.at(start, GLANCE.min(length as usize))?)
                || !is_escaped(file.at(start, length as usize)?)
            {
                break;
            }
            if start + length > file.end {
                if matches!(unit, Unit::Slice { .. }) {
                    return Ok(Some((frame, false)));
                }
                break;
            }
            frame.bytes += LENGTH_BYTES as u64 + length;
            frame.has_headers |= unit == Unit::Sequence;
            if let Unit::Slice { is_keyframe, .. } = unit {
                has_slice = true;
                frame.is_keyframe |= is_keyframe;
            }
        }
        Ok(has_slice.then_some((frame, true)))
    }
}

/// Puts start codes in the places of a whole frame's lengths.
pub fn use_start_codes(mut frame: &mut [u8]) {
    while let Some((length, rest)) = frame.split_first_chunk_mut::<LENGTH_BYTES>() {
        let bytes = u32::from_be_bytes(std::mem::replace(length, [0, 0, 0, 1])) as usize;
        frame = rest.get_mut(bytes..).unwrap_or_default();
    }
}
