//! What the kernels decide for a macroblock, in the layout of their buffers.

use bytemuck::{Pod, Zeroable};
use framestay_encoding::grid::{BLOCKS, block_at, block_place};
use framestay_encoding::motion::Motion;

/// The quantised coefficients of each block, in the order of the scan. The 64 of an 8x8 transform fill its
/// quadrant's four blocks. Where the DCs are transformed again, each block's first level is one of theirs.
pub type Levels = [[i16; 16]; BLOCKS];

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
