//! Trying each size of transform in a unit, and coding those that its tree then has.

use super::inter_prediction;
use super::levels::{Quantised, hide_sign, quantise};
use super::picture::Draft;
use super::planes::Area;
use super::transform::Transform;
use super::tree_choice::{Kind, NEVER, Trial, Trials, choose_tree, worth};
use crate::tables::Scan;
use crate::tuning::{
    INTRA_4X4_BITS, INTRA_BITS, INTRA_LEVEL_LAMBDA, INTRA_PENALTY_BITS, INTRA_WORTH_BITS,
    LEVEL_LAMBDA, LOUD_BLOCK, OPEN_LOOP_SHARE, SMALL_INTRA_BITS,
};
use crate::unit::{BLOCK_LOG, Node, SQUARE_LOG, SQUARES, UNIT_LOG};
use framestay_encoding::motion::NO_MOTION;
use framestay_encoding::reference::tree::may_be_intra;

/// The nodes that are transformed in each plane of the node that a trial is summed for.
pub fn transforms_in(node: Node, log: usize) -> Vec<(Node, usize)> {
    let luma = if log < node.log { node.children().to_vec() } else { vec![node] };
    let chroma = [(luma[0], 1), (luma[0], 2)];
    luma.into_iter().map(|node| (node, 0)).chain(chroma).collect()
}

