//! The motion search of one macroblock at full size.

use super::distortion::{distortion, vector_bits};
use super::planes::{Square, mean, weighted};
use super::{Scene, quadrant_of};
use crate::macroblock::{
    MOVES_AS_SKIP, Macroblock, Motion, NO_MOTION, STILL_QUADRANTS, Vector, direction,
};
use crate::search_program::{BOTH, RING, Step};
use crate::tuning::{
    B_HALVES_BITS, B_QUADRANTS_BITS, B_WHOLE_BITS, BOTH_LISTS_BITS, P_HALVES_BITS,
    P_QUADRANTS_BITS, P_WHOLE_BITS, Weights,
};
use crate::vector_prediction::{Neighbours, Shape};

/// The best motion that has been found for a partition in one direction.
#[derive(Clone, Copy)]
struct Best {
    motion: Motion,
    distortion: u32,
    cost: u32,
}

struct Search<'a> {
    scene: &'a Scene<'a>,
    macroblocks: &'a [Macroblock],
    place: [usize; 2],
    source: [Square; 4],
    weights: Weights,
    neighbours: Neighbours,
    predicted: Motion,
    skip: [Motion; 4],
    skip_distortion: u32,
    /// By direction, shape, and a partition's first quadrant.
    best: [[[Best; 4]; 4]; 3],
}

/// The macroblock at `place` with the best motion that `steps` find, and the eighths of a bit that this takes.
pub fn search(
    scene: &Scene,
    macroblocks: &[Macroblock],
    place: [usize; 2],
    steps: &[Step],
) -> (Macroblock, u32) {
    let index = scene.grid.index(place);
    let macroblock = macroblocks[index];
    let neighbours = Neighbours::of(macroblocks, scene.grid, place);
    let is_b = scene.references.len() == 2;
    let mut search = Search {
        scene,
        macroblocks,
        place,
        source: [0, 1, 2, 3].map(|quadrant| quadrant_of(&scene.source[index], quadrant)),
        weights: Weights::at(macroblock.qp),
        predicted: [0, 1].map(|list| neighbours.predict_whole(list)),
        skip: if is_b {
            neighbours.b_skip(macroblock.flags & STILL_QUADRANTS)
        } else {
            neighbours.p_skip()
        },
        skip_distortion: 0,
        neighbours,
        best: [[[Best { motion: [Vector::ZERO; 2], distortion: 0, cost: u32::MAX }; 4]; 4]; 3],
    };

    for &step in steps {
        match step {
            Step::StopIfSkipped if macroblock.motion == search.skip => {
                return (Macroblock { flags: macroblock.flags | MOVES_AS_SKIP, ..macroblock }, 0);
            }
            Step::StopBelow { bits }
                if search.least_whole_cost() < 8 * bits * search.weights.lambda =>
            {
                break;
            }
            Step::StopIfSkipped | Step::StopBelow { .. } => {}
            _ => search.try_step(step),
        }
    }

    let (motion, bits) = search.choose();
    let hint = if motion == search.skip { MOVES_AS_SKIP } else { 0 };
    (Macroblock { motion, flags: macroblock.flags & !MOVES_AS_SKIP | hint, ..macroblock }, bits)
}

/// A motion that has `vector` in one list, and nothing in the other.
fn alone(list: usize, vector: Vector) -> Motion {
    let mut motion = NO_MOTION;
    motion[list] = vector;
    motion
}

/// The eighths of a bit that the type of a macroblock of this shape takes.
fn shape_bits(shape: Shape, is_b: bool) -> u32 {
    (match (shape, is_b) {
        (Shape::Whole, false) => P_WHOLE_BITS,
        (Shape::Quadrants, false) => P_QUADRANTS_BITS,
        (_, false) => P_HALVES_BITS,
        (Shape::Whole, true) => B_WHOLE_BITS,
        (Shape::Quadrants, true) => B_QUADRANTS_BITS,
        (_, true) => B_HALVES_BITS,
    }) as u32
}

