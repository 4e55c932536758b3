//! The tensors that a session is run on.

use crate::network::Shape;
use glam::Vec3;
use half::f16;
use rayon::prelude::*;

/// How a tensor lies in memory.
#[derive(Clone, Copy)]
pub struct Layout {
    pub shape: Shape,
    pub channels_last: bool,
    pub is_half: bool,
    /// Its axes: four, or fewer for a single number.
    pub rank: usize,
}

impl Layout {
    pub fn count(self) -> usize {
        self.shape.channels * self.shape.area()
    }

    pub fn words(self) -> usize {
        if self.is_half { self.count().div_ceil(2) } else { self.count() }
    }

    pub fn dims(self) -> [i64; 4] {
        let Shape { channels, height, width } = self.shape;
        if self.channels_last { [1, height, width, channels] } else { [1, channels, height, width] }
            .map(|dim| dim as i64)
    }

    /// The values from one channel, row and column to the next.
    pub fn strides(self) -> [usize; 3] {
        let Shape { channels, height, width } = self.shape;
        if self.channels_last {
            [1, width * channels, channels]
        } else {
            [height * width, width, 1]
        }
    }
}

/// A tensor in system memory.
pub struct Tensor {
    pub layout: Layout,
    words: Vec<u32>,
}

impl Tensor {
    pub fn new(layout: Layout) -> Self {
        Self { layout, words: vec![0; layout.words()] }
    }

    pub fn address(&mut self) -> u64 {
        self.words.as_mut_ptr() as u64
    }

    /// From each pixel's channels, by row and column.
    pub fn fill(&mut self, pixel: impl Fn(usize, usize) -> Vec3 + Sync) {
        fn rows<T: Send>(
            values: &mut [T],
            layout: Layout,
            value: impl Fn(usize, usize, usize) -> T + Sync,
        ) {
            let shape = layout.shape;
            let [_, length, step] = layout.strides();
            values[..layout.count()].par_chunks_mut(length).enumerate().for_each(
                |(row, values)| {
                    for (index, slot) in values.iter_mut().enumerate() {
                        let (x, channel) = if step == 1 {
                            (index, row / shape.height)
                        } else {
                            (index / step, index % step)
                        };
                        *slot = value(channel, row % shape.height, x);
                    }
                },
            );
        }
        if self.layout.is_half {
            rows(bytemuck::cast_slice_mut(&mut self.words), self.layout, |c, y, x| {
                f16::from_f32(pixel(y, x)[c])
            })
        } else {
            rows(bytemuck::cast_slice_mut(&mut self.words), self.layout, |c, y, x| pixel(y, x)[c])
        }
    }

    #[inline]
    pub fn at(&self, channel: usize, y: usize, x: usize) -> f32 {
        let [to_channel, to_row, to_column] = self.layout.strides();
        let index = channel * to_channel + y * to_row + x * to_column;
        if self.layout.is_half {
            bytemuck::cast_slice::<_, f16>(&self.words)[index].to_f32()
        } else {
            f32::from_bits(self.words[index])
        }
    }
}
