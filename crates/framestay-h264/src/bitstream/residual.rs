//! A macroblock's levels in CABAC (H.264, 7.3.5.3 and 9.3.3.1.1.9).

use super::Cabac;
use super::cabac_tables::{LAST_8X8, SIGNIFICANT_8X8, context};
use crate::macroblock::{Kind, Levels, Macroblock};
use crate::tables::SCAN_4X4;
use framestay_encoding::grid::{FIRST_CHROMA_BLOCK, block_at, block_place};

/// Where the bits of the three blocks of DCs are in [`BlockFlags`].
const LUMA_DC_BIT: usize = 24;
const CHROMA_DC_BIT: usize = 25;

/// A level's unary prefix ends here, and an Exp-Golomb code follows.
const LONGEST_PREFIX: u32 = 14;

/// The first contexts of a `ctxBlockCat` (tables 9-34 and 9-40).
struct Category {
    coded: usize,
    significant: usize,
    last: usize,
    level: usize,
}

const LUMA_DC: Category = Category { coded: 85, significant: 105, last: 166, level: 227 };
const LUMA_AC: Category = Category { coded: 89, significant: 120, last: 181, level: 237 };
const LUMA_4X4: Category = Category { coded: 93, significant: 134, last: 195, level: 247 };
const CHROMA_DC: Category = Category { coded: 97, significant: 149, last: 210, level: 257 };
const CHROMA_AC: Category = Category { coded: 101, significant: 152, last: 213, level: 266 };

/// The `coded_block_flag` of each block, and then of the DCs of luma, Cb and Cr.
#[derive(Clone, Copy, Default)]
pub struct BlockFlags(u32);

impl BlockFlags {
    /// What a neighbour outside the picture counts as, for a macroblock that `is_intra` or not.
    pub fn outside(is_intra: bool) -> Self {
        Self(if is_intra { u32::MAX } else { 0 })
    }

    pub fn of(macroblock: &Macroblock, levels: &Levels) -> Self {
        let is_16x16 = macroblock.kind() == Kind::Intra16x16;
        let mut flags = if is_16x16 { 0 } else { macroblock.luma_with_levels() };
        let first_with_dc_apart = if is_16x16 { 0 } else { FIRST_CHROMA_BLOCK };
        for (block, levels) in levels.iter().enumerate().skip(first_with_dc_apart) {
            if macroblock.coded >> block & 1 != 0 {
                let dc_bit = block
                    .checked_sub(FIRST_CHROMA_BLOCK)
                    .map_or(LUMA_DC_BIT, |block| CHROMA_DC_BIT + block / 4);
                flags |= u32::from(levels[0] != 0) << dc_bit;
                flags |= u32::from(levels[1..] != [0; 15]) << block;
            }
        }
        Self(flags)
    }

    /// `CodedBlockPatternLuma`.
    pub fn luma_pattern(self, kind: Kind) -> u8 {
        let has_levels = |quadrant: u8| self.0 >> (4 * quadrant) & 0xf != 0;
        let pattern = (0..4).map(|quadrant| u8::from(has_levels(quadrant)) << quadrant).sum();
        if kind == Kind::Intra16x16 && pattern != 0 { 0xf } else { pattern }
    }

    /// `CodedBlockPatternChroma`.
    pub fn chroma_pattern(self) -> u8 {
        let has_ac = self.0 >> FIRST_CHROMA_BLOCK & 0xff != 0;
        if has_ac { 2 } else { u8::from(self.0 >> CHROMA_DC_BIT != 0) }
    }

    fn bit(self, bit: usize) -> usize {
        (self.0 >> bit & 1) as usize
    }
}

/// A macroblock's levels, and the flags that their contexts depend on.
pub struct Residual<'a> {
    pub macroblock: &'a Macroblock,
    pub levels: &'a Levels,
    pub flags: BlockFlags,
    pub left: BlockFlags,
    pub above: BlockFlags,
}

