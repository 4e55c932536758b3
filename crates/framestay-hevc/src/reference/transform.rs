//! From a residual to coefficients, and from levels back (H.265, 8.6.2 to 8.6.4).

use super::planes::{block_of, index_in};
use crate::tables::{Quantiser, SINE_TRANSFORM, cosine};
use crate::unit::BLOCK_LOG;

/// The largest size of a coefficient, in 64ths of a step. Its level can still grow by one.
const LARGEST_SIZE: i32 = 64 * (i16::MAX as i32 - 1);

/// One transform of one plane, with its quantiser.
#[derive(Clone, Copy)]
pub struct Transform {
    /// The logarithm of its side.
    pub log: usize,
    pub is_intra_luma: bool,
    pub depth: u32,
    pub quantiser: Quantiser,
}

impl Transform {
    fn weight(self, frequency: usize, sample: usize) -> i32 {
        if self.is_intra_luma && self.log == BLOCK_LOG {
            SINE_TRANSFORM[frequency][sample]
        } else {
            cosine(self.log, frequency, sample)
        }
    }

    /// Transforms each column of the `values` into a row.
    fn pass(self, values: &[i32], weight: impl Fn(usize, usize) -> i32, shift: u32) -> Vec<i32> {
        let side = 1 << self.log;
        let mut sums = vec![1 << (shift - 1); side * side];
        for (from, row) in values.chunks(side).enumerate() {
            let weights: Vec<_> = (0..side).map(|to| weight(from, to)).collect();
            for (value, sums) in row.iter().zip(sums.chunks_mut(side)) {
                for (sum, weight) in sums.iter_mut().zip(&weights) {
                    *sum += value * weight;
                }
            }
        }
        sums.into_iter().map(|sum: i32| saturated(sum >> shift)).collect()
    }

    /// The coefficients of each block of a `residual`, in 64ths of a step and halved so often as `damping` says.
    pub fn forward(self, residual: &[i32], damping: u32) -> Vec<[i32; 16]> {
        let log = self.log as u32;
        let weight = |sample, frequency| self.weight(frequency, sample);
        let half_way = self.pass(residual, weight, log + self.depth - 9);
        let coefficients = self.pass(&half_way, weight, log + 6);

        let shift = self.quantiser.forward_shift - log;
        let in_steps = |coefficient: i32| {
            let size = (coefficient.abs() * self.quantiser.forward + (1 << (shift - 1))) >> shift;
            coefficient.signum() * (size >> damping).min(LARGEST_SIZE)
        };
        (0..residual.len() / 16)
            .map(|block| block_of(&coefficients, self.log, block).map(in_steps))
            .collect()
    }

    /// The residual that a decoder makes of each block's `levels`.
    pub fn inverse(self, levels: &[[i32; 16]]) -> Vec<i32> {
        let shift = self.depth + self.log as u32 - 5;
        let mut coefficients = vec![0; 16 * levels.len()];
        for (index, level) in levels.as_flattened().iter().enumerate() {
            let scaled = (level * self.quantiser.inverse + (1 << (shift - 1))) >> shift;
            coefficients[index_in(self.log, index / 16, index % 16)] = saturated(scaled);
        }
        let weight = |frequency, sample| self.weight(frequency, sample);
        self.pass(&self.pass(&coefficients, weight, 7), weight, 20 - self.depth)
    }
}

fn saturated(value: i32) -> i32 {
    value.clamp(i16::MIN.into(), i16::MAX.into())
}
