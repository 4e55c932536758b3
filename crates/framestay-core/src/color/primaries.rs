//! Matrices between sets of primaries, in linear light (SMPTE RP 177).

use super::Primaries;
use glam::{DMat3, DVec3};

/// CIE D65. It serves for every set, so that white stays white between them.
pub(super) const WHITE: [f64; 2] = [0.3127, 0.3290];

impl Primaries {
    /// The CIE 1931 x and y of red, green and blue (ITU-T H.273, table 2).
    pub(super) const fn chromaticities(self) -> [[f64; 2]; 3] {
        match self {
            Self::Bt709 => [[0.640, 0.330], [0.300, 0.600], [0.150, 0.060]],
            Self::Bt470M => [[0.67, 0.33], [0.21, 0.71], [0.14, 0.08]],
            Self::Bt470Bg => [[0.64, 0.33], [0.29, 0.60], [0.15, 0.06]],
            Self::Smpte170M | Self::Smpte240M => [[0.630, 0.340], [0.310, 0.595], [0.155, 0.070]],
            Self::Film => [[0.681, 0.319], [0.243, 0.692], [0.145, 0.049]],
            Self::Bt2020 => [[0.708, 0.292], [0.170, 0.797], [0.131, 0.046]],
            Self::DciP3 | Self::DisplayP3 => [[0.680, 0.320], [0.265, 0.690], [0.150, 0.060]],
            Self::Ebu3213 => [[0.630, 0.340], [0.295, 0.605], [0.155, 0.077]],
        }
    }

    pub(super) fn to_xyz(self) -> DMat3 {
        let xyz = |[x, y]: [f64; 2]| DVec3::new(x / y, 1.0, (1.0 - x - y) / y);
        let [red, green, blue] = self.chromaticities().map(xyz);
        let unscaled = DMat3::from_cols(red, green, blue);
        unscaled * DMat3::from_diagonal(unscaled.inverse() * xyz(WHITE))
    }

    /// The matrix from linear RGB in these primaries to linear RGB in `other`.
    pub fn to(self, other: Self) -> DMat3 {
        other.to_xyz().inverse() * self.to_xyz()
    }

    /// Whether every colour of `other` can be mixed from these.
    pub fn holds(self, other: Self) -> bool {
        other.to(self).to_cols_array().iter().all(|&share| share > -1e-9)
    }

    /// The share of red, green and blue in luminance.
    pub fn luminance(self) -> DVec3 {
        self.to_xyz().row(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bt709_to_bt2020_is_the_matrix_of_bt2087() {
        let published =
            [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]];
        let published = DMat3::from_cols_array_2d(&published).transpose();
        assert!(Primaries::Bt709.to(Primaries::Bt2020).abs_diff_eq(published, 1e-4));
    }

    #[test]
    fn luminance_weights_are_the_published_ones() {
        assert!(Primaries::Bt709.luminance().abs_diff_eq(DVec3::new(0.2126, 0.7152, 0.0722), 1e-4));
        assert!(
            Primaries::Bt2020.luminance().abs_diff_eq(DVec3::new(0.2627, 0.6780, 0.0593), 1e-4)
        );
    }
}
