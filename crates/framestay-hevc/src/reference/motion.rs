//! Searching each macroblock, and choosing each unit's coding units from a pool of motions.

use super::picture::Draft;
use crate::tuning::{
    EXPLICIT_BITS, MERGE_BITS, MERGE_STEP_BITS, PROMISING_BITS, QUADRANTS_BITS, REFINING_BITS,
    SPLIT_BITS,
};
use crate::unit::{Node, SQUARE_LOG, SQUARES};
use crate::vector_prediction::{Neighbours, still_motion, temporal_motion};
use framestay_encoding::motion::{Motion, NO_MOTION, Shape, Vector};
use framestay_encoding::reference::distortion::{distortion, vector_bits};
use framestay_encoding::reference::planes::quadrant_of;
use framestay_encoding::reference::search::{Expected, Search, motion_bits};
use framestay_encoding::search_program::{RING, Step, Sweep};
use framestay_encoding::tuning::Weights;

/// The most motions in a pool.
const POOL: usize = 32;
/// No coding unit costs more, so that a cost and a place in the pool fit a word.
const MOST_COST: u32 = (1 << 27) - 1;

/// A motion, with its distortion in each square of a unit.
struct Measured {
    motion: Motion,
    distortions: [u32; SQUARES],
}

impl Draft<'_> {
    /// Gives each macroblock its best motion, with no regard to the syntax.
    pub fn search(&mut self, sweep: &Sweep) {
        for colour in 0..sweep.colours {
            for place in self.scene.grid.of_colour(colour, sweep.colours) {
                self.search_macroblock(place, sweep.steps);
            }
        }
    }

    fn search_macroblock(&mut self, place: [usize; 2], steps: &[Step]) {
        let scene = self.scene;
        let unit_place = place.map(|macroblocks| macroblocks / 2);
        let facts = self.facts(unit_place);
        let around = [[-1, 0], [0, -1], [1, -1]].map(|step| scene.grid.nearest(place, step));
        let predicted = [0, 1].map(|list| {
            Vector::median(around.map(|other| self.found[other][list].or(scene.seed(other, list))))
        });
        let skip = if scene.is_b() { predicted } else { [predicted[0], Vector::NONE] };
        let weights = Weights { knee: facts.knee, lambda: facts.lambda };
        let expected = Expected { predicted, skip: [skip; 4] };
        let mut search =
            Search::new(scene, place, |other| [self.found[other]; 4], weights, expected);
        search.run(steps);

        let whole = search.best_of(Shape::Whole, 0);
        let quadrants = [0, 1, 2, 3].map(|quadrant| search.best_of(Shape::Quadrants, quadrant));
        let quadrants_cost = quadrants.iter().map(|best| best.cost).sum::<u32>()
            + facts.lambda * QUADRANTS_BITS as u32;
        let chosen = if quadrants_cost < whole.cost { quadrants } else { [whole; 4] };

        self.found[scene.grid.index(place)] = whole.motion;
        let first = 8 * (place[1] % 2) + 4 * (place[0] % 2);
        self.units[self.grid.index(unit_place)].motion[first..][..4]
            .copy_from_slice(&chosen.map(|best| best.motion));
    }

    /// Lets each unit choose its coding units, in turns of so many `colours`.
    pub fn partition(&mut self, colours: usize, is_first_visit: bool) {
        for colour in 0..colours {
            for place in self.grid.of_colour(colour, colours) {
                let mut pool: Vec<Measured> = Vec::new();
                for motion in self.proposals(place, is_first_visit) {
                    if motion != NO_MOTION && pool.iter().all(|other| other.motion != motion) {
                        pool.push(self.measure(place, motion));
                    }
                }
                let lambda = self.facts(place).lambda;
                if is_first_visit {
                    self.refine(place, &mut pool, lambda);
                }
                self.choose(place, Node::ROOT, &pool, lambda);
            }
        }
    }

    /// The motion on the unit's left and above it, the temporal and still ones, what its macroblocks would like, and
    /// what it has.
    fn proposals(&self, place: [usize; 2], is_first_visit: bool) -> Vec<Motion> {
        let beside = |block| match Node::ROOT.neighbour(self.grid, place, block) {
            Some((unit, block)) => self.units[unit].motion[block / 4],
            None => NO_MOTION,
        };
        let temporal = |node| {
            let motion = temporal_motion(&self.units, self.grid, place, node);
            motion.map(|vector| {
                if vector.is_used() { self.scene.within_reach(vector.parts()) } else { vector }
            })
        };
        let mut proposals = Vec::new();
        proposals.extend((0..4).map(|row| beside([-1, 2 * row])));
        proposals.extend((-1..5).map(|column| beside([2 * column, -1])));
        proposals.push(temporal(Node::ROOT));
        proposals.push(still_motion(self.coding.picture.distances()));
        for (macroblock, node) in Node::ROOT.children().into_iter().enumerate() {
            let found =
                self.found[self.scene.grid.index(Self::macroblock_place(place, macroblock))];
            proposals.push(if is_first_visit { found } else { temporal(node) });
        }
        proposals.extend(self.units[self.grid.index(place)].motion);
        proposals
    }

    fn measure(&self, place: [usize; 2], motion: Motion) -> Measured {
        let knee = self.facts(place).knee;
        let distortions = std::array::from_fn(|square| {
            let place = Self::macroblock_place(place, square / 4);
            let source = quadrant_of(&self.scene.source[self.scene.grid.index(place)], square % 4);
            distortion(&source, &self.scene.predict_quadrant(place, square % 4, motion), knee)
        });
        Measured { motion, distortions }
    }

    /// Adds the rings around each vector of the motion that suits the whole unit best, while the `pool` has room.
    fn refine(&self, place: [usize; 2], pool: &mut Vec<Measured>, lambda: u32) {
        for list in 0..self.scene.references.len() {
            let total = |one: &&Measured| one.distortions.iter().sum::<u32>().min(MOST_COST);
            let best = pool.iter().min_by_key(total).expect("a pool has the still motion");
            let centre = best.motion;
            let is_worth_it = total(&best) > lambda * REFINING_BITS as u32;
            if !is_worth_it || !centre[list].is_used() || pool.len() + RING.len() > POOL {
                continue;
            }
            for step in RING {
                let mut motion = centre;
                motion[list] = self
                    .scene
                    .within_reach([0, 1].map(|axis| centre[list].parts()[axis] + step[axis]));
                pool.push(self.measure(place, motion));
            }
        }
    }

    /// The eighths of a bit that a coding unit's `motion` takes. The rare merge of two neighbours' vectors is not seen.
    fn price(&self, motion: Motion, neighbours: &Neighbours) -> u32 {
        let distances = self.coding.picture.distances();
        if let Some(index) = neighbours.merge_list().index_of(motion, still_motion(distances)) {
            return (MERGE_BITS + index as i32 * MERGE_STEP_BITS) as u32;
        }
        let nearer = |list: usize| {
            let [first, second] = neighbours.predictions(list, distances);
            if vector_bits(motion[list], second) < vector_bits(motion[list], first) {
                second
            } else {
                first
            }
        };
        EXPLICIT_BITS as u32 + motion_bits(motion, nearer)
    }

    /// Gives a `node` the cheapest motion of the `pool`, or splits it, and returns its cost.
    fn choose(&mut self, place: [usize; 2], node: Node, pool: &[Measured], lambda: u32) -> u32 {
        let neighbours = Neighbours::of(&self.units, self.grid, place, node);
        let bid = |one: &Measured| {
            let bits = self.price(one.motion, &neighbours);
            let cost = one.distortions[node.squares()].iter().sum::<u32>() + lambda * bits;
            (cost.min(MOST_COST), one.motion, bits)
        };
        let (cost, motion, bits) =
            pool.iter().map(bid).min_by_key(|bid| bid.0).expect("a pool has the still motion");

        let floor_of =
            |square: usize| pool.iter().map(|one| one.distortions[square]).fold(u32::MAX, u32::min);
        let floor: u32 = node.squares().map(floor_of).sum();
        if node.log > SQUARE_LOG && floor + lambda * (PROMISING_BITS as u32) < cost {
            let parts: u32 =
                node.children().map(|child| self.choose(place, child, pool, lambda)).iter().sum();
            let split_cost = parts + lambda * SPLIT_BITS as u32;
            if split_cost < cost {
                return split_cost;
            }
        }
        let index = self.grid.index(place);
        self.units[index].motion[node.squares()].fill(motion);
        self.motion_bits[index][node.squares()].fill(0);
        self.motion_bits[index][node.square()] = bits;
        cost
    }
}
