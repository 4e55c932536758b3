//! The standard's tables, and what follows from a QP.

use crate::tuning::{
    BETA_OFFSET, CHROMA_QP_OFFSET, KNEE_SHARE, LAMBDA_SHARE, PQ_CHROMA_QP_OFFSET, TC_OFFSET,
};
use bytemuck::{Pod, Zeroable};
use framestay_core::color::Transfer;
use framestay_encoding::Format;
use framestay_encoding::tuning::Weights;
use std::ops::RangeInclusive;

/// The QPs of 10-bit video.
pub const QPS: RangeInclusive<i32> = -12..=51;

/// The filters of luma at each quarter of a pixel, from three samples before it on (H.265, 8.5.3.3.3).
pub const LUMA_FILTERS: [[i32; 8]; 4] = [
    [0, 0, 0, 64, 0, 0, 0, 0],
    [-1, 4, -10, 58, 17, -5, 1, 0],
    [-1, 4, -11, 40, 40, -11, 4, -1],
    [0, 1, -5, 17, 58, -10, 4, -1],
];

/// The filters of chroma at each eighth of a sample, from three samples before it on.
pub const CHROMA_FILTERS: [[i32; 8]; 8] = [
    [0, 0, 0, 64, 0, 0, 0, 0],
    [0, 0, -2, 58, 10, -2, 0, 0],
    [0, 0, -4, 54, 16, -2, 0, 0],
    [0, 0, -6, 46, 28, -4, 0, 0],
    [0, 0, -4, 36, 36, -4, 0, 0],
    [0, 0, -4, 28, 46, -6, 0, 0],
    [0, 0, -2, 16, 54, -4, 0, 0],
    [0, 0, -2, 10, 58, -2, 0, 0],
];

/// The transform of intra luma at 4x4, by frequency and sample (8.6.4.2).
pub const SINE_TRANSFORM: [[i32; 4]; 4] =
    [[29, 55, 74, 84], [74, 74, 0, -74], [84, -29, -74, 55], [55, -84, 74, -29]];

/// The weight of a `sample` in one `frequency` of the cosine transform whose side has this logarithm (8.6.4.2).
pub fn cosine(log: usize, frequency: usize, sample: usize) -> i32 {
    /// The first quarter of a wave. Only the lowest frequency has its start.
    const QUARTER: [i32; 33] = [
        64, 90, 90, 90, 89, 88, 87, 85, 83, 82, 80, 78, 75, 73, 70, 67, 64, 61, 57, 54, 50, 46, 43,
        38, 36, 31, 25, 22, 18, 13, 9, 4, 0,
    ];
    let angle = (((2 * sample + 1) * frequency) << (5 - log)) % 128;
    let angle = angle.min(128 - angle);
    if angle <= 32 { QUARTER[angle] } else { -QUARTER[64 - angle] }
}

/// `QpBdOffset`: how far below zero the QPs of a format reach.
pub fn qp_range(format: &Format) -> i32 {
    6 * (format.depth() as i32 - 8)
}

/// `pps_cb_qp_offset` and `pps_cr_qp_offset`.
pub fn chroma_qp_offset(format: &Format) -> i32 {
    if format.picture.color.transfer == Transfer::Pq {
        PQ_CHROMA_QP_OFFSET
    } else {
        CHROMA_QP_OFFSET
    }
}

/// `QpC` (table 8-10).
fn chroma_qp(qp: i32) -> i32 {
    match qp {
        ..30 => qp,
        30..=43 => [29, 30, 31, 32, 33, 33, 34, 34, 35, 35, 36, 36, 37, 37][qp as usize - 30],
        _ => qp - 6,
    }
}

/// `β′` (table 8-12).
fn beta(qp: i32) -> i32 {
    match qp.min(51) {
        ..16 => 0,
        qp @ 16..29 => qp - 10,
        qp => 2 * qp - 38,
    }
}

/// `tC′` (table 8-12).
fn clip(qp: i32) -> i32 {
    const FROM_18: [i32; 36] = [
        1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 7, 8, 9, 10, 11,
        13, 14, 16, 18, 20, 22, 24,
    ];
    if qp < 18 { 0 } else { FROM_18[qp.min(53) as usize - 18] }
}

