//! Moving samples without changing them: between packings, across the diagonal, and into a larger frame.

use super::samples::Word;
use crate::bars::Bars;
use framestay_core::layout::{Plane, PlaneMut};
use framestay_core::pixel::PixelFormat;
use rayon::prelude::*;

/// Target rows that a transposition fills together, so that each cache line of the source is read once.
const STRIP: usize = 32;

/// Copies a frame from one packing of its samples to another.
pub fn repack(source: &[Plane], from: PixelFormat, target: &mut [PlaneMut], to: PixelFormat) {
    match from.sample_bytes() {
        1 => repack_words::<u8>(source, from, target, to),
        _ => repack_words::<u16>(source, from, target, to),
    }
}

fn repack_words<T: Word>(
    source: &[Plane],
    from: PixelFormat,
    target: &mut [PlaneMut],
    to: PixelFormat,
) {
    let shift = |word: T| T::truncate(Into::<u32>::into(word) >> from.shift() << to.shift());
    let input = |plane: usize, y| bytemuck::cast_slice::<u8, T>(source[plane].row(y));

    for (plane, PlaneMut { data, pitch, row_bytes }) in target.iter_mut().enumerate() {
        data.par_chunks_mut(*pitch).with_min_len(STRIP).enumerate().for_each(|(y, row)| {
            let row = bytemuck::cast_slice_mut::<u8, T>(&mut row[..*row_bytes]);
            if plane == 0 || from.is_interleaved() == to.is_interleaved() {
                row.iter_mut()
                    .zip(input(plane, y))
                    .for_each(|(output, &word)| *output = shift(word));
            } else if from.is_interleaved() {
                let pairs = input(1, y).as_chunks::<2>().0;
                row.iter_mut()
                    .zip(pairs)
                    .for_each(|(output, pair)| *output = shift(pair[plane - 1]));
            } else {
                let pairs = input(1, y)
                    .iter()
                    .zip(input(2, y))
                    .map(|(&blue, &red)| [shift(blue), shift(red)]);
                row.as_chunks_mut::<2>()
                    .0
                    .iter_mut()
                    .zip(pairs)
                    .for_each(|(output, pair)| *output = pair);
            }
        });
    }
}

/// Makes each plane's rows into columns.
pub fn transpose(source: &[Plane], target: &mut [PlaneMut], pixel: PixelFormat) {
    for (index, (&source, target)) in source.iter().zip(target).enumerate() {
        let components = if pixel.is_interleaved() && index > 0 { 2 } else { 1 };
        match components * pixel.sample_bytes() {
            1 => transpose_plane::<1>(source, target),
            2 => transpose_plane::<2>(source, target),
            _ => transpose_plane::<4>(source, target),
        }
    }
}

fn transpose_plane<const BYTES: usize>(source: Plane, target: &mut PlaneMut) {
    let pitch = target.pitch;
    target.data.par_chunks_mut(STRIP * pitch).enumerate().for_each(|(strip, rows)| {
        for (x, input) in source.rows().enumerate() {
            let samples = &input.as_chunks::<BYTES>().0[strip * STRIP..];
            for (row, sample) in rows.chunks_exact_mut(pitch).zip(samples) {
                row[x * BYTES..][..BYTES].copy_from_slice(sample);
            }
        }
    });
}

/// Puts the picture in its place, with black around it.
pub fn surround(bars: &Bars, picture: &[Plane], target: &mut [PlaneMut]) {
    let pixel = bars.frame.pixel;
    for (index, (picture, target)) in picture.iter().zip(target).enumerate() {
        let word = (bars.black[index] << pixel.shift()).to_le_bytes();
        let black = word[..pixel.sample_bytes()].repeat(target.row_bytes / pixel.sample_bytes());
        target.rows().for_each(|row| row.copy_from_slice(&black));

        let [across, down] = bars.spans_of(index);
        let bytes = |samples: u32| samples as usize * (picture.row_bytes / across.length as usize);
        let second_start = across.start + across.first_eye + across.gap;
        for (y, row) in (0..).zip(target.rows()) {
            let Some(y) = down.picture_at(y) else { continue };
            let (first, second) = picture.row(y as usize).split_at(bytes(across.first_eye));
            row[bytes(across.start)..][..first.len()].copy_from_slice(first);
            if !second.is_empty() {
                row[bytes(second_start)..][..second.len()].copy_from_slice(second);
            }
        }
    }
}
