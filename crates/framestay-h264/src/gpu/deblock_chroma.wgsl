// Filters the four by four samples of Cb and Cr around one crossing of two edges, which depend on no others.

@group(1) @binding(0) var<storage> unfiltered: array<u32>;
@group(1) @binding(1) var<storage> edges: array<Edges>;
@group(1) @binding(2) var<storage, read_write> reference: array<u32>;

// The four halves of the two edges.
const UPPER = 0u;
const LOWER = 1u;
const LEFT = 2u;
const RIGHT = 3u;

// Row by row, with Cb and Cr in the halves of a word.
var<private> square: array<u32, 16>;

// The two samples beside the edge, in one plane.
fn filter_chroma(first: vec2i, second: vec2i, strength: u32, facts: QpFacts) -> vec2i {
    if !is_filtered(first, second, facts) {
        return first;
    }
    return select(
        drawn_together(first, second, clip_of(facts, strength) + 1),
        lightly_smoothed(first, second),
        strength == 4u,
    );
}

fn filter_half(crossing: vec2i, half: u32) {
    let axis = half / 2u;
    let along = i32(half % 2u) * 2 - 2;
    let after = crossing + select(vec2(0, along), vec2(along, 0), axis == DOWN);
    let place = after >> vec2(3u);
    if !is_inside(place) {
        return;
    }
    let within = vec2u(select(after, after.yx, axis == DOWN) & vec2(7));
    let all_edges = edges[edges_index(place, axis, 2u * within.y)];
    let strength = strength_of(all_edges, within.x / 2u);
    if strength == 0u {
        return;
    }

    let qps = qps_of(all_edges, within.x / 2u);
    let facts = tables.qps[(tables.qps[qps.x].chroma_qp + tables.qps[qps.y].chroma_qp + 1u) / 2u];
    let steps = select(vec2(1u, 4u), vec2(4u, 1u), axis == DOWN);
    for (var line = half % 2u * 2u; line < half % 2u * 2u + 2u; line++) {
        let at = line * steps.y + vec4(0u, 1u, 2u, 3u) * steps.x;
        let words = vec4(square[at.x], square[at.y], square[at.z], square[at.w]);
        let cb = vec4i(words & vec4(0xffffu));
        let cr = vec4i(words >> vec4(16u));
        let new_cb = filter_chroma(cb.yz, cb.xw, strength, facts);
        let new_cr = filter_chroma(cr.yz, cr.xw, strength, facts);
        let both = new_cb | (new_cr << vec2(16u));
        square[at.y] = u32(both.x);
        square[at.z] = u32(both.y);
    }
}

@compute @workgroup_size(16, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let crossing = 4 * vec2i(id.xy);
    for (var sample = 0u; sample < 16u; sample++) {
        let at = crossing + vec2i(vec2(sample % 4u, sample / 4u)) - 2;
        let within = u32((at.y & 7) * 8 + (at.x & 7));
        let word = index_nearest(at >> vec2(3u)) * SAMPLE_WORDS + LUMA_WORDS + within / 4u;
        let bytes = (vec2(unfiltered[word], unfiltered[word + 16u]) >> vec2(8u * (within % 4u))) & vec2(0xffu);
        square[sample] = bytes.x | (bytes.y << 16u);
    }

    // A half is filtered with the macroblock that it lies in: first the one above, then the one on the left.
    let is_between = id.xy % 2u == vec2(0u);
    let between_columns = select(vec4(LEFT, UPPER, LOWER, RIGHT), vec4(UPPER, LEFT, LOWER, RIGHT), is_between.y);
    let order = select(vec4(UPPER, LOWER, LEFT, RIGHT), between_columns, is_between.x);
    for (var turn = 0u; turn < 4u; turn++) {
        filter_half(crossing, order[turn]);
    }

    for (var sample = 0u; sample < 16u; sample++) {
        let at = crossing + vec2i(vec2(sample % 4u, sample / 4u)) - 2;
        if is_inside(at >> vec2(3u)) {
            reference[chroma_word(at)] = square[sample];
        }
    }
}
