//! Laying an overlay on a finished frame. `gpu/stamp.wgsl` does the same, in the same whole numbers.

use framestay_core::color::transfer::Curve;
use framestay_core::color::{Color, Primaries, Transfer, rgb_to_samples};
use framestay_core::layout::PlaneMut;
use framestay_core::overlay::Patch;
use framestay_core::pixel::{PictureFormat, PixelFormat, subsampling};
use framestay_core::size::Size;
use glam::{DAffine3, DVec3, DVec4};
use std::collections::HashMap;

/// Inks and opacities count in these parts of a sample's range, and of one.
const WHOLE: u32 = 0xffff;

/// An overlay, as what it does to the samples of one format.
pub struct Stamp {
    pub(crate) format: PictureFormat,
    pub(crate) blocks: Vec<Block>,
}

/// A rectangle of one plane's samples, whose sides lie between words.
pub(crate) struct Block {
    pub plane: usize,
    /// Its first sample and its first row.
    pub corner: [u32; 2],
    pub size: Size,
    /// For each sample: what is added to it, and then how much of it is covered.
    pub inks: Vec<[u16; 2]>,
}

/// From the overlay's colours to a frame's samples.
struct Palette {
    color: Color,
    to_samples: DAffine3,
    known: HashMap<[u8; 4], DVec4>,
}

impl Palette {
    /// The three samples multiplied by the opacity, and then that.
    fn ink(&mut self, pixel: [u8; 4]) -> DVec4 {
        let Self { color, to_samples, known } = self;
        *known.entry(pixel).or_insert_with(|| {
            let pixel = DVec4::from_array(pixel.map(f64::from));
            let mut signal = (pixel.truncate() / pixel.w.max(1.0)).min(DVec3::ONE);
            if color.transfer.is_hdr() || color.primaries == Primaries::Bt2020 {
                // White becomes HDR's reference white, and black stays black.
                let sdr = Curve::new(Transfer::Bt709);
                let light = Primaries::Bt709.to(color.primaries) * sdr.to_nits(signal);
                let is_black = signal == DVec3::ZERO;
                signal =
                    if is_black { signal } else { Curve::new(color.transfer).to_signal(light) };
            }
            to_samples.transform_point3(signal).extend(1.0) * pixel.w / 255.0
        })
    }
}

impl Stamp {
    /// `patches` must lie inside the frame.
    pub fn new(patches: &[Patch], format: PictureFormat) -> Self {
        let PictureFormat { pixel, color, .. } = format;
        let to_samples = rgb_to_samples(color, pixel.depth);
        let mut palette = Palette { color, to_samples, known: HashMap::new() };
        let planes = 0..if pixel.is_interleaved() { 2 } else { 3 };
        let drawn = patches.iter().filter(|patch| !patch.pixels.is_empty());
        let pairs = drawn.flat_map(|patch| planes.clone().map(move |plane| (patch, plane)));
        let blocks = pairs.map(|(patch, plane)| Block::new(patch, plane, format, &mut palette));
        Self { format, blocks: blocks.collect() }
    }

    /// The bytes that a GPU is sent for it.
    pub fn bytes(&self) -> usize {
        self.blocks.iter().map(|block| size_of_val(&block.inks[..])).sum()
    }

    /// Lays it on a frame in system memory.
    pub fn overlay_pass(&self, planes: &mut [PlaneMut]) {
        let pixel = self.format.pixel;
        let bytes = self.format.pixel.sample_bytes();
        for Block { plane, corner: [left, top], size, inks } in &self.blocks {
            let rows = planes[*plane].rows().skip(*top as usize);
            for (row, inks) in rows.zip(inks.chunks(size.width as usize)) {
                for (sample, &ink) in row[*left as usize * bytes..].chunks_mut(bytes).zip(inks) {
                    let word =
                        sample.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
                    sample.copy_from_slice(&blend(word, ink, pixel).to_le_bytes()[..bytes]);
                }
            }
        }
    }
}

fn blend(word: u32, [ink, cover]: [u16; 2], pixel: PixelFormat) -> u32 {
    let kept = (word >> pixel.shift()) * (WHOLE - u32::from(cover));
    let sum = kept + u32::from(ink) * pixel.max_value() + WHOLE / 2;
    (sum / WHOLE).min(pixel.max_value()) << pixel.shift()
}

impl Block {
    fn new(patch: &Patch, plane: usize, format: PictureFormat, palette: &mut Palette) -> Self {
        let area = patch.area;
        let pixel = format.pixel;
        let step = if plane == 0 { Size::new(1, 1) } else { subsampling(pixel.chroma) };
        let components = if plane > 0 && pixel.is_interleaved() { 2 } else { 1 };
        let in_word = 4 / pixel.sample_bytes() as u32;

        let left = area.left / step.width * components / in_word * in_word;
        let right = (area.left + area.size.width).div_ceil(step.width) * components;
        let top = area.top / step.height;
        let bottom = (area.top + area.size.height).div_ceil(step.height);
        let size = Size::new(right.next_multiple_of(in_word) - left, bottom - top);

        let ink = |(y, sample): (u32, u32)| {
            let x = sample / components;
            let component = plane + (sample % components) as usize;
            let shared = (0..step.area() as u32).map(|at| {
                patch.at(x * step.width + at % step.width, y * step.height + at / step.width)
            });
            let sum: DVec4 =
                shared.filter(|pixel| pixel[3] > 0).map(|each| palette.ink(each)).sum();
            let mean = sum * f64::from(WHOLE) / step.area() as f64;
            [mean[component] / f64::from(pixel.max_value()), mean.w].map(|part| part.round() as u16)
        };
        let places = (top..bottom).flat_map(|y| (left..left + size.width).map(move |x| (y, x)));
        Self { plane, corner: [left, top], size, inks: places.map(ink).collect() }
    }
}
