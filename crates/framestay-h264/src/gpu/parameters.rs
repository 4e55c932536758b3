//! `Parameters` and `Tables` in `setup.wgsl`.

use crate::format::Format;
use crate::intra_modes::{self, MODES};
use crate::macroblock::block_place;
use crate::search_program::Step;
use crate::tables::{
    ALPHA, BETA, CLIP, QPS, SCALES_4X4, SCALES_8X8, SCAN_4X4, SCAN_8X8, Scale, chroma_qp,
};
use crate::tuning::Weights;
use crate::weight::Weight;
use bytemuck::{Pod, Zeroable};

/// What one dispatch is told.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Parameters {
    offsets: [u32; 4],
    pitches: [u32; 4],
    size: [u32; 2],
    grid: [u32; 2],
    vector_reach: [u32; 2],
    pub steps: [u32; 2],
    weights: [i32; 4],
    pub lists: u32,
    pub qp: i32,
    pub colour: u32,
    pub colours: u32,
    pub position: u32,
    pub is_settled: u32,
    pub is_decoded: u32,
    pub reach: u32,
    pub damping: u32,
    padding: [u32; 3],
}

impl Parameters {
    pub fn set_weight(&mut self, luma: Weight) {
        let chroma = luma.for_chroma();
        self.weights = [luma.scale, luma.offset, chroma.scale, chroma.offset];
    }

    /// The parameters that all dispatches of an encoder share.
    pub fn new(format: &Format, vector_reach: [u32; 2]) -> Self {
        let layout = format.picture.layout();
        let (offsets, pitches) = match layout.planes() {
            [luma, cb, cr] => {
                ([luma.offset, cb.offset, cr.offset, 1], [luma.pitch, cb.pitch, cr.pitch, 0])
            }
            planes => {
                let [luma, both] = [planes[0], planes[1]];
                (
                    [luma.offset, both.offset, both.offset + 1, 2],
                    [luma.pitch, both.pitch, both.pitch, 0],
                )
            }
        };
        let size = format.picture.size;
        let grid = format.grid();
        Self {
            offsets: offsets.map(|bytes| bytes as u32),
            pitches: pitches.map(|bytes| bytes as u32),
            size: [size.width, size.height],
            grid: [grid.across as u32, grid.down as u32],
            vector_reach,
            ..Self::default()
        }
    }
}

/// The tables, ending in the search's `steps`.
pub fn tables(steps: impl Iterator<Item = Step>) -> Vec<u32> {
    let mut words = Vec::new();
    for qp in 0..QPS {
        let Weights { knee, lambda } = Weights::at(qp as u8);
        let [weak, middle, strong] = CLIP[qp];
        let clips = u32::from_le_bytes([weak, middle, strong, 0]);
        words.extend([
            knee,
            lambda,
            chroma_qp(qp as u8).into(),
            ALPHA[qp].into(),
            BETA[qp].into(),
            clips,
        ]);
    }
    for remainder in 0..6 {
        words.extend(places(&SCALES_4X4[remainder], &SCAN_4X4));
        words.extend(places(&SCALES_8X8[remainder], &SCAN_8X8));
    }
    for mode in 0..MODES {
        for (side, block) in [(4, 0), (8, 0), (8, 1), (8, 2), (8, 3)] {
            let [left, top] = block_place(block).map(|blocks| 4 * blocks);
            let row = |y| {
                [0, 1, 2, 3].map(|x| intra_modes::source(mode, side, [left + x, top + y]) as u8)
            };
            words.extend((0..4).map(row).map(u32::from_le_bytes));
        }
    }
    words.extend(steps.map(step_word));
    words
}

/// `Place` in `transform.wgsl`.
fn places(scales: &[Scale], scan: &[u8]) -> Vec<u32> {
    let mut places: Vec<_> =
        scales.iter().map(|scale| scale.forward | scale.inverse << 16).collect();
    for (position, &place) in (0..).zip(scan) {
        places[usize::from(place)] |= position << 24;
    }
    places
}

/// `Step` in `search.wgsl`.
fn step_word(step: Step) -> u32 {
    let [kind, shape, direction, list, amount] = match step {
        Step::Predicted => [0, 0, 0, 0, 0],
        Step::Seeds { list } => [1, 0, 0, list, 0],
        Step::Ring { shape, direction, list, radius } => {
            [2, shape as usize, direction, list, radius as usize]
        }
        Step::Exchange { direction } => [3, 0, direction, 0, 0],
        Step::Combine => [4, 0, 0, 0, 0],
        Step::StopIfSkipped => [6, 0, 0, 0, 0],
        Step::StopBelow { bits } => [5, 0, 0, 0, bits as usize],
    };
    (kind | shape << 4 | direction << 8 | list << 12 | amount << 16) as u32
}
