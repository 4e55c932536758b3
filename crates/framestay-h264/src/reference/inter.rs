//! Coding a macroblock whose motion has been chosen.

use super::residual::{Balance, Coder, coded_blocks};
use super::{Coded, Scene, set_quadrant};
use crate::macroblock::{MOVES_AS_SKIP, Macroblock, TRANSFORM_8X8};
use crate::tuning::{
    CODED_HEADER_BITS, LARGE_TRANSFORM_BITS, LEVEL_LAMBDA, QUADRANT_BITS, UNSKIPPED_HEADER_BITS,
};
use framestay_encoding::grid::{CHROMA_STARTS, Samples};
use framestay_encoding::motion::{Motion, Vector};
use framestay_encoding::tuning::Weights;

/// Codes the `macroblock` at `place`, whose motion takes `motion_bits` eighths of a bit.
pub fn code(scene: &Scene, place: [usize; 2], macroblock: Macroblock, motion_bits: i32) -> Coded {
    let source = &scene.source[scene.grid.index(place)];
    let mut small =
        Coder::new(source, predict(scene, place, &macroblock.motion), macroblock.qp, scene.damping);
    if small.is_quiet(Weights::at(macroblock.qp).knee) {
        return Coded { macroblock, levels: small.levels, samples: small.samples, cost: 0 };
    }
    let chroma = small.quantise_chroma();
    let mut large = small.clone();

    let mut small_balance = chroma;
    let mut large_balance = chroma;
    for quadrant in 0..4 {
        let blocks = 4 * quadrant..4 * quadrant + 4;
        let balance = blocks
            .clone()
            .map(|block| small.quantise_4x4(block))
            .fold(Balance::default(), Balance::plus);
        let balance = balance.paying(QUADRANT_BITS);
        if balance.gain == 0 {
            small.levels[blocks].fill([0; 16]);
        }
        small_balance = small_balance.plus(balance);
        large_balance = large_balance.plus(large.quantise_8x8(quadrant));
    }
    let is_large =
        large_balance.cost() <= small_balance.cost() + LARGE_TRANSFORM_BITS * LEVEL_LAMBDA;
    let (mut coder, balance) =
        if is_large { (large, large_balance) } else { (small, small_balance) };

    let balance = balance.paying(if macroblock.flags & MOVES_AS_SKIP != 0 {
        UNSKIPPED_HEADER_BITS
    } else {
        CODED_HEADER_BITS
    });
    if balance.gain == 0 {
        coder.levels.fill([0; 16]);
    } else {
        coder.reconstruct_chroma();
        if is_large {
            (0..4).for_each(|quadrant| coder.reconstruct_8x8(quadrant));
        } else {
            (0..16).for_each(|block| coder.reconstruct_4x4(block));
        }
    }

    let coded = coded_blocks(&coder.levels);
    let transform = if is_large && coded & 0xffff != 0 { TRANSFORM_8X8 } else { 0 };
    Coded {
        macroblock: Macroblock { coded, flags: macroblock.flags | transform, ..macroblock },
        levels: coder.levels,
        samples: coder.samples,
        cost: balance.cost() + LEVEL_LAMBDA * motion_bits,
    }
}

fn predict(scene: &Scene, place: [usize; 2], motion: &[Motion; 4]) -> Samples {
    let mut samples = [0; 384];
    for (quadrant, &motion) in motion.iter().enumerate() {
        set_quadrant(&mut samples, quadrant, &scene.predict_quadrant(place, quadrant, motion));
    }
    for start in CHROMA_STARTS {
        for (index, sample) in samples[start..][..64].iter_mut().enumerate() {
            let [x, y] = [index % 8, index / 8];
            let motion = motion[y / 4 * 2 + x / 4];
            let at = [8 * place[0] + x, 8 * place[1] + y].map(|samples| samples as i32);
            let from = |list: usize| {
                motion[list].is_used().then(|| chroma_between(scene, list, start, at, motion[list]))
            };
            let plain = match [from(0), from(1)] {
                [Some(past), Some(future)] => (past + future + 1) / 2,
                [past, future] => past.or(future).unwrap_or(0),
            };
            *sample = scene.weight.for_chroma().apply(plain as u8);
        }
    }
    samples
}

/// The chroma of the plane at `start` that lies a `vector` away from the sample `at` (H.264, 8.4.2.2.2).
fn chroma_between(scene: &Scene, list: usize, start: usize, at: [i32; 2], vector: Vector) -> i32 {
    let grid = scene.grid;
    let [x, y] = vector.parts();
    let sample = |right: i32, down: i32| {
        let x = (at[0] + (x >> 3) + right).clamp(0, 8 * grid.across as i32 - 1) as usize;
        let y = (at[1] + (y >> 3) + down).clamp(0, 8 * grid.down as i32 - 1) as usize;
        i32::from(
            scene.references[list].samples[grid.index([x / 8, y / 8])][start + y % 8 * 8 + x % 8],
        )
    };
    let row = |down| (8 - (x & 7)) * sample(0, down) + (x & 7) * sample(1, down);
    ((8 - (y & 7)) * row(0) + (y & 7) * row(1) + 32) >> 6
}
