//! Grids of samples and vectors, and blocks of eight by eight.

use crate::tuning::CUBIC;
use fearless_simd::{Level, dispatch};
use framestay_core::size::Size;
use glam::{IVec2, Vec2};
use rayon::prelude::*;
use std::array::from_fn;

/// Eight rows of eight samples.
pub type Block = [[f32; 8]; 8];

/// Values in rows. Those at the edges go on for ever.
#[derive(Clone)]
pub struct Grid<T> {
    pub values: Vec<T>,
    pub size: Size,
}

pub type Image = Grid<f32>;

impl<T: Copy + Default + Send> Grid<T> {
    /// Makes each value of its place, on all threads.
    pub fn of(size: Size, value: impl Fn(IVec2) -> T + Sync) -> Self {
        let mut values = vec![T::default(); size.area() as usize];
        let level = Level::new();
        values.par_chunks_mut(size.width as usize).enumerate().for_each(|(y, row)| {
            dispatch!(level, _simd => {
                for (x, place) in row.iter_mut().enumerate() {
                    *place = value(IVec2::new(x as i32, y as i32));
                }
            });
        });
        Self { values, size }
    }

    #[inline(always)]
    pub fn row(&self, y: i32) -> &[T] {
        let width = self.size.width as usize;
        &self.values[y.clamp(0, self.size.height as i32 - 1) as usize * width..][..width]
    }

    #[inline(always)]
    pub fn at(&self, place: IVec2) -> T {
        self.row(place.y)[place.x.clamp(0, self.size.width as i32 - 1) as usize]
    }

    /// So many values from `start` to the right.
    #[inline(always)]
    pub fn run<const N: usize>(&self, start: IVec2) -> [T; N] {
        let inside = self.row(start.y).get(start.x as usize..).and_then(<[T]>::first_chunk);
        match inside {
            Some(run) => *run,
            None => from_fn(|x| self.at(start + IVec2::new(x as i32, 0))),
        }
    }
}

impl Image {
    #[inline(always)]
    pub fn block(&self, corner: IVec2) -> Block {
        let mut block = Block::default();
        for (y, row) in (0..).zip(&mut block) {
            *row = self.run(corner + IVec2::new(0, y));
        }
        block
    }

    /// The block at a `corner` between samples, by a filter of these weights for the `N` samples around each place.
    /// `WIDE` is `N + 7`.
    #[inline(always)]
    fn filtered<const N: usize, const WIDE: usize>(
        &self,
        corner: Vec2,
        weights: impl Fn(f32) -> [f32; N],
    ) -> Block {
        let whole = corner.floor();
        let across = weights(corner.x - whole.x);
        let down = weights(corner.y - whole.y);
        let start = whole.as_ivec2() - (N as i32 / 2 - 1);
        let mut rows = [[0.0; 8]; WIDE];
        for (y, row) in (0..).zip(&mut rows) {
            let samples: [f32; WIDE] = self.run(start + IVec2::new(0, y));
            for tap in 0..N {
                add_scaled(
                    row,
                    samples[tap..].first_chunk().expect("the run is wide enough"),
                    across[tap],
                );
            }
        }
        let mut block = Block::default();
        for (y, row) in block.iter_mut().enumerate() {
            for tap in 0..N {
                add_scaled(row, &rows[y + tap], down[tap]);
            }
        }
        block
    }

    #[inline(always)]
    pub fn linear_block(&self, corner: Vec2) -> Block {
        self.filtered::<2, 9>(corner, |share| [1.0 - share, share])
    }

    #[inline(always)]
    pub fn cubic_block(&self, corner: Vec2) -> Block {
        self.filtered::<4, 11>(corner, cubic)
    }

    /// The next level of a pyramid.
    pub fn halved(&self, size: Size) -> Self {
        const WEIGHTS: [f32; 4] = [0.125, 0.375, 0.375, 0.125];
        Self::of(size, |place| {
            let mut sum = 0.0;
            for (y, weight) in (-1..).zip(WEIGHTS) {
                let [a, b, c, d] = self.run(2 * place + IVec2::new(-1, y));
                sum += weight * ((a + d) * WEIGHTS[0] + (b + c) * WEIGHTS[1]);
            }
            sum
        })
    }
}

#[inline(always)]
pub fn add_scaled(sums: &mut [f32; 8], row: &[f32; 8], factor: f32) {
    for (sum, value) in sums.iter_mut().zip(row) {
        *sum += value * factor;
    }
}

/// Keys' weights for the four samples around a place that lies this `share` of the way between the middle two.
#[inline(always)]
fn cubic(share: f32) -> [f32; 4] {
    let rest = 1.0 - share;
    let inner =
        |distance: f32| ((CUBIC + 2.0) * distance - (CUBIC + 3.0)) * distance * distance + 1.0;
    [CUBIC * share * rest * rest, inner(share), inner(rest), CUBIC * rest * share * share]
}

/// The sum of what `term` makes of each pair of two blocks' samples.
#[inline(always)]
pub fn sum_of(one: &Block, other: &Block, term: impl Fn(f32, f32) -> f32) -> f32 {
    let mut sums = [0.0; 8];
    for y in 0..8 {
        for x in 0..8 {
            sums[x] += term(one[y][x], other[y][x]);
        }
    }
    sums.iter().sum()
}

/// The block of what `combine` makes of each pair of two blocks' samples.
#[inline(always)]
pub fn combined(one: &Block, other: &Block, combine: impl Fn(f32, f32) -> f32) -> Block {
    let mut block = Block::default();
    for y in 0..8 {
        for x in 0..8 {
            block[y][x] = combine(one[y][x], other[y][x]);
        }
    }
    block
}

#[inline(always)]
pub fn energy(block: &Block) -> f32 {
    sum_of(block, block, |one, other| one * other)
}

/// The mean of two blocks' absolute differences.
#[inline(always)]
pub fn mismatch(one: &Block, other: &Block) -> f32 {
    sum_of(one, other, |one, other| (one - other).abs()) / 64.0
}
