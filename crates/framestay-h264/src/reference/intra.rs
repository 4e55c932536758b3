//! Choosing and coding an intra macroblock.

use super::intra_prediction::{CHROMA_MODES, LUMA_MODES, Surroundings};
use super::residual::{Coder, block_layout, coded_blocks};
use super::{Coded, Scene};
use crate::intra_modes::MODES;
use crate::macroblock::{Kind, Macroblock, STILL_QUADRANTS, TRANSFORM_8X8, predicted_mode};
use crate::tuning::{
    CHROMA_DC_MODE_BITS, FEWEST_BITS_FOR_4X4, HOPELESS_SHARE, INTRA_4X4_BITS, INTRA_8X8_BITS,
    INTRA_16X16_BITS, INTRA_PENALTY_BITS, LEVEL_LAMBDA, OTHER_CHROMA_MODE_BITS, OTHER_MODE_BITS,
    PREDICTED_MODE_BITS,
};
use framestay_encoding::grid::{CHROMA_STARTS, Samples};
use framestay_encoding::motion::NO_MOTION;
use framestay_encoding::reference::distortion::{block_distortions, distortion};
use framestay_encoding::reference::planes::{Square, quadrant_of};
use framestay_encoding::tuning::Weights;

struct Intra<'a> {
    surroundings: &'a Surroundings<'a>,
    macroblocks: &'a [Macroblock],
    weights: Weights,
    /// With its chroma coded.
    macroblock: Macroblock,
    coder: Coder<'a>,
}

/// The best intra coding of the macroblock within its `surroundings`, if that costs less than `inter_cost`.
pub fn code(
    scene: &Scene,
    surroundings: &Surroundings,
    macroblocks: &[Macroblock],
    inter_cost: i32,
) -> Option<Coded> {
    let index = scene.grid.index(surroundings.place);
    let planned = macroblocks[index];
    let mut intra = Intra {
        surroundings,
        macroblocks,
        weights: Weights::at(planned.qp),
        macroblock: Macroblock {
            qp: planned.qp,
            flags: planned.flags & STILL_QUADRANTS,
            ..Macroblock::moving([NO_MOTION; 4])
        },
        coder: Coder::new(&scene.source[index], [0; 384], planned.qp, scene.damping),
    };
    let to_beat = inter_cost - LEVEL_LAMBDA * INTRA_PENALTY_BITS - intra.code_chroma();

    let cheaper = |one: Coded, other: Coded| if other.cost < one.cost { other } else { one };
    let mut best = cheaper(intra.code_whole(), intra.code_directional(Kind::Intra8x8));
    if best.cost >= LEVEL_LAMBDA * FEWEST_BITS_FOR_4X4 && best.cost / 16 * HOPELESS_SHARE <= to_beat
    {
        best = cheaper(best, intra.code_directional(Kind::Intra4x4));
    }
    (best.cost < to_beat).then_some(best)
}

/// The first of the `modes` with the least cost.
fn cheapest(modes: impl Iterator<Item = usize>, mut cost: impl FnMut(usize) -> u32) -> usize {
    modes.min_by_key(|&mode| cost(mode)).expect("DC is always possible")
}

fn finished(macroblock: Macroblock, coder: Coder, cost: i32) -> Coded {
    let macroblock = Macroblock { coded: coded_blocks(&coder.levels), ..macroblock };
    Coded { macroblock, levels: coder.levels, samples: coder.samples, cost }
}

