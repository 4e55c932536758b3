//! The curves and matrices of an RPU, as real numbers.

use super::rpu_parts::BASE_DEPTH;
use crate::color::reshaping::{Piece, Reshaping, ReshapingCurve};
use dolby_vision::rpu::dovi_rpu::DoviRpu;
use dolby_vision::rpu::profiles::DoviProfile;
use dolby_vision::rpu::profiles::profile5::Profile5;
use dolby_vision::rpu::profiles::profile81::Profile81;
use dolby_vision::rpu::rpu_data_header::RpuDataHeader;
use dolby_vision::rpu::rpu_data_mapping::DoviReshapingCurve;
use dolby_vision::rpu::vdr_dm_data::VdrDmData;
use glam::{DMat3, DVec3};

// The fraction bits of the first matrix, of its offsets and of the second.
const SIGNAL_MATRIX_BITS: u32 = 13;
const OFFSET_BITS: u32 = 28;
const LIGHT_MATRIX_BITS: u32 = 14;

/// The reshaping of an `rpu`, or `None` if a coefficient is no number.
pub fn of(rpu: &DoviRpu) -> Option<Reshaping> {
    let curves = &rpu.rpu_data_mapping.as_ref()?.curves;
    let [first, second, third] = curves.each_ref().map(|coded| curve(coded, &rpu.header));
    let usual = Profile5::dm_data();
    Some(with_matrices([first?, second?, third?], rpu.vdr_dm_data.as_ref().unwrap_or(&usual)))
}

/// The usual colour space of profile 5 with no curves, for a frame that has nothing better.
impl Default for Reshaping {
    fn default() -> Self {
        with_matrices(std::array::from_fn(|_| ReshapingCurve::identity()), &Profile5::dm_data())
    }
}

fn with_matrices(curves: [ReshapingCurve; 3], display: &VdrDmData) -> Reshaping {
    let offsets =
        [display.ycc_to_rgb_offset0, display.ycc_to_rgb_offset1, display.ycc_to_rgb_offset2];
    let rows = [
        [display.ycc_to_rgb_coef0, display.ycc_to_rgb_coef1, display.ycc_to_rgb_coef2],
        [display.ycc_to_rgb_coef3, display.ycc_to_rgb_coef4, display.ycc_to_rgb_coef5],
        [display.ycc_to_rgb_coef6, display.ycc_to_rgb_coef7, display.ycc_to_rgb_coef8],
    ];
    Reshaping {
        curves,
        black: DVec3::from(offsets.map(f64::from)) / f64::from(1 << OFFSET_BITS),
        to_signals: matrix(rows, SIGNAL_MATRIX_BITS),
        // Every profile leads to the same cone responses, and profile 8.1 does so from BT.2020.
        to_rgb: to_cones(&Profile81::dm_data()).inverse() * to_cones(display),
    }
}

fn to_cones(display: &VdrDmData) -> DMat3 {
    let rows = [
        [display.rgb_to_lms_coef0, display.rgb_to_lms_coef1, display.rgb_to_lms_coef2],
        [display.rgb_to_lms_coef3, display.rgb_to_lms_coef4, display.rgb_to_lms_coef5],
        [display.rgb_to_lms_coef6, display.rgb_to_lms_coef7, display.rgb_to_lms_coef8],
    ];
    matrix(rows, LIGHT_MATRIX_BITS)
}

fn matrix(rows: [[i16; 3]; 3], fraction_bits: u32) -> DMat3 {
    let rows = rows.map(|row| row.map(f64::from));
    DMat3::from_cols_array_2d(&rows).transpose() / f64::from(1 << fraction_bits)
}

fn curve(coded: &DoviReshapingCurve, header: &RpuDataHeader) -> Option<ReshapingCurve> {
    let mut pieces = Vec::new();
    if let Some(polynomials) = &coded.polynomial {
        for (wholes, fractions) in polynomials.poly_coef_int.iter().zip(&polynomials.poly_coef) {
            pieces.push(Piece::Polynomial(coefficients(wholes, fractions, header)?));
        }
    }
    if let Some(regressions) = &coded.mmr {
        for (piece, &fraction) in regressions.mmr_constant.iter().enumerate() {
            let whole = regressions.mmr_constant_int.get(piece..=piece).unwrap_or_default();
            let [constant] = coefficients(whole, &[fraction], header)?;
            let orders = regressions.mmr_coef_int[piece].iter().zip(&regressions.mmr_coef[piece]);
            let orders = orders.map(|(wholes, fractions)| coefficients(wholes, fractions, header));
            pieces.push(Piece::Mmr { constant, orders: orders.collect::<Option<_>>()? });
        }
    }

    // Each pivot is coded as its distance from the one before.
    let mut pivots = Vec::new();
    for &distance in &coded.pivots {
        let last = pivots.last().unwrap_or(&0.0);
        pivots.push(last + f64::from(distance) / f64::from(1 << BASE_DEPTH));
    }
    Some(ReshapingCurve { pivots, pieces })
}

/// A coefficient is a whole part and a fraction, or else the bits of a float. A missing one is zero.
fn coefficients<const COUNT: usize>(
    wholes: &[i64],
    fractions: &[u64],
    header: &RpuDataHeader,
) -> Option<[f64; COUNT]> {
    let unit = 2f64.powi(header.coefficient_log2_denom as i32);
    let values = std::array::from_fn(|at| match (wholes.get(at), fractions.get(at)) {
        (Some(&whole), Some(&fraction)) => whole as f64 + fraction as f64 / unit,
        (None, Some(&bits)) => f32::from_bits(bits as u32).into(),
        (_, None) => 0.0,
    });
    values.iter().all(|value: &f64| value.is_finite()).then_some(values)
}
