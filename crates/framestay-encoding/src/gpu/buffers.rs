//! The buffers of an encoder, and their reuse.

use crate::grid::{BLOCKS, FineBits, Grid, Samples};
use crate::lookahead::{Analysis, Match, regions};
use crate::{Result, Standard};
use framestay_gpu::Gpu;
use std::collections::BTreeMap;
use wgpu::{Buffer, BufferUsages as Usage};

/// `MARGIN` in `phases.wgsl`.
pub const MARGIN: usize = 16;

/// The sizes that follow from a format, in bytes unless they say otherwise.
#[derive(Clone, Copy)]
pub struct Sizes {
    /// A picture's macroblocks.
    pub grid: Grid,
    /// The bits of a sample.
    pub depth: u32,
}

impl Sizes {
    /// The strips of a picture whose macroblocks have this `side`, and their rows.
    pub fn strips(self, side: usize) -> [usize; 2] {
        [(side * self.grid.across + 2 * MARGIN) / 4, side * self.grid.down + 2 * MARGIN]
    }

    /// The phases of a picture whose macroblocks have this `side`.
    pub fn phases(self, side: usize) -> usize {
        let [strips, rows] = self.strips(side);
        16 * strips * rows
    }

    /// The matches of one list.
    pub(super) fn matches(self) -> usize {
        regions(self.grid).count() * size_of::<Match>()
    }

    /// One `T` for each macroblock.
    pub fn each<T>(self) -> usize {
        self.grid.count() * size_of::<T>()
    }

    /// The units of a picture.
    pub fn units<S: Standard>(self) -> usize {
        self.grid.in_squares_of(S::UNIT_SIDE).count() * size_of::<S::Unit>()
    }

    /// The levels of all blocks.
    pub fn levels(self) -> usize {
        self.each::<[[i16; 16]; BLOCKS]>()
    }

    /// A packed picture in which every block has levels.
    pub(super) fn packed<S: Standard>(self) -> usize {
        self.units::<S>() + self.levels()
    }

    fn source(self) -> usize {
        let fine_bits = if self.depth > 8 { self.each::<FineBits>() } else { 0 };
        self.each::<Samples>() + fine_bits
    }
}

/// A buffer for kernels.
pub fn storage(gpu: &Gpu, label: &str, bytes: usize) -> Result<Buffer> {
    Ok(gpu.buffer(label, bytes, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)?)
}

/// What is kept of a frame from its import until it has been coded.
pub struct Frame {
    /// Each macroblock's `Samples`, and above 8 bits then each one's `FineBits`.
    pub source: Buffer,
    /// Each macroblock's `Analysis`.
    pub analyses: Buffer,
}

impl Frame {
    pub(super) fn new(gpu: &Gpu, sizes: Sizes) -> Result<Self> {
        Ok(Self {
            source: storage(gpu, "a source frame", sizes.source())?,
            analyses: storage(gpu, "a frame's analysis", sizes.each::<Analysis>())?,
        })
    }
}

/// What is kept of a frame only until the lookahead has searched in it.
pub struct Miniatures {
    pub halved: Buffer,
    pub thumbnail: Buffer,
    pub matches: Buffer,
}

impl Miniatures {
    pub fn new(gpu: &Gpu, sizes: Sizes) -> Result<Self> {
        Ok(Self {
            halved: storage(gpu, "a frame at half size", sizes.phases(8))?,
            thumbnail: storage(gpu, "a thumbnail", sizes.each::<[u32; 4]>())?,
            matches: storage(gpu, "a thumbnail's matches", 2 * sizes.matches())?,
        })
    }
}

/// Things that are made when first needed, and then used again. The queue keeps their uses in order.
pub struct Spares<T>(Vec<T>);

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Spares<T> {
    pub fn take_or(&mut self, make: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.pop().map_or_else(make, Ok)
    }

    /// Takes the things of the frames that are `done_with`.
    pub fn take_from(&mut self, by_frame: &mut BTreeMap<u64, T>, done_with: impl Fn(u64) -> bool) {
        let (done, kept): (BTreeMap<_, _>, _) =
            std::mem::take(by_frame).into_iter().partition(|(frame, _)| done_with(*frame));
        *by_frame = kept;
        self.give(done.into_values());
    }

    pub fn give(&mut self, things: impl IntoIterator<Item = T>) {
        self.0.extend(things);
    }
}
