//! A recipe's filter weights in one buffer, as `weights.wgsl` reads them.

use crate::Recipe;
use crate::recipe::Resampling;
use framestay_core::resample::{Grid, Kernel, Weights};

/// `Filter` in `weights.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Filter {
    offset: u32,
    pub outputs: u32,
    taps: u32,
    pub inputs: u32,
}

/// A filter across and a filter down.
#[derive(Clone, Copy)]
pub struct FilterPair {
    pub across: Filter,
    pub down: Filter,
}

/// Where each of a recipe's filters lies in `words`.
pub struct Filters {
    pub words: Vec<u32>,
    pub luma: FilterPair,
    pub chroma: FilterPair,
    pub subsample: FilterPair,
    /// Leaves luma as it is, so that one kernel packs every plane.
    pub copy_luma: FilterPair,
}

impl Filters {
    pub fn new(recipe: &Recipe) -> Self {
        let size = recipe.luma.output();
        let [across, down] = [size.width, size.height]
            .map(|side| Weights::new(Kernel::Triangle, Grid::luma(side), Grid::luma(side)));

        let mut words = Vec::new();
        let [luma, chroma, subsample, copy_luma] =
            [&recipe.luma, &recipe.chroma, &recipe.subsample, &Resampling { across, down }].map(
                |pair| FilterPair {
                    across: append(&mut words, &pair.across),
                    down: append(&mut words, &pair.down),
                },
            );
        Self { words, luma, chroma, subsample, copy_luma }
    }
}

fn append(words: &mut Vec<u32>, weights: &Weights) -> Filter {
    let (offset, outputs, taps) = (words.len(), weights.outputs(), weights.taps());
    words.extend((0..outputs).map(|output| weights.at(output).0 as u32));
    for tap in 0..taps {
        words.extend((0..outputs).map(|output| weights.at(output).1[tap].to_bits()));
    }
    Filter {
        offset: offset as u32,
        outputs: outputs as u32,
        taps: taps as u32,
        inputs: weights.inputs() as u32,
    }
}
