//! What a standard adds to the GPU's backend.

use super::{Dispatch, Dispatcher, Frame, Sizes, Source};
use crate::backend::Coding;
use crate::{Format, Result, Standard};
use framestay_gpu::Gpu;
use wgpu::Buffer;

/// A standard's way to code one picture in kernels.
pub trait KernelCoder: Standard {
    /// The standard's own kernels.
    const SOURCES: &'static [Source];

    /// The buffers that one picture needs while it is coded.
    type Workspace: Send;

    /// The words of the kernels' `Tables`, up to the search's steps with which those end.
    fn tables(format: &Format) -> Vec<u32>;

    /// Makes the buffers for one picture.
    fn workspace(gpu: &Gpu, sizes: Sizes) -> Result<Self::Workspace>;

    /// The size of a reference picture, which begins with its phases. No other buffer may be larger.
    fn reference_bytes(sizes: Sizes) -> usize;

    /// All that codes one picture, each dispatch depending on the one before.
    fn dispatches(
        dispatcher: &Dispatcher,
        coding: &Coding,
        buffers: &CodingBuffers<Self::Workspace>,
    ) -> Vec<Dispatch>;

    /// The sample of a `plane` at a column and row, in the bytes of a `reference` picture.
    fn sample_in(reference: &[u8], sizes: Sizes, plane: usize, place: [usize; 2]) -> u16;
}

/// The buffers that the coding of one picture binds.
pub struct CodingBuffers<'a, Workspace> {
    /// The picture's source and its analysis.
    pub frame: &'a Frame,
    /// The past reference and the future one.
    pub references: [Option<&'a Buffer>; 2],
    /// What no other picture uses meanwhile.
    pub workspace: &'a Workspace,
    /// Where the decisions go: all units, and then the blocks that have levels.
    pub packed: &'a Buffer,
    /// Where the decoded picture goes, if it is wanted.
    pub decoded: Option<&'a Buffer>,
}
