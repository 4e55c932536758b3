//! Predicting from the reference pictures (H.265, 8.5.3.3).

use super::Scene;
use super::planes::{Area, Planes};
use crate::tables::{CHROMA_FILTERS, LUMA_FILTERS};
use framestay_encoding::motion::{Motion, Vector, direction};
use framestay_encoding::search_program::BOTH;
use framestay_encoding::weight::WEIGHT_BITS;

/// The bits of a filtered sample.
const FILTERED_DEPTH: u32 = 14;

/// What a `motion` predicts for an `area`, before it is clamped.
pub fn predict(scene: &Scene, area: Area, motion: Motion) -> Vec<i32> {
    let depth = scene.format.depth();
    let fetch = |list: usize| filtered(&scene.references[list].planes, area, motion[list], depth);
    let rounded = |value: i32, bits: u32| (value + (1 << (bits - 1))) >> bits;
    let extra_bits = FILTERED_DEPTH - depth;
    match direction(motion) {
        BOTH => fetch(0)
            .into_iter()
            .zip(fetch(1))
            .map(|(past, future)| rounded(past + future, extra_bits + 1))
            .collect(),
        list => {
            let weight = if area.plane == 0 { scene.weight } else { scene.weight.for_chroma() };
            let offset = weight.offset << (depth - 8);
            fetch(list)
                .into_iter()
                .map(|value| rounded(value * weight.scale, extra_bits + WEIGHT_BITS) + offset)
                .collect()
        }
    }
}

fn filtered(reference: &Planes, area: Area, vector: Vector, depth: u32) -> Vec<i32> {
    let filters: &[[i32; 8]] = if area.plane == 0 { &LUMA_FILTERS } else { &CHROMA_FILTERS };
    let phases = filters.len() as i32;
    let [left, top] =
        [0, 1].map(|axis| area.corner[axis] + vector.parts()[axis].div_euclid(phases) - 3);
    let [across, down] = vector.parts().map(|part| filters[part.rem_euclid(phases) as usize]);
    let apply = |taps: [i32; 8], value_at: &dyn Fn(i32) -> i32| -> i32 {
        (0..).zip(taps).filter(|&(_, tap)| tap != 0).map(|(step, tap)| tap * value_at(step)).sum()
    };

    let side = 1 << area.log;
    let mut rows = Vec::new();
    for y in top..top + side + 7 {
        for x in left..left + side {
            rows.push(
                apply(across, &|step| reference.sample(area.plane, [x + step, y])) >> (depth - 8),
            );
        }
    }
    area.offsets()
        .map(|[x, y]| apply(down, &|step| rows[((y + step) * side + x) as usize]) >> 6)
        .collect()
}
