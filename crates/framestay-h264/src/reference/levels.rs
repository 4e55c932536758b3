//! Choosing a block's levels by what they gain against what they cost.
//!
//! Coefficients are measured in 64ths of the quantiser's step, so these choices are the same at every QP.

use crate::tuning::{
    BLOCK_BITS_2X2, BLOCK_BITS_4X4, BLOCK_BITS_8X8, LEVEL_LAMBDA, LEVEL_OCTAVE_BITS, ONE_BITS_2X2,
    ONE_BITS_4X4, ONE_BITS_8X8, ZERO_BITS_2X2, ZERO_BITS_4X4, ZERO_BITS_8X8,
};
use framestay_encoding::fixed_point::{ONE, log2};

/// A quantiser's step.
const STEP: i32 = 64;
/// No coefficient counts as more error than this. One so large is always coded.
const LARGEST_ERROR: i32 = 7 * STEP;

/// Eighths of a bit for a zero, for a one, and for a block that has levels.
struct Prices {
    zero: i32,
    one: i32,
    block: i32,
}

fn prices(count: usize) -> Prices {
    match count {
        64 => Prices { zero: ZERO_BITS_8X8, one: ONE_BITS_8X8, block: BLOCK_BITS_8X8 },
        16 => Prices { zero: ZERO_BITS_4X4, one: ONE_BITS_4X4, block: BLOCK_BITS_4X4 },
        _ => Prices { zero: ZERO_BITS_2X2, one: ONE_BITS_2X2, block: BLOCK_BITS_2X2 },
    }
}

/// A block's levels in the order of the scan.
#[derive(Clone, Copy)]
pub struct Quantised<const COUNT: usize> {
    pub levels: [i16; COUNT],
    /// The squared error if no level were coded.
    pub error: i32,
    /// What the levels take off that, less the worth of their bits. Without levels it is zero.
    pub gain: i32,
}

/// The levels for `coefficients`, which are in the order of the scan.
pub fn quantise<const COUNT: usize>(coefficients: [i32; COUNT]) -> Quantised<COUNT> {
    let prices = prices(COUNT);
    let mut quantised = Quantised { levels: [0; COUNT], error: 0, gain: 0 };
    let mut gain = -LEVEL_LAMBDA * prices.block;
    let mut length = 0;
    for (position, coefficient) in coefficients.into_iter().enumerate() {
        let size = coefficient.abs();
        let error = size.min(LARGEST_ERROR).pow(2);
        let cost = |level: i32| match level {
            0 => error + LEVEL_LAMBDA * prices.zero,
            1 => (size - STEP).pow(2) + LEVEL_LAMBDA * prices.one,
            _ => {
                (size - STEP * level).pow(2)
                    + LEVEL_LAMBDA * (prices.one + LEVEL_OCTAVE_BITS * log2(level as u32) / ONE)
            }
        };
        let nearest = (size + STEP / 2) / STEP;
        let lower = (nearest - 1).max(0);
        let level = if cost(nearest) < cost(lower) { nearest } else { lower };

        quantised.levels[position] = (level * coefficient.signum()) as i16;
        quantised.error += error;
        gain += error - cost(level);
        // The block ends at whichever level leaves the most gain.
        if gain > quantised.gain {
            quantised.gain = gain;
            length = position + 1;
        }
    }
    quantised.levels[length..].fill(0);
    quantised
}
