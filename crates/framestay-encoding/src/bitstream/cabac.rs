//! The binary arithmetic coder (H.264, 9.3.4). HEVC has the same.

use super::cabac_tables::{AFTER_LESS_PROBABLE, LESS_PROBABLE_RANGES};
use crate::grid::Samples;

/// The bits of the coder's range.
const RANGE_BITS: u32 = 9;
/// So many bits gather above the range before they are moved to the output.
const MOST_PENDING: u32 = 32;

/// A context's next state after each value of a bin. A state is twice `pStateIdx`, plus `valMPS`.
const NEXT_STATES: [[u8; 2]; 128] = {
    let mut next = [[0; 2]; 128];
    let mut state = 0;
    while state < 128 {
        let index = state / 2;
        let likely = state % 2;
        let surer = if index < 62 { index + 1 } else { index };
        let likely_after_miss = if index == 0 { 1 - likely } else { likely };
        next[state][likely] = (2 * surer + likely) as u8;
        next[state][1 - likely] = 2 * AFTER_LESS_PROBABLE[index] + likely_after_miss as u8;
        state += 1;
    }
    next
};

/// Codes bins onto the end of a slice's header.
pub struct Cabac<const CONTEXTS: usize> {
    states: [u8; CONTEXTS],
    /// The bottom of the interval: a carry, the pending bits, and those within the range.
    low: u64,
    range: u32,
    pending: u32,
    bytes: Vec<u8>,
    bins: usize,
}

impl<const CONTEXTS: usize> Cabac<CONTEXTS> {
    /// A coder whose contexts begin from `start` at the slice's `qp`.
    pub fn new(header: Vec<u8>, start: &[(i8, i8); CONTEXTS], qp: u8) -> Self {
        let state = |(slope, offset): (i8, i8)| {
            let state =
                (((i32::from(slope) * i32::from(qp)) >> 4) + i32::from(offset)).clamp(1, 126);
            if state < 64 { 2 * (63 - state) as u8 } else { 2 * (state - 64) as u8 + 1 }
        };
        Self { states: start.map(state), low: 0, range: 510, pending: 0, bytes: header, bins: 0 }
    }

    /// Codes a bin with the probability of its `context`.
    #[inline]
    pub fn bin(&mut self, context: usize, bin: bool) {
        let state = usize::from(self.states[context] & 127);
        self.states[context] = NEXT_STATES[state][usize::from(bin)];

        let unlikely_range =
            u32::from(LESS_PROBABLE_RANGES[state / 2][(self.range >> 6 & 3) as usize]);
        let likely_range = self.range - unlikely_range;
        // Bins cannot be foreseen, so a branch here would be mispredicted all the time.
        let is_likely = usize::from(bin) == state % 2;
        self.low += u64::from(std::hint::select_unpredictable(is_likely, 0, likely_range));
        self.narrow(std::hint::select_unpredictable(is_likely, likely_range, unlikely_range));
    }

    /// Codes a bin whose values are equally likely.
    #[inline]
    pub fn bypass(&mut self, bin: bool) {
        self.fixed(bin.into(), 1);
    }

    /// Codes a `value` of so many `bits` in bypass bins. There can be up to sixteen.
    #[inline]
    pub fn fixed(&mut self, value: u32, bits: u32) {
        self.low = (self.low << bits) + u64::from(self.range) * u64::from(value);
        self.bins += bits as usize;
        self.advance(bits);
    }

    /// Codes `value` in bypass bins, as so many ones, which a zero ends unless they are the `most`.
    pub fn unary(&mut self, value: u32, most: u32) {
        for bin in 0..most.min(value + 1) {
            self.bypass(bin < value);
        }
    }

    /// Codes `value` in bypass bins, as an Exp-Golomb code of this `order` (9.3.2.3).
    pub fn exp_golomb(&mut self, mut value: u32, mut order: u32) {
        while value >= 1 << order {
            self.bypass(true);
            value -= 1 << order;
            order += 1;
        }
        self.bypass(false);
        self.fixed(value, order);
    }

    /// Codes a terminating bin that is zero.
    #[inline]
    pub fn go_on(&mut self) {
        self.narrow(self.range - 2);
    }

    /// Codes the terminating bin that ends the slice. Gives the bytes of the slice, which has so many `macroblocks`
    /// of this `depth`.
    pub fn finish(mut self, macroblocks: usize, depth: u32) -> Vec<u8> {
        self.low += u64::from(self.range - 2);
        self.narrow(2);

        // Two more bits are needed, and the second is also the bit that ends the payload.
        let stop_bit = 1 << (RANGE_BITS - 2);
        self.low = (self.low | stop_bit) & !(stop_bit - 1);
        let shift = (self.pending + 2).next_multiple_of(8) - self.pending;
        self.low <<= shift;
        self.pending += shift;
        self.write_pending();

        // A decoder need not take more bins than these bytes allow, so the rest is paid for with `cabac_zero_word`s of
        // three bytes each, once they are escaped (H.264, 7.4.2.10).
        let free_bins = macroblocks * size_of::<Samples>() * depth as usize / 32;
        let needed_bytes = (3 * self.bins.saturating_sub(free_bins)).div_ceil(32);
        let zero_words = needed_bytes.saturating_sub(self.bytes.len()).div_ceil(3);
        self.bytes.resize(self.bytes.len() + 2 * zero_words, 0);
        self.bytes
    }

    #[inline]
    fn narrow(&mut self, range: u32) {
        let shift = range.leading_zeros() - (u32::BITS - RANGE_BITS);
        self.range = range << shift;
        self.low <<= shift;
        self.bins += 1;
        self.advance(shift);
    }

    #[inline]
    fn advance(&mut self, shift: u32) {
        self.pending += shift;
        if self.pending >= MOST_PENDING {
            self.write_pending();
        }
    }

    #[cold]
    fn write_pending(&mut self) {
        if self.low >> (self.pending + RANGE_BITS) != 0 {
            for byte in self.bytes.iter_mut().rev() {
                *byte = byte.wrapping_add(1);
                if *byte != 0 {
                    break;
                }
            }
        }
        while self.pending >= 8 {
            self.pending -= 8;
            self.bytes.push((self.low >> (self.pending + RANGE_BITS)) as u8);
        }
        self.low &= (1 << (self.pending + RANGE_BITS)) - 1;
    }
}
