//! What the kernels decide for a macroblock, in the layout of their buffers.
//!
//! A macroblock's luma is four *quadrants* of 8x8, each of which is four *blocks* of 4x4. Both count left to
//! right and then down. Blocks 16 to 19 are Cb, and 20 to 23 are Cr.

use bytemuck::{Pod, Zeroable};
use framestay_core::size::Size;

/// The blocks of luma and chroma.
pub const BLOCKS: usize = 24;
/// The number of the first block of chroma.
pub const FIRST_CHROMA_BLOCK: usize = 16;

/// A macroblock's samples: 16 rows of luma, and then 8 each of Cb and Cr.
pub type Samples = [u8; 384];
/// Where Cb and Cr begin in [`Samples`].
pub const CHROMA_STARTS: [usize; 2] = [256, 320];

/// The quantised coefficients of each block, in the order of the scan. The 64 of an 8x8 transform fill its
/// quadrant's four blocks. Where the DCs are transformed again, each block's first level is one of theirs.
pub type Levels = [[i16; 16]; BLOCKS];

/// A picture's size in macroblocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// The macroblocks of a row.
    pub across: usize,
    /// The rows.
    pub down: usize,
}

impl Grid {
    /// The macroblocks that cover a picture.
    pub fn covering(size: Size) -> Self {
        Self { across: size.width.div_ceil(16) as usize, down: size.height.div_ceil(16) as usize }
    }

    /// How many macroblocks it has.
    pub fn count(self) -> usize {
        self.across * self.down
    }

    /// The column and row of each macroblock, in the order of the bitstream.
    pub fn places(self) -> impl Iterator<Item = [usize; 2]> {
        (0..self.down).flat_map(move |y| (0..self.across).map(move |x| [x, y]))
    }

    /// The number of the macroblock at a column and row.
    pub fn index(self, [x, y]: [usize; 2]) -> usize {
        y * self.across + x
    }

    /// The number of the macroblock that lies `step` away from `place`, if the picture has one there.
    pub fn neighbour(self, place: [usize; 2], step: [isize; 2]) -> Option<usize> {
        let x = place[0].checked_add_signed(step[0]).filter(|&x| x < self.across)?;
        let y = place[1].checked_add_signed(step[1]).filter(|&y| y < self.down)?;
        Some(self.index([x, y]))
    }

    /// The number of the macroblock that is nearest to `step` away from `place`.
    pub fn nearest(self, place: [usize; 2], step: [isize; 2]) -> usize {
        let x = place[0].saturating_add_signed(step[0]).min(self.across - 1);
        let y = place[1].saturating_add_signed(step[1]).min(self.down - 1);
        self.index([x, y])
    }
}

/// The column and row of a luma block within its macroblock.
pub const fn block_place(block: usize) -> [usize; 2] {
    [(block >> 1 & 2) | (block & 1), (block >> 2 & 2) | (block >> 1 & 1)]
}

/// The luma block at a column and row.
pub const fn block_at([x, y]: [usize; 2]) -> usize {
    (y & 2) << 2 | (x & 2) << 1 | (y & 1) << 1 | (x & 1)
}

/// A displacement into a reference picture, in quarters of a pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(4))]
pub struct Vector {
    /// To the right.
    pub x: i16,
    /// Downwards.
    pub y: i16,
}

impl Vector {
    /// No displacement.
    pub const ZERO: Self = Self { x: 0, y: 0 };
    /// Stands for a reference picture that is not used.
    pub const NONE: Self = Self { x: i16::MIN, y: i16::MIN };

    /// A vector whose parts are known to fit.
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x: x as i16, y: y as i16 }
    }

    /// Across and down.
    pub const fn parts(self) -> [i32; 2] {
        [self.x as i32, self.y as i32]
    }

    /// Whether it is other than [`NONE`](Self::NONE).
    pub fn is_used(self) -> bool {
        self != Self::NONE
    }

    /// The vector itself if it is used, and else `other`.
    pub fn or(self, other: Self) -> Self {
        if self.is_used() { self } else { other }
    }
}

/// The vectors into the past reference picture (list 0) and the future one (list 1).
pub type Motion = [Vector; 2];

/// The motion of an intra macroblock, and of what lies outside the picture.
pub const NO_MOTION: Motion = [Vector::NONE; 2];

/// Which reference pictures a motion uses: 0 for the past, 1 for the future, and 2 for both.
pub fn direction(motion: Motion) -> usize {
    usize::from(motion[0].is_used()) + 2 * usize::from(motion[1].is_used()) - 1
}

