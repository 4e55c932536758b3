// `lookahead.rs`, and what `reference/tree.rs` makes of it.

const REGION = 4;

struct Match {
    vector: u32,
    error: u32,
    energy: u32,
    matched_energy: u32,
    // The sum of its samples, and that of its match in the upper half.
    sums: u32,
}

struct Analysis {
    vectors: vec2u,
    lists: u32,
    intra_cost: u32,
    inter_cost: u32,
    masking: i32,
    finest_qp: i32,
    inherited: u32,
}

const MOST_INHERITED = (1u << 22u) - 1u;

fn regions() -> vec2i {
    return (parameters.grid + REGION - 1) / REGION;
}

// The lookahead's vectors into both lists, at full size.
fn seeds_of(vectors: vec2u) -> vec2u {
    return vec2(within_reach(2 * parts_of(vectors.x)), within_reach(2 * parts_of(vectors.y)));
}

fn first_motion(analysis: Analysis) -> vec2u {
    return select(NO_MOTION, seeds_of(analysis.vectors), (vec2(analysis.lists) & vec2(1u, 2u)) != vec2(0u));
}

fn may_be_intra(analysis: Analysis) -> bool {
    return 16u * analysis.intra_cost < u32(INTRA_CHANCE) * analysis.inter_cost;
}

fn own_worth(analysis: Analysis) -> u32 {
    return times_exp2(analysis.intra_cost, -analysis.masking / 6) + 1u;
}

fn qp_offset(analysis: Analysis) -> i32 {
    let own = own_worth(analysis);
    let gain = fixed_log2(own + min(analysis.inherited, MOST_INHERITED)) - fixed_log2(own);
    return analysis.masking - ((gain * parameters.tree_strength) >> 4u);
}
