//! The entropy codes of one component of a slice.

use crate::codebooks::{self, Codebook};

/// Bits, first into the top of each byte. The last byte is filled with zeros.
#[derive(Default)]
struct Bits {
    bytes: Vec<u8>,
    count: usize,
}

impl Bits {
    fn put(&mut self, value: u32, length: u32) {
        for bit in (0..length).rev() {
            self.bytes.resize(self.count / 8 + 1, 0);
            self.bytes[self.count / 8] |= ((value >> bit & 1) as u8) << (7 - self.count % 8);
            self.count += 1;
        }
    }

    fn put_code(&mut self, number: u32, Codebook { last, rice, golomb }: Codebook) {
        match number.checked_sub((last + 1) << rice) {
            None => {
                self.put(1, (number >> rice) + 1);
                self.put(number, rice);
            }
            Some(beyond) => {
                let value = beyond + (1 << golomb);
                self.put(0, last + 1 + value.ilog2() - golomb);
                self.put(value, value.ilog2() + 1);
            }
        }
    }
}

/// 0, -1, 1, -2 and so on become 0, 1, 2, 3.
fn folded(number: i32) -> u32 {
    2 * number.unsigned_abs() - u32::from(number < 0)
}

/// The code of the levels of each block, which are in the order of the scan.
pub fn levels(blocks: &[[i32; 64]]) -> Vec<u8> {
    let mut bits = Bits::default();
    bits.put_code(folded(blocks[0][0]), codebooks::FIRST_DC);
    let mut before = codebooks::DC_CHANGE_BEFORE_FIRST;
    for pair in blocks.windows(2) {
        let change = pair[1][0] - pair[0][0];
        let book = codebooks::for_dc_change(before);
        bits.put_code(folded(if before < 0 { -change } else { change }), book);
        before = change;
    }

    let mut run = 0;
    let mut last_run = codebooks::RUN_BEFORE_FIRST;
    let mut last_level = codebooks::LEVEL_BEFORE_FIRST;
    for level in (1..64).flat_map(|turn| blocks.iter().map(move |block| block[turn])) {
        if level == 0 {
            run += 1;
            continue;
        }
        bits.put_code(run, codebooks::for_run(last_run));
        bits.put_code(level.unsigned_abs() - 1, codebooks::for_level(last_level));
        bits.put(u32::from(level < 0), 1);
        (run, last_run, last_level) = (0, run, level.unsigned_abs());
    }
    bits.bytes
}

/// The code of 16-bit alpha values, as runs of equal ones.
pub fn alpha(values: &[u16]) -> Vec<u8> {
    let mut bits = Bits::default();
    let mut before = u16::MAX;
    for run in values.chunk_by(|one, next| one == next) {
        let change = run[0].wrapping_sub(before) as i16;
        match u32::from(change.unsigned_abs()) {
            small @ 1..=64 => bits.put((small - 1) << 1 | u32::from(change < 0), 8),
            _ => bits.put(1 << 16 | u32::from(change as u16), 17),
        }
        match run.len() as u32 - 1 {
            0 => bits.put(1, 1),
            repeats @ ..16 => bits.put(repeats, 5),
            repeats => bits.put(repeats, 16),
        }
        before = run[0];
    }
    bits.bytes
}
