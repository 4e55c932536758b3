//! The message of ITU-T T.35 in which AV1 carries an RPU: an EMDF container (ETSI TS 102 366, annex H) with one payload.
//!
//! The `dolby_vision` crate cannot write a payload of 256 bytes, and allocates whatever size a damaged one states.

use super::rpu_parts::RPU_PREFIX;
use crate::bits::{BitReader, BitWriter};

/// The codes of the United States, of Dolby and of Dolby Vision.
pub const DOLBY_VISION_CODES: &[u8] = b"\xb5\x00\x3b\x00\x00\x08\x00";

/// The bits and the value of the fields before the payload's size, and of those after the payload. None varies.
const HEAD: (usize, u32) = (27, 0x37cd08 << 3 | 1);
const TAIL: (usize, u32) = (17, 1 << 10);

/// The message for an `rpu`, whose first byte it leaves out.
pub fn wrap(rpu: &[u8]) -> Vec<u8> {
    let mut bits = BitWriter::default();
    bits.write_bytes(DOLBY_VISION_CODES);
    bits.write(HEAD.0, HEAD.1);
    write_size(&mut bits, rpu.len() as u32 - 1, false);
    bits.write_bytes(&rpu[1..]);
    bits.write(TAIL.0, TAIL.1);
    bits.write(bits.padding(), u32::MAX);
    bits.into_bytes()
}

/// A size comes in bytes, highest first, each with a flag that says whether another follows.
fn write_size(bits: &mut BitWriter, size: u32, has_more: bool) {
    if size > 0xff {
        write_size(bits, (size >> 8) - 1, true);
    }
    bits.write(8, size);
    bits.write(1, has_more.into());
}

/// The RPU in a `message`, unless that is malformed.
pub fn unwrap(message: &[u8]) -> Option<Vec<u8>> {
    let mut bits = BitReader::new(message.strip_prefix(DOLBY_VISION_CODES)?);
    bits.expect(HEAD.0, HEAD.1)?;
    let mut size = bits.read(8)?;
    while bits.flag()? {
        size = size.checked_add(1)?.checked_mul(0x100)? + bits.read(8)?;
    }
    Some([vec![RPU_PREFIX], bits.bytes(size as usize)?].concat())
}
