//! The macroblocks of a slice in CABAC (H.264, 7.3.4, 7.3.5 and 9.3.3.1.1).

use super::Cabac;
use super::cabac_tables::context;
use super::inter::{self, Differences, Vectors};
use super::residual::{BlockFlags, Residual};
use crate::macroblock::{Kind, Levels, Macroblock, STILL_QUADRANTS, predicted_mode};
use crate::tables::QPS;
use crate::vector_prediction::Neighbours;
use framestay_encoding::grid::{BLOCKS, Grid};
use framestay_encoding::motion::{Motion, Shape};
use framestay_encoding::picture::SliceType;

const I_TYPE: usize = 3;
const P_SKIP: usize = 11;
const P_INTRA_TYPE: usize = 17;
const B_SKIP: usize = 24;
const B_INTRA_TYPE: usize = 32;
const QP_DELTA: usize = 60;
const CHROMA_MODE: usize = 64;
const PREDICTED_MODE: usize = 68;
const OTHER_MODE: usize = 69;
const LUMA_PATTERN: usize = 73;
const CHROMA_PATTERN: usize = 77;
const TRANSFORM_SIZE: usize = context(399);

/// What the contexts of later macroblocks need to know of one that has been written. The default is a skipped one.
#[derive(Clone, Copy, Default)]
struct Written {
    is_unskipped: bool,
    /// Neither skipped nor direct.
    is_explicit: bool,
    is_intra_16x16: bool,
    has_chroma_mode: bool,
    has_8x8_transform: bool,
    luma_pattern: u8,
    chroma_pattern: u8,
    flags: BlockFlags,
    differences: Differences,
}

impl Written {
    fn outside(is_intra: bool) -> Self {
        Self { luma_pattern: 0xf, flags: BlockFlags::outside(is_intra), ..Self::default() }
    }
}

/// Writes one slice's macroblocks in turn.
pub struct SliceWriter<'a> {
    cabac: &'a mut Cabac,
    slice_type: SliceType,
    grid: Grid,
    macroblocks: &'a [Macroblock],
    /// The levels of the blocks that have any, from the next macroblock on.
    blocks: std::slice::Iter<'a, [i16; 16]>,
    /// The last macroblock that was written in each column.
    row: Vec<Written>,
    left: Written,
    above: Written,
    qp: u8,
    has_qp_changed: bool,
}

impl<'a> SliceWriter<'a> {
    pub fn new(
        cabac: &'a mut Cabac,
        slice_type: SliceType,
        qp: u8,
        grid: Grid,
        macroblocks: &'a [Macroblock],
        blocks: &'a [[i16; 16]],
    ) -> Self {
        Self {
            cabac,
            slice_type,
            grid,
            macroblocks,
            blocks: blocks.iter(),
            row: vec![Written::default(); grid.across],
            left: Written::default(),
            above: Written::default(),
            qp,
            has_qp_changed: false,
        }
    }

    /// Writes all but the last `end_of_slice_flag`.
    pub fn write(mut self) {
        for (index, [x, y]) in self.grid.places().enumerate() {
            if index > 0 {
                self.cabac.go_on();
            }
            let macroblock = &self.macroblocks[index];
            let outside = Written::outside(macroblock.is_intra());
            self.left = if x > 0 { self.row[x - 1] } else { outside };
            self.above = if y > 0 { self.row[x] } else { outside };
            self.row[x] = self.write_macroblock(macroblock, [x, y]);
        }
    }

    /// How many of the two neighbours have a property.
    fn neighbours_with(&self, property: impl Fn(&Written) -> bool) -> usize {
        usize::from(property(&self.left)) + usize::from(property(&self.above))
    }

