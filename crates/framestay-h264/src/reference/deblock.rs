//! The deblocking filter, one macroblock after another as the standard has it (H.264, 8.7).

use crate::macroblock::Macroblock;
use crate::tables::{ALPHA, BETA, CLIP, chroma_qp};
use framestay_encoding::grid::{CHROMA_STARTS, Grid, Samples, block_at};
use framestay_encoding::motion::Vector;

/// Deblocks a `picture`. Its `macroblocks` must have the QPs that a decoder gives them.
pub fn deblock(picture: &mut [Samples], macroblocks: &[Macroblock], grid: Grid) {
    for place in grid.places() {
        let index = grid.index(place);
        for (axis, step) in [[-1, 0], [0, -1]].into_iter().enumerate() {
            for edge in 0..4 {
                let before = if edge == 0 { grid.neighbour(place, step) } else { Some(index) };
                if let Some(before) = before {
                    Edge { macroblocks: [before, index], axis, edge }.filter(picture, macroblocks);
                }
            }
        }
    }
}

/// An edge between blocks, sixteen samples of luma long.
struct Edge {
    /// The macroblock before it and the one after, which are the same for all but the first edge.
    macroblocks: [usize; 2],
    /// 0 where it is crossed from left to right, and 1 from the top down.
    axis: usize,
    edge: usize,
}

impl Edge {
    /// The column and row that lie so far `across` the edges, and `along` them.
    fn place(&self, across: usize, along: usize) -> [usize; 2] {
        if self.axis == 0 { [across, along] } else { [along, across] }
    }

    fn filter(&self, picture: &mut [Samples], macroblocks: &[Macroblock]) {
        let sides = self.macroblocks.map(|index| &macroblocks[index]);
        let luma_qp = usize::from(sides[0].qp + sides[1].qp).div_ceil(2);
        let chroma_qp =
            sides.iter().map(|side| usize::from(chroma_qp(side.qp))).sum::<usize>().div_ceil(2);
        for part in 0..4 {
            let strength = self.strength(sides, part);
            if strength == 0 {
                continue;
            }
            for line in 4 * part..4 * part + 4 {
                self.filter_line(picture, 0, line, |samples| {
                    filter_luma(samples, strength, luma_qp)
                });
            }
            if self.edge.is_multiple_of(2) {
                for start in CHROMA_STARTS {
                    for line in 2 * part..2 * part + 2 {
                        self.filter_line(picture, start, line, |samples| {
                            filter_chroma(samples, strength, chroma_qp)
                        });
                    }
                }
            }
        }
    }

    /// `bS` (8.7.2.1).
    fn strength(&self, [before, after]: [&Macroblock; 2], part: usize) -> usize {
        let [first, second] =
            [(self.edge + 3) % 4, self.edge].map(|across| block_at(self.place(across, part)));
        let differ = |one: Vector, other: Vector| {
            (0..2).any(|axis| one.parts()[axis].abs_diff(other.parts()[axis]) >= 4)
        };
        if self.edge % 2 == 1 && after.has_8x8_transform() {
            0
        } else if before.is_intra() || after.is_intra() {
            if self.edge == 0 { 4 } else { 3 }
        } else if (before.luma_with_levels() >> first | after.luma_with_levels() >> second) & 1 != 0
        {
            2
        } else {
            usize::from(
                (0..2).any(|list| {
                    differ(before.motion[first / 4][list], after.motion[second / 4][list])
                }),
            )
        }
    }

    /// Gives `filter` four samples on each side of the edge, in the plane at `start`.
    fn filter_line(
        &self,
        picture: &mut [Samples],
        start: usize,
        line: usize,
        filter: impl Fn(Sides) -> Sides,
    ) {
        let side = if start == 0 { 16 } else { 8 };
        let edge = self.edge * side / 4;
        let within = |half: usize, distance: usize| {
            let [x, y] = self.place(
                if half == 0 { (edge + side - 1 - distance) % side } else { edge + distance },
                line,
            );
            start + y * side + x
        };
        let samples = [0, 1].map(|half| {
            [0, 1, 2, 3]
                .map(|distance| picture[self.macroblocks[half]][within(half, distance)].into())
        });
        for (half, samples) in filter(samples).into_iter().enumerate() {
            for (distance, sample) in samples.into_iter().enumerate() {
                picture[self.macroblocks[half]][within(half, distance)] =
                    sample.clamp(0, 255) as u8;
            }
        }
    }
}

/// The standard's p and q, each from the edge outwards.
type Sides = [[i32; 4]; 2];

/// Whether the step is small enough to be the quantiser's doing, and not the picture's.
fn is_filtered([p, q]: Sides, qp: usize) -> bool {
    let beta = i32::from(BETA[qp]);
    (p[0] - q[0]).abs() < ALPHA[qp].into()
        && (p[1] - p[0]).abs() < beta
        && (q[1] - q[0]).abs() < beta
}

/// Draws the two samples at the edge together, by at most `limit`.
fn draw_together([p, q]: Sides, limit: i32, filtered: &mut Sides) {
    let change = ((4 * (q[0] - p[0]) + p[1] - q[1] + 4) >> 3).clamp(-limit, limit);
    filtered[0][0] = p[0] + change;
    filtered[1][0] = q[0] - change;
}

fn filter_luma(sides: Sides, strength: usize, qp: usize) -> Sides {
    let mut filtered = sides;
    if !is_filtered(sides, qp) {
        return filtered;
    }
    let are_smooth = sides.map(|side| (side[2] - side[0]).abs() < BETA[qp].into());
    for half in 0..2 {
        let [near, far] = [sides[half], sides[1 - half]];
        if strength < 4 {
            let limit = if are_smooth[half] { i32::from(CLIP[qp][strength - 1]) } else { 0 };
            filtered[half][1] +=
                ((near[2] + ((near[0] + far[0] + 1) >> 1) - 2 * near[1]) >> 1).clamp(-limit, limit);
        } else if are_smooth[half] && (near[0] - far[0]).abs() < i32::from(ALPHA[qp]) / 4 + 2 {
            let middle = near[1] + near[0] + far[0];
            filtered[half][0] = (near[2] + 2 * middle + far[1] + 4) >> 3;
            filtered[half][1] = (near[2] + middle + 2) >> 2;
            filtered[half][2] = (2 * near[3] + 3 * near[2] + middle + 4) >> 3;
        } else {
            filtered[half][0] = (2 * near[1] + near[0] + far[1] + 2) >> 2;
        }
    }
    if strength < 4 {
        let limit =
            i32::from(CLIP[qp][strength - 1]) + i32::from(are_smooth[0]) + i32::from(are_smooth[1]);
        draw_together(sides, limit, &mut filtered);
    }
    filtered
}

fn filter_chroma(sides: Sides, strength: usize, qp: usize) -> Sides {
    let mut filtered = sides;
    if !is_filtered(sides, qp) {
        return filtered;
    }
    if strength < 4 {
        draw_together(sides, i32::from(CLIP[qp][strength - 1]) + 1, &mut filtered);
    } else {
        for half in 0..2 {
            filtered[half][0] = (2 * sides[half][1] + sides[half][0] + sides[1 - half][1] + 2) >> 2;
        }
    }
    filtered
}
