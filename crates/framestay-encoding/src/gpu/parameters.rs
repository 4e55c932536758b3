//! `Parameters` in `setup.wgsl`, and the steps of the search.

use crate::search_program::Step;
use crate::tuning::Visibility;
use crate::weight::Weight;
use crate::{Format, Options, Standard};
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
    pub variant: u32,
    pub distances: [i32; 2],
    depth: u32,
    input_shift: u32,
    tree_strength: i32,
    /// A vector of three begins at a multiple of sixteen bytes.
    gap: u32,
    visibility: Visibility,
    padding: u32,
}

impl Parameters {
    pub fn set_weight(&mut self, luma: Weight) {
        let chroma = luma.for_chroma();
        self.weights = [luma.scale, luma.offset, chroma.scale, chroma.offset];
    }

    /// The parameters that all dispatches of an encoder share.
    pub fn new<S: Standard>(format: &Format, options: &Options) -> Self {
        let grid = S::grid(format);
        let layout = format.picture.layout();
        let sample_bytes = format.picture.pixel.sample_bytes();
        let (offsets, pitches) = match layout.planes() {
            [luma, cb, cr] => (
                [luma.offset, cb.offset, cr.offset, sample_bytes],
                [luma.pitch, cb.pitch, cr.pitch, 0],
            ),
            planes => {
                let [luma, both] = [planes[0], planes[1]];
                (
                    [luma.offset, both.offset, both.offset + sample_bytes, 2 * sample_bytes],
                    [luma.pitch, both.pitch, both.pitch, 0],
                )
            }
        };
        let size = format.picture.size;
        Self {
            offsets: offsets.map(|bytes| bytes as u32),
            pitches: pitches.map(|bytes| bytes as u32),
            size: [size.width, size.height],
            grid: [grid.across as u32, grid.down as u32],
            vector_reach: S::vector_reach(format, options),
            tree_strength: S::TREE_STRENGTH,
            depth: format.depth(),
            input_shift: format.picture.pixel.shift(),
            visibility: Visibility::of(format.picture.color.transfer),
            ..Self::default()
        }
    }
}

/// `Step` in `search_steps.wgsl`.
pub fn step_word(step: Step) -> u32 {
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
