//! `Tables` in `tables.wgsl`.

use crate::intra_modes::{self, MODES};
use crate::tables::{
    ALPHA, BETA, CLIP, QPS, SCALES_4X4, SCALES_8X8, SCAN_4X4, SCAN_8X8, Scale, chroma_qp,
};
use framestay_encoding::grid::block_place;
use framestay_encoding::tuning::Weights;

/// The tables, up to the search's steps.
pub fn words() -> Vec<u32> {
    let mut words = Vec::new();
    for qp in 0..QPS {
        let Weights { knee, lambda } = Weights::at(qp as u8);
        let [weak, middle, strong] = CLIP[qp];
        let clips = u32::from_le_bytes([weak, middle, strong, 0]);
        words.extend([
            knee,
            lambda,
            chroma_qp(qp as u8).into(),
            ALPHA[qp].into(),
            BETA[qp].into(),
            clips,
        ]);
    }
    for remainder in 0..6 {
        words.extend(places(&SCALES_4X4[remainder], &SCAN_4X4));
        words.extend(places(&SCALES_8X8[remainder], &SCAN_8X8));
    }
    for mode in 0..MODES {
        for (side, block) in [(4, 0), (8, 0), (8, 1), (8, 2), (8, 3)] {
            let [left, top] = block_place(block).map(|blocks| 4 * blocks);
            let row = |y| {
                [0, 1, 2, 3].map(|x| intra_modes::source(mode, side, [left + x, top + y]) as u8)
            };
            words.extend((0..4).map(row).map(u32::from_le_bytes));
        }
    }
    words
}

/// `Place` in `transform.wgsl`.
fn places(scales: &[Scale], scan: &[u8]) -> Vec<u32> {
    let mut places: Vec<_> =
        scales.iter().map(|scale| scale.forward | scale.inverse << 16).collect();
    for (position, &place) in (0..).zip(scan) {
        places[usize::from(place)] |= position << 24;
    }
    places
}
