//! The type and the vectors of an inter macroblock in CABAC (H.264, tables 9-37 and 9-38, and 9.3.3.1.1.7).

use super::Cabac;
use crate::vector_prediction::Neighbours;
use framestay_encoding::motion::{Motion, Shape, direction};

const P_TYPE: usize = 14;
const P_SUB_TYPE: usize = 21;
const B_TYPE: usize = 27;
const B_SUB_TYPE: usize = 36;
const DIFFERENCES: [usize; 2] = [40, 47];

/// A difference's unary prefix ends here, and an Exp-Golomb code follows.
const LONGEST_PREFIX: u32 = 9;

/// For each quadrant and list, the size of the vector's difference across and down.
pub type Differences = [[[u8; 2]; 2]; 4];

/// Writes the `mb_type` of a P picture's macroblock, and those of its quadrants.
pub fn write_p_type(cabac: &mut Cabac, shape: Shape) {
    let is_halved = matches!(shape, Shape::Rows | Shape::Columns);
    cabac.bin(P_TYPE, false);
    cabac.bin(P_TYPE + 1, is_halved);
    cabac.bin(P_TYPE + 2 + usize::from(is_halved), matches!(shape, Shape::Rows | Shape::Quadrants));
    if shape == Shape::Quadrants {
        for _ in 0..4 {
            cabac.bin(P_SUB_TYPE, true);
        }
    }
}

/// Writes the `mb_type` of a P picture's macroblock as far as it says "intra".
pub fn write_p_intra_prefix(cabac: &mut Cabac) {
    cabac.bin(P_TYPE, true);
}

/// Writes the `mb_type` of a B picture's macroblock as far as it says "intra".
pub fn write_b_intra_prefix(cabac: &mut Cabac, explicit_neighbours: usize) {
    write_b_bins(cabac, explicit_neighbours, &[1, 1, 1, 1, 0, 1]);
}

/// Writes `B_Direct_16x16`.
pub fn write_b_direct_type(cabac: &mut Cabac, explicit_neighbours: usize) {
    write_b_bins(cabac, explicit_neighbours, &[0]);
}

/// Writes the `mb_type` of a B picture's macroblock, and those of its quadrants. `direct` has a bit for each
/// quadrant that takes the motion of a skipped macroblock.
pub fn write_b_type(
    cabac: &mut Cabac,
    explicit_neighbours: usize,
    motion: &[Motion; 4],
    direct: u8,
) {
    /// The `mb_type` of two rows, by the direction of each. That of two columns is the next.
    const HALVES: [[u8; 3]; 3] = [[4, 8, 12], [10, 6, 14], [16, 18, 20]];
    let shape = Shape::of(motion);
    let [first, last] = [motion[0], motion[3]].map(direction);
    let number = match shape {
        Shape::Whole => 1 + first as u8,
        Shape::Rows => HALVES[first][last],
        Shape::Columns => HALVES[first][last] + 1,
        Shape::Quadrants => 22,
    };
    let bit = |code: u8, bit: u8| code >> bit & 1;
    let [short, long] = [number.wrapping_sub(3), number + 4];
    let bins: &[u8] = match number {
        1 | 2 => &[1, 0, number - 1],
        3..=10 => &[1, 1, 0, bit(short, 2), bit(short, 1), bit(short, 0)],
        11 => &[1, 1, 1, 1, 1, 0],
        12..=21 => &[1, 1, 1, bit(long, 3), bit(long, 2), bit(long, 1), bit(long, 0)],
        _ => &[1; 6],
    };
    write_b_bins(cabac, explicit_neighbours, bins);

    if shape == Shape::Quadrants {
        for (quadrant, &motion) in motion.iter().enumerate() {
            let bins: &[u8] = match direction(motion) {
                _ if direct >> quadrant & 1 != 0 => &[0],
                0 => &[1, 0, 0],
                1 => &[1, 0, 1],
                _ => &[1, 1, 0, 0, 0],
            };
            for (index, &bin) in bins.iter().enumerate() {
                let increment = if index == 2 { 3 - usize::from(bins[1]) } else { index.min(3) };
                cabac.bin(B_SUB_TYPE + increment, bin != 0);
            }
        }
    }
}

fn write_b_bins(cabac: &mut Cabac, explicit_neighbours: usize, bins: &[u8]) {
    for (index, &bin) in bins.iter().enumerate() {
        let increment = match index {
            0 => explicit_neighbours,
            1 => 3,
            2 => 5 - usize::from(bins[1]),
            _ => 5,
        };
        cabac.bin(B_TYPE + increment, bin != 0);
    }
}

/// A macroblock's vectors, and what their predictions and contexts depend on.
pub struct Vectors<'a> {
    pub motion: &'a [Motion; 4],
    /// A bit for each quadrant that has no vector of its own.
    pub direct: u8,
    pub neighbours: &'a Neighbours,
    pub left: &'a Differences,
    pub above: &'a Differences,
}

impl Vectors<'_> {
    pub fn write(&self, cabac: &mut Cabac) -> Differences {
        let shape = Shape::of(self.motion);
        let mut sizes = Differences::default();
        for list in 0..2 {
            for &quadrant in shape.partitions() {
                let vector = self.motion[quadrant][list];
                if !vector.is_used() || self.direct >> quadrant & 1 != 0 {
                    continue;
                }
                let predicted = self.neighbours.predict(self.motion, shape, quadrant, list);
                let left = if quadrant & 1 != 0 { &sizes } else { self.left }[quadrant ^ 1][list];
                let above = if quadrant & 2 != 0 { &sizes } else { self.above }[quadrant ^ 2][list];

                let mut size = [0; 2];
                for axis in 0..2 {
                    let difference = vector.parts()[axis] - predicted.parts()[axis];
                    write_difference(
                        cabac,
                        DIFFERENCES[axis],
                        left[axis] + above[axis],
                        difference,
                    );
                    size[axis] = difference.unsigned_abs().min(127) as u8;
                }
                for covered in (0..4).filter(|&other| shape.first_of(other) == quadrant) {
                    sizes[covered][list] = size;
                }
            }
        }
        sizes
    }
}

fn write_difference(cabac: &mut Cabac, first_context: usize, neighbours: u8, difference: i32) {
    let size = difference.unsigned_abs();
    cabac.bin(first_context + usize::from(neighbours > 2) + usize::from(neighbours > 32), size > 0);
    if size == 0 {
        return;
    }
    for index in 1..(size + 1).min(LONGEST_PREFIX) {
        cabac.bin(first_context + 2 + index.min(4) as usize, index < size);
    }
    if let Some(suffix) = size.checked_sub(LONGEST_PREFIX) {
        cabac.exp_golomb(suffix, 3);
    }
    cabac.bypass(difference < 0);
}
