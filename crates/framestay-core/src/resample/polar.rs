//! The round kernel of EWA Lanczos: a jinc windowed by a jinc, weighed by distance in the plane
//! (Heckbert, 1989). Unlike a separable kernel it treats every direction alike, so diagonals do not
//! turn into stairs.

use super::weights::{Run, Taps};
use super::{Grid, Weights};
use std::f64::consts::PI;

/// The first and the third zero of jinc.
const JINC_ZEROS: [f64; 2] = [1.219_669_891_3, 3.238_315_484_2];

/// Where the third lobe ends, in samples. Squeezing it in from jinc's own zero makes up for the
/// blur that round kernels have, and keeps enlarging to six taps each way.
const RADIUS: f64 = 3.0;

/// The steps of [`polar_profile`].
pub const POLAR_STEPS: usize = 1024;

fn jinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { 2.0 * libm::j1(PI * x) / (PI * x) }
}

/// The kernel's weight at each whole squared distance, in the unit of [`Weights::polar_distances`].
/// From [`POLAR_STEPS`] on it is zero, and one more entry follows for interpolation.
pub fn polar_profile() -> Vec<f32> {
    let weight = |step: usize| {
        let share = (step as f64 / POLAR_STEPS as f64).sqrt();
        (jinc(share * JINC_ZEROS[1]) * jinc(share * JINC_ZEROS[0])) as f32
    };
    (0..POLAR_STEPS).map(weight).chain([0.0; 2]).collect()
}

impl Weights {
    /// In place of weights, each tap's squared distance along one axis. The sum of two axes' is an
    /// index into [`polar_profile`]. Taps beyond the picture's edge are left out.
    pub fn polar_distances(from: Grid, to: Grid) -> Self {
        let stretch = from.stretch_to(to);
        let reach = RADIUS * stretch;
        let run = |centre: f64| {
            let [first, last] = [(centre - reach).floor() + 1.0, (centre + reach).ceil() - 1.0]
                .map(|index| from.nearest_shown(index as i64));
            let squared = |index| ((index as f64 - centre) / reach).powi(2) * POLAR_STEPS as f64;
            let values = (first..=last).map(|index| squared(index) as f32).collect();
            Taps { first, values, nearest: Run::nearest_to(centre, stretch, from) }
        };
        Self::of_runs(from, from.places_of(to).map(run).collect(), POLAR_STEPS as f32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernel_has_three_lobes_and_ends_on_zero() {
        assert!(JINC_ZEROS.iter().all(|&zero| jinc(zero).abs() < 1e-9));
        let profile = &polar_profile()[..POLAR_STEPS];
        let crossings = profile.windows(2).filter(|pair| pair[0] * pair[1] < 0.0).count();
        assert_eq!((profile[0], crossings), (1.0, 2));
    }

    #[test]
    fn enlarging_takes_six_taps() {
        assert_eq!(Weights::polar_distances(Grid::luma(100), Grid::luma(300)).taps(), 6);
    }
}
