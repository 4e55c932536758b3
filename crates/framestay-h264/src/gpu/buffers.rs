//! The buffers of an encoder, and their reuse.

use crate::Result;
use crate::lookahead::{Analysis, Match, regions};
use crate::macroblock::{Grid, Levels, Macroblock, Samples};
use framestay_gpu::Gpu;
use std::collections::BTreeMap;
use wgpu::{Buffer, BufferUsages as Usage};

/// `MARGIN` in `phases.wgsl`.
const MARGIN: usize = 16;
/// `HalfFiltered` in `deblock.wgsl`.
const HALF_FILTERED_BYTES: usize = 16 * 20;

/// The sizes that follow from a grid, in bytes unless they say otherwise.
#[derive(Clone, Copy)]
pub struct Sizes(pub Grid);

impl Sizes {
    /// The strips of a picture whose macroblocks have this `side`, and their rows.
    pub fn strips(self, side: usize) -> [usize; 2] {
        [(side * self.0.across + 2 * MARGIN) / 4, side * self.0.down + 2 * MARGIN]
    }

    fn phases(self, side: usize) -> usize {
        let [strips, rows] = self.strips(side);
        16 * strips * rows
    }

    /// A reference picture: its phases, its chroma and its still quadrants. No buffer is larger.
    pub fn reference(self) -> usize {
        self.phases(16) + self.each::<[u32; 65]>()
    }

    /// The matches of one list.
    pub fn matches(self) -> usize {
        regions(self.0).count() * size_of::<Match>()
    }

    /// One `T` for each macroblock.
    pub fn each<T>(self) -> usize {
        self.0.count() * size_of::<T>()
    }

    /// A packed picture in which every block has levels.
    pub fn packed(self) -> usize {
        self.each::<Macroblock>() + self.each::<Levels>()
    }

    /// The samples in the bytes of a reference picture.
    pub fn samples_in(self, reference: &[u8]) -> Vec<Samples> {
        let grid = self.0;
        let [_, rows] = self.strips(16);
        let chroma = &reference[self.phases(16)..];
        let sample = |[across, down]: [usize; 2], index: usize| {
            if index < 256 {
                let [x, y] = [16 * across + index % 16 + MARGIN, 16 * down + index / 16 + MARGIN];
                return reference[16 * (x / 4 * rows + y) + x % 4];
            }
            let [x, y] = [8 * across + index % 8, 8 * down + index / 8 % 8];
            chroma[4 * (8 * grid.across * y + x) + 2 * (index / 64 - 4)]
        };
        grid.places().map(|place| std::array::from_fn(|index| sample(place, index))).collect()
    }
}

pub fn storage(gpu: &Gpu, label: &str, bytes: usize) -> Result<Buffer> {
    Ok(gpu.buffer(label, bytes, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)?)
}

/// What is kept of a frame from its import until it has been coded.
pub struct Frame {
    pub source: Buffer,
    pub analyses: Buffer,
}

impl Frame {
    pub fn new(gpu: &Gpu, sizes: Sizes) -> Result<Self> {
        Ok(Self {
            source: storage(gpu, "a source frame", sizes.each::<Samples>())?,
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

/// What one picture needs while it is coded.
pub struct Workspace {
    pub macroblocks: Buffer,
    pub costs: Buffer,
    pub levels: Buffer,
    /// The samples before deblocking, and then the luma after it.
    pub samples: Buffer,
    pub edges: Buffer,
    pub half_filtered: Buffer,
}

impl Workspace {
    pub fn new(gpu: &Gpu, sizes: Sizes) -> Result<Self> {
        Ok(Self {
            macroblocks: storage(gpu, "macroblocks", sizes.each::<Macroblock>())?,
            costs: storage(gpu, "macroblocks' costs", sizes.each::<i32>())?,
            levels: storage(gpu, "levels", sizes.each::<Levels>())?,
            samples: storage(gpu, "decoded samples", sizes.each::<Samples>())?,
            edges: storage(gpu, "edges' strengths", sizes.each::<[u32; 8]>())?,
            half_filtered: storage(
                gpu,
                "half deblocked samples",
                sizes.each::<[u8; HALF_FILTERED_BYTES]>(),
            )?,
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
