// HEVC's tables, from `tables.rs` beside this file.

struct Quantiser {
    forward: i32,
    forward_shift: u32,
    inverse: i32,
}

struct QpFacts {
    knee: u32,
    lambda: u32,
    quantisers: array<Quantiser, 2>,
    beta: i32,
    clips: array<i32, 3>,
}

// The rows of the sine transform and of the cosine transforms, from the smallest on, in fours.
const MATRIX_VECTORS = 344u;

struct Tables {
    // By sample and frequency, and then all again by frequency and sample.
    matrices: array<vec4i, 2u * MATRIX_VECTORS>,
    // Each coefficient's position in a block, for each scan.
    scans: array<array<vec4i, 4>, 3>,
    // Each mode's angle, and its inverse.
    angles: array<vec2i, 35>,
    // The filters of luma and then of chroma, with zeros after their eight taps.
    filters: array<array<i32, 12>, 12>,
    // From a QP of -12 on.
    qps: array<QpFacts, 64>,
    steps: array<u32>,
}

@group(0) @binding(1) var<storage> tables: Tables;

fn qp_row(qp: i32) -> u32 {
    return u32(qp + 12);
}
