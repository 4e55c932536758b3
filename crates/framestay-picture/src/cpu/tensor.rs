//! Between planes of green, blue and red and the numbers of a tensor. `gpu/tensor.rs` does the same.

use framestay_core::layout::{Plane, PlaneMut};
use framestay_core::tensor::{
    Arrangement, DataType, GREY_WEIGHTS, Layout, PLANE_OF_CHANNEL, Packing,
};
use half::{bf16, f16};
use rayon::prelude::*;

/// Rows that a thread takes at a time.
const BAND: usize = 32;

const WHITE: f32 = u16::MAX as f32;

/// A kind of number, and the samples that it stands for.
trait Number: bytemuck::Pod + Send + Sync {
    type Sample: bytemuck::Pod + Send + Sync + Into<u32> + TryFrom<u32>;

    /// The number for a `sample`. A float has the `mean` taken from it, and is multiplied by the `gain`.
    fn of(sample: Self::Sample, mean: f32, gain: f32) -> Self;

    fn sample(self) -> Self::Sample;
}

macro_rules! whole {
    ($($number:ty),+) => {$(
        impl Number for $number {
            type Sample = Self;

            fn of(sample: Self, _: f32, _: f32) -> Self {
                sample
            }

            fn sample(self) -> Self {
                self
            }
        }
    )+};
}

macro_rules! fractional {
    ($($number:ty = $narrow:expr),+) => {$(
        impl Number for $number {
            type Sample = u16;

            fn of(sample: u16, mean: f32, gain: f32) -> Self {
                $narrow((f32::from(sample) * (1.0 / WHITE) - mean) * gain)
            }

            /// The cast clamps, and makes black of what is no number.
            fn sample(self) -> u16 {
                (f32::from(self) * WHITE + 0.5) as u16
            }
        }
    )+};
}

whole!(u8, u16);
fractional!(f16 = f16::from_f32, bf16 = bf16::from_f32, f32 = f32::from);

macro_rules! for_type {
    ($data_type:expr, $function:ident $arguments:tt) => {
        match $data_type {
            DataType::U8 => $function::<u8> $arguments,
            DataType::U16 => $function::<u16> $arguments,
            DataType::F16 => $function::<f16> $arguments,
            DataType::Bf16 => $function::<bf16> $arguments,
            _ => $function::<f32> $arguments,
        }
    };
}

/// Fills a dense `tensor` from the planes that its numbers [are made of](framestay_core::tensor::planes_for).
///
/// # Panics
/// If either is not aligned for its numbers.
pub fn to_tensor(planes: &[Plane], packing: &Packing, tensor: &mut [u8]) {
    for_type!(packing.data_type, fill_tensor(planes, packing, tensor));
}

fn fill_tensor<N: Number>(planes: &[Plane], packing: &Packing, tensor: &mut [u8]) {
    let tensor: &mut [N] = bytemuck::cast_slice_mut(tensor);
    let width = planes[0].row_bytes / size_of::<N::Sample>();
    let height = tensor.len() / packing.channels() / width;
    let gain = packing.std.map(f32::recip);
    let number = |channel: usize, sample| N::of(sample, packing.mean[channel], gain[channel]);
    let row = |channel: usize, y| -> &[N::Sample] {
        bytemuck::cast_slice(planes[PLANE_OF_CHANNEL[channel]].row(y))
    };
    let pixels = |y| row(0, y).iter().zip(row(1, y)).zip(row(2, y));

    if packing.is_grey {
        fill_lines(tensor, width, packing.is_flipped, |y, numbers| {
            for (target, ((&red, &green), &blue)) in numbers.iter_mut().zip(pixels(y)) {
                *target = number(0, grey::<N>([red, green, blue]));
            }
        });
    } else if packing.layout == Layout::Chw {
        fill_lines(tensor, width, packing.is_flipped, |line, numbers| {
            let channel = line / height;
            for (target, &sample) in numbers.iter_mut().zip(row(channel, line % height)) {
                *target = number(channel, sample);
            }
        });
    } else {
        fill_lines(tensor.as_chunks_mut().0, width, packing.is_flipped, |y, triples| {
            for (target, ((&red, &green), &blue)) in triples.iter_mut().zip(pixels(y)) {
                *target = [number(0, red), number(1, green), number(2, blue)];
            }
        });
    }
}

/// Has `fill` write each line of so many columns, given its number, and reverses the line if it `is_flipped`.
fn fill_lines<T: Send>(
    lines: &mut [T],
    width: usize,
    is_flipped: bool,
    fill: impl Fn(usize, &mut [T]) + Sync,
) {
    lines.par_chunks_mut(width).with_min_len(BAND).enumerate().for_each(|(number, line)| {
        fill(number, line);
        if is_flipped {
            line.reverse();
        }
    });
}

fn grey<N: Number>(pixel: [N::Sample; 3]) -> N::Sample {
    let shares = pixel.into_iter().zip(GREY_WEIGHTS).map(|(sample, weight)| sample.into() * weight);
    let rounded = (shares.sum::<u32>() + 0x8000) >> 16;
    // The weights add up to one, so it fits.
    N::Sample::try_from(rounded).unwrap_or(pixel[1])
}

/// Fills such planes from a `tensor`, which holds the arrangement's whole reach.
///
/// # Panics
/// If it is shorter than that, or either is not aligned for its numbers.
pub fn from_tensor(tensor: &[u8], arrangement: &Arrangement, planes: &mut [PlaneMut]) {
    for_type!(arrangement.data_type, fill_planes(tensor, arrangement, planes));
}

fn fill_planes<N: Number>(tensor: &[u8], arrangement: &Arrangement, planes: &mut [PlaneMut]) {
    let tensor: &[N] = bytemuck::cast_slice(&tensor[..arrangement.bytes()]);
    let first = -arrangement.reach().start;
    let [to_channel, down, across] = arrangement.strides;

    for (channel, plane) in (0..).zip(PLANE_OF_CHANNEL) {
        let PlaneMut { data, pitch, row_bytes } = &mut planes[plane];
        data.par_chunks_mut(*pitch).with_min_len(BAND).enumerate().for_each(|(y, row)| {
            let start = first + channel * to_channel + y as isize * down;
            for (x, sample) in (0..).zip(bytemuck::cast_slice_mut(&mut row[..*row_bytes])) {
                *sample = tensor[(start + x * across) as usize].sample();
            }
        });
    }
}