impl Draft<'_> {
    /// Chooses the tree of the unit at `place`, and codes all of it that is inter.
    pub fn code_unit(&mut self, place: [usize; 2]) {
        let index = self.grid.index(place);
        let mut trials =
            [[Trial { error: NEVER, inter: NEVER, intra: NEVER }; SQUARES]; UNIT_LOG + 1];
        let is_keyframe = self.scene.references.is_empty();
        let mut may_gain = true;
        if !is_keyframe {
            let is_loud = self.predict_inter(place);
            may_gain = self.try_inter(place, is_loud, &mut trials)
                && self.analyses(place).into_iter().any(may_be_intra);
        }
        if may_gain {
            self.try_intra(place, &mut trials);
        }

        let squares = choose_tree(Node::ROOT, &trials, &self.motion_bits[index]).squares;
        for (number, &(kind, square)) in squares.iter().enumerate() {
            self.units[index].squares[number] = square;
            if kind == Kind::Intra {
                self.units[index].motion[number] = NO_MOTION;
            }
        }
        for (node, plane) in self.transforms_of(index) {
            if squares[node.square()].0 == Kind::Inter {
                let prediction = self.decoded.read(Area::of(place, node, plane));
                self.code_transform(place, node, plane, &prediction);
            }
        }
    }

    /// The node and the plane of each transform of the unit with this `index`, in the order of decoding.
    pub fn transforms_of(&self, index: usize) -> Vec<(Node, usize)> {
        let mut transforms = Vec::new();
        let mut square = 0;
        while square < SQUARES {
            let log = self.units[index].squares[square].transform_log();
            let node = Node { first: 4 * square, log: log.max(SQUARE_LOG) };
            transforms.extend(transforms_in(node, log));
            square = node.squares().end;
        }
        transforms
    }

    /// Puts the unit's prediction among the decoded samples, and says whether any block of it has a large error.
    fn predict_inter(&mut self, place: [usize; 2]) -> bool {
        let knee = self.facts(place).knee;
        let mut is_loud = false;
        for square in Node::all(SQUARE_LOG) {
            let motion = self.units[self.grid.index(place)].motion[square.square()];
            for (node, plane) in transforms_in(square, BLOCK_LOG) {
                let area = Area::of(place, node, plane);
                self.decoded.write(area, &inter_prediction::predict(self.scene, area, motion));
                let residual = self.source.residual(area, &self.decoded.read(area));
                let error = residual.iter().map(|error| error.pow(2) as u32).sum::<u32>()
                    >> (2 * (self.scene.format.depth() - 8));
                // The knee stands for three steps.
                is_loud |= 9 * 16 * error > LOUD_BLOCK as u32 * knee * knee;
            }
        }
        is_loud
    }

    fn is_uniform(&self, index: usize, node: Node) -> bool {
        let motion = &self.units[index].motion[node.squares()];
        motion.iter().all(|&other| other == motion[0])
    }

    /// Tries smaller and smaller transforms, for as long as they may gain anything. Says whether any gained much.
    fn try_inter(&self, place: [usize; 2], is_loud: bool, trials: &mut Trials) -> bool {
        let index = self.grid.index(place);
        let mut has_gained = false;
        for log in (BLOCK_LOG..=UNIT_LOG).rev() {
            let mut must_go_on = is_loud && log > SQUARE_LOG;
            for node in Node::all(log.max(SQUARE_LOG)) {
                if !self.is_uniform(index, node) {
                    must_go_on = true;
                    continue;
                }
                let trial = &mut trials[log][node.square()];
                [trial.error, trial.inter] = [0; 2];
                for (node, plane) in transforms_in(node, log) {
                    let prediction = self.decoded.read(Area::of(place, node, plane));
                    let quantised = self.try_transform(place, node, plane, &prediction, false);
                    trial.error += quantised.error;
                    trial.inter += quantised.error - quantised.gain;
                    has_gained |= quantised.gain > worth(INTRA_WORTH_BITS);
                }
                must_go_on |= trial.inter < trial.error;
            }
            if !must_go_on {
                break;
            }
        }
        has_gained
    }

    /// Tries each size of intra block, predicted from the source.
    fn try_intra(&self, place: [usize; 2], trials: &mut Trials) {
        let smallest = if self.scene.is_b() { SQUARE_LOG } else { BLOCK_LOG };
        for (log, trials) in trials.iter_mut().enumerate().skip(smallest) {
            for node in Node::all(log.max(SQUARE_LOG))
                .filter(|&node| self.has_neighbours_in_time(place, node))
            {
                let mut cost = 0;
                for (node, plane) in transforms_in(node, log) {
                    let prediction = self
                        .edge(&self.source, place, node, plane)
                        .predict(self.guess_mode(place, node));
                    let quantised = self.try_transform(place, node, plane, &prediction, true);
                    cost += quantised.error - quantised.gain;
                }
                let bits = if log == BLOCK_LOG { INTRA_4X4_BITS } else { INTRA_BITS };
                let halvings = UNIT_LOG - log;
                let penalty = if self.scene.references.is_empty() {
                    0
                } else {
                    INTRA_PENALTY_BITS + (SMALL_INTRA_BITS << halvings) / 2
                };
                let open_loop = cost / 256 * OPEN_LOOP_SHARE as u32 * halvings as u32;
                trials[node.square()].intra = cost + open_loop + worth(bits + penalty);
            }
        }
    }

    fn transform(&self, place: [usize; 2], area: Area, is_intra: bool) -> Transform {
        Transform {
            log: area.log,
            is_intra_luma: is_intra && area.plane == 0,
            depth: self.scene.format.depth(),
            quantiser: self.facts(place).quantisers[area.plane.min(1)],
        }
    }

    fn try_transform(
        &self,
        place: [usize; 2],
        node: Node,
        plane: usize,
        prediction: &[i32],
        is_intra: bool,
    ) -> Quantised {
        let area = Area::of(place, node, plane);
        let residual = self.source.residual(area, prediction);
        quantise(
            &self.transform(place, area, is_intra).forward(&residual, self.scene.damping),
            LEVEL_LAMBDA,
        )
    }

    /// Gives one `plane` of a `node` its levels, and decodes it.
    pub fn code_transform(
        &mut self,
        place: [usize; 2],
        node: Node,
        plane: usize,
        prediction: &[i32],
    ) {
        let index = self.grid.index(place);
        let area = Area::of(place, node, plane);
        let is_intra = self.units[index].is_intra(node.square());
        let transform = self.transform(place, area, is_intra);
        let (scan, lambda) = if is_intra {
            (
                Scan::of_intra(plane, area.log, self.units[index].mode(node.first)),
                INTRA_LEVEL_LAMBDA,
            )
        } else {
            (Scan::Diagonal, LEVEL_LAMBDA)
        };

        let coefficients =
            transform.forward(&self.source.residual(area, prediction), self.scene.damping);
        let mut levels = quantise(&coefficients, lambda).levels;
        for (block, (levels, coefficients)) in
            node.blocks(plane).zip(levels.iter_mut().zip(&coefficients))
        {
            hide_sign(levels, coefficients, scan, lambda);
            if *levels != [0; 16] {
                self.units[index].set_coded(block);
                self.levels[index][block] = levels.map(|level| level as i16);
            }
        }
        let samples: Vec<_> = transform
            .inverse(&levels)
            .iter()
            .zip(prediction)
            .map(|(residual, predicted)| residual + predicted)
            .collect();
        self.decoded.write(area, &samples);
    }
}
