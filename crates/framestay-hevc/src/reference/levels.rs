//! Choosing a transform's levels by what they gain against what they cost.
//!
//! Coefficients are measured in 64ths of the quantiser's step, so these choices are the same at every QP.

use crate::tables::Scan;
use crate::tuning::{
    BLOCK_BITS, EMPTY_BLOCK_BITS, HIDING_ONE_BITS, HIDING_STEP_BITS, LAST_BITS, LAST_OCTAVE_BITS,
    LEVEL_OCTAVE_BITS, LIKELY_SIZE, ONE_BITS, ONE_SLOPE, ZERO_BITS, ZERO_SLOPE,
};
use crate::unit::{BLOCK_LOG, z_number};
use framestay_encoding::fixed_point::log2;

/// A quantiser's step.
const STEP: i32 = 64;
/// No coefficient counts as more error than this. One so large is always coded.
const LARGEST_ERROR: i32 = 7 * STEP;
/// A transform's gain is rounded down to a multiple of this, so that it fits a word with a block's number.
const GAIN_UNIT: i32 = 16;

/// A transform's levels.
pub struct Quantised {
    /// For each block, in Z order.
    pub levels: Vec<[i32; 16]>,
    /// The squared error if no level were coded.
    pub error: u32,
    /// What the levels take off that, less the worth of their bits. Without levels it is zero.
    pub gain: u32,
}

/// A block's levels, before it is known where its transform ends.
struct Block {
    levels: [i32; 16],
    error: i32,
    /// What all its levels gain.
    gain: i32,
    /// How many of them are best kept if it is the last, and what those gain.
    length: usize,
    last_gain: i32,
}

fn position_of(scan: Scan, number: usize) -> usize {
    scan.position(4, [number % 4, number / 4])
}

fn choose_levels(coefficients: &[i32; 16], lambda: i32) -> Block {
    let density =
        coefficients.iter().filter(|coefficient| coefficient.abs() >= LIKELY_SIZE).count().min(8)
            as i32;
    let zero_bits = ZERO_BITS + ((density * ZERO_SLOPE) >> 2);
    let one_bits = ONE_BITS - ((density * ONE_SLOPE) >> 2);

    let mut block = Block { levels: [0; 16], error: 0, gain: 0, length: 0, last_gain: 0 };
    for (position, &[x, y]) in Scan::Diagonal.places(BLOCK_LOG).iter().enumerate() {
        let number = usize::from(4 * y + x);
        let size = coefficients[number].abs();
        let cost = |level: i32| {
            let bits = if level == 0 {
                zero_bits
            } else {
                one_bits + ((LEVEL_OCTAVE_BITS * log2(level as u32)) >> 8)
            };
            (size - STEP * level).pow(2) + lambda * bits
        };
        let nearest = (size + STEP / 2) / STEP;
        let lower = (nearest - 1).max(0);
        let level = if cost(nearest) < cost(lower) { nearest } else { lower };

        let error = size.min(LARGEST_ERROR).pow(2);
        block.levels[number] = level * coefficients[number].signum();
        block.error += error;
        block.gain += error - cost(level);
        if block.gain > block.last_gain {
            block.last_gain = block.gain;
            block.length = position + 1;
        }
    }
    block
}

/// The levels for the `coefficients` of each block of a transform, where an eighth of a bit is worth `lambda`.
/// Whatever the transform's scan, it ends along the diagonal one.
pub fn quantise(coefficients: &[[i32; 16]], lambda: i32) -> Quantised {
    let blocks: Vec<_> = coefficients.iter().map(|block| choose_levels(block, lambda)).collect();
    let places = Scan::Diagonal.places(blocks.len().ilog2() as usize / 2);
    let numbers: Vec<_> = places.iter().map(|place| z_number(place.map(usize::from))).collect();

    let mut levels = vec![[0; 16]; blocks.len()];
    let mut earlier_gain = 0;
    let mut best = (0, 0);
    for (order, &number) in numbers.iter().enumerate() {
        let block = &blocks[number];
        if block.length > 0 {
            let last_bits =
                LAST_BITS + ((LAST_OCTAVE_BITS * log2((16 * order + block.length) as u32)) >> 8);
            best = best
                .max(((earlier_gain + block.last_gain - lambda * last_bits) / GAIN_UNIT, order));
        }

        // The first block has no flag that could leave it out.
        let coded_gain = if order == 0 { block.gain } else { block.gain - lambda * BLOCK_BITS };
        if order == 0 || coded_gain > -lambda * EMPTY_BLOCK_BITS {
            levels[number] = block.levels;
            earlier_gain += coded_gain;
        } else {
            earlier_gain -= lambda * EMPTY_BLOCK_BITS;
        }
    }

    let (gain, last) = best;
    let first_empty = if gain > 0 { last } else { 0 };
    for &number in &numbers[first_empty..] {
        levels[number] = [0; 16];
    }
    if gain > 0 {
        let block = &blocks[numbers[last]];
        let is_kept = |number| position_of(Scan::Diagonal, number) < block.length;
        levels[numbers[last]] =
            std::array::from_fn(|number| if is_kept(number) { block.levels[number] } else { 0 });
    }
    let error = blocks.iter().map(|block| block.error as u32).sum();
    Quantised { levels, error, gain: (gain * GAIN_UNIT) as u32 }
}

/// Changes the level that it costs least to, if the parity of a block's `levels` must give the first one's sign and does not.
pub fn hide_sign(levels: &mut [i32; 16], coefficients: &[i32; 16], scan: Scan, lambda: i32) {
    let used = (0..16)
        .filter(|&number| levels[number] != 0)
        .map(|number| (position_of(scan, number), number));
    let (Some((first, first_number)), Some((last, _))) = (used.clone().min(), used.max()) else {
        return;
    };
    let is_odd = levels.iter().sum::<i32>() % 2 != 0;
    if last - first <= 3 || is_odd == (levels[first_number] < 0) {
        return;
    }

    // The first and the last stay where they are.
    let mut best = (i32::MAX, 0, 0, 0);
    for number in 0..16 {
        let position = position_of(scan, number);
        let level = levels[number].abs();
        let excess = (coefficients[number].abs() - STEP * level).min(LARGEST_ERROR);
        let step_cost =
            |from: i32| lambda * if from == 0 { HIDING_ONE_BITS } else { HIDING_STEP_BITS };
        if (first..=last).contains(&position) {
            best = best.min((step_cost(level) - 2 * STEP * excess, position, 1, number));
        }
        if level > i32::from(position == first || position == last) {
            best = best.min((2 * STEP * excess - step_cost(level - 1), position, -1, number));
        }
    }
    let (_, _, change, number) = best;
    levels[number] += if coefficients[number] < 0 { -change } else { change };
}
