// The standard's tables, from `tables.rs` beside this file.

struct QpFacts {
    knee: u32,
    lambda: u32,
    chroma_qp: u32,
    alpha: i32,
    beta: i32,
    // `tC0` at each strength, in a byte.
    clips: u32,
}

struct Tables {
    qps: array<QpFacts, 52>,
    // For each QP below 6, the `Place` of each coefficient of a block, and then of a quadrant.
    places: array<array<u32, 80>, 6>,
    // For each intra mode, where in an edge the four samples of each row come from: in a block, and then in the
    // four blocks of a quadrant.
    intra_sources: array<array<u32, 20>, 9>,
    steps: array<u32>,
}

@group(0) @binding(1) var<storage> tables: Tables;
