//! Reframing. Where the samples lie is kept for as long as the view stays, and each row of taps is one or more vectors.

use super::samples::{FrameBuffer, Word};
use crate::reframe::{EYE, Reframer};
use fearless_simd::{Level, Simd, dispatch, f32x8, prelude::*};
use framestay_core::layout::Plane;
use framestay_core::sphere::{Footprint, Ray, SphereKernel, Spot, View};
use glam::{IVec2, Vec3, vec2};
use rayon::prelude::*;

/// The taps of a row that are weighed together.
const LANES: usize = 8;
const LANE_NUMBERS: [f32; LANES] = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];

#[derive(Default)]
pub struct Buffers {
    /// The view that `spots` are of.
    view: Option<View>,
    /// What each luma sample of the result shows, and each chroma sample.
    spots: [Vec<Spot>; 2],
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
        if self.view.replace(view) != Some(view) {
            for ((spots, first), size) in
                self.spots.iter_mut().zip(reframer.first_rays(view)).zip(sizes)
            {
                spots.resize(size.area() as usize, Spot::default());
                locate_all(reframer, first, size.width as usize, spots);
            }
        }

        self.result.fill(&format.layout(), |component, plane| {
            let kind = component.min(1);
            let spots = self.spots[kind].par_chunks(sizes[kind].width as usize);
            plane.data.par_chunks_mut(plane.pitch).zip(spots).for_each(|(row, spots)| {
                let row = bytemuck::cast_slice_mut(row);
                match reframer.source.pixel.sample_bytes() {
                    1 => dispatch!(level, simd => Component::<u8>::new(reframer, source, component).fill(simd, spots, row)),
                    _ => dispatch!(level, simd => Component::<u16>::new(reframer, source, component).fill(simd, spots, row)),
                }
            });
        })
    }
}

/// Finds the `spots` of a plane that is `width` samples wide, from the ray of its `first` sample.
fn locate_all(reframer: &Reframer, first: Ray, width: usize, spots: &mut [Spot]) {
    spots.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
        for (x, spot) in row.iter_mut().enumerate() {
            *spot = reframer.reframing.sphere.locate(first.moved(vec2(x as f32, y as f32)), EYE);
        }
    });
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
        }
    }

    /// Makes the `row` of samples that show these `spots`.
    #[inline(always)]
    fn fill<S: Simd>(&self, simd: S, spots: &[Spot], row: &mut [u16]) {
        let Reframer { kernel, lattices, .. } = *self.reframer;
        let sphere = &self.reframer.reframing.sphere;
        let lattice = lattices[self.number.min(1)];
        let scale = 1.0 / (1u32 << self.reframer.source.pixel.shift()) as f32;
        let read = |sample: IVec2| {
            Vec3::splat(
                self.words[sample.y as usize * self.pitch + sample.x as usize * self.step].into(),
            )
        };

        for (spot, sample) in spots.iter().zip(row) {
            let mut value = 0.0;
            if spot.coverage > 0.0 {
                let footprint = sphere.footprint(spot, EYE, lattice, kernel);
                value = if is_plain(&footprint) {
                    self.filter(simd, &footprint)
                } else {
                    sphere.filter(spot, EYE, lattice, kernel, read).x
                };
            }
            *sample = self.reframer.finish(self.number, value * scale, spot.coverage);
        }
    }

    /// The weighted mean of a `footprint` that [`is_plain`].
    #[inline(always)]
    fn filter<S: Simd>(&self, simd: S, footprint: &Footprint) -> f32 {
        let Footprint { centre, stretch, first, last, .. } = *footprint;
        let narrowing = stretch.recip();
        let kernel = self.reframer.kernel;
        let mut sums = f32x8::splat(simd, 0.0);
        let mut totals = sums;

        for top in (first.y..=last.y).step_by(LANES) {
            let row_weights = weights(simd, kernel, top as f32 - centre.y, narrowing.y);
            let row_weights = &row_weights.as_slice()[..LANES.min((last.y - top) as usize + 1)];
            let row_total: f32 = row_weights.iter().sum();
            for left in (first.x..=last.x).step_by(LANES) {
                let mut columns = f32x8::splat(simd, 0.0);
                for (y, &weight) in (top as usize..).zip(row_weights) {
                    columns = self.load(simd, left as usize, y).mul_add(weight, columns);
                }
                let column_weights = weights(simd, kernel, left as f32 - centre.x, narrowing.x);
                sums = columns.mul_add(column_weights, sums);
                totals = column_weights.mul_add(row_total, totals);
            }
        }
        sums.as_slice().iter().sum::<f32>() / totals.as_slice().iter().sum::<f32>()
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

/// Whether a `footprint` skips no sample, and meets no edge even where its last vector reaches past it.
#[inline(always)]
fn is_plain(footprint: &Footprint) -> bool {
    let Footprint { first, last, stride, unbroken: [start, end], .. } = *footprint;
    let loaded = last.with_x(last.x + LANES as i32 - 1);
    stride == IVec2::ONE && first.cmpge(start).all() && loaded.cmple(end).all()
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
