//! The temporal filter. Each tile is merged with its matches in the neighbours, frequency by frequency, and what noise
//! remains is shrunk away.

use super::image::{Block, combined, energy};
use super::noise;
use super::picture::{Picture, pack};
use super::search::Flow;
use super::stack::Stack;
use super::transform::Transform;
use crate::geometry::Geometry;
use crate::tuning::*;
use fearless_simd::{Level, dispatch};
use framestay_core::layout::{Plane, PlaneMut};
use framestay_core::pixel::PictureFormat;
use glam::IVec2;
use rayon::prelude::*;
use std::collections::VecDeque;
use std::ops::Range;

const HALF: i32 = TILE / 2;

/// The weight of each row and column of a tile. Those of tiles that overlap add up to one.
const WINDOW: [f32; 8] = [0.2, 0.4, 0.6, 0.8, 0.8, 0.6, 0.4, 0.2];

/// Denoises frames of one format.
pub struct Denoiser {
    geometries: Vec<Geometry>,
    strength: f32,
    transform: Transform,
    /// The pictures of each of the last frames, and the number of the first of those.
    frames: VecDeque<Vec<Picture>>,
    first: usize,
}

impl Denoiser {
    /// A denoiser that takes the noise for `strength` times what it measures.
    pub fn new(format: PictureFormat, has_fields: bool, strength: f32) -> Self {
        let geometries = Geometry::all(format, has_fields);
        Self {
            geometries,
            strength,
            transform: Transform::new(),
            frames: VecDeque::new(),
            first: 0,
        }
    }

    /// Takes in the next frame. They are numbered from zero, and the last `2 * REACH + 1` are kept.
    pub fn load(&mut self, planes: &[Plane]) {
        if self.frames.len() > 2 * REACH {
            self.frames.pop_front();
            self.first += 1;
        }
        self.frames.push_back(
            self.geometries.iter().map(|&geometry| Picture::unpack(geometry, planes)).collect(),
        );
    }

    /// Writes the frame of this `number`, with the help of those in the `window` around it.
    pub fn make(&self, number: usize, window: Range<usize>, target: &mut [PlaneMut]) {
        for (place, &geometry) in self.geometries.iter().enumerate() {
            let picture = |number: usize| &self.frames[number - self.first][place];
            let own = picture(number);
            let others = window.clone().filter(|&other| other != number).map(picture);
            let flows: Vec<_> =
                others.map(|other| (other, Flow::search(own, other, DENOISING_PASSES))).collect();

            let components = geometry.components();
            let stacks = [0, 1, 2].map(|index| Stack {
                own: own.component(index),
                neighbours: flows
                    .iter()
                    .map(|(other, flow)| (other.component(index), flow))
                    .collect(),
                scale: components[index].scale(),
            });
            let (of_luma, of_chroma) = rayon::join(
                || noise::measure(&stacks[..1], &self.transform),
                || noise::measure(&stacks[1..], &self.transform),
            );
            for ((stack, component), noise) in
                stacks.iter().zip(components).zip([of_luma, of_chroma, of_chroma])
            {
                let variances =
                    noise.map(|row| row.map(|deviation| (deviation * self.strength).powi(2)));
                let sums = self.filter(stack, &variances);
                pack(
                    geometry,
                    component,
                    &sums[HALF as usize * stack.own.size.width as usize..],
                    target,
                );
            }
        }
    }

    /// The sum of all weighted tiles. It begins half a tile above the picture.
    fn filter(&self, stack: &Stack, variances: &Block) -> Vec<f32> {
        let width = stack.own.size.width as usize;
        let mut sums = vec![0.0; width * (stack.own.size.height as usize + HALF as usize)];
        let level = Level::new();
        for first_row in [0, HALF] {
            let bands = sums[first_row as usize * width..].par_chunks_mut(TILE as usize * width);
            bands.enumerate().for_each(|(index, band)| {
                let top = first_row - HALF + index as i32 * TILE;
                dispatch!(level, _simd => {
                    for left in (-HALF..width as i32).step_by(HALF as usize) {
                        let tile = self.merge(stack, IVec2::new(left, top), variances);
                        add_tile(band, width, left, &tile);
                    }
                });
            });
        }
        sums
    }

    #[inline(always)]
    fn merge(&self, stack: &Stack, corner: IVec2, variances: &Block) -> Block {
        let own = self.transform.forward(&stack.own.block(corner));
        let noise = 2.0 * variances.as_flattened().iter().sum::<f32>();
        let mut change = Block::default();
        let mut weights = [[1.0; 8]; 8];
        let mut squares = [[1.0; 8]; 8];
        for (image, vector) in stack.matches(corner) {
            let other = self.transform.forward(&image.cubic_block(corner.as_vec2() + vector));
            let differences = combined(&other, &own, |other, own| other - own);
            let excess = (energy(&differences) / noise - MATCH_SLACK).max(0.0);
            let of_tile = 1.0 / (1.0 + MATCH_FALL * excess);
            for y in 0..8 {
                for x in 0..8 {
                    let difference = differences[y][x];
                    let surprise = difference * difference / (SURPRISE * variances[y][x]);
                    let weight = of_tile / (1.0 + surprise * surprise);
                    change[y][x] += weight * difference;
                    weights[y][x] += weight;
                    squares[y][x] += weight * weight;
                }
            }
        }

        let mut result = Block::default();
        for y in 0..8 {
            for x in 0..8 {
                let merged = own[y][x] + change[y][x] / weights[y][x];
                let remaining = variances[y][x] * squares[y][x] / (weights[y][x] * weights[y][x]);
                let power = merged * merged / (SHRINKAGE * remaining);
                result[y][x] = merged - merged / (1.0 + power * power);
            }
        }
        // The mean is no detail, and is never shrunk.
        result[0][0] = own[0][0] + change[0][0] / weights[0][0];
        self.transform.inverse(&result)
    }
}

#[inline(always)]
fn add_tile(band: &mut [f32], width: usize, left: i32, tile: &Block) {
    for ((sums, row), down) in band.chunks_mut(width).zip(tile).zip(WINDOW) {
        for ((x, value), across) in (left..).zip(row).zip(WINDOW) {
            if let Some(sum) = sums.get_mut(x as usize) {
                *sum += value * down * across;
            }
        }
    }
}
