// `reference/deblock.rs`, for the edge before one block. Variant 0 filters vertical edges, and 1 horizontal ones.

@group(1) @binding(0) var<storage> units: array<Unit>;
@group(1) @binding(1) var<storage, read_write> samples: array<vec4u>;

// What the filter asks about the luma block on one side of an edge.
struct Side {
    motion: vec2u,
    transform_log: u32,
    has_levels: bool,
    qp: i32,
}

// A word of so many ones, which can be fewer than none or more than fit.
fn ones(count: i32) -> u32 {
    return select((1u << u32(clamp(count, 0, 31))) - 1u, 0xffffffffu, count >= 32);
}

// A bit for each luma block before this one.
fn luma_before(end: u32) -> vec2u {
    return vec2(ones(i32(end)), ones(i32(end) - 32));
}

fn side_at(luma: vec2i) -> Side {
    let unit = &units[unit_index(luma >> vec2(3u))];
    let number = z_number(luma & vec2(7));
    let word = (*unit).squares[number / 4u];
    let coded = (*unit).coded;
    let last_of_transform = blocks_in(transform_log_of(word)) - 1u;
    let transform = luma_before((number | last_of_transform) + 1u) & ~luma_before(number & ~last_of_transform);

    // A unit's own QP counts from its first coding unit that has levels.
    let end = (number | (blocks_in(coding_log_of(word)) - 1u)) + 1u;
    let is_stated = any((coded & vec3(luma_before(end), 0x10001u * ones(i32(end / 4u)))) != vec3(0u));
    let qp = select((*unit).earlier_qp, (*unit).qp, is_stated);
    return Side((*unit).motion[number / 4u], transform_log_of(word), any((coded.xy & transform) != vec2(0u)), qp);
}

fn strength_between(one: Side, other: Side) -> u32 {
    if is_intra(one.motion) || is_intra(other.motion) {
        return 2u;
    }
    return u32(one.has_levels || other.has_levels || any(abs(row_of(one.motion) - row_of(other.motion)) >= vec4(4)));
}

// In the filters, `p` and `q` have the samples of four lines by their distance from the edge. They give the new `p`.

fn filter_chroma(p: Block, change: vec4i) -> Block {
    return array(as_samples(p[0] + change), p[1], p[2], p[3]);
}

fn filter_strongly(p: Block, q: Block, clip: i32) -> Block {
    let near = p[1] + p[0] + q[0];
    return array(
        clamp((p[2] + 2 * near + q[1] + 4) >> vec4(3u), p[0] - 2 * clip, p[0] + 2 * clip),
        clamp((p[2] + near + 2) >> vec4(2u), p[1] - 2 * clip, p[1] + 2 * clip),
        clamp((2 * p[3] + 3 * p[2] + near + 4) >> vec4(3u), p[2] - 2 * clip, p[2] + 2 * clip),
        p[3],
    );
}

fn filter_weakly(p: Block, wanted: vec4i, clip: i32, is_smooth: bool) -> Block {
    let limit = select(vec4(0), vec4(clip), abs(wanted) < vec4(10 * clip));
    let change = clamp(wanted, -limit, limit);
    let second_limit = select(vec4(0), limit >> vec4(1u), is_smooth);
    let second = (((p[2] + p[0] + 1) >> vec4(1u)) - p[1] + change) >> vec4(1u);
    return array(as_samples(p[0] + change), as_samples(p[1] + clamp(second, -second_limit, second_limit)), p[2], p[3]);
}

fn filter_luma(p: Block, q: Block, beta: i32, clip: i32) -> array<Block, 2> {
    let p_bends = abs(p[2] - 2 * p[1] + p[0]).xw;
    let q_bends = abs(q[2] - 2 * q[1] + q[0]).xw;
    let sides = vec2(p_bends.x + p_bends.y, q_bends.x + q_bends.y);
    if sides.x + sides.y >= beta {
        return array(p, q);
    }
    let is_flat = all(2 * (p_bends + q_bends) < vec2(beta >> 2u))
        && all((abs(p[3] - p[0]) + abs(q[3] - q[0])).xw < vec2(beta >> 3u))
        && all(abs(p[0] - q[0]).xw < vec2((5 * clip + 1) >> 1u));
    if is_flat {
        return array(filter_strongly(p, q, clip), filter_strongly(q, p, clip));
    }
    let wanted = (9 * (q[0] - p[0]) - 3 * (q[1] - p[1]) + 8) >> vec4(4u);
    let is_smooth = sides < vec2((beta + (beta >> 1u)) >> 3u);
    return array(filter_weakly(p, wanted, clip, is_smooth.x), filter_weakly(q, -wanted, clip, is_smooth.y));
}

// Turns a block so that its rows run along the edge, or back again.
fn along_edge(rows: Block) -> Block {
    if parameters.variant == 0u {
        return transposed(rows);
    }
    return rows;
}

fn reversed(rows: Block) -> Block {
    return array(rows[3], rows[2], rows[1], rows[0]);
}

fn load(address: u32) -> Block {
    return along_edge(block_from(samples[address], samples[address + 1u]));
}

fn store(address: u32, lines: Block) {
    let rows = along_edge(lines);
    samples[address] = upper_half(rows);
    samples[address + 1u] = lower_half(rows);
}

@compute @workgroup_size(UNIT_BLOCKS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    take_block(vec2i(group.xy), index);
    let way = vec2i(vec2(0u, 1u) == vec2(parameters.variant));
    let distance = dot(block_corner(), way);
    if distance == 0 || distance % 8 != 0 {
        return;
    }
    let luma = (block_corner() / 4) << vec2(min(plane, 1u));
    let before = side_at(luma - way);
    let after = side_at(luma);
    let strength = strength_between(before, after);
    if ((4 * dot(luma, way)) & ((1 << after.transform_log) - 1)) != 0 || strength <= min(plane, 1u) {
        return;
    }

    let facts = &tables.qps[qp_row((before.qp + after.qp + 1) >> 1u)];
    let address_before = sample_address(block_corner() - 4 * way);
    let p = reversed(load(address_before));
    let q = load(block_address(block));
    var both: array<Block, 2>;
    if plane == 0u {
        both = filter_luma(p, q, (*facts).beta, (*facts).clips[strength]);
    } else {
        let limit = vec4((*facts).clips[0]);
        let change = clamp((4 * (q[0] - p[0]) + p[1] - q[1] + 4) >> vec4(3u), -limit, limit);
        both = array(filter_chroma(p, change), filter_chroma(q, -change));
    }
    store(address_before, reversed(both[0]));
    store(block_address(block), both[1]);
}
