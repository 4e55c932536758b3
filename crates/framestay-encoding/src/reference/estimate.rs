//! The lookahead's search at half size, in groups of two by two macroblocks, and its costs.

use super::distortion::{distortion, vector_bits};
use super::planes::{Phases, Square, mean, weighted};
use crate::grid::Grid;
use crate::lookahead::{Analysis, Match, REGION, regions};
use crate::motion::Vector;
use crate::search_program::RING;
use crate::tuning::{INTER_OVERHEAD, INTRA_OVERHEAD, LOOKAHEAD_LAMBDA};
use crate::weight::Weight;

/// Eight candidates for each macroblock of a group.
#[derive(Clone, Copy)]
enum Step {
    /// At this radius around its best vector.
    Ring(i32),
    /// Whole pixels up or down, other ones for each macroblock. Thumbnails cannot follow text that scrolls.
    Scroll,
    /// The best vectors of all four.
    Exchange,
}

/// The steps that follow the seeds.
const STEPS: [Step; 6] =
    [Step::Ring(8), Step::Scroll, Step::Exchange, Step::Ring(4), Step::Ring(2), Step::Ring(1)];

/// One reference of the frame, at half size and as the widest search found it.
pub struct Earlier<'a> {
    pub halved: &'a Phases,
    pub matches: &'a [Match],
    pub weight: Weight,
}

impl Earlier<'_> {
    fn predict(&self, corner: [i32; 2], vector: Vector) -> Square {
        weighted(self.halved.square(corner, vector), self.weight)
    }
}

/// Fills in the vectors and costs of a frame's `analyses`.
pub fn estimate(halved: &Phases, references: &[Earlier], grid: Grid, analyses: &mut [Analysis]) {
    for [x, y] in grid.in_squares_of(2).places() {
        let place = |member: usize| {
            [(2 * x + member % 2).min(grid.across - 1), (2 * y + member / 2).min(grid.down - 1)]
        };
        let members = [0, 1, 2, 3].map(|member| Member::new(halved, place(member)));
        let mut found = [[Found::default(); 4]; 2];
        for (list, reference) in references.iter().enumerate() {
            found[list] = search(&members, reference, grid, &found[0]);
        }
        for (index, member) in members.iter().enumerate() {
            if member.place == [2 * x + index % 2, 2 * y + index / 2] {
                member.choose(
                    halved,
                    references,
                    found.map(|found| found[index]),
                    &mut analyses[grid.index(member.place)],
                );
            }
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Found {
    vector: Vector,
    cost: u32,
}

/// A macroblock of a group.
struct Member {
    place: [usize; 2],
    corner: [i32; 2],
    source: Square,
}

fn search(members: &[Member; 4], reference: &Earlier, grid: Grid, past: &[Found; 4]) -> [Found; 4] {
    let mut best = [Found { vector: Vector::ZERO, cost: u32::MAX }; 4];
    for (index, member) in members.iter().enumerate() {
        // Its own region, and those on the side that it is nearest to.
        let region = member.place.map(|macroblocks| macroblocks / REGION);
        let [x, y] =
            member.place.map(|macroblocks| if macroblocks % REGION < REGION / 2 { -1 } else { 1 });
        let matched = |step| reference.matches[regions(grid).nearest(region, step)].vector;
        let opposite = Vector::new(-past[index].vector.parts()[0], -past[index].vector.parts()[1]);
        let seeds = [
            Vector::ZERO,
            opposite,
            matched([0, 0]),
            matched([x, 0]),
            matched([0, y]),
            matched([x, y]),
            matched([-x, 0]),
            matched([0, -y]),
        ];
        member.improve(reference, seeds, &mut best[index]);
    }
    for step in STEPS {
        let before = best.map(|found| found.vector);
        for (index, member) in members.iter().enumerate() {
            let [x, y] = before[index].parts();
            let candidates = std::array::from_fn(|candidate| match step {
                Step::Exchange => before[candidate % 4],
                Step::Scroll => Vector::new(0, 4 * (4 * candidate + index) as i32 - 64),
                Step::Ring(radius) => {
                    Vector::new(x + radius * RING[candidate][0], y + radius * RING[candidate][1])
                }
            });
            member.improve(reference, candidates, &mut best[index]);
        }
    }
    best
}

impl Member {
    fn new(halved: &Phases, place: [usize; 2]) -> Self {
        let corner = place.map(|macroblocks| 8 * macroblocks as i32);
        Self { place, corner, source: halved.square(corner, Vector::ZERO) }
    }

    fn improve(&self, reference: &Earlier, candidates: [Vector; 8], best: &mut Found) {
        for vector in candidates {
            let error = distortion(&self.source, &reference.predict(self.corner, vector), 1);
            let cost = error + vector_bits(vector, Vector::ZERO) * LOOKAHEAD_LAMBDA as u32 / 16;
            if cost < best.cost {
                *best = Found { vector, cost };
            }
        }
    }

    fn choose(
        &self,
        halved: &Phases,
        references: &[Earlier],
        found: [Found; 2],
        analysis: &mut Analysis,
    ) {
        let intra_cost = self.intra_cost(halved) + INTRA_OVERHEAD as u32;
        let vectors = found.map(|found| found.vector);
        let square = |list: usize| references[list].predict(self.corner, vectors[list]);
        let cost_of =
            |prediction: Square| distortion(&self.source, &prediction, 1) + INTER_OVERHEAD as u32;
        let (inter_cost, lists) = match references.len() {
            0 => (intra_cost, 0),
            1 => (cost_of(square(0)), 1),
            _ => (cost_of(square(0)), 1)
                .min((cost_of(square(1)), 2))
                .min((cost_of(mean(&square(0), &square(1))), 3)),
        };
        *analysis = Analysis { vectors, lists, intra_cost, inter_cost, ..*analysis };
    }

    /// The least SATD of four predictions from the source's samples on the left and above.
    fn intra_cost(&self, halved: &Phases) -> u32 {
        let [x, y] = self.corner;
        let above: [u8; 8] =
            std::array::from_fn(|column| halved.sample(0, [x + column as i32, y - 1]));
        let left: [u8; 8] = std::array::from_fn(|row| halved.sample(0, [x - 1, y + row as i32]));
        let sum: u32 = above.iter().chain(&left).map(|&sample| u32::from(sample)).sum();

        let flat = [[((sum + 8) / 16) as u8; 8]; 8];
        let vertical = [above; 8];
        let horizontal = left.map(|sample| [sample; 8]);
        let predictions = [flat, vertical, horizontal, mean(&vertical, &horizontal)];
        predictions
            .iter()
            .map(|prediction| distortion(&self.source, prediction, 1))
            .fold(u32::MAX, u32::min)
    }
}
