//! `Frame` in `frame.wgsl`, up to the packet.

use crate::decoder::{CodedFrame, Output};
use framestay_core::layout::{FrameLayout, PlaneLayout};
use framestay_core::pixel::PictureFormat;

/// `BLOCK_WORDS` in `frame.wgsl`.
const BLOCK_WORDS: u32 = 32;

/// What the kernels are told of one frame.
pub struct Tables {
    pub words: Vec<u32>,
    /// The room that the frame's levels take.
    pub level_bytes: u64,
}

impl Tables {
    pub fn new(frame: &CodedFrame, output: Output) -> Self {
        let macroblocks: u32 = frame.slices.iter().map(|slice| slice.place.width).sum();
        let picture = FrameLayout::new(frame.size, output.pixel(frame));
        let alpha = PictureFormat::alpha(frame.size).layout();
        let place = |plane: &PlaneLayout| {
            [plane.offset, plane.pitch, plane.row_bytes / 2].map(|number| number as u32)
        };

        let mut words = Vec::new();
        let mut level_words = 0;
        for (component, plane) in picture.planes().iter().enumerate() {
            let blocks = frame.blocks_per_macroblock(component);
            words.extend(place(plane));
            words.extend([blocks, level_words, output.black(component)]);
            level_words += macroblocks * blocks * BLOCK_WORDS;
        }
        words.extend(place(&alpha.planes()[0]));
        words.extend([0; 3]);

        words.extend([
            frame.size.height,
            frame.row_step(),
            output.depth.into(),
            frame.alpha_bits.unwrap_or(0),
            u32::from(output.lays_over_black && frame.alpha_bits.is_some()),
            frame.slices.len() as u32,
        ]);
        words.extend(frame.scan().map(u32::from));
        for weights in &frame.weights {
            words.extend(frame.scan().map(|place| u32::from(weights[usize::from(place)])));
        }

        let mut macroblocks_before = 0;
        for slice in &frame.slices {
            let place = slice.place;
            words.extend([
                place.left,
                place.width,
                macroblocks_before,
                slice.first_row,
                slice.scale,
            ]);
            words.extend(slice.bounds);
            macroblocks_before += place.width;
        }
        Self { words, level_bytes: 4 * u64::from(level_words) }
    }
}
