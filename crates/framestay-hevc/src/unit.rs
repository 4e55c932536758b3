//! What the kernels decide for a coding tree unit, in the layout of their buffers.
//!
//! A *unit* of 32x32 is sixteen *squares* of 8x8, each of which is four *blocks* of 4x4. Both count in Z order, so
//! a coding unit or a transform is a run of them. Blocks 64 to 79 are each square's Cb, and 80 to 95 its Cr.

use crate::Hevc;
use bytemuck::{Pod, Zeroable};
use framestay_encoding::grid::Grid;
use framestay_encoding::motion::{Motion, NO_MOTION};
use framestay_encoding::{Format, Standard};
use std::ops::Range;

/// The logarithm of a unit's side.
pub const UNIT_LOG: usize = 5;
/// The logarithm of a square's side.
pub const SQUARE_LOG: usize = 3;
/// The logarithm of a block's side.
pub const BLOCK_LOG: usize = 2;

/// The squares of a unit.
pub const SQUARES: usize = 16;
/// The blocks of a unit, in all planes.
pub const BLOCKS: usize = 96;
/// The first block of each plane.
pub const PLANE_STARTS: [usize; 3] = [0, 64, 80];

/// The units that cover a frame.
pub fn units_of(format: &Format) -> Grid {
    Hevc::grid(format).in_squares_of(Hevc::UNIT_SIDE)
}

/// The column and row of the thing with this `number` in Z order.
pub const fn z_place(number: usize) -> [usize; 2] {
    const fn even_bits(bits: usize) -> usize {
        bits & 1 | bits >> 1 & 2 | bits >> 2 & 4
    }
    [even_bits(number), even_bits(number >> 1)]
}

/// The number in Z order of the thing at a column and row.
pub const fn z_number([x, y]: [usize; 2]) -> usize {
    const fn spread(bits: usize) -> usize {
        bits & 1 | (bits & 2) << 1 | (bits & 4) << 2
    }
    spread(x) | spread(y) << 1
}

/// A square part of a unit's luma, with the chroma that belongs to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    /// The node's first block of luma.
    pub first: usize,
    /// The logarithm of its side.
    pub log: usize,
}

impl Node {
    /// The whole unit.
    pub const ROOT: Self = Self { first: 0, log: UNIT_LOG };

    /// All nodes whose side has this logarithm.
    pub fn all(log: usize) -> impl Iterator<Item = Self> {
        (0..64).step_by(1 << (2 * (log - BLOCK_LOG))).map(move |first| Self { first, log })
    }

    /// The node's quarters.
    pub fn children(self) -> [Self; 4] {
        let log = self.log - 1;
        [0, 1, 2, 3]
            .map(|child| Self { first: self.first + (child << (2 * (log - BLOCK_LOG))), log })
    }

    /// The square that it begins in.
    pub fn square(self) -> usize {
        self.first / 4
    }

    /// The squares that it lies in.
    pub fn squares(self) -> Range<usize> {
        self.square()..self.square() + (1 << (2 * self.log.saturating_sub(SQUARE_LOG)))
    }

    /// The blocks that it has in a `plane`. The four nodes of 4x4 in a square share their chroma.
    pub fn blocks(self, plane: usize) -> Range<usize> {
        let first = if plane == 0 { self.first } else { PLANE_STARTS[plane] + self.square() };
        first..first + (1 << (2 * (self.log_in(plane) - BLOCK_LOG)))
    }

    /// The logarithm of its side in a `plane`.
    pub fn log_in(self, plane: usize) -> usize {
        if plane == 0 { self.log } else { (self.log - 1).max(BLOCK_LOG) }
    }

    /// The column and row of its first block.
    pub fn corner(self) -> [isize; 2] {
        z_place(self.first).map(|blocks| blocks as isize)
    }

    /// The blocks along its side.
    pub fn side(self) -> isize {
        1 << (self.log - BLOCK_LOG)
    }

