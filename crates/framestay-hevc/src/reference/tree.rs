//! Choosing a unit's tree by what each transform of each size would cost, and coding its inter blocks.

use super::inter_prediction;
use super::levels::{Quantised, hide_sign, quantise};
use super::picture::Draft;
use super::planes::Area;
use super::transform::Transform;
use crate::tables::Scan;
use crate::tuning::{
    CODED_HEADER_BITS, INTRA_4X4_BITS, INTRA_BITS, INTRA_LEVEL_LAMBDA, INTRA_PENALTY_BITS,
    INTRA_WORTH_BITS, LEVEL_LAMBDA, LOUD_BLOCK, MERGE_BITS, OPEN_LOOP_SHARE, SMALL_INTRA_BITS,
    SPLIT_BITS, TRANSFORM_SPLIT_BITS,
};
use crate::unit::{BLOCK_LOG, Node, SQUARE_LOG, SQUARES, Square, UNIT_LOG};
use framestay_encoding::motion::NO_MOTION;
use framestay_encoding::reference::tree::may_be_intra;

/// The cost of what has not been tried. It is more than that of any unit.
const NEVER: u32 = 1 << 29;

/// The costs of a node with transforms of one size. Those of 4x4 are summed for their square.
#[derive(Clone, Copy)]
struct Trial {
    /// Inter, with no levels.
    error: u32,
    inter: u32,
    intra: u32,
}

/// Each node's trials, by the logarithm of the transforms' side and by the node's first square.
type Trials = [[Trial; SQUARES]; UNIT_LOG + 1];

/// How a square is coded.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Uncoded,
    Inter,
    Intra,
}

/// The squares of a node, and what they cost.
struct Choice {
    cost: u32,
    squares: Vec<(Kind, Square)>,
}

fn worth(bits: i32) -> u32 {
    (LEVEL_LAMBDA * bits) as u32
}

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
        if may_gain && self.coding.intra_rounds > 0 {
            self.try_intra(place, &mut trials);
        }

        let squares = self.choose_tree(index, Node::ROOT, &trials).squares;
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
                // A knee is about three steps.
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
        for log in smallest..=UNIT_LOG {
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
                trials[log][node.square()].intra = cost + open_loop + worth(bits + penalty);
            }
        }
    }

    /// The cost of a `node`'s best inter transforms, and the logarithm of their side in each of its squares.
    fn choose_transforms(node: Node, trials: &Trials) -> (u32, Vec<usize>) {
        let whole = trials[node.log][node.square()].inter;
        let mut split = (trials[BLOCK_LOG][node.square()].inter, vec![BLOCK_LOG]);
        if node.log > SQUARE_LOG {
            let children = node.children().map(|child| Self::choose_transforms(child, trials));
            split = (
                children.iter().map(|child| child.0).sum(),
                children.into_iter().flat_map(|child| child.1).collect(),
            );
        }
        split.0 += worth(TRANSFORM_SPLIT_BITS);
        if split.0 < whole { split } else { (whole, vec![node.log; node.squares().len()]) }
    }

    fn choose_tree(&self, index: usize, node: Node, trials: &Trials) -> Choice {
        let trial = trials[node.log][node.square()];
        let alike = |cost, kind, transform_log| Choice {
            cost,
            squares: vec![(kind, Square::new(node.log, transform_log)); node.squares().len()],
        };
        let motion_bits = self.motion_bits[index][node.squares()].iter().sum::<u32>() as i32;
        let motion_cost = worth(motion_bits.max(MERGE_BITS));

        let mut choices = vec![alike(trial.error + motion_cost, Kind::Uncoded, node.log)];
        if trial.error < NEVER {
            let (cost, logs) = Self::choose_transforms(node, trials);
            let squares =
                logs.into_iter().map(|log| (Kind::Inter, Square::new(node.log, log))).collect();
            choices.push(Choice { cost: cost + motion_cost + worth(CODED_HEADER_BITS), squares });
        }
        choices.push(alike(trial.intra, Kind::Intra, node.log));
        if node.log == SQUARE_LOG {
            choices.push(alike(trials[BLOCK_LOG][node.square()].intra, Kind::Intra, BLOCK_LOG));
        } else {
            let children = node.children().map(|child| self.choose_tree(index, child, trials));
            let cost = children.iter().map(|child| child.cost).sum::<u32>() + worth(SPLIT_BITS);
            choices.push(Choice {
                cost,
                squares: children.into_iter().flat_map(|child| child.squares).collect(),
            });
        }
        choices.into_iter().min_by_key(|choice| choice.cost).expect("there are choices")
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