    fn write_macroblock(&mut self, macroblock: &Macroblock, place: [usize; 2]) -> Written {
        let neighbours = Neighbours::of(self.macroblocks, self.grid, place);
        let (skip_context, skip_motion) = match self.slice_type {
            SliceType::I => (None, macroblock.motion),
            SliceType::P => (Some(P_SKIP), neighbours.p_skip()),
            SliceType::B => (Some(B_SKIP), neighbours.b_skip(macroblock.flags & STILL_QUADRANTS)),
        };
        if let Some(context) = skip_context {
            let is_skipped = macroblock.coded == 0 && macroblock.motion == skip_motion;
            self.cabac.bin(context + self.neighbours_with(|other| other.is_unskipped), is_skipped);
            if is_skipped {
                self.has_qp_changed = false;
                return Written::default();
            }
        }

        let levels = self.take_levels(macroblock.coded);
        let kind = macroblock.kind();
        let flags = BlockFlags::of(macroblock, &levels);
        let mut written = Written {
            is_unskipped: true,
            is_explicit: self.slice_type != SliceType::B || macroblock.motion != skip_motion,
            is_intra_16x16: kind == Kind::Intra16x16,
            has_chroma_mode: macroblock.chroma_mode != 0,
            has_8x8_transform: macroblock.has_8x8_transform(),
            luma_pattern: flags.luma_pattern(kind),
            chroma_pattern: flags.chroma_pattern(),
            flags,
            differences: Differences::default(),
        };

        if kind == Kind::Inter {
            written.differences = self.write_motion(&macroblock.motion, &skip_motion, &neighbours);
        } else {
            self.write_intra_type(macroblock, &written);
            self.write_intra_modes(macroblock, place);
        }
        if kind != Kind::Intra16x16 {
            self.write_pattern(&written);
        }
        if kind == Kind::Inter && written.luma_pattern != 0 {
            self.write_transform_size(macroblock);
        }
        if macroblock.states_qp() {
            self.write_qp(macroblock.qp);
            let residual = Residual {
                macroblock,
                levels: &levels,
                flags,
                left: self.left.flags,
                above: self.above.flags,
            };
            residual.write(self.cabac);
        } else {
            self.has_qp_changed = false;
        }
        written
    }

    fn take_levels(&mut self, mut coded: u32) -> Levels {
        let mut levels = [[0; 16]; BLOCKS];
        while coded != 0
            && let Some(block) = self.blocks.next()
        {
            levels[coded.trailing_zeros() as usize] = *block;
            coded &= coded - 1;
        }
        levels
    }

    fn write_motion(
        &mut self,
        motion: &[Motion; 4],
        skip_motion: &[Motion; 4],
        neighbours: &Neighbours,
    ) -> Differences {
        let explicit_neighbours = self.neighbours_with(|other| other.is_explicit);
        let shape = Shape::of(motion);
        let mut direct = 0;
        if self.slice_type == SliceType::P {
            inter::write_p_type(self.cabac, shape);
        } else if motion == skip_motion {
            inter::write_b_direct_type(self.cabac, explicit_neighbours);
            return Differences::default();
        } else {
            if shape == Shape::Quadrants {
                direct = (0..4)
                    .map(|quadrant| u8::from(motion[quadrant] == skip_motion[quadrant]) << quadrant)
                    .sum();
            }
            inter::write_b_type(self.cabac, explicit_neighbours, motion, direct);
        }
        let vectors = Vectors {
            motion,
            direct,
            neighbours,
            left: &self.left.differences,
            above: &self.above.differences,
        };
        vectors.write(self.cabac)
    }

