//! The search for motion, from the coarsest level of a pyramid to a fine one.
//!
//! In each pass a cell takes the best of its neighbours' vectors, and refines that by the method of Lucas and Kanade.

use super::image::{Block, Grid, Image, combined, mismatch, sum_of};
use super::picture::Picture;
use crate::geometry::{cells, search_passes};
use crate::tuning::*;
use framestay_core::size::Size;
use glam::{IVec2, Vec2};
use std::array::from_fn;

/// The samples of luma for each of the level at which the search ends.
pub const SCALE: f32 = (1 << FINEST) as f32;

/// The motion from one picture to another: a vector for each cell of the finest level, in its samples.
pub struct Flow(pub Grid<Vec2>);

impl Flow {
    /// Searches with so many `passes` on each level.
    pub fn search(from: &Picture, to: &Picture, passes: usize) -> Self {
        let mut vectors = Grid::of(Size::new(1, 1), |_| Vec2::ZERO);
        let mut last_level = from.levels.len() - 1;
        for level in search_passes(from.levels.len(), passes) {
            let pull = if level as u32 >= FIRST_COARSE_LEVEL { COARSE_PULL } else { FINE_PULL };
            let search = Search { own: &from.levels[level], other: &to.levels[level], pull };
            let shift = (last_level - level) as i32;
            vectors = Grid::of(
                cells(search.own.size),
                #[inline(always)]
                |cell| {
                    let neighbour =
                        |index| vectors.at((cell >> shift) + around(index)) * (1 << shift) as f32;
                    search.cell(window_of(cell), &from_fn(neighbour))
                },
            );
            last_level = level;
        }
        Self(vectors)
    }

    /// The motion at a `place`, both in samples of luma.
    #[inline(always)]
    pub fn at(&self, place: Vec2) -> Vec2 {
        self.0.at((place / (SCALE * CELL as f32)).floor().as_ivec2()) * SCALE
    }
}

/// The step to each of three by three places, in reading order.
#[inline(always)]
pub fn around(index: usize) -> IVec2 {
    IVec2::new(index as i32 % 3, index as i32 / 3) - 1
}

/// The corner of a cell's window.
#[inline(always)]
pub fn window_of(cell: IVec2) -> IVec2 {
    cell * CELL - CELL / 2
}

#[inline(always)]
pub fn distance(one: Vec2, other: Vec2) -> f32 {
    (one - other).abs().element_sum()
}

/// One pass on one level.
struct Search<'a> {
    own: &'a Image,
    other: &'a Image,
    pull: f32,
}

impl Search<'_> {
    #[inline(always)]
    fn cell(&self, corner: IVec2, neighbours: &[Vec2; 9]) -> Vec2 {
        let window = self.own.block(corner);
        let mut least_cost = f32::MAX;
        let mut best = Vec2::ZERO;
        for &vector in [Vec2::ZERO].iter().chain(neighbours) {
            let roughness: f32 = neighbours
                .iter()
                .map(|&neighbour| distance(vector, neighbour).min(MOST_ROUGHNESS))
                .sum();
            let cost = mismatch(&window, &self.other.linear_block(corner.as_vec2() + vector))
                + ROUGHNESS_COST * roughness;
            if cost < least_cost {
                least_cost = cost;
                best = vector;
            }
        }

        // Where the window has no detail, the neighbours that move like it decide.
        let mut sum = best;
        let mut weights = 1.0;
        for &neighbour in neighbours {
            let weight = (1.0 - distance(neighbour, best) / ALIKE).max(0.0);
            sum += neighbour * weight;
            weights += weight;
        }
        self.refine(corner, &window, best, sum / weights)
    }

    #[inline(always)]
    fn gradient(&self, corner: IVec2, step: IVec2) -> Block {
        combined(&self.own.block(corner + step), &self.own.block(corner - step), |after, before| {
            (after - before) / 2.0
        })
    }

    /// One step towards the least squared error, with a pull towards the `anchor`.
    #[inline(always)]
    fn refine(&self, corner: IVec2, window: &Block, vector: Vec2, anchor: Vec2) -> Vec2 {
        let across = self.gradient(corner, IVec2::X);
        let down = self.gradient(corner, IVec2::Y);
        let error = combined(
            &self.other.linear_block(corner.as_vec2() + vector),
            window,
            |found, wanted| found - wanted,
        );

        let xx = mean_product(&across, &across) + self.pull;
        let xy = mean_product(&across, &down);
        let yy = mean_product(&down, &down) + self.pull;
        let slope = Vec2::new(mean_product(&across, &error), mean_product(&down, &error))
            + self.pull * (vector - anchor);
        let step = Vec2::new(yy * slope.x - xy * slope.y, xx * slope.y - xy * slope.x)
            / (xx * yy - xy * xy);
        vector - step.clamp(Vec2::NEG_ONE, Vec2::ONE)
    }
}

#[inline(always)]
fn mean_product(one: &Block, other: &Block) -> f32 {
    sum_of(one, other, |one, other| one * other) / 64.0
}
