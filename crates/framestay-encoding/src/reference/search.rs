//! The motion search of one macroblock at full size. It finds each partition's best motion, and leaves the choice
//! among those to the standard.

use super::Scene;
use super::distortion::{distortion, vector_bits};
use super::planes::{Phases, Square, quadrant_of};
use crate::motion::{Motion, NO_MOTION, Shape, Vector, alone, direction};
use crate::search_program::{BOTH, RING, Step};
use crate::tuning::{BOTH_LISTS_BITS, Weights};

/// The best motion that has been found for a partition in one direction.
#[derive(Clone, Copy)]
pub struct Best {
    /// The partition's vectors.
    pub motion: Motion,
    /// The cost of the error that the partition's vectors leave.
    pub distortion: u32,
    /// The distortion, plus the cost of the vectors' bits.
    pub cost: u32,
}

/// The motion that takes a macroblock the fewest bits.
#[derive(Clone, Copy)]
pub struct Expected {
    /// What vectors are priced against.
    pub predicted: Motion,
    /// The motion of each quadrant that takes no bits at all.
    pub skip: [Motion; 4],
}

/// The search of one macroblock.
pub struct Search<'a, R> {
    scene: &'a Scene<'a, R>,
    place: [usize; 2],
    /// The quadrants of the three by three macroblocks around it. Beyond the picture, they are the nearest one's.
    nearby: [[[Motion; 4]; 3]; 3],
    source: [Square; 4],
    weights: Weights,
    expected: Expected,
    /// The distortion of the motion that takes no bits.
    pub skip_distortion: u32,
    /// By direction, shape, and a partition's first quadrant.
    best: [[[Best; 4]; 4]; 3],
}

impl<'a, R: AsRef<Phases>> Search<'a, R> {
    /// A search of the macroblock at `place`. `motion_of` gives what any macroblock has so far, by its number.
    pub fn new(
        scene: &'a Scene<'a, R>,
        place: [usize; 2],
        motion_of: impl Fn(usize) -> [Motion; 4],
        weights: Weights,
        expected: Expected,
    ) -> Self {
        let samples = &scene.source[scene.grid.index(place)];
        Self {
            scene,
            place,
            nearby: [-1, 0, 1]
                .map(|y| [-1, 0, 1].map(|x| motion_of(scene.grid.nearest(place, [x, y])))),
            source: [0, 1, 2, 3].map(|quadrant| quadrant_of(samples, quadrant)),
            weights,
            expected,
            skip_distortion: 0,
            best: [[[Best { motion: [Vector::ZERO; 2], distortion: 0, cost: u32::MAX }; 4]; 4]; 3],
        }
    }

    /// Takes the `steps`, of which the first that tries any motion must be [`Step::Predicted`].
    pub fn run(&mut self, steps: &[Step]) {
        for &step in steps {
            match step {
                Step::StopBelow { bits }
                    if self.least_whole_cost() < 8 * bits * self.weights.lambda =>
                {
                    break;
                }
                Step::StopIfSkipped | Step::StopBelow { .. } => {}
                _ => self.try_step(step),
            }
        }
    }

    fn best(&self, direction: usize, shape: Shape, quadrant: usize) -> Motion {
        self.best[direction][shape as usize][shape.first_of(quadrant)].motion
    }

    /// The best motion in any direction of the partition that has this `quadrant`.
    pub fn best_of(&self, shape: Shape, quadrant: usize) -> Best {
        let [past, future, both] = [0, 1, 2]
            .map(|direction| self.best[direction][shape as usize][shape.first_of(quadrant)]);
        [future, both]
            .into_iter()
            .fold(past, |best, other| if other.cost < best.cost { other } else { best })
    }

    /// The motion of a `quadrant` in the macroblock that is nearest to `step` away.
    fn motion_beside(&self, step: [isize; 2], quadrant: usize) -> Motion {
        self.nearby[(step[1] + 1) as usize][(step[0] + 1) as usize][quadrant]
    }

    fn seed(&self, step: [isize; 2], list: usize) -> Vector {
        self.scene.seed(self.scene.grid.nearest(self.place, step), list)
    }

    fn propose(&self, step: Step, candidate: usize, quadrant: usize) -> Motion {
        let is_b = self.scene.is_b();
        match step {
            Step::Predicted => match candidate {
                0 => self.expected.skip[quadrant],
                1 => self.motion_beside([0, 0], quadrant),
                2 => alone(0, self.expected.predicted[0]),
                3 if is_b => alone(1, self.expected.predicted[1]),
                3 => alone(0, Vector::ZERO),
                4 if is_b => self.expected.predicted,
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
                    4 => [self.expected.predicted[0], future],
                    5 => [past, self.expected.predicted[1]],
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
            let prediction = self.scene.predict_quadrant(self.place, quadrant, candidate[quadrant]);
            distortion(&self.source[quadrant], &prediction, self.weights.knee)
        };
        let distortions = [0, 1, 2, 3].map(measure);
        let bits =
            candidate.map(|motion| motion_bits(motion, |list| self.expected.predicted[list]));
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
}

/// The eighths of a bit that a `motion` takes, where the vector of each list is `predicted`.
pub fn motion_bits(motion: Motion, predicted: impl Fn(usize) -> Vector) -> u32 {
    let both = if direction(motion) == BOTH { BOTH_LISTS_BITS as u32 } else { 0 };
    both + (0..2)
        .filter(|&list| motion[list].is_used())
        .map(|list| vector_bits(motion[list], predicted(list)))
        .sum::<u32>()
}
