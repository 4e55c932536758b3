//! The round kernel of EWA Lanczos: a jinc windowed by a jinc, weighed by distance in the plane
//! (Heckbert, 1989). Unlike a separable kernel it treats every direction alike, so diagonals do not
//! turn into stairs.

use super::grid::Centre;
use super::weights::{Run, Taps};
use super::{Grid, Weights};
use std::f64::consts::PI;

/// The first and the third zero of jinc.
const JINC_ZEROS: [f64; 2] = [1.219_669_891_3, 3.238_315_484_2];

/// Where the third lobe ends, in samples. Squeezing it in from jinc's own zero makes up for the
/// blur that round kernels have, and keeps enlarging to six taps each way.
const RADIUS: f64 = 3.0;

/// The terms of [`polar_polynomial`].
pub const POLAR_TERMS: usize = 12;

fn jinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { 2.0 * libm::j1(PI * x) / (PI * x) }
}

/// The kernel's weight at a squared distance, counted in its own radius.
pub fn polar_weight(squared: f64) -> f64 {
    let share = squared.sqrt();
    if share < 1.0 { jinc(share * JINC_ZEROS[1]) * jinc(share * JINC_ZEROS[0]) } else { 0.0 }
}

/// [`polar_weight`] inside the radius, as the coefficients of the rising powers of `2 * squared - 1`.
/// It is the interpolation at Chebyshev's nodes, and costs a kernel less than a table's memory would.
pub fn polar_polynomial() -> [f32; POLAR_TERMS] {
    let nodes: [f64; POLAR_TERMS] =
        std::array::from_fn(|index| (PI * (index as f64 + 0.5) / POLAR_TERMS as f64).cos());
    let mut sum = [0.0; POLAR_TERMS];
    for &node in &nodes {
        // Lagrange's polynomial for this node, one factor after another.
        let mut term = [0.0; POLAR_TERMS];
        term[0] = polar_weight((node + 1.0) / 2.0);
        for other in nodes.iter().filter(|&&other| other != node) {
            let lower = |power: usize| power.checked_sub(1).map_or(0.0, |lower| term[lower]);
            term =
                std::array::from_fn(|power| (lower(power) - other * term[power]) / (node - other));
        }
        for (sum, term) in sum.iter_mut().zip(term) {
            *sum += term;
        }
    }
    sum.map(|coefficient| coefficient as f32)
}

impl Weights {
    /// In place of weights, each tap's squared distance along one axis. The sum of two axes' is what
    /// [`polar_weight`] takes. Taps beyond the picture's edge are left out.
    pub fn polar_distances(from: Grid, to: Grid) -> Self {
        let run = |centre: Centre| {
            let reach = RADIUS * centre.stretch;
            let [first, last] =
                [(centre.at - reach).floor() + 1.0, (centre.at + reach).ceil() - 1.0]
                    .map(|index| centre.nearest_readable(index as i64));
            let squared = |index| ((index as f64 - centre.at) / reach).powi(2);
            let values = (first..=last).map(|index| squared(index) as f32).collect();
            Taps { first, values, nearest: Run::nearest_to(centre) }
        };
        Self::of_runs(from, from.places_of(to).map(run).collect(), 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernel_has_three_lobes_and_ends_on_zero() {
        assert!(JINC_ZEROS.iter().all(|&zero| jinc(zero).abs() < 1e-9));
        let profile: Vec<_> =
            (0..=1000).map(|step| polar_weight(f64::from(step) / 1000.0)).collect();
        let crossings = profile.windows(2).filter(|pair| pair[0] * pair[1] < 0.0).count();
        assert_eq!((profile[0], crossings, profile[1000]), (1.0, 2, 0.0));
    }

    #[test]
    fn the_polynomial_is_within_a_sixteen_bit_step() {
        let coefficients = polar_polynomial();
        for squared in (0..1000u16).map(|step| f32::from(step) / 1000.0) {
            let value =
                coefficients.iter().rev().fold(0.0, |sum, term| sum * (2.0 * squared - 1.0) + term);
            assert!(
                (f64::from(value) - polar_weight(squared.into())).abs() < 1.0 / 65_536.0,
                "{squared}"
            );
        }
    }

    #[test]
    fn enlarging_takes_six_taps() {
        assert_eq!(Weights::polar_distances(Grid::luma(100), Grid::luma(300)).taps(), 6);
    }
}
