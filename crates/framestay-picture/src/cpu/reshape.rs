//! Reshaping. Each step goes over a run of pixels, so that all but the look-ups in tables become vector instructions.

use super::quantise::round;
use super::samples::{FrameBuffer, Word};
use crate::reshape::{
    FlatCurve, FlatPiece, FlatReshaping, PQ_STEPS, PQ_TABLES, PqTable, Reshaper, Rows,
};
use fearless_simd::{Level, dispatch};
use framestay_core::color::reshaping::Reshaping;
use framestay_core::layout::Plane;
use rayon::prelude::*;

/// Pixels that go through the steps together.
const RUN: usize = 64;

/// The three components of a run of pixels.
type Pixels = [[f32; RUN]; 3];

#[derive(Default)]
pub struct Buffers {
    result: FrameBuffer,
}

impl Buffers {
    pub fn run(
        &mut self,
        level: Level,
        reshaper: &Reshaper,
        reshaping: &Reshaping,
        source: &[Plane],
    ) -> Vec<Plane<'_>> {
        let columns = 0..reshaper.source.size.width as usize;
        let job = Job {
            reshaper,
            reshaping: FlatReshaping::new(reshaping),
            tables: &PQ_TABLES,
            source,
            columns: columns.map(|x| reshaper.chroma_around(0, x)).collect(),
        };
        self.result.fill_together(&reshaper.result.layout(), |planes| {
            let [luma, blue, red] = planes else { unreachable!("the result has three planes") };
            let [luma, blue, red] =
                [luma, blue, red].map(|plane| plane.data.par_chunks_mut(plane.pitch));
            let rows = (luma, blue, red).into_par_iter().enumerate();
            rows.for_each_init(Row::default, |row, (y, (luma, blue, red))| {
                let target = [luma, blue, red].map(bytemuck::cast_slice_mut);
                dispatch!(level, _simd => job.reshape_row(y, row, target));
            });
        })
    }
}

/// One frame, and what is done to it.
struct Job<'a> {
    reshaper: &'a Reshaper,
    reshaping: FlatReshaping,
    tables: &'a [PqTable; 2],
    source: &'a [Plane<'a>],
    /// For each pixel of a row, the two chroma samples around it and the share of the second.
    columns: Vec<([usize; 2], f32)>,
}

/// One row's samples, as the curves take them.
#[derive(Default)]
struct Row {
    /// Each pixel's three components, padded to whole runs.
    pixels: [Vec<f32>; 3],
    /// One component's chroma samples, between two rows of them.
    chroma: Vec<f32>,
}

impl Job<'_> {
    #[inline(always)]
    fn reshape_row(&self, y: usize, row: &mut Row, mut target: [&mut [u16]; 3]) {
        match self.reshaper.source.pixel.sample_bytes() {
            1 => self.load::<u8>(y, row),
            _ => self.load::<u16>(y, row),
        }

        let width = self.columns.len();
        for x in (0..width).step_by(RUN) {
            let mut pixels = [[0.0; RUN]; 3];
            for (run, values) in pixels.iter_mut().zip(&row.pixels) {
                run.copy_from_slice(&values[x..][..RUN]);
            }
            for (values, words) in self.reshape(pixels).iter().zip(&mut target) {
                for (word, &value) in words[x..width].iter_mut().zip(values) {
                    *word = round(value, 65_535.0) as u16;
                }
            }
        }
    }

    #[inline(always)]
    fn load<T: Word>(&self, y: usize, Row { pixels, chroma }: &mut Row) {
        let pixel = self.reshaper.source.pixel;
        let shift = pixel.shift();
        let gain = self.reshaper.gain;
        let value = |word: T| (Into::<u32>::into(word) >> shift) as f32 * gain;
        let words =
            |plane: usize, y: usize| -> &[T] { bytemuck::cast_slice(self.source[plane].row(y)) };
        for values in &mut *pixels {
            values.resize(self.columns.len().next_multiple_of(RUN), 0.0);
        }
        for (luma, &word) in pixels[0].iter_mut().zip(words(0, y)) {
            *luma = value(word);
        }

        let (rows, share) = self.reshaper.chroma_around(1, y);
        for (component, values) in pixels.iter_mut().enumerate().skip(1) {
            let (plane, first, spacing) =
                if pixel.is_interleaved() { (1, component - 1, 2) } else { (component, 0, 1) };
            let pairs = words(plane, rows[0]).iter().zip(words(plane, rows[1]));
            chroma.clear();
            chroma.extend(pairs.map(|(&above, &below)| mix(value(above), value(below), share)));
            for (own, &([left, right], share)) in values.iter_mut().zip(&self.columns) {
                *own = mix(chroma[left * spacing + first], chroma[right * spacing + first], share);
            }
        }
    }

    /// The result's sample values for a run of `pixels`.
    #[inline(always)]
    fn reshape(&self, mut pixels: Pixels) -> Pixels {
        let FlatReshaping { to_signals, to_rgb, curves } = &self.reshaping;
        let [to_light, to_signal] = self.tables;
        for (values, curve) in pixels.iter_mut().zip(curves) {
            clamp(values, curve.low, curve.high);
        }
        let mut shaped = [[0.0; RUN]; 3];
        for (component, curve) in curves.iter().enumerate() {
            shaped[component] = follow(curve, component, &pixels);
        }

        let mut signals = multiply(to_signals, &shaped);
        for values in &mut signals {
            clamp(values, 0.0, 1.0);
            look_up(to_light, values);
        }
        let mut rgb = multiply(to_rgb, &signals);
        for values in &mut rgb {
            clamp(values, 0.0, 1.0);
            for value in &mut *values {
                *value = value.sqrt().sqrt();
            }
            look_up(to_signal, values);
        }
        multiply(&self.reshaper.to_samples, &rgb)
    }
}