/// How a macroblock is predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// From reference pictures.
    Inter,
    /// From its neighbours, as a whole.
    Intra16x16,
    /// From its neighbours, a quadrant at a time.
    Intra8x8,
    /// From its neighbours, a block at a time.
    Intra4x4,
}

/// All of a macroblock but its levels. `Macroblock` in `macroblock.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Macroblock {
    /// The motion of each quadrant. The bitstream's writer finds the shortest syntax that gives it.
    pub motion: [Motion; 4],
    /// The intra mode of each luma block, in four bits each.
    pub modes: [u32; 2],
    /// A bit for each block that has a level other than zero.
    pub coded: u32,
    /// A [`Kind`].
    pub kind: u8,
    /// The quantiser of its levels.
    pub qp: u8,
    /// `intra_chroma_pred_mode`.
    pub chroma_mode: u8,
    /// [`STILL_QUADRANTS`], [`TRANSFORM_8X8`], [`MOVES_AS_SKIP`] and [`MAY_BE_INTRA`].
    pub flags: u8,
}

/// A bit for each quadrant in which the future reference picture stands still (`colZeroFlag`, H.264, 8.4.1.2.2).
pub const STILL_QUADRANTS: u8 = 0xf;
/// `transform_size_8x8_flag`.
pub const TRANSFORM_8X8: u8 = 0x10;
/// The motion was that of a skipped macroblock when it was chosen, so that any level costs a whole header.
pub const MOVES_AS_SKIP: u8 = 0x20;
/// The lookahead found intra coding worth a try.
pub const MAY_BE_INTRA: u8 = 0x40;

impl Macroblock {
    /// An inter macroblock with no levels.
    pub fn moving(motion: [Motion; 4]) -> Self {
        Self { motion, ..Self::zeroed() }
    }

    /// How it is predicted.
    pub fn kind(&self) -> Kind {
        [Kind::Inter, Kind::Intra16x16, Kind::Intra8x8, Kind::Intra4x4][usize::from(self.kind & 3)]
    }

    /// Whether it is predicted from its own picture.
    pub fn is_intra(&self) -> bool {
        self.kind() != Kind::Inter
    }

    /// Whether its luma is transformed a quadrant at a time.
    pub fn has_8x8_transform(&self) -> bool {
        self.flags & TRANSFORM_8X8 != 0
    }

    /// Whether the bitstream gives its QP. Others take that of the last macroblock that has one.
    pub fn states_qp(&self) -> bool {
        self.coded != 0 || self.kind() == Kind::Intra16x16
    }

    /// The intra mode of a luma block.
    pub fn mode(&self, block: usize) -> usize {
        (self.modes[block / 8] >> (block % 8 * 4) & 0xf) as usize
    }

    /// A bit for each luma block whose transform has a level other than zero.
    pub fn luma_with_levels(&self) -> u32 {
        if !self.has_8x8_transform() {
            return self.coded & 0xffff;
        }
        let any = self.coded | self.coded >> 1 | self.coded >> 2 | self.coded >> 3;
        (any & 0x1111) * 0xf
    }

    /// The [`STILL_QUADRANTS`] of a macroblock at the same place in a picture that refers back from this one.
    pub fn still_quadrants(&self) -> u8 {
        let mut still = 0;
        for (quadrant, [past, future]) in self.motion.into_iter().enumerate() {
            let [x, y] = past.or(future).parts();
            still |= u8::from(x.abs() <= 1 && y.abs() <= 1) << quadrant;
        }
        still
    }
}

/// The most likely intra mode of a luma `block` of `current` (H.264, 8.3.1.1 and 8.3.2.1).
pub fn predicted_mode(
    current: &Macroblock,
    left: Option<&Macroblock>,
    above: Option<&Macroblock>,
    block: usize,
) -> usize {
    const DC: usize = 2;
    let mode_of = |macroblock: &Macroblock, place| match macroblock.kind() {
        Kind::Intra8x8 | Kind::Intra4x4 => macroblock.mode(block_at(place)),
        Kind::Inter | Kind::Intra16x16 => DC,
    };
    let [x, y] = block_place(block);
    let left = if x > 0 { Some(current) } else { left };
    let above = if y > 0 { Some(current) } else { above };
    match left.zip(above) {
        Some((left, above)) => {
            mode_of(left, [(x + 3) % 4, y]).min(mode_of(above, [x, (y + 3) % 4]))
        }
        None => DC,
    }
}
