//! Single samples of frames in system memory, for code that need not be fast.

use framestay_core::layout::{Plane, PlaneMut};
use framestay_core::pixel::PixelFormat;

/// The plane that holds sample `x` of a component (0 to 2), and the sample's bytes within a row.
fn locate(pixel: PixelFormat, component: usize, x: usize) -> (usize, std::ops::Range<usize>) {
    let (plane, index) = if pixel.is_interleaved() && component > 0 {
        (1, 2 * x + component - 1)
    } else {
        (component, x)
    };
    (plane, index * pixel.sample_bytes()..(index + 1) * pixel.sample_bytes())
}

/// The value of one sample of a frame.
pub fn read_sample(
    planes: &[Plane],
    pixel: PixelFormat,
    component: usize,
    x: usize,
    y: usize,
) -> u32 {
    let (plane, bytes) = locate(pixel, component, x);
    planes[plane].row(y)[bytes].iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte))
        >> pixel.shift()
}

/// Sets one sample of a frame.
pub fn write_sample(
    planes: &mut [PlaneMut],
    pixel: PixelFormat,
    component: usize,
    [x, y]: [usize; 2],
    value: u32,
) {
    let (plane, bytes) = locate(pixel, component, x);
    let PlaneMut { data, pitch, .. } = &mut planes[plane];
    data[y * *pitch..][bytes]
        .copy_from_slice(&(value << pixel.shift()).to_le_bytes()[..pixel.sample_bytes()]);
}
