//! Predicting from the samples on the left and above (H.265, 8.4.4.2).

use super::planes::{Area, Planes};
use crate::intra_modes::{
    DC, FIRST_FROM_ABOVE, HORIZONTAL, PLANAR, VERTICAL, angle, inverse_angle,
};
use crate::unit::{BLOCK_LOG, Node, SQUARE_LOG, UNIT_LOG};
use framestay_encoding::grid::Grid;

/// The samples around an area: up its left side from twice its height, the corner, and along its top to twice its width.
pub struct Edge {
    pub area: Area,
    depth: u32,
    plain: Vec<i32>,
    smoothed: Vec<i32>,
}

impl Edge {
    /// The edge of a `node` of the unit at `place`, in one `plane` of a `picture`.
    pub fn of(
        picture: &Planes,
        depth: u32,
        grid: Grid,
        place: [usize; 2],
        node: Node,
        plane: usize,
    ) -> Self {
        let area = Area::of(place, node, plane);
        let node = if plane == 0 {
            node
        } else {
            Node { first: 4 * node.square(), log: node.log.max(SQUARE_LOG) }
        };
        let [x, y] = node.corner();
        let side = 1 << area.log;
        let reach = |near, far| {
            [near, far]
                .iter()
                .filter(|&&block| node.neighbour(grid, place, block).is_some())
                .count() as i32
                * side
        };
        let down = reach([x - 1, y], [x - 1, y + node.side()]);
        let across = reach([x, y - 1], [x + node.side(), y - 1]);

        // What is missing repeats the nearest sample that is there.
        let first = if down > 0 { -down } else { 1 };
        let last = if across > 0 { across } else { -1 };
        let sample = |along: i32| {
            if first > last {
                return 1 << (depth - 1);
            }
            let along = along.clamp(first, last);
            picture.sample(
                plane,
                [area.corner[0] - 1 + along.max(0), area.corner[1] - 1 - along.min(0)],
            )
        };
        let plain: Vec<_> = (-2 * side..=2 * side).map(sample).collect();
        Self { area, depth, smoothed: smoothed(&plain, area.log, depth), plain }
    }

    /// What a `mode` predicts for the area.
    pub fn predict(&self, mode: usize) -> Vec<i32> {
        let log = self.area.log;
        let side = 1 << log;
        let is_luma = self.area.plane == 0;
        let turn = mode.abs_diff(HORIZONTAL).min(mode.abs_diff(VERTICAL));
        let is_smoothed =
            is_luma && mode != DC && log > BLOCK_LOG && turn > [7, 1, 0][log - SQUARE_LOG];
        let samples = if is_smoothed { &self.smoothed } else { &self.plain };
        let at = |along: i32| samples[(2 * side + along).clamp(0, 4 * side) as usize];
        let blends_border = is_luma && log < UNIT_LOG;

        let mean =
            ((1..=side).map(|along| at(along) + at(-along)).sum::<i32>() + side) >> (log + 1);
        let flat = |[x, y]: [i32; 2]| match [x, y] {
            [0, 0] if blends_border => (at(-1) + 2 * mean + at(1) + 2) >> 2,
            [_, 0] if blends_border => (at(x + 1) + 3 * mean + 2) >> 2,
            [0, _] if blends_border => (at(-y - 1) + 3 * mean + 2) >> 2,
            _ => mean,
        };
        let planar = |[x, y]: [i32; 2]| {
            let across = (side - 1 - x) * at(-y - 1) + (x + 1) * at(side + 1);
            let down = (side - 1 - y) * at(x + 1) + (y + 1) * at(-side - 1);
            (across + down + side) >> (log + 1)
        };
        // `way` is 1 for the upper edge, and -1 for the left one. A `line` runs beside that.
        let angular = |way: i32, along: i32, line: i32| {
            let angle = angle(mode);
            if angle == 0 && along == 0 && blends_border {
                return (at(way) + ((at(-way * (line + 1)) - at(0)) >> 1))
                    .clamp(0, (1 << self.depth) - 1);
            }
            let main = |step: i32| {
                if step >= 0 {
                    at(way * step)
                } else {
                    at(-way * ((step * inverse_angle(angle) + 128) >> 8))
                }
            };
            let shift = (line + 1) * angle;
            let step = along + 1 + (shift >> 5);
            ((32 - (shift & 31)) * main(step) + (shift & 31) * main(step + 1) + 16) >> 5
        };
        let sample = |[x, y]: [i32; 2]| match mode {
            PLANAR => planar([x, y]),
            DC => flat([x, y]),
            2..FIRST_FROM_ABOVE => angular(-1, y, x),
            _ => angular(1, x, y),
        };
        self.area.offsets().map(sample).collect()
    }
}

fn smoothed(plain: &[i32], log: usize, depth: u32) -> Vec<i32> {
    let last = plain.len() - 1;
    let corner = plain[last / 2];
    let is_straight = |middle: usize, end: usize| {
        (corner + plain[end] - 2 * plain[middle]).abs() < 1 << (depth - 5)
    };
    let is_ramp = log == UNIT_LOG && is_straight(last / 4, 0) && is_straight(3 * last / 4, last);
    let sample = |index: usize| {
        if index == 0 || index == last {
            plain[index]
        } else if is_ramp {
            let distance = index.abs_diff(last / 2) as i32;
            let end = if index < last / 2 { plain[0] } else { plain[last] };
            ((64 - distance) * corner + distance * end + 32) >> 6
        } else {
            (plain[index - 1] + 2 * plain[index] + plain[index + 1] + 2) >> 2
        }
    };
    (0..=last).map(sample).collect()
}
