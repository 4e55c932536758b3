//! A frame's way in: its macroblocks, their activity, and the thumbnail for the widest search.

use crate::fixed_point::{ONE, log2};
use crate::lookahead::Analysis;
use crate::macroblock::{CHROMA_STARTS, Grid, Samples};
use crate::tuning::{LEAST_ENERGY, MASKING_STRENGTH, NOISE_HEADROOM, USUAL_ENERGY};
use framestay_core::layout::Plane;

/// The frame's macroblocks. Its last column and row are repeated to fill them.
pub fn macroblocks(planes: &[Plane], grid: Grid) -> Vec<Samples> {
    let is_interleaved = planes.len() == 2;
    let rows = |plane: Plane| plane.rows().count();
    let [luma_rows, chroma_rows] = [planes[0], planes[1]].map(rows);
    let chroma_at = |component: usize, x: usize, y: usize| {
        let x = x.min(planes[0].row_bytes / 2 - 1);
        let y = y.min(chroma_rows - 1);
        if is_interleaved {
            planes[1].row(y)[2 * x + component]
        } else {
            planes[1 + component].row(y)[x]
        }
    };
    let macroblock = |[across, down]: [usize; 2]| {
        let mut samples = [0; 384];
        for (index, sample) in samples[..256].iter_mut().enumerate() {
            let row = planes[0].row((16 * down + index / 16).min(luma_rows - 1));
            *sample = row[(16 * across + index % 16).min(row.len() - 1)];
        }
        for (component, start) in CHROMA_STARTS.into_iter().enumerate() {
            for (index, sample) in samples[start..][..64].iter_mut().enumerate() {
                *sample = chroma_at(component, 8 * across + index % 8, 8 * down + index / 8);
            }
        }
        samples
    };
    grid.places().map(macroblock).collect()
}

/// The mean of each quadrant's luma, row by row.
pub fn thumbnail(picture: &[Samples], grid: Grid) -> Vec<u32> {
    let mean = |x: usize, y: usize| {
        let quadrant = &picture[grid.index([x / 2, y / 2])][y % 2 * 128 + x % 2 * 8..];
        (0..64)
            .map(|index| u32::from(quadrant[index / 8 * 16 + index % 8]))
            .sum::<u32>()
            .saturating_add(32)
            / 64
    };
    (0..2 * grid.down).flat_map(|y| (0..2 * grid.across).map(move |x| mean(x, y))).collect()
}

/// An analysis that has only what follows from the macroblock's own samples.
pub fn activity(samples: &Samples) -> Analysis {
    let energy = |samples: &[u8]| {
        let sum: u32 = samples.iter().map(|&sample| u32::from(sample)).sum();
        let squares: u32 = samples.iter().map(|&sample| u32::from(sample).pow(2)).sum();
        squares - sum * sum / samples.len() as u32
    };
    let luma = energy(&samples[..256]);
    let [cb, cr] = CHROMA_STARTS.map(|start| energy(&samples[start..][..64]));

    // Noise takes half a bit a sample more for each doubling of its energy, and one less for every six QP.
    let mean_logarithm = (4 * log2(luma / 4 + 1) + log2(cb + 1) + log2(cr + 1)) / 6;
    let octaves = log2(luma + cb + cr + LEAST_ENERGY as u32) - USUAL_ENERGY;
    Analysis {
        masking: (octaves * MASKING_STRENGTH) >> 8,
        finest_qp: (3 * mean_logarithm / ONE - NOISE_HEADROOM).max(0),
        ..Analysis::default()
    }
}
