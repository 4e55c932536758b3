//! A coding unit's motion (H.265, 7.3.8.6 and 7.3.8.9).

use super::Cabac;
use super::contexts::{DIRECTION, MERGE_INDEX, PREDICTION, VECTOR_ABOVE};
use crate::tuning::MERGE_CANDIDATES;
use crate::vector_prediction::{Neighbours, still_motion};
use framestay_encoding::motion::{Motion, Vector, direction};
use framestay_encoding::search_program::BOTH;

/// `merge_idx` of a `motion`, if it has one in a picture with these `distances` from its references.
pub fn merge_index(motion: Motion, neighbours: &Neighbours, distances: [i32; 2]) -> Option<usize> {
    let mut list = neighbours.merge_list();
    list.add_combinations();
    list.index_of(motion, still_motion(distances))
}

pub fn write_merge_index(cabac: &mut Cabac, index: usize) {
    cabac.bin(MERGE_INDEX, index > 0);
    if index > 0 {
        cabac.unary(index as u32 - 1, MERGE_CANDIDATES as u32 - 2);
    }
}

/// Writes the vectors of a coding unit that is the result of so many `splits`.
pub fn write_vectors(
    cabac: &mut Cabac,
    motion: Motion,
    neighbours: &Neighbours,
    distances: [i32; 2],
    splits: usize,
) {
    const ONE_LIST: usize = 4;
    let is_b = distances[1] != 0;
    if is_b {
        cabac.bin(DIRECTION + splits, direction(motion) == BOTH);
        if direction(motion) != BOTH {
            cabac.bin(DIRECTION + ONE_LIST, direction(motion) == 1);
        }
    }
    for (list, vector) in motion.into_iter().enumerate().filter(|(_, vector)| vector.is_used()) {
        let difference =
            |from: Vector| [vector.x.wrapping_sub(from.x), vector.y.wrapping_sub(from.y)];
        let [first, second] = neighbours.predictions(list, distances).map(difference);
        let takes_second = length(second) < length(first);
        write_difference(cabac, if takes_second { second } else { first });
        cabac.bin(PREDICTION, takes_second);
    }
}

/// About half the bins of a `difference`.
fn length(difference: [i16; 2]) -> u32 {
    difference.iter().map(|part| u16::BITS - part.unsigned_abs().leading_zeros()).sum()
}

fn write_difference(cabac: &mut Cabac, difference: [i16; 2]) {
    for part in difference {
        cabac.bin(VECTOR_ABOVE, part != 0);
    }
    let others = difference.into_iter().filter(|&part| part != 0);
    for part in others.clone() {
        cabac.bin(VECTOR_ABOVE + 1, part.unsigned_abs() > 1);
    }
    for part in others {
        if let Some(rest) = part.unsigned_abs().checked_sub(2) {
            cabac.exp_golomb(rest.into(), 1);
        }
        cabac.bypass(part < 0);
    }
}
