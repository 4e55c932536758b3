//! What a prediction's error and its vectors will cost, without coding them.

use super::planes::Square;
use crate::fixed_point::log2;
use crate::motion::Vector;
use crate::tuning::{SAME_VECTOR_BITS, VECTOR_BITS, VECTOR_OCTAVE_BITS};

/// The cost of the error in each block of a square. With a `knee` of 1, their sum is the SATD.
pub fn block_distortions(source: &Square, prediction: &Square, knee: u32) -> [u32; 4] {
    [0, 1, 2, 3].map(|block| {
        let [left, top] = [block % 2 * 4, block / 2 * 4];
        let error = |number: usize| {
            let [x, y] = [left + number % 4, top + number / 4];
            i32::from(source[y][x]) - i32::from(prediction[y][x])
        };
        error_cost(std::array::from_fn(error), knee)
    })
}

/// The cost of the `errors` of one block, row by row.
pub fn error_cost(errors: [i32; 16], knee: u32) -> u32 {
    let rows = [0, 1, 2, 3].map(|y| hadamard([0, 1, 2, 3].map(|x| errors[4 * y + x])));
    let columns = [0, 1, 2, 3].map(|x| hadamard(rows.map(|row| row[x])));
    let sizes = columns.as_flattened().iter().map(|value| value.unsigned_abs());
    sizes.map(|size| size * size.min(knee)).sum()
}

/// The cost of the error in a square.
pub fn distortion(source: &Square, prediction: &Square, knee: u32) -> u32 {
    block_distortions(source, prediction, knee).iter().sum()
}

/// The Hadamard transform of four values (H.264, 8.5.10).
pub fn hadamard([a, b, c, d]: [i32; 4]) -> [i32; 4] {
    [a + b + c + d, a + b - c - d, a - b - c + d, a - b + c - d]
}

/// The eighths of a bit that a `vector` takes when the decoder has `predicted` another.
pub fn vector_bits(vector: Vector, predicted: Vector) -> u32 {
    let part_bits = |axis: usize| match vector.parts()[axis].abs_diff(predicted.parts()[axis]) {
        0 => SAME_VECTOR_BITS,
        size => VECTOR_BITS + ((log2(size) * VECTOR_OCTAVE_BITS) >> 8),
    };
    (part_bits(0) + part_bits(1)) as u32
}
