//! Reframing. Where the samples lie is kept for as long as the view stays, and each row of taps is one or more vectors.

use super::samples::{FrameBuffer, Word};
use crate::reframe::{EYE, Reframer};
use fearless_simd::{Level, Simd, dispatch, f32x8, prelude::*};
use framestay_core::layout::Plane;
use framestay_core::sphere::{Footprint, Lattice, Ray, SphereKernel, View};
use glam::{IVec2, U16Vec2, Vec2, Vec3, vec2};
use rayon::prelude::*;

/// The taps of a row that are weighed together.
const LANES: usize = 8;
const LANE_NUMBERS: [f32; LANES] = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];

/// What one sample of the result is made of.
#[derive(Clone, Copy)]
enum Taps {
    /// Nothing, as the sphere has no picture there.
    Black,
    Block(Block),
    /// Samples on both sides of an edge, or too many to read them all. These are found anew for each frame.
    Scattered,
}

/// A rectangle of the source's samples.
#[derive(Clone, Copy)]
struct Block {
    first: U16Vec2,
    size: U16Vec2,
    /// The way from the filter's centre to the first sample, and the kernel's units in one sample.
    offset: Vec2,
    narrowing: Vec2,
}

impl Taps {
    /// The taps along a `ray`, in a plane whose samples lie on this `lattice`.
    #[inline(always)]
    fn along(reframer: &Reframer, lattice: Lattice, ray: Ray) -> Self {
        let sphere = &reframer.reframing.sphere;
        let spot = sphere.locate(ray, EYE);
        if spot.coverage == 0.0 {
            return Self::Black;
        }
        let Footprint { centre, stretch, first, last, stride, unbroken: [start, end] } =
            sphere.footprint(&spot, EYE, lattice, reframer.kernel);
        // The last vector of a row may reach past the last tap.
        let loaded = last.with_x(last.x + LANES as i32 - 1);
        let is_inside = spot.coverage == 1.0 && first.cmpge(start).all() && loaded.cmple(end).all();
        if !is_inside || stride != IVec2::ONE {
            return Self::Scattered;
        }
        Self::Block(Block {
            first: first.as_u16vec2(),
            size: (last - first + 1).as_u16vec2(),
            offset: first.as_vec2() - centre,
            narrowing: stretch.recip(),
        })
    }
}

#[derive(Default)]
pub struct Buffers {
    /// The view that `taps` are of.
    view: Option<View>,
    /// The taps of each luma sample of the result, and of each chroma sample.
    taps: [Vec<Taps>; 2],
    result: FrameBuffer,
}

impl Buffers {
    pub fn run(
        &mut self,
        level: Level,
        reframer: &Reframer,
        view: View,
        source: &[Plane],
    ) -> Vec<Plane<'_>> {
        let format = reframer.result;
        let sizes = [format.size, format.pixel.chroma_size(format.size)];
        let first_rays = reframer.first_rays(view);
        let row_start = |kind: usize, y: usize| first_rays[kind].moved(vec2(0.0, y as f32));

        if self.view.replace(view) != Some(view) {
            for (kind, taps) in self.taps.iter_mut().enumerate() {
                let lattice = reframer.lattices[kind];
                taps.resize(sizes[kind].area() as usize, Taps::Black);
                taps.par_chunks_mut(sizes[kind].width as usize).enumerate().for_each(|(y, row)| {
                    dispatch!(level, _simd => find_taps(reframer, lattice, row_start(kind, y), row));
                });
            }
        }

        self.result.fill(&format.layout(), |number, plane| {
            let kind = number.min(1);
            let taps = self.taps[kind].par_chunks(sizes[kind].width as usize);
            let rows = plane.data.par_chunks_mut(plane.pitch).zip(taps).enumerate();
            rows.for_each(|(y, (samples, taps))| {
                let samples = bytemuck::cast_slice_mut(samples);
                let row = Row { start: row_start(kind, y), taps, samples };
                dispatch!(level, simd => fill_row(simd, reframer, source, number, row));
            });
        })
    }
}

/// Makes a `row` of the component of this `number`.
#[inline(always)]
fn fill_row<S: Simd>(simd: S, reframer: &Reframer, source: &[Plane], number: usize, row: Row) {
    match reframer.source.pixel.sample_bytes() {
        1 => Component::<u8>::new(reframer, source, number).fill(simd, row),
        _ => Component::<u16>::new(reframer, source, number).fill(simd, row),
    }
}

/// Finds the taps on a `lattice` for a `row` whose first sample has the ray `start`.
#[inline(always)]
fn find_taps(reframer: &Reframer, lattice: Lattice, start: Ray, row: &mut [Taps]) {
    for (x, taps) in row.iter_mut().enumerate() {
        *taps = Taps::along(reframer, lattice, start.moved(vec2(x as f32, 0.0)));
    }
}

/// A row of the result, with the ray of its first sample.
struct Row<'a> {
    start: Ray,
    taps: &'a [Taps],
    samples: &'a mut [u16],
}

