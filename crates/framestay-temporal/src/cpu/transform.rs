//! The orthonormal cosine transform of a tile.

use super::image::{Block, add_scaled};
use std::array::from_fn;
use std::f32::consts::PI;

pub struct Transform {
    /// A row for each frequency.
    basis: Block,
    transposed: Block,
}

impl Transform {
    pub fn new() -> Self {
        let entry = |frequency: usize, place: usize| match frequency {
            0 => 0.125f32.sqrt(),
            _ => 0.5 * (PI * frequency as f32 * (place as f32 + 0.5) / 8.0).cos(),
        };
        Self {
            basis: from_fn(|y| from_fn(|x| entry(y, x))),
            transposed: from_fn(|y| from_fn(|x| entry(x, y))),
        }
    }

    #[inline(always)]
    pub fn forward(&self, samples: &Block) -> Block {
        product(&product(&self.basis, samples), &self.transposed)
    }

    #[inline(always)]
    pub fn inverse(&self, coefficients: &Block) -> Block {
        product(&product(&self.transposed, coefficients), &self.basis)
    }
}

#[inline(always)]
fn product(left: &Block, right: &Block) -> Block {
    let mut result = Block::default();
    for (row, factors) in result.iter_mut().zip(left) {
        for (other, &factor) in right.iter().zip(factors) {
            add_scaled(row, other, factor);
        }
    }
    result
}