impl Residual<'_> {
    pub fn write(&self, cabac: &mut Cabac) {
        self.write_luma(cabac);
        self.write_chroma(cabac);
    }

    fn write_luma(&self, cabac: &mut Cabac) {
        let kind = self.macroblock.kind();
        if kind == Kind::Intra16x16 {
            let dc_at =
                |place: u8| self.levels[block_at([place % 4, place / 4].map(usize::from))][0];
            self.write_dcs(cabac, &LUMA_DC, LUMA_DC_BIT, &SCAN_4X4.map(dc_at));
        }

        let pattern = self.flags.luma_pattern(kind);
        for quadrant in (0..4).filter(|quadrant| pattern >> quadrant & 1 != 0) {
            let blocks = 4 * quadrant..4 * quadrant + 4;
            if self.macroblock.has_8x8_transform() {
                write_8x8(cabac, self.levels[blocks].as_flattened());
                continue;
            }
            for block in blocks {
                let [x, y] = block_place(block);
                let left =
                    if x > 0 { self.flags } else { self.left }.bit(block_at([(x + 3) % 4, y]));
                let above =
                    if y > 0 { self.flags } else { self.above }.bit(block_at([x, (y + 3) % 4]));
                let (category, first) =
                    if kind == Kind::Intra16x16 { (&LUMA_AC, 1) } else { (&LUMA_4X4, 0) };
                write_block(cabac, category, left + 2 * above, &self.levels[block][first..]);
            }
        }
    }

    fn write_chroma(&self, cabac: &mut Cabac) {
        let pattern = self.flags.chroma_pattern();
        if pattern >= 1 {
            for plane in 0..2 {
                let dcs = [0, 1, 2, 3]
                    .map(|block| self.levels[FIRST_CHROMA_BLOCK + 4 * plane + block][0]);
                self.write_dcs(cabac, &CHROMA_DC, CHROMA_DC_BIT + plane, &dcs);
            }
        }
        if pattern == 2 {
            for block in FIRST_CHROMA_BLOCK..self.levels.len() {
                let left = if block & 1 != 0 { self.flags } else { self.left }.bit(block ^ 1);
                let above = if block & 2 != 0 { self.flags } else { self.above }.bit(block ^ 2);
                write_block(cabac, &CHROMA_AC, left + 2 * above, &self.levels[block][1..]);
            }
        }
    }

    fn write_dcs(&self, cabac: &mut Cabac, category: &Category, bit: usize, levels: &[i16]) {
        write_block(cabac, category, self.left.bit(bit) + 2 * self.above.bit(bit), levels);
    }
}

fn write_block(cabac: &mut Cabac, category: &Category, neighbours: usize, levels: &[i16]) {
    let significant = significant_positions(levels);
    cabac.bin(category.coded + neighbours, significant != 0);
    if significant != 0 {
        let contexts = |position| [category.significant + position, category.last + position];
        write_map(cabac, significant, levels.len(), contexts);
        write_levels(cabac, category.level, significant, levels);
    }
}

/// The pattern has said that the quadrant has levels, so it has no flag of its own.
fn write_8x8(cabac: &mut Cabac, levels: &[i16]) {
    let significant = significant_positions(levels);
    let contexts = |position: usize| {
        [
            context(402) + usize::from(SIGNIFICANT_8X8[position]),
            context(417) + usize::from(LAST_8X8[position]),
        ]
    };
    write_map(cabac, significant, levels.len(), contexts);
    write_levels(cabac, context(426), significant, levels);
}

/// A bit for each level that is not zero.
fn significant_positions(levels: &[i16]) -> u64 {
    levels
        .iter()
        .enumerate()
        .fold(0, |bits, (position, &level)| bits | u64::from(level != 0) << position)
}

/// `contexts` gives those of `significant_coeff_flag` and `last_significant_coeff_flag` at a position.
fn write_map(
    cabac: &mut Cabac,
    significant: u64,
    length: usize,
    contexts: impl Fn(usize) -> [usize; 2],
) {
    let last = significant.ilog2() as usize;
    for position in 0..(last + 1).min(length - 1) {
        let [significant_context, last_context] = contexts(position);
        let is_significant = significant >> position & 1 != 0;
        cabac.bin(significant_context, is_significant);
        if is_significant {
            cabac.bin(last_context, position == last);
        }
    }
}

/// Chroma's four DCs cannot reach the context that the standard denies them, so all categories are alike here.
fn write_levels(cabac: &mut Cabac, first_context: usize, mut significant: u64, levels: &[i16]) {
    let mut ones = 0;
    let mut larger = 0;
    while let Some(position) = significant.checked_ilog2() {
        significant ^= 1 << position;
        let level = levels[position as usize];
        let excess = u32::from(level.unsigned_abs()) - 1;
        cabac.bin(first_context + if larger > 0 { 0 } else { (ones + 1).min(4) }, excess > 0);
        if excess == 0 {
            ones += 1;
        } else {
            let context = first_context + 5 + larger.min(4);
            for _ in 1..excess.min(LONGEST_PREFIX) {
                cabac.bin(context, true);
            }
            match excess.checked_sub(LONGEST_PREFIX) {
                Some(suffix) => cabac.exp_golomb(suffix, 0),
                None => cabac.bin(context, false),
            }
            larger += 1;
        }
        cabac.bypass(level < 0);
    }
}