/// One plane's quantiser. `Quantiser` in `tables.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Quantiser {
    /// What a coefficient is multiplied by to measure it in 64ths of a step.
    pub forward: i32,
    /// How far that product is shifted down, but for the logarithm of the transform's side.
    pub forward_shift: u32,
    /// What a level is multiplied by (8.6.4.1).
    pub inverse: i32,
}

impl Quantiser {
    fn new(format: &Format, qp: i32) -> Self {
        const LEVEL_SCALES: [i32; 6] = [40, 45, 51, 57, 64, 72];
        let qp = (qp + qp_range(format)).max(0) as u32;
        let scale = LEVEL_SCALES[qp as usize % 6];
        Self {
            forward: ((1 << 20) + scale / 2) / scale,
            forward_shift: 23 + qp / 6 - format.depth(),
            inverse: (16 * scale) << (qp / 6),
        }
    }
}

/// All that follows from a QP. `QpFacts` in `tables.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct QpFacts {
    /// The [`Weights::knee`] of 8-bit samples.
    pub knee: u32,
    /// The [`Weights::lambda`] of 8-bit samples.
    pub lambda: u32,
    /// The quantisers of luma and of chroma.
    pub quantisers: [Quantiser; 2],
    /// How smooth luma must be to be deblocked.
    pub beta: i32,
    /// `tC`: for chroma, and for luma at each strength.
    pub clips: [i32; 3],
}

impl QpFacts {
    /// The facts of a `qp` in video of this `format`.
    pub fn new(format: &Format, qp: i32) -> Self {
        let Weights { knee, lambda } = Weights::at(qp.max(0) as u8);
        let chroma_qp = chroma_qp((qp + chroma_qp_offset(format)).min(57));
        let extra_bits = format.depth() - 8;
        Self {
            knee: (knee * KNEE_SHARE as u32).div_ceil(16),
            lambda: (lambda * LAMBDA_SHARE as u32).div_ceil(16),
            quantisers: [qp, chroma_qp].map(|qp| Quantiser::new(format, qp)),
            beta: beta(qp + 2 * BETA_OFFSET) << extra_bits,
            clips: [chroma_qp + 2, qp, qp + 2].map(|qp| clip(qp + 2 * TC_OFFSET) << extra_bits),
        }
    }
}

/// The order in which a block's coefficients are written, and a transform's blocks (6.5.3 to 6.5.5).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scan {
    /// Each diagonal, up and to the right.
    Diagonal,
    /// Row by row.
    Horizontal,
    /// Column by column.
    Vertical,
}

impl Scan {
    /// The scan of an intra transform in a `plane`, by the logarithm of its side and by its `mode` (7.4.9.11).
    pub fn of_intra(plane: usize, log: usize, mode: usize) -> Self {
        let follows_mode = log == 2 || (log == 3 && plane == 0);
        match mode {
            6..=14 if follows_mode => Self::Vertical,
            22..=30 if follows_mode => Self::Horizontal,
            _ => Self::Diagonal,
        }
    }

    /// How many places come before a column and row, in a square of this `side`.
    pub const fn position(self, side: usize, [x, y]: [usize; 2]) -> usize {
        let diagonal = x + y;
        match self {
            Self::Horizontal => side * y + x,
            Self::Vertical => side * x + y,
            Self::Diagonal if diagonal < side => diagonal * (diagonal + 1) / 2 + x,
            Self::Diagonal => {
                let length = 2 * side - 1 - diagonal;
                side * side - length * (length + 1) / 2 + side - 1 - y
            }
        }
    }

    /// The column and row at each position, in a square whose side has this logarithm, up to 3.
    pub fn places(self, log: usize) -> &'static [[u8; 2]] {
        const fn of(scan: Scan, side: usize) -> [[u8; 2]; 64] {
            let mut places = [[0; 2]; 64];
            let mut index = 0;
            while index < side * side {
                let [x, y] = [index % side, index / side];
                places[scan.position(side, [x, y])] = [x as u8, y as u8];
                index += 1;
            }
            places
        }
        const fn sizes(scan: Scan) -> [[[u8; 2]; 64]; 4] {
            [of(scan, 1), of(scan, 2), of(scan, 4), of(scan, 8)]
        }
        static PLACES: [[[[u8; 2]; 64]; 4]; 3] =
            [sizes(Scan::Diagonal), sizes(Scan::Horizontal), sizes(Scan::Vertical)];
        &PLACES[self as usize][log][..1 << (2 * log)]
    }
}
