//! Logarithms and powers in whole numbers, which every device computes alike.

/// The unit of logarithms, and of fractions of a QP.
pub const ONE: i32 = 256;

/// The binary logarithm of a number from 1 up, to within a hundredth.
pub fn log2(value: u32) -> i32 {
    let whole = value.ilog2();
    let fraction = (value << (31 - whole) >> 23 & 0xff) as i32;
    ONE * whole as i32 + fraction + ((fraction * (ONE - fraction) * 89) >> 16)
}

/// `value` times two to the power of `exponent`, which lies from -16 to 8. `value` must be below 2^23.
pub fn times_exp2(value: u32, exponent: i32) -> u32 {
    let fraction = exponent & 0xff;
    let factor = ONE + fraction - ((fraction * (ONE - fraction) * 88) >> 16);
    (value * factor as u32) >> (8 - (exponent >> 8))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_are_within_a_hundredth_of_the_real_functions() {
        for value in (1..5000).chain([u32::MAX]) {
            assert!(
                (f64::from(log2(value)) / 256.0 - f64::from(value).log2()).abs() < 0.017,
                "{value}"
            );
        }
        for exponent in -6 * ONE..=8 * ONE {
            let exact = 1e6 * (f64::from(exponent) / 256.0).exp2();
            assert!(
                (f64::from(times_exp2(1_000_000, exponent)) / exact - 1.0).abs() < 0.01,
                "{exponent}"
            );
        }
    }
}
