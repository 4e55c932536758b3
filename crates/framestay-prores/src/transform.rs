//! The cosine transform of a block in whole numbers, and the order in which its coefficients are coded.

/// Coefficients are those of the orthonormal transform, with this many bits behind the point.
pub const FRACTION_BITS: u32 = 4;

const BASIS_BITS: u32 = 14;
/// Half of cos(k pi / 16), for k from 0 to 8.
const COSINES: [i32; 9] = [8192, 8035, 7568, 6811, 5793, 4551, 3135, 1598, 0];

/// For progressive pictures: the place in its block, row by row, of each coefficient in turn.
#[rustfmt::skip]
pub const SCAN: [u8; 64] = [
    0, 1, 8, 9, 2, 3, 10, 11, 16, 17, 24, 25, 18, 19, 26, 27,
    4, 5, 12, 20, 13, 6, 7, 14, 21, 28, 29, 22, 15, 23, 30, 31,
    32, 33, 40, 48, 41, 34, 35, 42, 49, 56, 57, 50, 43, 36, 37, 44,
    51, 58, 59, 52, 45, 38, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63,
];

/// The order of the coefficients in a picture that is one field, as [`SCAN`] gives it for a whole frame.
#[rustfmt::skip]
pub const FIELD_SCAN: [u8; 64] = [
    0, 8, 1, 9, 16, 24, 17, 25, 2, 10, 3, 11, 18, 26, 19, 27,
    32, 40, 33, 34, 41, 48, 56, 49, 42, 35, 43, 50, 57, 58, 51, 59,
    4, 12, 5, 6, 13, 20, 28, 21, 14, 7, 15, 22, 29, 36, 44, 37,
    30, 23, 31, 38, 45, 52, 60, 53, 46, 39, 47, 54, 61, 62, 55, 63,
];

/// The inverse transform's passes take nothing larger, so that their sums fit in 32 bits. No picture needs half of it.
const LARGEST_TERM: i32 = 49_000;
/// The bits behind the point between the inverse transform's passes.
const INVERSE_FRACTION_BITS: u32 = 2;

fn basis(frequency: usize, sample: usize) -> i32 {
    let angle = (2 * sample + 1) * frequency % 32;
    match angle.min(32 - angle) {
        _ if frequency == 0 => COSINES[4],
        angle @ ..=8 => COSINES[angle],
        angle => -COSINES[16 - angle],
    }
}

fn line(samples: [i32; 8], shift: u32) -> [i32; 8] {
    std::array::from_fn(|frequency| {
        let sum: i32 = (0..8).map(|at| samples[at] * basis(frequency, at)).sum();
        (sum + (1 << (shift - 1))) >> shift
    })
}

/// The coefficients, in the order of the scan, of the 10-bit samples that `sample` gives for x and y.
pub fn block(sample: impl Fn(u32, u32) -> u32) -> [i32; 64] {
    let columns: [_; 8] = std::array::from_fn(|x| {
        let centred = std::array::from_fn(|y| sample(x as u32, y as u32).min(1023) as i32 - 512);
        line(centred, BASIS_BITS - FRACTION_BITS)
    });
    let rows: [_; 8] = std::array::from_fn(|y| line(columns.map(|column| column[y]), BASIS_BITS));
    SCAN.map(|place| rows.as_flattened()[place as usize])
}

fn inverse_line(terms: [i32; 8], shift: u32) -> [i32; 8] {
    let terms = terms.map(|term| term.clamp(-LARGEST_TERM, LARGEST_TERM));
    std::array::from_fn(|at| {
        let sum: i32 = (0..8).map(|frequency| terms[frequency] * basis(frequency, at)).sum();
        (sum + (1 << (shift - 1))) >> shift
    })
}

/// The rows of a block's samples of `depth` bits, around zero. The `coefficients` are those of 12-bit samples, row by row.
pub fn inverse(coefficients: &[i32; 64], depth: u8) -> [[i32; 8]; 8] {
    let columns: [_; 8] = std::array::from_fn(|x| {
        let column = std::array::from_fn(|y| coefficients[y * 8 + x]);
        inverse_line(column, BASIS_BITS - INVERSE_FRACTION_BITS)
    });
    let shift = BASIS_BITS + INVERSE_FRACTION_BITS + 12 - u32::from(depth);
    std::array::from_fn(|y| inverse_line(columns.map(|column| column[y]), shift))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f64::consts::PI;

    fn wave(frequency: u8, at: usize) -> f64 {
        let scale = if frequency == 0 { 0.125_f64.sqrt() } else { 0.5 };
        scale * ((2 * at + 1) as f64 * f64::from(frequency) * PI / 16.0).cos()
    }

    #[test]
    fn the_inverse_is_within_a_12_bit_level_of_the_textbook_s() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut coefficients: [i32; 64] = std::array::from_fn(|_| random.i32(-1200..1200));
            coefficients[0] = random.i32(-16_384..16_384);
            for (at, &ours) in inverse(&coefficients, 12).as_flattened().iter().enumerate() {
                let term = |place: u8| {
                    let coefficient = f64::from(coefficients[usize::from(place)]);
                    coefficient * wave(place % 8, at % 8) * wave(place / 8, at / 8)
                };
                let exact: f64 = (0..64).map(term).sum();
                assert!((f64::from(ours) - exact).abs() < 1.0, "{at}: {ours}, {exact}");
            }
        }
    }

    #[test]
    fn it_is_the_transform_of_the_textbook() {
        let mut random = fastrand::Rng::with_seed(1);
        let samples: [u32; 64] = std::array::from_fn(|_| random.u32(..1024));

        for (place, ours) in SCAN.into_iter().zip(block(|x, y| samples[(y * 8 + x) as usize])) {
            let term = |at: usize| {
                (f64::from(samples[at]) - 512.0) * wave(place % 8, at % 8) * wave(place / 8, at / 8)
            };
            let exact: f64 = (0..64).map(term).sum();
            assert!((f64::from(ours) / 16.0 - exact).abs() < 0.2, "{place}: {ours}, {exact}");
        }
    }
}
