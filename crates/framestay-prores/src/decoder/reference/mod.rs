//! The decoder as plain, slow code, which the kernels are tested against.

mod codes;

use super::slices::CodedSlice;
use super::{CodedFrame, Output, RESERVED_VALUES};
use crate::format::Slice;
use crate::transform;
use codes::Damaged;
use framestay_core::size::Size;

const ALPHA: usize = 3;
const OPAQUE: u32 = 0xffff;

/// One component of a frame, row by row and without padding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Samples {
    /// The samples across and down.
    pub size: Size,
    /// The samples' values.
    pub values: Vec<u16>,
}

impl Samples {
    fn new(size: Size) -> Self {
        Self { size, values: vec![0; size.area() as usize] }
    }

    /// Sets a sample, unless it only fills up a macroblock.
    fn set(&mut self, x: u32, y: u32, value: u16) {
        if x < self.size.width && y < self.size.height {
            self.values[(y * self.size.width + x) as usize] = value;
        }
    }

    /// Beyond the right edge, the last sample stands in.
    fn get(&self, x: u32, y: u32) -> u32 {
        self.values[(y * self.size.width + x.min(self.size.width - 1)) as usize].into()
    }
}

/// A decoded frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoded {
    /// Y', Cb and Cr.
    pub planes: [Samples; 3],
    /// The opacities, at 16 bits, if the frame has any.
    pub alpha: Option<Samples>,
    /// Whether part of the frame had to be made up.
    pub is_damaged: bool,
}

/// Decodes a frame, whatever its slices hold.
pub fn decode(frame: &CodedFrame, output: Output) -> Decoded {
    let chroma = output.pixel(frame).chroma_size(frame.size);
    let mut planes = [frame.size, chroma, chroma].map(Samples::new);
    let mut alpha = frame.alpha_bits.map(|_| Samples::new(frame.size));
    let mut is_damaged = frame.has_damaged_slice();

    for slice in &frame.slices {
        for (component, plane) in planes.iter_mut().enumerate() {
            is_damaged |= decode_component(frame, slice, component, output.depth, plane).is_err();
        }
        if let Some((bits, plane)) = frame.alpha_bits.zip(alpha.as_mut()) {
            is_damaged |= decode_alpha(frame, slice, bits, plane).is_err();
        }
    }
    if let Some(alpha) = &alpha
        && output.lays_over_black
    {
        for (component, plane) in planes.iter_mut().enumerate() {
            let span = 4 / frame.blocks_per_macroblock(component);
            fade(plane, alpha, span, output.black(component));
        }
    }
    Decoded { planes, alpha, is_damaged }
}

fn decode_component(
    frame: &CodedFrame,
    slice: &CodedSlice,
    component: usize,
    depth: u8,
    plane: &mut Samples,
) -> Result<(), Damaged> {
    let per_macroblock = frame.blocks_per_macroblock(component);
    let mut blocks = vec![[0; 64]; (slice.place.width * per_macroblock) as usize];
    let verdict = codes::levels(&frame.bytes[slice.component(component)], &mut blocks);

    let weights = &frame.weights[component.min(1)];
    let middle = 1 << (depth - 1);
    let lowest = RESERVED_VALUES as i32;
    let highest = 2 * middle - 1 - lowest;
    for (index, levels) in (0..).zip(&blocks) {
        let mut coefficients = [0; 64];
        for (level, &place) in levels.iter().zip(frame.scan()) {
            let step = i32::from(weights[usize::from(place)]) * slice.scale as i32;
            coefficients[usize::from(place)] = level * step;
        }

        let (column, row) = Slice::place_of_block(component, index);
        let left = slice.place.left * per_macroblock * 4 + column * 8;
        for (y, samples) in (row * 8..).zip(transform::inverse(&coefficients, depth)) {
            for (x, sample) in (left..).zip(samples) {
                let value = (sample + middle).clamp(lowest, highest);
                plane.set(x, slice.first_row + y * frame.row_step(), value as u16);
            }
        }
    }
    verdict
}

/// Unlike the colours, alpha ends with the picture's last row.
fn decode_alpha(
    frame: &CodedFrame,
    slice: &CodedSlice,
    bits: u32,
    plane: &mut Samples,
) -> Result<(), Damaged> {
    let width = slice.place.width * 16;
    let rows = (frame.size.height - slice.first_row).div_ceil(frame.row_step()).min(16);
    let mut opacities = vec![0; (width * rows) as usize];
    let verdict = codes::alpha(&frame.bytes[slice.component(ALPHA)], bits, &mut opacities);

    for (index, opacity) in (0..).zip(opacities) {
        let x = slice.place.left * 16 + index % width;
        plane.set(x, slice.first_row + index / width * frame.row_step(), opacity);
    }
    verdict
}

/// Moves each sample towards `black`, as far as the `span` pixels that share it are transparent.
fn fade(plane: &mut Samples, alpha: &Samples, span: u32, black: u32) {
    for y in 0..plane.size.height {
        for x in 0..plane.size.width {
            let kept = (alpha.get(x * span, y) + alpha.get(x * span + span - 1, y)) / 2;
            let faded = (plane.get(x, y) * kept + black * (OPAQUE - kept) + OPAQUE / 2) / OPAQUE;
            plane.set(x, y, faded as u16);
        }
    }
}