impl Search<'_> {
    fn best(&self, direction: usize, shape: Shape, quadrant: usize) -> Motion {
        self.best[direction][shape as usize][shape.first_of(quadrant)].motion
    }

    /// The best in any direction.
    fn best_of(&self, shape: Shape, quadrant: usize) -> Best {
        let [past, future, both] = [0, 1, 2]
            .map(|direction| self.best[direction][shape as usize][shape.first_of(quadrant)]);
        [future, both]
            .into_iter()
            .fold(past, |best, other| if other.cost < best.cost { other } else { best })
    }

    /// The motion of a `quadrant` in the macroblock that is nearest to `step` away.
    fn motion_beside(&self, step: [isize; 2], quadrant: usize) -> Motion {
        self.macroblocks[self.scene.grid.nearest(self.place, step)].motion[quadrant]
    }

    fn seed(&self, step: [isize; 2], list: usize) -> Vector {
        let [x, y] =
            self.scene.analyses[self.scene.grid.nearest(self.place, step)].vectors[list].parts();
        self.scene.within_reach([2 * x, 2 * y])
    }

    fn propose(&self, step: Step, candidate: usize, quadrant: usize) -> Motion {
        let is_b = self.scene.references.len() == 2;
        match step {
            Step::Predicted => match candidate {
                0 => self.skip[quadrant],
                1 => self.motion_beside([0, 0], quadrant),
                2 => alone(0, self.predicted[0]),
                3 if is_b => alone(1, self.predicted[1]),
                3 => alone(0, Vector::ZERO),
                4 if is_b => self.predicted,
                4 => self.motion_beside([0, 1], 0),
                5 => self.motion_beside([-1, 0], 1),
                6 => self.motion_beside([0, -1], 2),
                _ => self.motion_beside([1, -1], 2),
            },
            Step::Seeds { list } => match candidate {
                0 => alone(list, self.seed([0, 0], list)),
                7 => alone(list, Vector::ZERO),
                _ => alone(
                    list,
                    self.seed(
                        [RING[candidate - 1][0] as isize, RING[candidate - 1][1] as isize],
                        list,
                    ),
                ),
            },
            Step::Ring { shape, direction, list, radius } => {
                let mut motion = self.best(direction, shape, quadrant);
                let centre = motion[list].parts();
                motion[list] = self
                    .scene
                    .within_reach([0, 1].map(|axis| centre[axis] + radius * RING[candidate][axis]));
                motion
            }
            Step::Exchange { direction } => {
                let [x, y] = [quadrant & 1, quadrant >> 1].map(|half| 2 * half as isize - 1);
                match candidate {
                    0..4 => self.best(direction, Shape::Quadrants, candidate),
                    4 => self.motion_beside([x, 0], quadrant ^ 1),
                    5 => self.motion_beside([0, y], quadrant ^ 2),
                    6 => self.motion_beside([x, y], quadrant ^ 3),
                    _ => alone(direction, self.seed([x, y], direction)),
                }
            }
            Step::Combine => {
                let shape = Shape::ALL[if candidate < 4 { candidate } else { 0 }];
                let [past, future] = [0, 1].map(|list| self.best(list, shape, quadrant)[list]);
                match candidate {
                    0..4 => [past, future],
                    4 => [self.predicted[0], future],
                    5 => [past, self.predicted[1]],
                    6 => [self.seed([0, 0], 0), self.seed([0, 0], 1)],
                    _ => [Vector::ZERO; 2],
                }
            }
            Step::StopIfSkipped | Step::StopBelow { .. } => NO_MOTION,
        }
    }

    fn least_whole_cost(&self) -> u32 {
        self.best_of(Shape::Whole, 0).cost.min(self.skip_distortion)
    }

    fn try_step(&mut self, step: Step) {
        let candidates: [_; 8] = std::array::from_fn(|candidate| {
            [0, 1, 2, 3].map(|quadrant| self.propose(step, candidate, quadrant))
        });
        let distortions = candidates.map(|candidate| self.try_motion(&candidate));
        if step == Step::Predicted {
            self.skip_distortion = distortions[0];
        }
    }

    /// Measures a candidate, gives each partition in which it is uniform the chance to keep it, and returns its distortion.
    fn try_motion(&mut self, candidate: &[Motion; 4]) -> u32 {
        let measure = |quadrant: usize| {
            let prediction =
                predict_quadrant(self.scene, self.place, quadrant, candidate[quadrant]);
            distortion(&self.source[quadrant], &prediction, self.weights.knee)
        };
        let distortions = [0, 1, 2, 3].map(measure);
        let bits = candidate.map(|motion| motion_bits(motion, |list| self.predicted[list]));
        for shape in Shape::ALL {
            for &first in shape.partitions() {
                let motion = candidate[first];
                let mut quadrants = (0..4).filter(|&quadrant| shape.first_of(quadrant) == first);
                let distortion: u32 = quadrants.clone().map(|quadrant| distortions[quadrant]).sum();
                let cost = distortion + self.weights.lambda * bits[first];
                let best = &mut self.best[direction(motion)][shape as usize][first];
                if cost < best.cost && quadrants.all(|quadrant| candidate[quadrant] == motion) {
                    *best = Best { motion, distortion, cost };
                }
            }
        }
        distortions.iter().sum()
    }

    /// The cheapest of skipping and of each shape, now with the vectors that the decoder will really predict.
    fn choose(&self) -> ([Motion; 4], u32) {
        let is_b = self.scene.references.len() == 2;
        let mut chosen = (self.skip, 0);
        let mut least = self.skip_distortion;
        for shape in Shape::ALL {
            let motion = [0, 1, 2, 3].map(|quadrant| self.best_of(shape, quadrant).motion);
            let mut bits = shape_bits(shape, is_b);
            let mut distortion = 0;
            for &first in shape.partitions() {
                bits += motion_bits(motion[first], |list| {
                    self.neighbours.predict(&motion, shape, first, list)
                });
                distortion += self.best_of(shape, first).distortion;
            }
            let cost = distortion + self.weights.lambda * bits;
            if cost < least {
                chosen = (motion, bits);
                least = cost;
            }
        }
        chosen
    }
}

fn motion_bits(motion: Motion, predicted: impl Fn(usize) -> Vector) -> u32 {
    let both = if direction(motion) == BOTH { BOTH_LISTS_BITS as u32 } else { 0 };
    both + (0..2)
        .filter(|&list| motion[list].is_used())
        .map(|list| vector_bits(motion[list], predicted(list)))
        .sum::<u32>()
}

/// The luma that a `motion` predicts for one quadrant of the macroblock at `place`.
pub fn predict_quadrant(
    scene: &Scene,
    place: [usize; 2],
    quadrant: usize,
    motion: Motion,
) -> Square {
    let corner = [16 * place[0] + quadrant % 2 * 8, 16 * place[1] + quadrant / 2 * 8]
        .map(|pixels| pixels as i32);
    let square = |list: usize| scene.references[list].phases.square(corner, motion[list]);
    match direction(motion) {
        BOTH => mean(&square(0), &square(1)),
        list => weighted(square(list), scene.weight),
    }
}
