//! Debanding.

use super::Frame;
use crate::deband::Deband;
use crate::read_sample;
use framestay_core::layout::Plane;
use framestay_core::pixel::PictureFormat;

pub(super) fn run(deband: &Deband, format: PictureFormat, source: &[Plane]) -> Frame {
    Frame::new(format.size, deband.pixel, |component, size, x, y| {
        let sample = |[across, down]: [i32; 2]| {
            let x = (x as i32 + across).clamp(0, size.width as i32 - 1);
            let y = (y as i32 + down).clamp(0, size.height as i32 - 1);
            read_sample(source, format.pixel, component, x as usize, y as usize)
        };

        let middle = sample([0, 0]);
        let pairs = deband.spirals[component.min(1)]
            .iter()
            .map(|&[across, down]| [sample([across, down]), sample([-across, -down])])
            .take_while(|pair| pair.iter().all(|value| value.abs_diff(middle) <= deband.threshold));
        let values: Vec<_> = pairs.flatten().chain([middle]).collect();

        let mean = f64::from(values.iter().sum::<u32>()) / values.len() as f64;
        (mean * f64::from(1 << (16 - format.pixel.depth))).round() as u32
    })
}
