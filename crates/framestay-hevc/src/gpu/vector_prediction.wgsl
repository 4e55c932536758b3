// `vector_prediction.rs`, for the nodes of one unit. A node is its first square and the squares along its side.

// The motion of the unit's squares, with a column before and after them and a row above.
var<workgroup> field: array<vec2u, 30>;
// The temporal motion of the unit's macroblocks, with a column after them.
var<workgroup> temporal_field: array<vec2u, 6>;

// A0 and A1, B0 to B2, and the temporal motion.
struct Neighbours {
    a0: vec2u,
    a1: vec2u,
    b0: vec2u,
    b1: vec2u,
    b2: vec2u,
    temporal: vec2u,
}

// What takes a vector of the other list into each list.
var<private> scales: vec2i;

fn start_scaling() {
    let spans = parameters.distances;
    scales = vec2(scale_between(spans.y, spans.x), scale_between(spans.x, spans.y));
}

fn field_index(at: vec2i) -> u32 {
    return u32(6 * at.y + at.x + 7);
}

fn motion_before(first: u32, at: vec2i) -> vec2u {
    if at.y > 3 || (all(vec2u(at) < vec2(4u)) && z_number(at) >= first) {
        return NO_MOTION;
    }
    return field[field_index(at)];
}

fn temporal_motion(first: u32, side: i32) -> vec2u {
    let beyond = (z_place(first) + side) / 2;
    if beyond.y < 2 && !is_intra(temporal_field[3 * beyond.y + beyond.x]) {
        return temporal_field[3 * beyond.y + beyond.x];
    }
    let middle = (z_place(first) + side / 2) / 2;
    return temporal_field[3 * middle.y + middle.x];
}

fn neighbours_of(first: u32, side: i32) -> Neighbours {
    let corner = z_place(first);
    return Neighbours(
        motion_before(first, corner + vec2(-1, side)),
        motion_before(first, corner + vec2(-1, side - 1)),
        motion_before(first, corner + vec2(side, -1)),
        motion_before(first, corner + vec2(side - 1, -1)),
        motion_before(first, corner - 1),
        temporal_motion(first, side),
    );
}

fn still_motion() -> vec2u {
    return select(vec2(0u), NO_MOTION, parameters.distances == vec2(0));
}

// Adds a `candidate` to a `list`, which is its length and the first index of the `wanted` motion.
fn with_candidate(list: vec2i, candidate: vec2u, rival: vec2u, wanted: vec2u) -> vec2i {
    if is_intra(candidate) || all(candidate == rival) {
        return list;
    }
    return vec2(list.x + 1, select(list.y, min(list.x, list.y), all(candidate == wanted)));
}

// `MERGE_CANDIDATES` if it has none.
fn merge_index(motion: vec2u, around: Neighbours) -> i32 {
    var list = with_candidate(vec2(0, MERGE_CANDIDATES), around.a1, NO_MOTION, motion);
    list = with_candidate(list, around.b1, around.a1, motion);
    list = with_candidate(list, around.b0, around.b1, motion);
    list = with_candidate(list, around.a0, around.a1, motion);
    if list.x < 4 && any(around.b2 != around.a1) {
        list = with_candidate(list, around.b2, around.b1, motion);
    }
    list = with_candidate(list, around.temporal, NO_MOTION, motion);
    return with_candidate(list, still_motion(), NO_MOTION, motion).y;
}

// List by list, the vector of `one`, or else that of the `other`.
fn vectors_or(one: vec2u, other: vec2u) -> vec2u {
    return select(one, other, one == NO_MOTION);
}

// A `motion`'s vectors, of which a missing one is scaled from the other.
fn completed(motion: vec2u) -> vec2u {
    if (motion.x == NO_VECTOR) == (motion.y == NO_VECTOR) {
        return motion;
    }
    return vectors_or(motion, vec2(scaled(motion.y, scales.x), scaled(motion.x, scales.y)));
}

// The first and the second prediction, in both lists.
fn predictions(around: Neighbours) -> array<vec2u, 2> {
    let left = select(around.a0, around.a1, is_intra(around.a0));
    let above = select(around.b0, select(around.b1, around.b2, is_intra(around.b1)), is_intra(around.b0));
    let any_side = completed(select(left, above, is_intra(left)));
    let same_above = vectors_or(around.b0, vectors_or(around.b1, around.b2));
    let first = select(vectors_or(vectors_or(around.a0, around.a1), any_side), same_above, is_intra(left));
    let other = select(same_above, any_side, is_intra(left));
    let second = select(other, NO_MOTION, other == first);

    let temporal = vectors_or(around.temporal, vec2(0u));
    let spatial = vec2u(first != NO_MOTION) + vec2u(second != NO_MOTION);
    let after_first = select(select(vec2(0u), temporal, spatial == vec2(1u)), second, spatial == vec2(2u));
    return array(vectors_or(first, vectors_or(second, temporal)), after_first);
}
