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

#[cfg(test)]
mod tests {
    use super::*;
    use std::f64::consts::PI;

    #[test]
    fn it_is_the_transform_of_the_textbook() {
        let mut random = fastrand::Rng::with_seed(1);
        let samples: [u32; 64] = std::array::from_fn(|_| random.u32(..1024));
        let wave = |frequency: u8, at: usize| {
            let scale = if frequency == 0 { 0.125_f64.sqrt() } else { 0.5 };
            scale * ((2 * at + 1) as f64 * f64::from(frequency) * PI / 16.0).cos()
        };

        for (place, ours) in SCAN.into_iter().zip(block(|x, y| samples[(y * 8 + x) as usize])) {
            let term = |at: usize| {
                (f64::from(samples[at]) - 512.0) * wave(place % 8, at % 8) * wave(place / 8, at / 8)
            };
            let exact: f64 = (0..64).map(term).sum();
            assert!((f64::from(ours) / 16.0 - exact).abs() < 0.2, "{place}: {ours}, {exact}");
        }
    }
}
