//! The transforms and their scaling. The inverse ones are the standard's (H.264, 8.5.10 to 8.5.13).

use crate::tables::{SCALES_4X4, SCALES_8X8, SCAN_4X4, SCAN_8X8};
use framestay_encoding::reference::distortion::hadamard;

pub type Matrix<const SIDE: usize> = [[i32; SIDE]; SIDE];

/// Applies `transform` to the rows, and then to the columns.
pub fn both_ways<const SIDE: usize>(
    values: Matrix<SIDE>,
    transform: impl Fn([i32; SIDE]) -> [i32; SIDE],
) -> Matrix<SIDE> {
    let transposed = |values: Matrix<SIDE>| -> Matrix<SIDE> {
        std::array::from_fn(|x| values.map(|row| row[x]))
    };
    transposed(transposed(values.map(&transform)).map(&transform))
}

fn forward_4([a, b, c, d]: [i32; 4]) -> [i32; 4] {
    [a + b + c + d, 2 * (a - d) + b - c, a - b - c + d, a - d - 2 * (b - c)]
}

fn inverse_4([a, b, c, d]: [i32; 4]) -> [i32; 4] {
    let even = [a + c, a - c];
    let odd = [b + (d >> 1), (b >> 1) - d];
    [even[0] + odd[0], even[1] + odd[1], even[1] - odd[1], even[0] - odd[0]]
}

/// Eight times the transform, so that nothing is rounded.
fn forward_8(values: [i32; 8]) -> [i32; 8] {
    let even = forward_4([0, 1, 2, 3].map(|index| values[index] + values[7 - index]));
    let [a, b, c, d] = [0, 1, 2, 3].map(|index| values[index] - values[7 - index]);
    [
        8 * even[0],
        12 * a + 10 * b + 6 * c + 3 * d,
        4 * even[1],
        10 * a - 3 * b - 12 * c - 6 * d,
        8 * even[2],
        6 * a - 12 * b + 3 * c + 10 * d,
        4 * even[3],
        3 * a - 6 * b + 10 * c - 12 * d,
    ]
}

fn inverse_8(values: [i32; 8]) -> [i32; 8] {
    let even = inverse_4([values[0], values[2], values[4], values[6]]);
    let [a, b, c, d] = [values[1], values[3], values[5], values[7]];
    let sums =
        [c - b - d - (d >> 1), a + d - b - (b >> 1), d - a + c + (c >> 1), b + c + a + (a >> 1)];
    let odd = [
        sums[3] - (sums[0] >> 2),
        (sums[1] >> 2) - sums[2],
        sums[1] + (sums[2] >> 2),
        sums[0] + (sums[3] >> 2),
    ];
    std::array::from_fn(|index| {
        if index < 4 { even[index] + odd[index] } else { even[7 - index] - odd[7 - index] }
    })
}

/// One quantiser.
#[derive(Clone, Copy)]
pub struct Quantiser {
    octave: u32,
    remainder: usize,
    damping: u32,
}

impl Quantiser {
    pub fn new(qp: u8, damping: u32) -> Self {
        Self { octave: u32::from(qp / 6), remainder: usize::from(qp % 6), damping }
    }

    /// A coefficient in 64ths of a step. Its `scale` has so many `bits`.
    fn in_steps(self, coefficient: i32, scale: u32, bits: u32) -> i32 {
        ((coefficient.unsigned_abs() * scale) >> (bits + self.octave + self.damping - 6)) as i32
            * coefficient.signum()
    }

    /// A block's coefficients in 64ths of a step and in the order of the scan, and its DC as it is.
    pub fn forward_4x4(self, residual: Matrix<4>) -> ([i32; 16], i32) {
        let coefficients = both_ways(residual, forward_4);
        let scales = &SCALES_4X4[self.remainder];
        let scaled = |place: usize| {
            self.in_steps(coefficients.as_flattened()[place], scales[place].forward, 15)
        };
        (SCAN_4X4.map(usize::from).map(scaled), coefficients[0][0])
    }

    /// A quadrant's coefficients in 64ths of a step, in the order of the scan.
    pub fn forward_8x8(self, residual: Matrix<8>) -> [i32; 64] {
        let coefficients = both_ways(residual, forward_8);
        let scales = &SCALES_8X8[self.remainder];
        let scaled = |place: usize| {
            self.in_steps(coefficients.as_flattened()[place] / 64, scales[place].forward, 16)
        };
        SCAN_8X8.map(usize::from).map(scaled)
    }

    /// The transform of sixteen blocks' DCs, in 64ths of a step and in the order of the scan.
    pub fn forward_luma_dcs(self, dcs: Matrix<4>) -> [i32; 16] {
        let coefficients = both_ways(dcs, hadamard);
        let scale = SCALES_4X4[self.remainder][0].forward;
        SCAN_4X4
            .map(|place| self.in_steps(coefficients.as_flattened()[usize::from(place)], scale, 17))
    }

    /// The transform of four blocks' DCs, in 64ths of a step.
    pub fn forward_chroma_dcs(self, dcs: [i32; 4]) -> [i32; 4] {
        hadamard_2x2(dcs).map(|coefficient| {
            self.in_steps(coefficient, SCALES_4X4[self.remainder][0].forward, 16)
        })
    }

    /// The residual of a block's levels. A `dc` that was transformed apart takes the place of the first.
    pub fn inverse_4x4(self, levels: &[i16], dc: Option<i32>) -> Matrix<4> {
        let mut coefficients = [[0; 4]; 4];
        for (&level, place) in levels.iter().zip(SCAN_4X4.map(usize::from)) {
            coefficients.as_flattened_mut()[place] =
                self.scaled(level.into(), SCALES_4X4[self.remainder][place].inverse);
        }
        coefficients[0][0] = dc.unwrap_or(coefficients[0][0]);
        both_ways(coefficients, inverse_4).map(|row| row.map(|value| (value + 32) >> 6))
    }

    /// The residual of a quadrant's levels.
    pub fn inverse_8x8(self, levels: &[i16]) -> Matrix<8> {
        let mut coefficients = [[0; 8]; 8];
        for (&level, place) in levels.iter().zip(SCAN_8X8.map(usize::from)) {
            coefficients.as_flattened_mut()[place] =
                (self.scaled(level.into(), SCALES_8X8[self.remainder][place].inverse) + 2) >> 2;
        }
        both_ways(coefficients, inverse_8).map(|row| row.map(|value| (value + 32) >> 6))
    }

    /// The DCs of sixteen blocks, from their transform's levels.
    pub fn inverse_luma_dcs(self, levels: Matrix<4>) -> Matrix<4> {
        let scale = SCALES_4X4[self.remainder][0].inverse;
        both_ways(levels, hadamard).map(|row| row.map(|value| (self.scaled(value, scale) + 2) >> 2))
    }

    /// The DCs of four blocks, from their transform's levels.
    pub fn inverse_chroma_dcs(self, levels: [i32; 4]) -> [i32; 4] {
        hadamard_2x2(levels)
            .map(|value| self.scaled(value, SCALES_4X4[self.remainder][0].inverse) >> 1)
    }

    fn scaled(self, level: i32, scale: u32) -> i32 {
        (level * scale as i32) << self.octave
    }
}

/// The Hadamard transform of two by two values (H.264, 8.5.11.1).
pub fn hadamard_2x2([a, b, c, d]: [i32; 4]) -> [i32; 4] {
    [a + b + c + d, a - b + c - d, a + b - c - d, a - b - c + d]
}
