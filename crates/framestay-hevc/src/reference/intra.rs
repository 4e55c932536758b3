//! Choosing intra modes, and coding the intra blocks in their turns.

use super::intra_prediction::Edge;
use super::picture::Draft;
use super::planes::{Planes, block_of};
use crate::intra_modes::{DC, MODES, PLANAR, likely_modes};
use crate::tuning::{FIRST_MODE_BITS, LIKELY_MODE_BITS, OTHER_MODE_BITS, SMOOTH_MODE_BITS};
use crate::unit::Node;
use framestay_encoding::reference::distortion::error_cost;

/// The modes that a guess begins with.
const FIRST_GUESSES: [usize; 12] = [PLANAR, DC, 2, 6, 10, 14, 18, 22, 26, 30, 34, 34];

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

    /// A good mode for a `node` whose neighbours are the source's: the best of every fourth, and then of those near it.
    pub fn guess_mode(&self, place: [usize; 2], node: Node) -> usize {
        let edge = self.edge(&self.source, place, node, 0);
        let bid = |mode: usize| {
            (self.mode_cost(place, &edge, mode, if mode > DC { SMOOTH_MODE_BITS } else { 0 }), mode)
        };
        let bids = FIRST_GUESSES.map(bid);
        let (_, angular) = bids[2..].iter().copied().fold(bids[2], Ord::min);
        let near =
            [-2, -1, 1, 2].map(|step| bid(angular.saturating_add_signed(step).clamp(2, MODES - 1)));
        bids.into_iter().chain(near).fold(bids[0], Ord::min).1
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
