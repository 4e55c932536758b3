//! What the lookahead finds, in the layout of the kernels' buffers.

use crate::grid::Grid;
use crate::motion::{Motion, Vector};
use crate::picture::Picture;
use bytemuck::{Pod, Zeroable};

/// The side of a *region* of the thumbnail, in macroblocks.
pub const REGION: usize = 4;

/// The regions that cover a picture.
pub fn regions(grid: Grid) -> Grid {
    grid.in_squares_of(REGION)
}

/// How far down the widest search looks for the references of a `picture`, in samples of the thumbnail. It looks
/// twice as far across.
pub fn reach(picture: &Picture) -> usize {
    let is_near = |reference: &u64| reference.abs_diff(picture.frame) <= 2;
    if picture.references.iter().flatten().all(is_near) { NEAR_REACH } else { FAR_REACH }
}

/// The [`reach`] into a frame that is at most two away.
pub const NEAR_REACH: usize = 8;
/// The [`reach`] into any other.
pub const FAR_REACH: usize = 16;

/// The best match of one region in another frame's thumbnail. `Match` in `lookahead.wgsl`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Match {
    /// In quarters of a pixel at half size.
    pub vector: Vector,
    /// The sum of the squared errors, but for a change of brightness.
    pub error: u32,
    /// What the error would be against a flat picture.
    pub energy: u32,
    /// The energy of the match.
    pub matched_energy: u32,
    /// The sum of the region's samples.
    pub sum: u16,
    /// The sum of the match's samples.
    pub matched_sum: u16,
}

/// What is known of a macroblock before it is coded. `Analysis` in `lookahead.wgsl`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Analysis {
    /// The best vector into each reference, in quarters of a pixel at half size.
    pub vectors: Motion,
    /// Which references predict it best: a bit for each list.
    pub lists: u32,
    /// The macroblock's SATD at half size when predicted from its own frame.
    pub intra_cost: u32,
    /// The SATD when predicted from those references, or the intra cost if there are none.
    pub inter_cost: u32,
    /// How much coarser it can be quantised because its own detail hides the error, in 256ths of a QP.
    pub masking: i32,
    /// The finest QP, possibly below zero, at which the macroblock would stay within 3200 bits if it were noise
    /// (H.264, A.3.1).
    pub finest_qp: i32,
    /// The cost that later pictures save by being predicted from it.
    pub inherited: u32,
}

/// Sums over a picture's macroblocks. `Totals` in `lookahead.wgsl`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Totals {
    /// The macroblocks' costs, each over its quantiser's step relative to the picture's, in sixteens.
    pub complexity: u32,
    /// How many are likely to be intra.
    pub intra_macroblocks: u32,
    /// The macroblocks' intra costs, in sixteens.
    pub intra_cost: u32,
    /// The lesser of each macroblock's intra and inter costs, in sixteens.
    pub least_cost: u32,
}
