//! What the shared parts need to know of H.264 or HEVC.

use crate::grid::Grid;
use crate::lookahead::Totals;
use crate::picture::{Numbering, Picture, SliceType};
use crate::search_program::Sweep;
use crate::{Format, Options};
use framestay_core::settings::Effort;
use std::fmt::Debug;

/// All that was decided for a picture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decisions<Unit> {
    /// Each unit's prediction and quantiser.
    pub units: Vec<Unit>,
    /// The levels of each block that has any, in the order of the units.
    pub blocks: Vec<[i16; 16]>,
}

/// A standard's syntax, and what its encoder spends.
pub trait Standard: Sized + Send + Sync + 'static {
    /// All that is decided for one square of a picture but its levels, in the layout of the kernels' buffers.
    type Unit: bytemuck::Pod + Debug + Eq + Send;

    /// The side of a [`Unit`](Self::Unit), in macroblocks.
    const UNIT_SIDE: usize;
    /// The most bits of a sample.
    const MOST_DEPTH: u8;
    /// How often a group of frames can be halved, which is also the most places by which a picture is shown earlier
    /// than it is coded. A decoder must keep one more reference than this.
    const REORDERING: u32;
    /// What the novelties of a group's frames must add up to less than. A frame's is the share of its thumbnail's
    /// detail that the frame before does not predict.
    const MOST_NOVELTY_OF_A_GROUP: f64;
    /// How much the QP falls when a macroblock's worth doubles, in sixteenths.
    const TREE_STRENGTH: i32;
    /// What is added to a keyframe's QP. It is finer than its tree asks, since pictures beyond the lookahead gain
    /// from it too.
    const KEYFRAME_QP_OFFSET: f64;
    /// What is added to the QP of a B picture, at each halving of its group.
    const B_QP_OFFSETS: &[f64];
    /// What is added to a rate factor to give a QP. The tree takes most of it back.
    const QP_OVER_FACTOR: f64;
    /// The size of a picture at some rate factor, where that of H.264 is 1. Rate control guesses from it at first.
    const RELATIVE_SIZE: f64;

    /// How many of a `unit`'s blocks of 4x4 have a level other than zero.
    fn coded_blocks(unit: &Self::Unit) -> usize;

    /// How many frames are imported at once. About as many are coded.
    fn batch(format: &Format) -> usize;

    /// What each part of a vector stays below, across and down, in quarters of a pixel.
    fn vector_reach(format: &Format, options: &Options) -> [u32; 2];

    /// The sweeps of a picture's motion search.
    fn sweeps(effort: Effort, slice_type: SliceType) -> &'static [Sweep];

    /// In how many turns a picture's intra blocks are coded.
    fn intra_rounds(effort: Effort, slice_type: SliceType, grid: Grid, totals: Totals) -> usize;

    /// The parameter sets, with their start codes.
    fn parameter_sets(format: &Format, options: &Options) -> Vec<u8>;

    /// The NAL unit of a `picture`, with its start code. It needs no knowledge of any other picture.
    fn slice(
        format: &Format,
        picture: &Picture,
        numbering: &Numbering,
        decisions: &Decisions<Self::Unit>,
    ) -> Vec<u8>;

    /// The macroblocks of the units that cover a frame.
    fn grid(format: &Format) -> Grid {
        let size = format.picture.size;
        let macroblocks =
            |pixels: u32| (pixels.div_ceil(16) as usize).next_multiple_of(Self::UNIT_SIDE);
        Grid { across: macroblocks(size.width), down: macroblocks(size.height) }
    }
}
