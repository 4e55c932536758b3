//! Reshaping, with the exact curves of PQ.

use super::Frame;
use crate::read_sample;
use crate::reshape::Reshaper;
use framestay_core::color::reshaping::Reshaping;
use framestay_core::color::rgb_to_samples;
use framestay_core::layout::Plane;
use framestay_core::pixel::{PictureFormat, subsampling};
use glam::DVec3;

pub(super) fn run(reshaper: &Reshaper, reshaping: &Reshaping, planes: &[Plane]) -> Frame {
    let Reshaper { source, result, .. } = *reshaper;
    let to_samples = rgb_to_samples(result.color, result.pixel.depth);
    Frame::new(result.size, result.pixel, |component, _, x, y| {
        let luma = read_sample(planes, source.pixel, 0, x, y).into();
        let [blue, red] = [1, 2].map(|component| chroma_at(source, planes, component, [x, y]));
        let pixel = DVec3::new(luma, blue, red) / f64::from(1 << source.pixel.depth);
        to_samples.transform_point3(reshaping.apply(pixel))[component].round() as u32
    })
}

/// A chroma component at a pixel, from the four samples around it.
fn chroma_at(format: PictureFormat, planes: &[Plane], component: usize, at: [usize; 2]) -> f64 {
    let shared = subsampling(format.pixel.chroma);
    let size = format.pixel.chroma_size(format.size);
    let position = format.color.chroma_location.position();
    let taps = |axis: usize, step: u32, samples: u32| {
        let step = f64::from(step);
        let last = f64::from(samples - 1);
        let place = ((at[axis] as f64 - position[axis] * (step - 1.0)) / step).clamp(0.0, last);
        [(place.floor() as usize, 1.0 - place.fract()), (place.ceil() as usize, place.fract())]
    };

    let mut sum = 0.0;
    for (y, down) in taps(1, shared.height, size.height) {
        for (x, across) in taps(0, shared.width, size.width) {
            sum += across * down * f64::from(read_sample(planes, format.pixel, component, x, y));
        }
    }
    sum
}