impl Intra<'_> {
    fn code_chroma(&mut self) -> i32 {
        let square = |samples: &Samples, start: usize| -> Square {
            std::array::from_fn(|y| std::array::from_fn(|x| samples[start + 8 * y + x]))
        };
        let bits = |mode: usize| {
            if mode == 0 { CHROMA_DC_MODE_BITS as u32 } else { OTHER_CHROMA_MODE_BITS as u32 }
        };
        let modes = (0..4).filter(|&mode| self.surroundings.allows(CHROMA_MODES[mode]));
        let mode = cheapest(modes, |mode| {
            let mut prediction = [0; 384];
            self.surroundings.predict_chroma(CHROMA_MODES[mode], &mut prediction);
            let error = |start| {
                distortion(
                    &square(self.coder.source, start),
                    &square(&prediction, start),
                    self.weights.knee,
                )
            };
            CHROMA_STARTS.map(error).iter().sum::<u32>() + self.weights.lambda * bits(mode)
        });

        self.macroblock.chroma_mode = mode as u8;
        self.surroundings.predict_chroma(CHROMA_MODES[mode], &mut self.coder.samples);
        let balance = self.coder.quantise_chroma();
        self.coder.reconstruct_chroma();
        balance.cost() + LEVEL_LAMBDA * bits(mode) as i32
    }

    fn code_whole(&self) -> Coded {
        let mut coder = self.coder.clone();
        let modes = (0..4).filter(|&mode| self.surroundings.allows(LUMA_MODES[mode]));
        let mode = cheapest(modes, |mode| {
            self.surroundings.predict_luma(LUMA_MODES[mode], &mut coder.samples);
            let error = |quadrant| {
                distortion(
                    &quadrant_of(coder.source, quadrant),
                    &quadrant_of(&coder.samples, quadrant),
                    self.weights.knee,
                )
            };
            (0..4).map(error).sum()
        });

        self.surroundings.predict_luma(LUMA_MODES[mode], &mut coder.samples);
        let balance = coder.quantise_16x16();
        coder.reconstruct_16x16();
        let macroblock =
            Macroblock { kind: Kind::Intra16x16 as u8, modes: [mode as u32, 0], ..self.macroblock };
        finished(macroblock, coder, balance.cost() + LEVEL_LAMBDA * INTRA_16X16_BITS)
    }

    fn code_directional(&self, kind: Kind) -> Coded {
        let is_8x8 = kind == Kind::Intra8x8;
        let (side, blocks) = if is_8x8 { (8, 4) } else { (4, 1) };
        let transform = if is_8x8 { TRANSFORM_8X8 } else { 0 };
        let mut macroblock = Macroblock {
            kind: kind as u8,
            flags: self.macroblock.flags | transform,
            ..self.macroblock
        };
        let mut coder = self.coder.clone();
        let mut cost = LEVEL_LAMBDA * if is_8x8 { INTRA_8X8_BITS } else { INTRA_4X4_BITS };

        let Surroundings { grid, place, .. } = *self.surroundings;
        let [left, above] = [[-1, 0], [0, -1]]
            .map(|step| grid.neighbour(place, step).map(|index| &self.macroblocks[index]));
        for block in (0..16).step_by(blocks) {
            let edge = self.surroundings.edge(&coder.samples, block, side);
            let predicted = predicted_mode(&macroblock, left, above, block);
            let bits = |mode| {
                if mode == predicted { PREDICTED_MODE_BITS as u32 } else { OTHER_MODE_BITS as u32 }
            };
            let (first, _) = block_layout(block);
            let source: Square = std::array::from_fn(|y| {
                std::array::from_fn(|x| coder.source[first + y % side * 16 + x % side])
            });
            let mode = cheapest((0..MODES).filter(|&mode| edge.allows(mode)), |mode| {
                let errors = block_distortions(&source, &edge.predict(mode), self.weights.knee);
                errors[..blocks].iter().sum::<u32>() + self.weights.lambda * bits(mode)
            });

            for block in block..block + blocks {
                macroblock.modes[block / 8] |= (mode as u32) << (block % 8 * 4);
            }
            for (y, row) in edge.predict(mode)[..side].iter().enumerate() {
                coder.samples[first + 16 * y..][..side].copy_from_slice(&row[..side]);
            }
            cost += LEVEL_LAMBDA * bits(mode) as i32;
            if is_8x8 {
                cost += coder.quantise_8x8(block / 4).cost();
                coder.reconstruct_8x8(block / 4);
            } else {
                cost += coder.quantise_4x4(block).cost();
                coder.reconstruct_4x4(block);
            }
        }
        finished(macroblock, coder, cost)
    }
}
