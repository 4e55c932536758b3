//! Cutting an RPU into its head and its extension blocks, and joining those again.
//!
//! The `dolby_vision` crate checks an RPU's CRC only after it has allocated for the counts inside, panics at some
//! values, and refuses any block that it does not know. So it is given only a head that has been walked here, and the
//! blocks stay bytes, of whatever level.

use crate::bits::{BitReader, BitWriter};
use crate::color::reshaping::{HIGHEST_ORDER, MOST_PIECES, TERMS};
use crate::units::without_padding;

/// The first byte of an RPU, and its last.
pub const RPU_PREFIX: u8 = 25;
const RPU_END: u8 = 0x80;

/// The most bytes of an RPU that is read. Real ones have some hundreds.
const MOST_BYTES: usize = 1 << 14;

/// The bits of the base layer's samples, and so of each pivot.
pub const BASE_DEPTH: usize = 10;

/// The bits of the display metadata's matrices, offsets and description of the signal.
const COLOR_BITS: usize = 9 * 16 + 3 * 32 + 9 * 16 + (3 * 16 + 32) + (5 + 3 * 2) + (2 * 12 + 10);

/// An extension block of the display metadata.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// What the block is about. Level 1 has a scene's brightness, for one.
    pub level: u8,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RpuParts {
    /// The header, the mapping, and the display metadata up to its blocks.
    pub head: BitWriter,
    /// The blocks of content mapping 2.9, and then any of 4.0. An RPU without display metadata has neither list.
    pub lists: Vec<Vec<Block>>,
}

impl RpuParts {
    /// `None` if the RPU is damaged, or has a form that no profile uses.
    pub fn split(rpu: &[u8]) -> Option<Self> {
        let (body, [sum @ .., RPU_END]) = without_padding(rpu).split_last_chunk::<5>()? else {
            return None;
        };
        if body.len() > MOST_BYTES || crc(body.get(1..)?) != u32::from_be_bytes(*sum) {
            return None;
        }

        let mut bits = BitReader::new(body);
        let header = read_header(&mut bits)?;
        if header.has_mapping {
            skip_mapping(&mut bits, &header)?;
        }
        if header.has_display_metadata {
            skip_golombs(&mut bits, 3)?;
            bits.skip(if header.is_compressed { 0 } else { COLOR_BITS })?;
        }
        let head = BitWriter::starting_with(body, bits.position());

        let mut lists = Vec::new();
        if header.has_display_metadata {
            lists.push(read_blocks(&mut bits)?);
            if bits.has_ones_left() {
                lists.push(read_blocks(&mut bits)?);
            }
        }
        Some(Self { head, lists })
    }

    /// The whole RPU, with its CRC.
    pub fn join(&self) -> Vec<u8> {
        let mut bits = self.head.clone();
        for blocks in &self.lists {
            bits.write_golomb(blocks.len() as u32);
            bits.write(bits.padding(), 0);
            for Block { level, bytes } in blocks {
                bits.write_golomb(bytes.len() as u32);
                bits.write(8, (*level).into());
                bits.write_bytes(bytes);
            }
        }
        sealed(bits.into_bytes())
    }
}

/// An RPU's `body` with its CRC and its last byte.
pub fn sealed(mut body: Vec<u8>) -> Vec<u8> {
    body.extend(crc(&body[1..]).to_be_bytes());
    body.push(RPU_END);
    body
}

/// The CRC of MPEG-2 is the usual one with its bits in the other order, and not inverted at the end.
fn crc(bytes: &[u8]) -> u32 {
    let mirrored: Vec<_> = bytes.iter().map(|byte| byte.reverse_bits()).collect();
    !crc32fast::hash(&mirrored).reverse_bits()
}

/// What the layout of the rest of an RPU depends on.
struct Header {
    /// The bits after a coefficient's whole part, unless coefficients are floats.
    fraction_bits: Option<usize>,
    has_residual: bool,
    is_compressed: bool,
    has_display_metadata: bool,
    has_mapping: bool,
}

