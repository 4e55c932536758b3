//! Dithering and rounding a row into the target's samples.

use super::samples::Word;
use crate::dither;
use framestay_core::pixel::PixelFormat;

/// Adding 2^23 to a small float rounds it to a whole number that lands in the low bits. Compilers
/// vectorise that, unlike Rust's saturating cast.
const ROUNDER: f32 = 8_388_608.0;

/// Writes row `y` of `N` interleaved components, each with its own dither seed.
#[inline(always)]
pub fn row<const N: usize>(
    values: [&[f32]; N],
    seeds: [u32; N],
    y: usize,
    pixel: PixelFormat,
    output: &mut [u8],
) {
    match pixel.sample_bytes() {
        1 => words::<u8, N>(values, seeds, y as u32, pixel, output),
        _ => words::<u16, N>(values, seeds, y as u32, pixel, bytemuck::cast_slice_mut(output)),
    }
}

#[inline(always)]
fn words<T: Word, const N: usize>(
    values: [&[f32]; N],
    seeds: [u32; N],
    y: u32,
    pixel: PixelFormat,
    output: &mut [T],
) {
    let (top, shift) = (pixel.max_value() as f32, pixel.shift());
    let width = values[0].len();
    let values = values.map(|values| &values[..width]);
    let output = &mut output.as_chunks_mut::<N>().0[..width];

    for x in 0..width {
        for component in 0..N {
            let value = values[component][x] + dither::noise(seeds[component], x as u32, y);
            // Comparisons become single instructions; `clamp` must also care for NaN.
            let value = if value > 0.0 { value } else { 0.0 };
            let value = if value < top { value } else { top };
            output[x][component] = T::truncate((value + ROUNDER).to_bits() << shift);
        }
    }
}
