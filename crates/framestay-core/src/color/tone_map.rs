//! Fitting HDR's brightness and colours into what an SDR display shows.

use super::Nits;
use super::transfer::{nits_to_pq, pq_to_nits};
use glam::{DMat3, DVec3};

/// Rows of the matrices from BT.2020 to LMS, and from L'M'S' to ICtCp (ITU-R BT.2100, table 7).
const RGB_TO_LMS: [[f64; 3]; 3] =
    [[1688.0, 2146.0, 262.0], [683.0, 2951.0, 462.0], [99.0, 309.0, 3688.0]];
const LMS_TO_ICTCP: [[f64; 3]; 3] =
    [[2048.0, 2048.0, 0.0], [6610.0, -13613.0, 7003.0], [17933.0, -17390.0, -543.0]];
const MATRIX_UNIT: f64 = 4096.0;

/// How much of a channel's excess over white is paid in brightness rather than in saturation.
/// With all of it, bright colours lose their shading; with half, they turn pastel.
const DIMMED_SHARE: f64 = 0.8;
const PERCEPTUAL_GAMMA: f64 = 2.4;

/// The tone curve of ITU-R BT.2390, 5.4, from a source's peak to the SDR display.
///
/// It leaves shadows and mid-tones alone, and rolls highlights off with a Hermite spline.
#[derive(Clone, Copy, Debug)]
pub struct Bt2390 {
    /// The source's peak as a PQ signal. The next three are fractions of it.
    source_peak: f64,
    white: f64,
    black: f64,
    knee: f64,
    to_lms: DMat3,
    to_ictcp: DMat3,
    from_lms: DMat3,
    from_ictcp: DMat3,
}

impl Bt2390 {
    /// The curve that takes `peak` to SDR white. A source dimmer than that is not brightened.
    pub fn new(peak: Nits) -> Self {
        let source_peak = nits_to_pq(peak.0.max(Nits::SDR_WHITE.0));
        let [black, white] =
            [Nits::SDR_BLACK, Nits::SDR_WHITE].map(|level| nits_to_pq(level.0) / source_peak);
        let [to_lms, to_ictcp] = [RGB_TO_LMS, LMS_TO_ICTCP]
            .map(|rows| DMat3::from_cols_array_2d(&rows).transpose() / MATRIX_UNIT);
        Self {
            source_peak,
            white,
            black,
            knee: 1.5 * white - 0.5,
            to_lms,
            to_ictcp,
            from_lms: to_lms.inverse(),
            from_ictcp: to_ictcp.inverse(),
        }
    }

    /// Maps an intensity, as a PQ signal.
    pub fn map_intensity(&self, intensity: f64) -> f64 {
        let level = (intensity / self.source_peak).clamp(0.0, 1.0);
        let rolled = if level <= self.knee {
            level
        } else {
            let t = (level - self.knee) / (1.0 - self.knee);
            let (t2, t3) = (t * t, t * t * t);
            (2.0 * t3 - 3.0 * t2 + 1.0) * self.knee
                + (t3 - 2.0 * t2 + t) * (1.0 - self.knee)
                + (3.0 * t2 - 2.0 * t3) * self.white
        };

        // The report's black lift also raises white a little. Measuring it against the target's
        // white instead of the source's keeps the peak exactly on white.
        let lifted = rolled + self.black * (1.0 - rolled / self.white).powi(4);
        lifted * self.source_peak
    }

    /// Maps BT.2020 light, in nits, by its intensity in ICtCp. Hue is kept, and chroma shrinks
    /// with the change of intensity so that dimmed highlights do not look more colourful.
    pub fn map(&self, light: DVec3) -> DVec3 {
        let ictcp = self.to_ictcp * (self.to_lms * light).map(nits_to_pq);
        let intensity = self.map_intensity(ictcp.x);
        let chroma = (intensity / ictcp.x).min(ictcp.x / intensity);
        let mapped = DVec3::new(intensity, ictcp.y * chroma, ictcp.z * chroma);
        self.from_lms * (self.from_ictcp * mapped).map(pq_to_nits)
    }
}

/// Brings light, in nits, between SDR's black and white on every channel, keeping its hue.
/// Colours that are inside stay as they are.
pub(super) fn fit_gamut(light: DVec3, luminance_weights: DVec3) -> DVec3 {
    let span = Nits::SDR_WHITE.0 - Nits::SDR_BLACK.0;
    let color = (light - Nits::SDR_BLACK.0) / span;
    let grey_of = |color: DVec3| color.dot(luminance_weights).clamp(0.0, 1.0);

    // Too saturated: mix in grey of the same luminance, until no channel is negative.
    let (grey, low) = (grey_of(color), color.min_element());
    let color = if low < 0.0 { grey + (color - grey) * grey / (grey - low) } else { color };

    // Too bright for a channel: dim it, and let it pale for the rest. Paling in linear light would
    // turn skies violet and oranges pink, so that is done on a perceptual scale.
    if color.max_element() <= 1.0 {
        return color * span + Nits::SDR_BLACK.0;
    }
    let dimmed = (color.max(DVec3::ZERO) / color.max_element().powf(DIMMED_SHARE))
        .powf(1.0 / PERCEPTUAL_GAMMA);
    let (grey, high) = (grey_of(dimmed), dimmed.max_element());
    let paled = grey + (dimmed - grey) * (1.0 - grey) / (high - grey).max(f64::MIN_POSITIVE);
    paled.powf(PERCEPTUAL_GAMMA) * span + Nits::SDR_BLACK.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::color::Primaries;
    use proptest::prelude::*;

    fn map_grey(peak: f64, nits: f64) -> f64 {
        Bt2390::new(Nits(peak)).map(DVec3::splat(nits)).y
    }

    #[test]
    fn black_and_the_peak_land_on_the_displays_own() {
        for peak in [203.0, 600.0, 1_000.0, 4_000.0, 10_000.0] {
            assert!((map_grey(peak, 0.0) - 0.203).abs() < 1e-3);
            assert!((map_grey(peak, peak) - 203.0).abs() < 1e-3);
        }
    }

    #[test]
    fn mid_tones_are_left_nearly_alone() {
        assert!((map_grey(1_000.0, 26.0) / 26.0 - 1.0).abs() < 0.03);
        assert!((map_grey(1_000.0, 80.0) / 80.0 - 1.0).abs() < 0.01);
    }

    proptest! {
        #[test]
        fn the_curve_never_falls(peak in 100.0..10_000.0f64, low in 0.0..1.0f64, step in 0.0..0.05f64) {
            let curve = Bt2390::new(Nits(peak));
            prop_assert!(curve.map_intensity(low + step) >= curve.map_intensity(low) - 1e-12);
        }

        #[test]
        fn any_colour_ends_in_gamut_with_its_channels_in_order(light in proptest::array::uniform3(-50.0..900.0f64)) {
            let light = DVec3::from(light);
            let fitted = fit_gamut(light, Primaries::Bt709.luminance());
            prop_assert!(fitted.min_element() > 0.2029 && fitted.max_element() < 203.001);
            prop_assert!((light.x - light.y) * (fitted.x - fitted.y) >= -1e-9);
        }

        #[test]
        fn colours_in_gamut_do_not_move(light in proptest::array::uniform3(0.203..203.0f64)) {
            let light = DVec3::from(light);
            prop_assert!(fit_gamut(light, Primaries::Bt709.luminance()).abs_diff_eq(light, 1e-9));
        }
    }
}