fn read_header(bits: &mut BitReader) -> Option<Header> {
    const RPU_TYPE: u32 = 2;
    const MOST_FRACTION_BITS: u32 = 32;

    bits.expect(8, RPU_PREFIX.into())?;
    bits.expect(6, RPU_TYPE)?;
    // The format's major version, its minor one, the profile and the level. The sequence's information must follow.
    bits.expect(3, 0)?;
    bits.skip(8 + 4 + 4)?;
    bits.expect(1, 1)?;
    bits.skip(1)?;
    let fraction_bits = match bits.read(2)? {
        0 => Some(bits.golomb().filter(|&count| count <= MOST_FRACTION_BITS)? as usize),
        1 => None,
        _ => return None,
    };

    // The normalisation and the range, and then the depths of the base layer, the enhancement layer and the result.
    bits.skip(2 + 1)?;
    for _ in 0..2 {
        bits.golomb().filter(|depth| (depth & 0xff) as usize + 8 == BASE_DEPTH)?;
    }
    bits.golomb()?;
    bits.skip(1)?;
    let is_compressed = bits.read(3).filter(|&method| method <= 1)? == 1;
    bits.skip(1)?;
    let has_residual = !bits.flag()?;

    let has_display_metadata = bits.flag()?;
    let has_mapping = !bits.flag()?;
    skip_golombs(bits, usize::from(!has_mapping))?;
    Some(Header { fraction_bits, has_residual, is_compressed, has_display_metadata, has_mapping })
}

fn skip_mapping(bits: &mut BitReader, header: &Header) -> Option<()> {
    // The mapping's number, its colour space and its chroma format.
    skip_golombs(bits, 3)?;
    let mut counts = [0; 3];
    for pieces in &mut counts {
        *pieces = bits.golomb().filter(|&count| (count as usize) < MOST_PIECES)? as usize + 1;
        bits.skip((*pieces + 1) * BASE_DEPTH)?;
    }
    bits.skip(if header.has_residual { 3 + 2 * BASE_DEPTH } else { 0 })?;
    // The partitions across and down.
    skip_golombs(bits, 2)?;

    for pieces in counts {
        skip_curve(bits, header, pieces)?;
    }
    if header.has_residual {
        for _ in 0..3 {
            bits.skip(BASE_DEPTH)?;
            skip_coefficients(bits, header, 3)?;
        }
    }
    Some(())
}

/// Skips a curve. The `dolby_vision` crate takes only curves whose pieces all have one method and are not interpolated.
fn skip_curve(bits: &mut BitReader, header: &Header, pieces: usize) -> Option<()> {
    const POLYNOMIAL: u32 = 0;
    const MMR: u32 = 1;

    let method = bits.clone().golomb()?;
    for _ in 0..pieces {
        bits.golomb().filter(|&own| own == method)?;
        let coefficients = match method {
            POLYNOMIAL => match bits.golomb()? {
                0 => bits.expect(1, 0).map(|()| 2)?,
                1 => 3,
                _ => return None,
            },
            MMR => {
                let order = bits.read(2)? as usize + 1;
                (order <= HIGHEST_ORDER).then_some(1 + order * TERMS)?
            }
            _ => return None,
        };
        skip_coefficients(bits, header, coefficients)?;
    }
    Some(())
}

fn skip_coefficients(bits: &mut BitReader, header: &Header, count: usize) -> Option<()> {
    for _ in 0..count {
        skip_golombs(bits, usize::from(header.fraction_bits.is_some()))?;
        bits.skip(header.fraction_bits.unwrap_or(32))?;
    }
    Some(())
}

fn skip_golombs(bits: &mut BitReader, count: usize) -> Option<()> {
    (0..count).try_for_each(|_| bits.golomb().map(drop))
}

fn read_blocks(bits: &mut BitReader) -> Option<Vec<Block>> {
    let count = bits.golomb()?;
    bits.align();
    let mut blocks = Vec::new();
    for _ in 0..count {
        let size = bits.golomb()?;
        let level = bits.read(8)? as u8;
        blocks.push(Block { level, bytes: bits.bytes(size as usize)? });
    }
    Some(blocks)
}
