// Finds how strongly each edge is deblocked, for one line of blocks across or down one macroblock.

@group(1) @binding(0) var<storage> macroblocks: array<Macroblock>;
@group(1) @binding(1) var<storage, read_write> edges: array<Edges>;
@group(1) @binding(2) var<storage, read_write> reference: array<u32>;

fn has_levels(macroblock: u32, block: u32) -> bool {
    let is_large = (macroblocks[macroblock].header & TRANSFORM_8X8) != 0u;
    return (macroblocks[macroblock].coded & select(1u << block, 0xfu << (block & ~3u), is_large)) != 0u;
}

fn differ(one: u32, other: u32) -> bool {
    return any(abs(parts_of(one) - parts_of(other)) >= vec2(4));
}

// `bS` between two blocks, of the macroblock `before` the edge and of the one `after`.
fn strength(before: u32, after: u32, blocks: vec2u, edge: u32) -> u32 {
    if edge % 2u == 1u && (macroblocks[after].header & TRANSFORM_8X8) != 0u {
        return 0u;
    }
    if kind_of(macroblocks[before].header) != INTER || kind_of(macroblocks[after].header) != INTER {
        return select(3u, 4u, edge == 0u);
    }
    if has_levels(before, blocks.x) || has_levels(after, blocks.y) {
        return 2u;
    }
    let one = macroblocks[before].motion[blocks.x / 4u];
    let other = macroblocks[after].motion[blocks.y / 4u];
    return u32(differ(one.x, other.x) || differ(one.y, other.y));
}

fn still_quadrants(macroblock: u32) -> u32 {
    var still = 0u;
    for (var quadrant = 0u; quadrant < 4u; quadrant++) {
        let motion = macroblocks[macroblock].motion[quadrant];
        still |= u32(all(abs(parts_of(vector_or(motion.x, motion.y))) <= vec2(1))) << (24u + quadrant);
    }
    return still;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(local_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u) {
    let place = vec2i(vec2(8u * group.x + id.y, group.y));
    if !is_inside(place) {
        return;
    }
    let own = index_of(place);
    let axis = id.x / 4u;
    let line = id.x % 4u;
    let outer = index_nearest(place - select(vec2(1, 0), vec2(0, 1), axis == DOWN));

    var found = (qp_of(macroblocks[own].header) << 16u) | (qp_of(macroblocks[outer].header) << 24u);
    for (var edge = u32(outer == own); edge < 4u; edge++) {
        let first = vec2((edge + 3u) % 4u, line);
        let second = vec2(edge, line);
        let blocks = vec2(
            block_at(select(first, first.yx, axis == DOWN)),
            block_at(select(second, second.yx, axis == DOWN)),
        );
        found |= strength(select(own, outer, edge == 0u), own, blocks, edge) << (4u * edge);
    }
    edges[8u * own + id.x] = found;
    if id.x == 0u {
        reference[still_word(own)] = still_quadrants(own);
    }
}
