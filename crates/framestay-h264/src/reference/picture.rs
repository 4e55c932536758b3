//! The steps that code one picture, in the order of the kernels.

use super::intra_prediction::Surroundings;
use super::{Coded, Scene, inter, intra, search};
use crate::H264;
use crate::macroblock::{Levels, MAY_BE_INTRA, Macroblock};
use crate::tables::QPS;
use crate::tuning::QP_HYSTERESIS;
use framestay_encoding::Decisions;
use framestay_encoding::backend::Coding;
use framestay_encoding::fixed_point::ONE;
use framestay_encoding::grid::{BLOCKS, Samples};
use framestay_encoding::reference::tree;
use framestay_encoding::search_program::Sweep;

/// A picture in the making.
pub struct Draft {
    pub macroblocks: Vec<Macroblock>,
    levels: Vec<Levels>,
    /// As a decoder has them before deblocking.
    pub samples: Vec<Samples>,
    /// After the search, the eighths of a bit of each macroblock's motion. Then the cost that intra coding must
    /// beat, or zero where it is not to be tried.
    costs: Vec<i32>,
}

impl Draft {
    /// Gives each macroblock its QP, and the lookahead's motion to start from.
    pub fn prepare(scene: &Scene, coding: &Coding) -> Self {
        let mut macroblocks = Vec::new();
        let mut qp = 0;
        for (index, analysis) in scene.analyses.iter().enumerate() {
            let wanted =
                (coding.qp + tree::qp_offset::<H264>(analysis)).clamp(0, ONE * (QPS as i32 - 1));
            // A change of QP costs bits, so a small one is not made.
            if index % scene.grid.across == 0 || (wanted - ONE * qp).abs() > QP_HYSTERESIS {
                qp = (wanted + ONE / 2) / ONE;
            }

            let still_quadrants = scene
                .references
                .get(1)
                .map_or(0, |future| future.macroblocks[index].still_quadrants());
            let hint = if tree::may_be_intra(analysis) { MAY_BE_INTRA } else { 0 };
            macroblocks.push(Macroblock {
                qp: qp.max(analysis.finest_qp) as u8,
                flags: still_quadrants | hint,
                ..Macroblock::moving([scene.first_motion(index); 4])
            });
        }
        let count = macroblocks.len();
        Self {
            macroblocks,
            levels: vec![[[0; 16]; BLOCKS]; count],
            samples: vec![[0; 384]; count],
            costs: vec![i32::MAX; count],
        }
    }

    /// The macroblocks of one colour all see the picture as it was before their turn.
    pub fn search(&mut self, scene: &Scene, sweep: &Sweep) {
        for colour in 0..sweep.colours {
            let places = scene.grid.of_colour(colour, sweep.colours);
            let found: Vec<_> = places
                .map(|place| (place, search::search(scene, &self.macroblocks, place, sweep.steps)))
                .collect();
            for (place, (macroblock, bits)) in found {
                self.macroblocks[scene.grid.index(place)] = macroblock;
                self.costs[scene.grid.index(place)] = bits as i32;
            }
        }
    }

    pub fn code_inter(&mut self, scene: &Scene) {
        for (index, place) in scene.grid.places().enumerate() {
            let coded = inter::code(scene, place, self.macroblocks[index], self.costs[index]);
            let may_be_intra =
                coded.macroblock.flags & MAY_BE_INTRA != 0 && coded.macroblock.coded != 0;
            self.costs[index] = if may_be_intra { coded.cost } else { 0 };
            self.keep(index, coded);
        }
    }

    /// An intra macroblock needs its neighbours' final samples, so the picture's diagonals take turns. With fewer
    /// `rounds` than diagonals they start again from the first, and a macroblock that would then come before a
    /// neighbour that may still become intra stays inter.
    pub fn code_intra(&mut self, scene: &Scene, rounds: usize) {
        /// The neighbours, and by how many diagonals each comes earlier.
        const NEIGHBOURS: [([isize; 2], usize); 4] =
            [([-1, 0], 1), ([1, -1], 1), ([0, -1], 2), ([-1, -1], 3)];
        let grid = scene.grid;
        for round in 0..rounds {
            for place in grid.of_colour(round, rounds) {
                let index = grid.index(place);
                let is_undecided =
                    |step| grid.neighbour(place, step).is_some_and(|index| self.costs[index] != 0);
                if self.costs[index] == 0
                    || NEIGHBOURS
                        .iter()
                        .any(|&(step, earlier)| round < earlier && is_undecided(step))
                {
                    continue;
                }
                let surroundings = Surroundings { picture: &self.samples, grid, place };
                if let Some(coded) =
                    intra::code(scene, &surroundings, &self.macroblocks, self.costs[index])
                {
                    self.keep(index, coded);
                }
            }
        }
    }

    fn keep(&mut self, index: usize, coded: Coded) {
        self.macroblocks[index] = coded.macroblock;
        self.levels[index] = coded.levels;
        self.samples[index] = coded.samples;
    }

    /// What the bitstream needs. A macroblock that states no QP gets that of the last one that does.
    pub fn pack(&self) -> Decisions<Macroblock> {
        let mut decisions = Decisions { units: Vec::new(), blocks: Vec::new() };
        let mut qp = self.macroblocks[0].qp;
        for (macroblock, levels) in self.macroblocks.iter().zip(&self.levels) {
            if macroblock.states_qp() {
                qp = macroblock.qp;
            }
            decisions.units.push(Macroblock { qp, ..*macroblock });
            decisions.blocks.extend(
                (0..BLOCKS)
                    .filter(|block| macroblock.coded >> block & 1 != 0)
                    .map(|block| levels[block]),
            );
        }
        decisions
    }
}
