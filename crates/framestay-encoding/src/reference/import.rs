//! A frame's way in: its macroblocks, their activity, and the thumbnail for the widest search.

use crate::Format;
use crate::fixed_point::{ONE, log2};
use crate::grid::{BLOCKS, CHROMA_STARTS, FineBits, Grid, Samples, row_start};
use crate::lookahead::Analysis;
use crate::tuning::{
    FIRST_HIGHLIGHT, LAST_SHADOW, LEAST_ENERGY, MASKING_STRENGTH, NOISE_HEADROOM, SMOOTH_ENERGY,
    USUAL_ENERGY, Visibility,
};

/// The macroblocks of a frame's `bytes`. Its last column and row are repeated to fill them.
pub fn macroblocks(bytes: &[u8], format: &Format, grid: Grid) -> (Vec<Samples>, Vec<FineBits>) {
    let planes = format.picture.layout().view(bytes);
    let pixel = format.picture.pixel;
    let size = format.picture.size;
    let sample_at = |component: usize, [x, y]: [usize; 2]| {
        let subsampling = if component == 0 { 1 } else { 2 };
        let x = x.min(size.width as usize / subsampling - 1);
        let y = y.min(size.height as usize / subsampling - 1);
        let (row, x) = if component > 0 && pixel.is_interleaved() {
            (planes[1].row(y), 2 * x + component - 1)
        } else {
            (planes[component].row(y), x)
        };
        let stored = if pixel.depth > 8 {
            u16::from_le_bytes([row[2 * x], row[2 * x + 1]])
        } else {
            row[x].into()
        };
        (u32::from(stored) >> pixel.shift()).min(pixel.max_value())
    };
    let macroblock = |[across, down]: [usize; 2]| {
        let samples = std::array::from_fn(|index| match index {
            ..256 => sample_at(0, [16 * across + index % 16, 16 * down + index / 16]),
            _ => sample_at(index / 64 - 3, [8 * across + index % 8, 8 * down + index / 8 % 8]),
        });
        split(&samples, format.depth() - 8)
    };
    grid.places().map(macroblock).unzip()
}

/// The upper eight bits of a macroblock's `samples`, and so many `extra_bits` below them.
fn split(samples: &[u32; 384], extra_bits: u32) -> (Samples, FineBits) {
    let mut fine_bits = [0; BLOCKS];
    for (block, word) in fine_bits.iter_mut().enumerate() {
        for place in 0..16 {
            let sample = samples[row_start(block, place / 4) + place % 4];
            *word |= (sample % (1 << extra_bits)) << (2 * place);
        }
    }
    (samples.map(|sample| (sample >> extra_bits) as u8), fine_bits)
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
pub fn activity(samples: &Samples, visibility: Visibility) -> Analysis {
    let energy = |samples: &[u8]| {
        let sum: u32 = samples.iter().map(|&sample| u32::from(sample)).sum();
        let squares: u32 = samples.iter().map(|&sample| u32::from(sample).pow(2)).sum();
        squares - sum * sum / samples.len() as u32
    };
    let luma = energy(&samples[..256]);
    let [cb, cr] = CHROMA_STARTS.map(|start| energy(&samples[start..][..64]));

    // Noise takes half a bit a sample more for each doubling of its energy, and one less for every six QP.
    let mean_logarithm = (4 * log2(luma / 4 + 1) + log2(cb + 1) + log2(cr + 1)) / 6;
    let octaves = log2(luma + cb + cr + LEAST_ENERGY as u32);
    let brightness = samples[..256].iter().map(|&sample| i32::from(sample)).sum::<i32>() / 256;
    let refinement = ((visibility.smooth * (SMOOTH_ENERGY - octaves).max(0)) >> 8)
        + visibility.shadow * (LAST_SHADOW - brightness).max(0)
        + visibility.highlight * (brightness - FIRST_HIGHLIGHT).max(0);
    Analysis {
        masking: (((octaves - USUAL_ENERGY) * MASKING_STRENGTH) >> 8) - refinement,
        finest_qp: 3 * mean_logarithm / ONE - NOISE_HEADROOM,
        ..Analysis::default()
    }
}