/// One component of the source, whose samples are stored as `T`.
struct Component<'a, T> {
    reframer: &'a Reframer,
    number: usize,
    /// The plane, from the component's first sample on.
    words: &'a [T],
    /// The words from one row to the next, and from one sample to the next.
    pitch: usize,
    step: usize,
    /// The factor from a word to its value.
    scale: f32,
}

impl<'a, T: Word> Component<'a, T> {
    #[inline(always)]
    fn new(reframer: &'a Reframer, source: &[Plane<'a>], number: usize) -> Self {
        let plane = source[number.min(source.len() - 1)];
        let is_interleaved = number > 0 && reframer.source.pixel.is_interleaved();
        let first = if is_interleaved { number - 1 } else { 0 };
        Self {
            reframer,
            number,
            words: &bytemuck::cast_slice(plane.data)[first..],
            pitch: plane.pitch / size_of::<T>(),
            step: 1 + usize::from(is_interleaved),
            scale: 1.0 / (1u32 << reframer.source.pixel.shift()) as f32,
        }
    }

    #[inline(always)]
    fn fill<S: Simd>(&self, simd: S, Row { start, taps, samples }: Row) {
        for (x, (taps, sample)) in taps.iter().zip(samples).enumerate() {
            let (word, coverage) = match taps {
                Taps::Black => (0.0, 0.0),
                Taps::Block(block) => (self.filter_block(simd, block), 1.0),
                Taps::Scattered => self.filter_scattered(start.moved(vec2(x as f32, 0.0))),
            };
            *sample = self.reframer.finish(self.number, word * self.scale, coverage);
        }
    }

    /// The weighted mean of the words along a `ray`, and the picture's coverage there.
    fn filter_scattered(&self, ray: Ray) -> (f32, f32) {
        let Reframer { kernel, lattices, ref reframing, .. } = *self.reframer;
        let read = |sample: IVec2| {
            Vec3::splat(
                self.words[sample.y as usize * self.pitch + sample.x as usize * self.step].into(),
            )
        };
        let spot = reframing.sphere.locate(ray, EYE);
        let mean = reframing.sphere.filter(&spot, EYE, lattices[self.number.min(1)], kernel, read);
        (mean.x, spot.coverage)
    }

    /// The weighted mean of the words in a `block`.
    #[inline(always)]
    fn filter_block<S: Simd>(
        &self,
        simd: S,
        &Block { first, size, offset, narrowing }: &Block,
    ) -> f32 {
        let kernel = self.reframer.kernel;
        let [left, top] = first.to_array().map(usize::from);
        let [width, height] = size.to_array().map(usize::from);
        let mut sums = f32x8::splat(simd, 0.0);
        let mut totals = sums;

        for row in (0..height).step_by(LANES) {
            let row_weights = weights(simd, kernel, offset.y + row as f32, narrowing.y);
            let row_weights = &row_weights.as_slice()[..LANES.min(height - row)];
            for column in (0..width).step_by(LANES) {
                let mut columns = f32x8::splat(simd, 0.0);
                let mut row_total = 0.0;
                for (y, &weight) in (top + row..).zip(row_weights) {
                    columns = self.load(simd, left + column, y).mul_add(weight, columns);
                    row_total += weight;
                }
                let column_weights = weights(simd, kernel, offset.x + column as f32, narrowing.x);
                sums = columns.mul_add(column_weights, sums);
                totals = column_weights.mul_add(row_total, totals);
            }
        }
        sum_of(sums) / sum_of(totals)
    }

    /// The samples of row `y` from `x` on.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, x: usize, y: usize) -> f32x8<S> {
        let words = &self.words[y * self.pitch + x * self.step..];
        if self.step == 1 {
            let words = &words[..LANES];
            f32x8::from_fn(simd, |lane| words[lane].into())
        } else {
            let words = &words[..2 * LANES - 1];
            f32x8::from_fn(simd, |lane| words[2 * lane].into())
        }
    }
}

#[inline(always)]
fn sum_of<S: Simd>(vector: f32x8<S>) -> f32 {
    let (low, high) = vector.split();
    let four = low + high;
    (four[0] + four[2]) + (four[1] + four[3])
}

/// The weights of neighbouring samples, the first of which lies `offset` from the centre. They are [`SphereKernel::at`]'s.
#[inline(always)]
fn weights<S: Simd>(simd: S, kernel: SphereKernel, offset: f32, narrowing: f32) -> f32x8<S> {
    let distance = ((f32x8::from_slice(simd, &LANE_NUMBERS) + offset) * narrowing).abs();
    let inner = (-distance + 1.0).max(0.0);
    if kernel == SphereKernel::Triangle {
        return inner;
    }
    // The cubic is a sum of two pieces, each of which ends on zero.
    let outer = (-distance + 2.0).max(0.0);
    outer * outer * (outer - 1.0) * 0.5 - inner * inner * (inner * 2.0 - 1.0)
}