    fn write_intra_type(&mut self, macroblock: &Macroblock, written: &Written) {
        let in_inter_slice = |first: usize| [0, 1, 2, 2, 3, 3].map(|increment| first + increment);
        let [is_16x16, has_luma, has_chroma, has_chroma_ac, mode_high, mode_low] =
            match self.slice_type {
                SliceType::I => {
                    let neighbours = self.neighbours_with(|other| other.is_intra_16x16);
                    [neighbours, 3, 4, 5, 6, 7].map(|increment| I_TYPE + increment)
                }
                SliceType::P => {
                    inter::write_p_intra_prefix(self.cabac);
                    in_inter_slice(P_INTRA_TYPE)
                }
                SliceType::B => {
                    let neighbours = self.neighbours_with(|other| other.is_explicit);
                    inter::write_b_intra_prefix(self.cabac, neighbours);
                    in_inter_slice(B_INTRA_TYPE)
                }
            };

        self.cabac.bin(is_16x16, written.is_intra_16x16);
        if !written.is_intra_16x16 {
            return self.write_transform_size(macroblock);
        }
        // It is not I_PCM.
        self.cabac.go_on();
        self.cabac.bin(has_luma, written.luma_pattern != 0);
        self.cabac.bin(has_chroma, written.chroma_pattern != 0);
        if written.chroma_pattern != 0 {
            self.cabac.bin(has_chroma_ac, written.chroma_pattern == 2);
        }
        self.cabac.bin(mode_high, macroblock.mode(0) & 2 != 0);
        self.cabac.bin(mode_low, macroblock.mode(0) & 1 != 0);
    }

    fn write_transform_size(&mut self, macroblock: &Macroblock) {
        let neighbours = self.neighbours_with(|other| other.has_8x8_transform);
        self.cabac.bin(TRANSFORM_SIZE + neighbours, macroblock.has_8x8_transform());
    }

    fn write_intra_modes(&mut self, macroblock: &Macroblock, place: [usize; 2]) {
        if macroblock.kind() != Kind::Intra16x16 {
            let neighbour =
                |step| self.grid.neighbour(place, step).map(|index| &self.macroblocks[index]);
            let [left, above] = [[-1, 0], [0, -1]].map(neighbour);
            let step = if macroblock.kind() == Kind::Intra8x8 { 4 } else { 1 };
            for block in (0..16).step_by(step) {
                let predicted = predicted_mode(macroblock, left, above, block);
                let mode = macroblock.mode(block);
                self.cabac.bin(PREDICTED_MODE, mode == predicted);
                if mode != predicted {
                    let other = mode - usize::from(mode > predicted);
                    for bit in 0..3 {
                        self.cabac.bin(OTHER_MODE, other >> bit & 1 != 0);
                    }
                }
            }
        }

        let mode = macroblock.chroma_mode;
        self.cabac.bin(CHROMA_MODE + self.neighbours_with(|other| other.has_chroma_mode), mode > 0);
        for index in 1..(mode + 1).min(3) {
            self.cabac.bin(CHROMA_MODE + 3, index < mode);
        }
    }

    fn write_pattern(&mut self, written: &Written) {
        let is_empty = |macroblock: &Written, quadrant: u8| {
            usize::from(macroblock.luma_pattern >> quadrant & 1 == 0)
        };
        for quadrant in 0..4 {
            let left = is_empty(if quadrant & 1 != 0 { written } else { &self.left }, quadrant ^ 1);
            let above =
                is_empty(if quadrant & 2 != 0 { written } else { &self.above }, quadrant ^ 2);
            self.cabac.bin(LUMA_PATTERN + left + 2 * above, is_empty(written, quadrant) == 0);
        }
        for index in 0..(written.chroma_pattern + 1).min(2) {
            let left = usize::from(self.left.chroma_pattern > index);
            let above = usize::from(self.above.chroma_pattern > index);
            let context = CHROMA_PATTERN + 4 * usize::from(index) + left + 2 * above;
            self.cabac.bin(context, written.chroma_pattern > index);
        }
    }

    fn write_qp(&mut self, qp: u8) {
        // A change wraps around, so that it lies from -26 to 25.
        let half = QPS as i32 / 2;
        let change = (i32::from(qp) - i32::from(self.qp) + half).rem_euclid(2 * half) - half;
        let code = 2 * change.unsigned_abs() as usize - usize::from(change > 0);
        self.cabac.bin(QP_DELTA + usize::from(self.has_qp_changed), code > 0);
        for index in 1..=code {
            self.cabac.bin(QP_DELTA + 1 + index.min(2), index < code);
        }
        self.qp = qp;
        self.has_qp_changed = change != 0;
    }
}
