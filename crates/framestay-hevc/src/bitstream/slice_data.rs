//! The units of a slice, and their coding units (H.265, 7.3.8.1 to 7.3.8.5).

use super::contexts::{
    CHROMA_MODE, HAS_LEVELS, IS_INTRA, LIKELY_MODE, MERGE, PART_MODE, SKIP, SPLIT,
};
use super::transform_tree::TransformTree;
use super::{Cabac, inter, sao};
use crate::intra_modes::likely_modes;
use crate::unit::{BLOCK_LOG, Node, SQUARE_LOG, SQUARES, UNIT_LOG, Unit, units_of};
use crate::vector_prediction::Neighbours;
use framestay_encoding::grid::Grid;
use framestay_encoding::picture::Picture;
use framestay_encoding::{Decisions, Format};

/// Writes one slice's data.
pub struct SliceWriter<'a> {
    cabac: &'a mut Cabac,
    format: &'a Format,
    grid: Grid,
    is_keyframe: bool,
    distances: [i32; 2],
    units: &'a [Unit],
    /// The levels of the units that are still to come.
    blocks: &'a [[i16; 16]],
    /// Whether each square of each unit has been skipped.
    skipped: Vec<[bool; SQUARES]>,
    /// The unit in hand.
    place: [usize; 2],
}

impl<'a> SliceWriter<'a> {
    pub fn new(
        cabac: &'a mut Cabac,
        format: &'a Format,
        picture: &Picture,
        decisions: &'a Decisions<Unit>,
    ) -> Self {
        Self {
            cabac,
            format,
            grid: units_of(format),
            is_keyframe: picture.lists() == 0,
            distances: picture.distances(),
            units: &decisions.units,
            blocks: &decisions.blocks,
            skipped: vec![[false; SQUARES]; decisions.units.len()],
            place: [0; 2],
        }
    }

    /// Writes all but the bin that ends the slice.
    pub fn write(mut self, planes_with_offsets: [bool; 2]) {
        for (place, unit) in self.grid.places().zip(self.units) {
            if place != [0; 2] {
                self.cabac.go_on();
            }
            self.place = place;
            let neighbours =
                [[-1, 0], [0, -1]].map(|step| Some(&self.units[self.grid.neighbour(place, step)?]));
            sao::write(self.cabac, unit, neighbours, planes_with_offsets, self.format.depth());

            let (blocks, later) = self.blocks.split_at(unit.coded().count_ones() as usize);
            self.blocks = later;
            self.write_tree(&mut TransformTree::new(unit, blocks, self.format), Node::ROOT);
        }
    }

    /// How many of the squares left of and above a `node` pass a `test`, which gets their unit's number and their own.
    fn count_neighbours(&self, node: Node, test: impl Fn(usize, usize) -> bool) -> usize {
        let [x, y] = node.corner();
        let neighbours =
            [[x - 1, y], [x, y - 1]].map(|block| node.neighbour(self.grid, self.place, block));
        neighbours.into_iter().flatten().filter(|&(unit, block)| test(unit, block / 4)).count()
    }

    fn write_tree(&mut self, tree: &mut TransformTree, node: Node) {
        let is_split = tree.unit.squares[node.square()].coding_log() < node.log;
        if node.log > SQUARE_LOG {
            let smaller = self.count_neighbours(node, |unit, square| {
                self.units[unit].squares[square].coding_log() < node.log
            });
            self.cabac.bin(SPLIT + smaller, is_split);
        }
        if is_split {
            for child in node.children() {
                self.write_tree(tree, child);
            }
        } else if tree.unit.is_intra(node.square()) {
            self.write_intra(tree, node);
        } else {
            self.write_inter(tree, node);
        }
    }

    fn write_skip_flag(&mut self, node: Node, is_skipped: bool) {
        let skipped = self.count_neighbours(node, |unit, square| self.skipped[unit][square]);
        self.cabac.bin(SKIP + skipped, is_skipped);
        self.skipped[self.grid.index(self.place)][node.squares()].fill(is_skipped);
    }

    fn write_inter(&mut self, tree: &mut TransformTree, node: Node) {
        let motion = tree.unit.motion[node.square()];
        let neighbours = Neighbours::of(self.units, self.grid, self.place, node);
        let merge_index = inter::merge_index(motion, &neighbours, self.distances);
        let has_levels = tree.unit.has_levels(node);
        let is_skipped = merge_index.is_some() && !has_levels;
        self.write_skip_flag(node, is_skipped);
        if !is_skipped {
            self.cabac.bin(IS_INTRA, false);
            self.cabac.bin(PART_MODE, true);
            self.cabac.bin(MERGE, merge_index.is_some());
        }

        if let Some(index) = merge_index {
            inter::write_merge_index(self.cabac, index);
        } else {
            inter::write_vectors(
                self.cabac,
                motion,
                &neighbours,
                self.distances,
                UNIT_LOG - node.log,
            );
            self.cabac.bin(HAS_LEVELS, has_levels);
        }
        if has_levels {
            tree.write(self.cabac, node);
        }
    }

    fn write_intra(&mut self, tree: &mut TransformTree, node: Node) {
        if !self.is_keyframe {
            self.write_skip_flag(node, false);
            self.cabac.bin(IS_INTRA, true);
        }
        let has_four_modes = tree.unit.squares[node.square()].transform_log() == BLOCK_LOG;
        if node.log == SQUARE_LOG {
            self.cabac.bin(PART_MODE, !has_four_modes);
        }
        if has_four_modes {
            self.write_modes(tree.unit, node.children());
        } else {
            self.write_modes(tree.unit, [node]);
        }
        self.cabac.bin(CHROMA_MODE, false); // As luma.
        tree.write(self.cabac, node);
    }

    fn write_modes<const COUNT: usize>(&mut self, unit: &Unit, nodes: [Node; COUNT]) {
        let modes = nodes.map(|node| {
            (unit.mode(node.first), likely_modes(self.units, self.grid, self.place, node))
        });
        for (mode, likely) in modes {
            self.cabac.bin(LIKELY_MODE, likely.contains(&mode));
        }
        for (mode, likely) in modes {
            if let Some(index) = likely.iter().position(|&other| other == mode) {
                self.cabac.unary(index as u32, 2);
            } else {
                let lower = likely.iter().filter(|&&other| other < mode).count();
                self.cabac.fixed((mode - lower) as u32, 5);
            }
        }
    }
}
