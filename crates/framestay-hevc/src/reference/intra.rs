//! Choosing intra modes, and coding the intra blocks in their turns.

use super::intra_prediction::Edge;
use super::picture::Draft;
use super::planes::{Planes, block_of};
use crate::intra_modes::{DC, HORIZONTAL, MODES, PLANAR, VERTICAL, likely_modes};
use crate::tuning::{
    FIRST_MODE_BITS, KEYFRAME_GUESSES, LIKELY_MODE_BITS, OTHER_GUESSES, OTHER_MODE_BITS,
    SMOOTH_MODE_BITS,
};
use crate::unit::Node;
use framestay_encoding::reference::distortion::error_cost;

impl Draft<'_> {
    /// The edge of one `plane` of a `node` of the unit at `place`, in a `picture`.
    pub fn edge(&self, picture: &Planes, place: [usize; 2], node: Node, plane: usize) -> Edge {
        Edge::of(picture, self.scene.format.depth(), self.grid, place, node, plane)
    }

    /// Whether all that a `node` would be predicted from is decoded in an earlier turn. The unit on the left comes one
    /// diagonal earlier, the one above two, and the one above that on the left three.
    pub fn has_neighbours_in_time(&self, place: [usize; 2], node: Node) -> bool {
        let turn = (place[0] + 2 * place[1]) % self.coding.intra_rounds;
        let [left, above] =
            [0, 1].map(|axis| usize::from(node.corner()[axis] == 0 && place[axis] > 0));
        turn >= left + 2 * above
    }

    /// The cost of the error that a `mode` leaves within an `edge`, and of so many eighths of a bit.
    fn mode_cost(&self, place: [usize; 2], edge: &Edge, mode: usize, bits: i32) -> u32 {
        let facts = self.facts(place);
        let extra_bits = self.scene.format.depth() - 8;
        let residual = self.source.residual(edge.area, &edge.predict(mode));
        let block_cost = |block| {
            error_cost(block_of(&residual, edge.area.log, block), facts.knee << extra_bits)
                >> (2 * extra_bits)
        };
        (0..residual.len() / 16).map(block_cost).sum::<u32>() + facts.lambda * bits as u32
    }

    /// A good mode for a `node` whose neighbours are the source's: the best of the plainest four, and of those
    /// nearer and nearer to the best angle.
    pub fn guess_mode(&self, place: [usize; 2], node: Node) -> usize {
        let edge = self.edge(&self.source, place, node, 0);
        let bid = |mode: usize| {
            (self.mode_cost(place, &edge, mode, if mode > DC { SMOOTH_MODE_BITS } else { 0 }), mode)
        };
        let mut angular = bid(HORIZONTAL).min(bid(VERTICAL));
        let guesses =
            if self.scene.references.is_empty() { KEYFRAME_GUESSES } else { OTHER_GUESSES };
        for guess in 1..guesses {
            let step = 16 >> (2 * guess);
            let near = [-2, -1, 1, 2]
                .map(|steps| angular.1.saturating_add_signed(steps * step).clamp(2, MODES - 1));
            angular = near.map(bid).into_iter().fold(angular, Ord::min);
        }
        bid(PLANAR).min(bid(DC)).min(angular).1
    }

    /// Codes all intra blocks, each with the best mode for its decoded neighbours.
    pub fn code_intra(&mut self) {
        let rounds = self.coding.intra_rounds;
        let grid = self.grid;
        for place in (0..rounds).flat_map(|round| grid.of_colour(round, rounds)) {
            let index = grid.index(place);
            for (node, plane) in self.transforms_of(index) {
                if !self.units[index].is_intra(node.square()) {
                    continue;
                }
                let edge = self.edge(&self.decoded, place, node, plane);
                if plane == 0 {
                    let mode = self.best_mode(place, node, &edge);
                    self.units[index].set_mode(node, mode);
                }
                self.code_transform(
                    place,
                    node,
                    plane,
                    &edge.predict(self.units[index].mode(node.first)),
                );
            }
        }
    }

    fn best_mode(&self, place: [usize; 2], node: Node, edge: &Edge) -> usize {
        let likely = likely_modes(&self.units, self.grid, place, node);
        let cost = |&mode: &usize| {
            let bits = match likely.iter().position(|&other| other == mode) {
                Some(0) => FIRST_MODE_BITS,
                Some(_) => LIKELY_MODE_BITS,
                None => OTHER_MODE_BITS,
            };
            self.mode_cost(place, edge, mode, bits)
        };
        (0..MODES).min_by_key(cost).unwrap_or(PLANAR)
    }
}
