//! Measuring noise, for each frequency of a tile.
//!
//! What is left of a coefficient after its match in a neighbour is taken away is noise, unless the match is bad. A
//! coefficient itself is noise, unless the picture has detail. So the usual size of each is a bound, and the lower counts.

use super::image::{Block, combined, energy};
use super::stack::Stack;
use super::transform::Transform;
use crate::geometry::measuring_step;
use crate::tuning::*;
use glam::IVec2;
use std::array::from_fn;
use std::f32::consts::FRAC_1_SQRT_2;

/// How many coefficients of each frequency have each magnitude.
struct Histograms {
    counts: [[u32; BINS as usize]; 64],
    /// The tiles that are counted, and those together with the silent ones.
    taken: u32,
    offered: u32,
}

impl Histograms {
    fn new() -> Self {
        Self { counts: [[0; BINS as usize]; 64], taken: 0, offered: 0 }
    }

    /// Bars, clipped highlights and repeated frames say nothing of the rest.
    fn add(&mut self, coefficients: &Block) {
        self.offered += 1;
        let mut detail = *coefficients;
        detail[0][0] = 0.0;
        if energy(&detail) < SILENCE {
            return;
        }
        self.taken += 1;
        for (counts, value) in self.counts.iter_mut().zip(coefficients.as_flattened()) {
            let bin = (value.abs() / SMALLEST_MAGNITUDE).max(1.0).log2() * BINS_PER_OCTAVE;
            counts[(bin as u32).min(BINS - 1) as usize] += 1;
        }
    }

    /// The standard deviation of a frequency, if its small values are those of a Gaussian.
    fn deviation(&self, frequency: usize) -> f32 {
        if (self.taken as f32) < LEAST_NOISY_SHARE * self.offered as f32 {
            return 0.0;
        }
        let mut left = QUANTILE * self.taken as f32;
        for (bin, &count) in self.counts[frequency].iter().enumerate() {
            if count as f32 > left {
                let octaves = (bin as f32 + left / count as f32) / BINS_PER_OCTAVE;
                return SMALLEST_MAGNITUDE * octaves.exp2() / QUANTILE_DEVIATIONS;
            }
            left -= count as f32;
        }
        0.0
    }
}

/// The standard deviation of the noise in each coefficient of these `stacks`, which are luma or both chromas.
pub fn measure(stacks: &[Stack], transform: &Transform) -> Block {
    let mut own = Histograms::new();
    let mut left_over = Histograms::new();
    for stack in stacks {
        let size = stack.own.size;
        let step = TILE as usize * measuring_step(size) as usize;
        for y in (0..size.height as i32).step_by(step) {
            for x in (0..size.width as i32).step_by(step) {
                let corner = IVec2::new(x, y);
                let tile = transform.forward(&stack.own.block(corner));
                own.add(&tile);
                for (image, vector) in stack.matches(corner) {
                    // Filtering would take some of the noise away.
                    let other =
                        transform.forward(&image.block(corner + (vector + 0.5).floor().as_ivec2()));
                    left_over
                        .add(&combined(&tile, &other, |own, other| (own - other) * FRAC_1_SQRT_2));
                }
            }
        }
    }
    let bounds: Block =
        from_fn(|y| from_fn(|x| own.deviation(8 * y + x).min(left_over.deviation(8 * y + x))));
    let most = |x: usize| MOST_TILT * (bounds[6][x] + bounds[7][x]) / 2.0;
    from_fn(|y| from_fn(|x| bounds[y][x].min(most(x)).max(LEAST_DEVIATION)))
}
