//! Reading the entropy codes of one component of a slice.

use crate::codebooks::{self, Codebook};
use crate::decoder::LARGEST_LEVEL;

/// A code that is longer is damage.
const LONGEST_CODE: u32 = 32;

/// The codes of a component make no sense from some place on.
pub struct Damaged;

/// Bits, first from the top of each byte. Zeros follow the last byte.
struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Bits<'_> {
    fn take(&mut self, count: u32) -> u32 {
        let mut value = 0;
        for _ in 0..count {
            let byte = self.bytes.get(self.position / 8).unwrap_or(&0);
            value = value << 1 | u32::from(byte >> (7 - self.position % 8) & 1);
            self.position += 1;
        }
        value
    }

    /// The next 32 bits, which are not taken.
    fn peek(&self) -> u32 {
        Bits { ..*self }.take(32)
    }

    fn check_within(&self) -> Result<(), Damaged> {
        if self.position > 8 * self.bytes.len() { Err(Damaged) } else { Ok(()) }
    }

    /// Whether only the zeros that fill the last bytes are left.
    fn is_at_end(&self) -> bool {
        self.position + 32 > 8 * self.bytes.len() && self.peek() == 0
    }

    fn take_code(&mut self, Codebook { last, rice, golomb }: Codebook) -> Result<u32, Damaged> {
        let zeros = self.peek().leading_zeros();
        self.take(zeros);
        let number = if zeros <= last {
            self.take(1);
            zeros << rice | self.take(rice)
        } else {
            let digits = zeros - last + golomb;
            if zeros + digits > LONGEST_CODE {
                return Err(Damaged);
            }
            self.take(digits) - (1 << golomb) + ((last + 1) << rice)
        };
        self.check_within()?;
        Ok(number)
    }
}

/// 0, 1, 2, 3 and so on become 0, -1, 1, -2.
fn unfolded(number: u32) -> i32 {
    let magnitude = number.div_ceil(2) as i32;
    if number % 2 == 1 { -magnitude } else { magnitude }
}

/// Fills `blocks` of zeros with their levels, in the order of the scan. A component without bytes has only zeros.
pub fn levels(bytes: &[u8], blocks: &mut [[i32; 64]]) -> Result<(), Damaged> {
    if bytes.is_empty() {
        return Ok(());
    }
    let bits = &mut Bits { bytes, position: 0 };
    dc_levels(bits, blocks)?;
    ac_levels(bits, blocks)
}

fn dc_levels(bits: &mut Bits, blocks: &mut [[i32; 64]]) -> Result<(), Damaged> {
    let mut level = unfolded(bits.take_code(codebooks::FIRST_DC)?);
    blocks[0][0] = level.clamp(-LARGEST_LEVEL, LARGEST_LEVEL);

    let mut change = codebooks::DC_CHANGE_BEFORE_FIRST;
    for block in &mut blocks[1..] {
        let coded = unfolded(bits.take_code(codebooks::for_dc_change(change))?);
        change = if change < 0 { -coded } else { coded };
        level += change;
        block[0] = level.clamp(-LARGEST_LEVEL, LARGEST_LEVEL);
    }
    Ok(())
}

/// The levels come one frequency at a time, each for all the blocks.
fn ac_levels(bits: &mut Bits, blocks: &mut [[i32; 64]]) -> Result<(), Damaged> {
    let count = blocks.len();
    let mut run = codebooks::RUN_BEFORE_FIRST;
    let mut magnitude = codebooks::LEVEL_BEFORE_FIRST;
    let mut position = count - 1;
    while !bits.is_at_end() {
        run = bits.take_code(codebooks::for_run(run))?;
        magnitude = bits.take_code(codebooks::for_level(magnitude))? + 1;
        let is_negative = bits.take(1) == 1;
        bits.check_within()?;

        position += run as usize + 1;
        if position >= 64 * count {
            return Err(Damaged);
        }
        let level = (magnitude as i32).min(LARGEST_LEVEL);
        blocks[position % count][position / count] = if is_negative { -level } else { level };
    }
    Ok(())
}

/// Fills a slice's `opacities`, at 16 bits, from runs of values of `depth` bits. Encoders may leave out the last run's length.
pub fn alpha(bytes: &[u8], depth: u32, opacities: &mut [u16]) -> Result<(), Damaged> {
    let bits = &mut Bits { bytes, position: 0 };
    let opaque = (1 << depth) - 1;
    let mut value = opaque;
    let mut filled = 0;
    while filled < opacities.len() {
        let change = alpha_change(bits, depth);
        let verdict = bits.check_within();
        let run = if verdict.is_ok() {
            value = (value + change) & opaque;
            alpha_run(bits)
        } else {
            opacities.len()
        };

        let end = opacities.len().min(filled + run);
        opacities[filled..end].fill((value * (0xffff / opaque)) as u16);
        filled = end;
        verdict?;
    }
    Ok(())
}

fn alpha_change(bits: &mut Bits, depth: u32) -> i32 {
    if bits.take(1) == 1 {
        return bits.take(depth) as i32;
    }
    let magnitude = bits.take(if depth == 16 { 6 } else { 3 }) as i32 + 1;
    if bits.take(1) == 1 { -magnitude } else { magnitude }
}

fn alpha_run(bits: &mut Bits) -> usize {
    if bits.take(1) == 1 {
        return 1;
    }
    let repeats = match bits.take(4) {
        0 => bits.take(11),
        few => few,
    };
    repeats as usize + 1
}