    /// Whether a decoder has the luma `block` at a column and row when it comes to this node of the unit at `place`,
    /// and if so, the numbers of its unit and of the block there (H.265, 6.4.1).
    pub fn neighbour(
        self,
        units: Grid,
        place: [usize; 2],
        block: [isize; 2],
    ) -> Option<(usize, usize)> {
        let step = block.map(|blocks| blocks >> 3);
        let number = z_number(block.map(|blocks| (blocks & 7) as usize));
        let is_earlier = match step {
            [0, 0] => number < self.first,
            [x, y] => y < 0 || (y == 0 && x < 0),
        };
        if !is_earlier {
            return None;
        }
        let unit = units.neighbour(place, step)?;
        Some((unit, number))
    }
}

/// The sizes and intra modes of a square.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Square(u32);

impl Square {
    /// A square in a coding unit and a transform whose sides have these logarithms.
    pub fn new(coding_log: usize, transform_log: usize) -> Self {
        Self((coding_log << 28 | transform_log << 24) as u32)
    }

    /// The logarithm of its coding unit's side.
    pub fn coding_log(self) -> usize {
        (self.0 >> 28) as usize
    }

    /// The logarithm of its transforms' side. An intra block is predicted at the same size.
    pub fn transform_log(self) -> usize {
        (self.0 >> 24 & 0xf) as usize
    }
}

/// The edge offsets of one plane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Offsets(u32);

impl Offsets {
    /// Offsets along one direction, `sao_eo_class`. The first two `sizes` are added, and the others taken away.
    pub fn new(direction: usize, sizes: [u32; 4]) -> Self {
        Self(sizes.into_iter().rfold(direction as u32 + 1, |word, size| word << 6 | size))
    }

    /// `sao_eo_class`, if the plane has offsets.
    pub fn direction(self) -> Option<usize> {
        (self.0 as usize >> 24).checked_sub(1)
    }

    /// `sao_offset_abs`.
    pub fn sizes(self) -> [u32; 4] {
        [0, 6, 12, 18].map(|shift| self.0 >> shift & 63)
    }
}

/// All of a unit but its levels. `Unit` in `unit.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Unit {
    /// The motion of each square. The bitstream's writer finds the shortest syntax that gives it.
    pub motion: [Motion; SQUARES],
    /// What the collocated picture's motion predicts for each macroblock.
    pub temporal: [Motion; 4],
    /// The sizes and modes of each square.
    pub squares: [Square; SQUARES],
    coded: [u32; 3],
    /// `QpY` of its levels, which can be below zero at 10 bits.
    pub qp: i32,
    /// The SAO of each plane.
    pub offsets: [Offsets; 3],
    /// The QP of the last unit before it that has levels. Its own counts from its first coding unit that has any.
    pub earlier_qp: i32,
}

impl Unit {
    /// A bit for each block that has a level other than zero.
    pub fn coded(&self) -> u128 {
        self.coded.iter().rfold(0, |bits, &word| bits << 32 | u128::from(word))
    }

    /// Notes that a `block` has levels.
    pub fn set_coded(&mut self, block: usize) {
        self.coded[block / 32] |= 1 << (block % 32);
    }

    /// Whether a `node` has levels in a `plane`.
    pub fn has_levels_in(&self, node: Node, plane: usize) -> bool {
        let blocks = node.blocks(plane);
        self.coded() >> blocks.start & ((1 << blocks.len()) - 1) != 0
    }

    /// Whether a `node` has levels in any plane.
    pub fn has_levels(&self, node: Node) -> bool {
        (0..3).any(|plane| self.has_levels_in(node, plane))
    }

    /// Whether a `square` is predicted from its own picture.
    pub fn is_intra(&self, square: usize) -> bool {
        self.motion[square] == NO_MOTION
    }

    /// The intra mode of a luma `block`. Chroma has that of its node's first.
    pub fn mode(&self, block: usize) -> usize {
        (self.squares[block / 4].0 >> (block % 4 * 6) & 63) as usize
    }

    /// Gives a `node` its intra `mode`.
    pub fn set_mode(&mut self, node: Node, mode: usize) {
        for block in node.blocks(0) {
            self.squares[block / 4].0 |= (mode as u32) << (block % 4 * 6);
        }
    }
}
