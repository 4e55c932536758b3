//! Coding what a prediction leaves of a macroblock, and adding it back as a decoder does.

use super::levels::{Quantised, quantise};
use super::transform::{Quantiser, both_ways, hadamard_2x2};
use crate::macroblock::Levels;
use crate::tables::{SCAN_4X4, chroma_qp};
use crate::tuning::{
    CHROMA_AC_BITS, CHROMA_BITS, LEVEL_LAMBDA, LUMA_AC_BITS, QUIET_COEFFICIENT, QUIET_MACROBLOCK,
};
use framestay_encoding::grid::{
    BLOCKS, CHROMA_STARTS, FIRST_CHROMA_BLOCK, Samples, block_at, block_place,
};
use framestay_encoding::reference::distortion::hadamard;

/// The index of a block's first sample, and the distance to its next row.
pub fn block_layout(block: usize) -> (usize, usize) {
    match block.checked_sub(FIRST_CHROMA_BLOCK) {
        Some(block) => (CHROMA_STARTS[block / 4] + (block & 2) * 16 + (block & 1) * 4, 8),
        None => (block_place(block)[1] * 64 + block_place(block)[0] * 4, 16),
    }
}

/// A bit for each block that has a level other than zero.
pub fn coded_blocks(levels: &Levels) -> u32 {
    (0..BLOCKS).map(|block| u32::from(levels[block] != [0; 16]) << block).sum()
}

/// The error of some blocks if none had levels, and what their levels gain.
#[derive(Clone, Copy, Default)]
pub struct Balance {
    pub error: i32,
    pub gain: i32,
}

impl Balance {
    pub fn cost(self) -> i32 {
        self.error - self.gain
    }

    pub fn plus(self, other: Self) -> Self {
        Self { error: self.error + other.error, gain: self.gain + other.gain }
    }

    /// The balance once `bits` eighths are paid for having any level. Without a gain, the levels are to be dropped.
    pub fn paying(self, bits: i32) -> Self {
        Self { error: self.error, gain: (self.gain - LEVEL_LAMBDA * bits).max(0) }
    }
}

impl<const COUNT: usize> From<Quantised<COUNT>> for Balance {
    fn from(quantised: Quantised<COUNT>) -> Self {
        Self { error: quantised.error, gain: quantised.gain }
    }
}

/// One way to code a macroblock. Its `samples` begin as the prediction, and end as what a decoder makes.
#[derive(Clone)]
pub struct Coder<'a> {
    pub source: &'a Samples,
    pub samples: Samples,
    pub levels: Levels,
    luma: Quantiser,
    chroma: Quantiser,
}

impl<'a> Coder<'a> {
    pub fn new(source: &'a Samples, prediction: Samples, qp: u8, damping: u32) -> Self {
        let luma = Quantiser::new(qp, damping);
        let chroma = Quantiser::new(chroma_qp(qp), damping);
        Self { source, samples: prediction, levels: [[0; 16]; BLOCKS], luma, chroma }
    }

    fn residual<const SIDE: usize>(&self, block: usize) -> [[i32; SIDE]; SIDE] {
        let (first, pitch) = block_layout(block);
        let at = |index: usize| i32::from(self.source[index]) - i32::from(self.samples[index]);
        std::array::from_fn(|y| std::array::from_fn(|x| at(first + y * pitch + x)))
    }

    fn add<const SIDE: usize>(&mut self, block: usize, residual: [[i32; SIDE]; SIDE]) {
        let (first, pitch) = block_layout(block);
        for (y, row) in residual.iter().enumerate() {
            for (sample, value) in self.samples[first + y * pitch..].iter_mut().zip(row) {
                *sample = (i32::from(*sample) + value).clamp(0, 255) as u8;
            }
        }
    }

    /// Whether so little is left that no transform would find levels worth their bits. This costs a tenth of trying.
    pub fn is_quiet(&self, knee: u32) -> bool {
        let excess =
            |coefficient: i32| (coefficient.abs() - knee as i32 * QUIET_COEFFICIENT / 16).max(0);
        let mut sum = 0;
        for first in (0..BLOCKS).step_by(4) {
            let blocks =
                [0, 1, 2, 3].map(|block| both_ways(self.residual(first + block), hadamard));
            sum += blocks
                .iter()
                .flat_map(|block| &block.as_flattened()[1..])
                .copied()
                .map(excess)
                .sum::<i32>();
            sum += hadamard_2x2(blocks.map(|block| block[0][0]))
                .map(|dc| excess(dc / 2))
                .iter()
                .sum::<i32>();
        }
        16 * sum < knee as i32 * QUIET_MACROBLOCK
    }

