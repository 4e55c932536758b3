// The deblocking filter on one line of samples (`reference/deblock.rs`).
//
// The standard filters macroblocks one after another, and each reads what its neighbours' filters left. But a
// line's last four samples depend on no edge before its third. So every chain of dependence ends within two
// macroblocks, and the kernels work each one out again from there, with no wavefront.

// The axes. An edge is crossed from left to right, or from the top down.
const ACROSS = 0u;
const DOWN = 1u;

// For one line of blocks: the strength of its four edges in four bits each, then its macroblock's QP and that of the
// macroblock before its first edge, in a byte each.
alias Edges = u32;

// The first edge that a line's last four samples depend on.
const LAST_EDGES = 2u;

fn edges_index(place: vec2i, axis: u32, line: u32) -> u32 {
    return 8u * index_of(place) + 4u * axis + line / 4u;
}

fn strength_of(all_edges: Edges, edge: u32) -> u32 {
    return (all_edges >> (4u * edge)) & 0xfu;
}

// The QPs on both sides of an edge.
fn qps_of(all_edges: Edges, edge: u32) -> vec2u {
    return (vec2(all_edges) >> vec2(16u, select(16u, 24u, edge == 0u))) & vec2(0xffu);
}

fn clip_of(facts: QpFacts, strength: u32) -> i32 {
    return i32((facts.clips >> (8u * strength - 8u)) & 0xffu);
}

// In these, each vector has the standard's p and q at one distance from the edge.
fn is_filtered(first: vec2i, second: vec2i, facts: QpFacts) -> bool {
    return abs(first.x - first.y) < facts.alpha && all(abs(second - first) < vec2(facts.beta));
}

fn drawn_together(first: vec2i, second: vec2i, limit: i32) -> vec2i {
    let change = clamp((4 * (first.y - first.x) + second.x - second.y + 4) >> 3u, -limit, limit);
    return clamp(first + vec2(change, -change), vec2(0), vec2(255));
}

fn lightly_smoothed(first: vec2i, second: vec2i) -> vec2i {
    return (2 * second + first + second.yx + 2) >> vec2(2u);
}

// The words on both sides of one edge of luma.
fn filter_luma(words: vec2u, all_edges: Edges, edge: u32) -> vec2u {
    let strength = strength_of(all_edges, edge);
    if strength == 0u {
        return words;
    }
    let qps = qps_of(all_edges, edge);
    let facts = tables.qps[(qps.x + qps.y + 1u) / 2u];
    let p = bytes_of(words.x);
    let q = bytes_of(words.y);
    let first = vec2(p.w, q.x);
    let second = vec2(p.z, q.y);
    let third = vec2(p.y, q.z);
    if !is_filtered(first, second, facts) {
        return words;
    }

    let are_smooth = abs(third - first) < vec2(facts.beta);
    var filtered = array(first, second, third);
    if strength < 4u {
        let limit = clip_of(facts, strength);
        let limits = limit * vec2i(are_smooth);
        filtered[0] = drawn_together(first, second, limit + i32(are_smooth.x) + i32(are_smooth.y));
        filtered[1] += clamp((third + ((first.x + first.y + 1) >> 1u) - 2 * second) >> vec2(1u), -limits, limits);
    } else {
        let are_strong = are_smooth & vec2(abs(first.x - first.y) < facts.alpha / 4 + 2);
        let middle = second + first + first.yx;
        filtered[0] = select(
            lightly_smoothed(first, second),
            (third + 2 * middle + second.yx + 4) >> vec2(3u),
            are_strong,
        );
        filtered[1] = select(second, (third + middle + 2) >> vec2(2u), are_strong);
        filtered[2] = select(third, (2 * vec2(p.x, q.w) + 3 * third + middle + 4) >> vec2(3u), are_strong);
    }
    return vec2(
        word_of(vec4(p.x, filtered[2].x, filtered[1].x, filtered[0].x)),
        word_of(vec4(filtered[0].y, filtered[1].y, filtered[2].y, q.w)),
    );
}

// Sixteen samples, and the four before them.
struct Line {
    before: u32,
    own: vec4u,
}

// Filters the edges from `first` on.
fn filter_line(line: Line, all_edges: Edges, first: u32) -> Line {
    // The words move along by one for each edge, so that it always lies between the first two.
    var moving = line;
    for (var edge = 0u; edge < 4u; edge++) {
        var pair = vec2(moving.before, moving.own.x);
        if edge >= first {
            pair = filter_luma(pair, all_edges, edge);
        }
        moving = Line(pair.y, vec4(moving.own.yzw, pair.x));
    }
    return Line(moving.own.x, vec4(moving.own.yzw, moving.before));
}

// A line's last four samples once it is filtered.
fn line_end(own: vec4u, all_edges: Edges) -> u32 {
    return filter_line(Line(0u, own), all_edges, LAST_EDGES).own.w;
}

// One `column` of four words that lie under each other, as a word.
fn column_of(words: vec4u, column: u32) -> u32 {
    return word_of(vec4i((words >> vec4(8u * column)) & vec4(0xffu)));
}

// The samples between `deblock_rows` and `deblock_columns`.
struct HalfFiltered {
    // A macroblock's rows once their own edges are filtered.
    rows: array<vec4u, 16>,
    // Their last four samples after the macroblock's own columns, and then the next macroblock's rows.
    ends: array<u32, 16>,
}
