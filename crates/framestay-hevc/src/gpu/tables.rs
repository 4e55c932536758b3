//! `Tables` in `tables.wgsl`.

use crate::intra_modes::{MODES, angle, inverse_angle};
use crate::tables::{CHROMA_FILTERS, LUMA_FILTERS, QPS, QpFacts, SINE_TRANSFORM, Scan, cosine};
use crate::unit::{BLOCK_LOG, UNIT_LOG};
use framestay_encoding::Format;

/// The tables, up to the search's steps.
pub fn words(format: &Format) -> Vec<u32> {
    let mut values = Vec::new();
    for is_inverse in [false, true] {
        values.extend(matrix(BLOCK_LOG, is_inverse, |frequency, sample| {
            SINE_TRANSFORM[frequency][sample]
        }));
        for log in BLOCK_LOG..=UNIT_LOG {
            values.extend(matrix(log, is_inverse, |frequency, sample| {
                cosine(log, frequency, sample)
            }));
        }
    }
    for scan in [Scan::Diagonal, Scan::Horizontal, Scan::Vertical] {
        values.extend((0..16).map(|number| scan.position(4, [number % 4, number / 4]) as i32));
    }
    for angle in (0..MODES).map(angle) {
        values.extend([angle, if angle < 0 { inverse_angle(angle) } else { 0 }]);
    }
    for taps in LUMA_FILTERS.into_iter().chain(CHROMA_FILTERS) {
        values.extend(taps.into_iter().chain([0; 4]));
    }
    for qp in QPS {
        values.extend(bytemuck::cast_slice(&[QpFacts::new(format, qp)]));
    }
    values.into_iter().map(i32::cast_unsigned).collect()
}

/// A matrix whose rows are what a transform takes, and whose columns are what it gives.
fn matrix(
    log: usize,
    is_inverse: bool,
    weight: impl Fn(usize, usize) -> i32,
) -> impl Iterator<Item = i32> {
    (0..1 << (2 * log)).map(move |index| {
        let [row, column] = [index >> log, index % (1 << log)];
        if is_inverse { weight(row, column) } else { weight(column, row) }
    })
}