    pub fn quantise_4x4(&mut self, block: usize) -> Balance {
        let (coefficients, _) = self.luma.forward_4x4(self.residual(block));
        let quantised = quantise(coefficients);
        self.levels[block] = quantised.levels;
        quantised.into()
    }

    pub fn reconstruct_4x4(&mut self, block: usize) {
        self.add(block, self.luma.inverse_4x4(&self.levels[block], None));
    }

    pub fn quantise_8x8(&mut self, quadrant: usize) -> Balance {
        let quantised = quantise(self.luma.forward_8x8(self.residual(4 * quadrant)));
        self.levels[4 * quadrant..][..4].as_flattened_mut().copy_from_slice(&quantised.levels);
        quantised.into()
    }

    pub fn reconstruct_8x8(&mut self, quadrant: usize) {
        self.add(
            4 * quadrant,
            self.luma.inverse_8x8(self.levels[4 * quadrant..][..4].as_flattened()),
        );
    }

    /// Quantises all of some `blocks` but their DCs, which it returns. Having any level costs `bits` eighths.
    fn quantise_ac<const COUNT: usize>(
        &mut self,
        first: usize,
        quantiser: Quantiser,
        bits: i32,
    ) -> (Balance, [i32; COUNT]) {
        let mut balance = Balance::default();
        let mut dcs = [0; COUNT];
        for (block, dc) in (first..).zip(&mut dcs) {
            let mut coefficients;
            (coefficients, *dc) = quantiser.forward_4x4(self.residual(block));
            coefficients[0] = 0;
            let quantised = quantise(coefficients);
            self.levels[block] = quantised.levels;
            balance = balance.plus(quantised.into());
        }
        let balance = balance.paying(bits);
        if balance.gain == 0 {
            self.levels[first..][..COUNT].fill([0; 16]);
        }
        (balance, dcs)
    }

    /// Quantises luma with a second transform of its DCs.
    pub fn quantise_16x16(&mut self) -> Balance {
        let (balance, dcs) = self.quantise_ac::<16>(0, self.luma, LUMA_AC_BITS);
        let dcs = [0, 1, 2, 3].map(|y| [0, 1, 2, 3].map(|x| dcs[block_at([x, y])]));
        let quantised = quantise(self.luma.forward_luma_dcs(dcs));
        for (place, level) in SCAN_4X4.map(usize::from).into_iter().zip(quantised.levels) {
            self.levels[block_at([place % 4, place / 4])][0] = level;
        }
        balance.plus(quantised.into())
    }

    pub fn reconstruct_16x16(&mut self) {
        let levels =
            [0, 1, 2, 3].map(|y| [0, 1, 2, 3].map(|x| self.levels[block_at([x, y])][0].into()));
        let dcs = self.luma.inverse_luma_dcs(levels);
        for block in 0..FIRST_CHROMA_BLOCK {
            let [x, y] = block_place(block);
            self.add(block, self.luma.inverse_4x4(&self.levels[block], Some(dcs[y][x])));
        }
    }

    pub fn quantise_chroma(&mut self) -> Balance {
        let (mut balance, dcs) =
            self.quantise_ac::<8>(FIRST_CHROMA_BLOCK, self.chroma, CHROMA_AC_BITS);
        for (plane, &dcs) in dcs.as_chunks::<4>().0.iter().enumerate() {
            let quantised = quantise(self.chroma.forward_chroma_dcs(dcs));
            for (levels, level) in
                self.levels[FIRST_CHROMA_BLOCK + 4 * plane..].iter_mut().zip(quantised.levels)
            {
                levels[0] = level;
            }
            balance = balance.plus(quantised.into());
        }
        let balance = balance.paying(CHROMA_BITS);
        if balance.gain == 0 {
            self.levels[FIRST_CHROMA_BLOCK..].fill([0; 16]);
        }
        balance
    }

    pub fn reconstruct_chroma(&mut self) {
        for first in [FIRST_CHROMA_BLOCK, FIRST_CHROMA_BLOCK + 4] {
            let dcs = self
                .chroma
                .inverse_chroma_dcs([0, 1, 2, 3].map(|block| self.levels[first + block][0].into()));
            for (block, dc) in (first..).zip(dcs) {
                self.add(block, self.chroma.inverse_4x4(&self.levels[block], Some(dc)));
            }
        }
    }
}