#[inline(always)]
fn mix(first: f32, second: f32, share: f32) -> f32 {
    first + (second - first) * share
}

#[inline(always)]
fn clamp(values: &mut [f32; RUN], low: f32, high: f32) {
    for value in values {
        // Comparisons become single instructions, and take NaN to `low`.
        let raised = if *value > low { *value } else { low };
        *value = if raised < high { raised } else { high };
    }
}

/// Every piece is worked out for all pixels, and each pixel keeps the last that it has reached.
#[inline(always)]
fn follow(curve: &FlatCurve, component: usize, pixels: &Pixels) -> [f32; RUN] {
    let own = &pixels[component];
    let mut results = [0.0; RUN];
    for piece in &curve.pieces[..curve.count as usize] {
        let values =
            if piece.order == 0 { polynomial(piece, own) } else { regression(piece, pixels) };
        for at in 0..RUN {
            results[at] = if own[at] >= piece.start { values[at] } else { results[at] };
        }
    }
    clamp(&mut results, 0.0, 1.0);
    results
}

#[inline(always)]
fn polynomial(piece: &FlatPiece, inputs: &[f32; RUN]) -> [f32; RUN] {
    let [linear, square, ..] = piece.factors[0];
    let mut values = *inputs;
    for value in &mut values {
        *value = piece.constant + *value * (linear + *value * square);
    }
    values
}

/// The factors of orders that a piece lacks are zero.
#[inline(always)]
fn regression(piece: &FlatPiece, [xs, ys, zs]: &Pixels) -> [f32; RUN] {
    let [linear, square, cube] = &piece.factors;
    let mut sums = [piece.constant; RUN];
    for at in 0..RUN {
        let [x, y, z] = [xs[at], ys[at], zs[at]];
        let terms = [x, y, z, x * y, x * z, y * z, x * y * z];
        for (index, term) in terms.into_iter().enumerate() {
            sums[at] += term * (linear[index] + term * (square[index] + term * cube[index]));
        }
    }
    sums
}

#[inline(always)]
fn multiply(rows: &Rows, [xs, ys, zs]: &Pixels) -> Pixels {
    let mut results = [[0.0; RUN]; 3];
    for (values, row) in results.iter_mut().zip(rows) {
        for at in 0..RUN {
            values[at] = row[0] * xs[at] + row[1] * ys[at] + row[2] * zs[at] + row[3];
        }
    }
    results
}

/// Sends values from 0 to 1 through a table.
#[inline(always)]
fn look_up(table: &PqTable, values: &mut [f32; RUN]) {
    let mut steps = [0u16; RUN];
    for (value, step) in values.iter_mut().zip(&mut steps) {
        let place = *value * PQ_STEPS as f32;
        *step = round(place - 0.5, PQ_STEPS as f32) as u16;
        *value = place - f32::from(*step);
    }
    for (value, step) in values.iter_mut().zip(steps) {
        let step = usize::from(step).min(PQ_STEPS);
        *value = mix(table[step], table[step + 1], *value);
    }
}
