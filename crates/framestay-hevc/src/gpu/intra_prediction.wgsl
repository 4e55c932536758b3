// `reference/intra_prediction.rs`. The kernel gives `neighbour_sample`, by the offset from its unit's corner, and says
// where in `edges` each lies.

const PLANAR = 0u;
const DC = 1u;
const HORIZONTAL = 10u;
const FIRST_FROM_ABOVE = 18u;
const VERTICAL = 26u;
const MODES = 35u;

// A transform's edge, and then the smoothed one.
var<workgroup> edges: array<i32, EDGE_WORDS>;

// A transform's first block, and the logarithm of its side.
struct Edge {
    first: u32,
    log: u32,
}

// The first luma block of the node that a transform with this `first` block belongs to.
fn first_luma_block(first: u32) -> u32 {
    return select(4u * (first % 16u), first, plane == 0u);
}

// How many samples lie along one side of a transform and beyond it. `way` is the step along that side.
fn edge_reach(edge: Edge, way: vec2i) -> i32 {
    let first = first_luma_block(edge.first);
    let near = z_place(first) - way.yx;
    let far = near + (way << vec2(edge.log - BLOCK_LOG + min(plane, 1u)));
    return (i32(is_available(place, first, near)) + i32(is_available(place, first, far))) << edge.log;
}

fn gather_plain_edge(edge: Edge, share: i32, shares: i32) {
    let side = 1 << edge.log;
    let down = edge_reach(edge, vec2(0, 1));
    let across = edge_reach(edge, vec2(1, 0));
    let first = select(1, -down, down > 0);
    let last = select(-1, across, across > 0);
    let corner = 4 * z_place(edge.first - first_of_plane()) - 1;
    for (var index = share; index <= 4 * side; index += shares) {
        var value = 1 << (parameters.depth - 1u);
        if first <= last {
            let along = clamp(index - 2 * side, first, last);
            value = neighbour_sample(corner + max(vec2(along, -along), vec2(0)));
        }
        edges[edge_start(edge) + index] = value;
    }
}

fn smooth_edge(edge: Edge, share: i32, shares: i32) {
    let side = 1 << edge.log;
    let middle = edge_start(edge) + 2 * side;
    let corner = edges[middle];
    let ends = vec2(edges[middle - 2 * side], edges[middle + 2 * side]);
    let bends = abs(corner + ends - 2 * vec2(edges[middle - side], edges[middle + side]));
    let is_ramp = edge.log == UNIT_LOG && all(bends < vec2(1 << (parameters.depth - 5u)));
    for (var along = share - 2 * side; along <= 2 * side; along += shares) {
        var value = edges[middle + along];
        if is_ramp {
            value = ((64 - abs(along)) * corner + abs(along) * select(ends.y, ends.x, along < 0) + 32) >> 6u;
        } else if abs(along) < 2 * side {
            value = (edges[middle + along - 1] + 2 * value + edges[middle + along + 1] + 2) >> 2u;
        }
        edges[middle + 4 * side + 1 + along] = value;
    }
}

// Gathers one `share` of an `edge` in the invocation's plane, if that `is_wanted`.
fn gather_edge(edge: Edge, is_wanted: bool, share: u32, shares: u32) {
    if is_wanted {
        gather_plain_edge(edge, i32(share), i32(shares));
    }
    workgroupBarrier();

    if is_wanted && plane == 0u && edge.log > BLOCK_LOG {
        smooth_edge(edge, i32(share), i32(shares));
    }
    workgroupBarrier();
}

// Four samples of an edge, at steps `along` it from its `middle`.
fn edge_samples(middle: i32, along: vec4i) -> vec4i {
    let at = max(middle + along, vec4(0));
    return vec4(edges[at.x], edges[at.y], edges[at.z], edges[at.w]);
}

const STEPS = vec4(0, 1, 2, 3);

fn predict_planar(middle: i32, log: u32, corner: vec2i) -> Block {
    let side = 1 << log;
    let x = corner.x + STEPS;
    let above = edge_samples(middle, x + 1);
    var rows: Block;
    for (var row = 0; row < 4; row++) {
        let y = corner.y + row;
        let across = (side - 1 - x) * edges[middle - y - 1] + (x + 1) * edges[middle + side + 1];
        let down = (side - 1 - y) * above + (y + 1) * edges[middle - side - 1];
        rows[row] = (across + down + side) >> vec4(log + 1u);
    }
    return rows;
}

fn predict_flat(middle: i32, log: u32, corner: vec2i, blends_border: bool) -> Block {
    var sum = 1 << log;
    for (var along = 1; along <= 1 << log; along++) {
        sum += edges[middle + along] + edges[middle - along];
    }
    let mean = vec4(sum >> (log + 1u));
    let x = corner.x + STEPS;
    var rows: Block;
    for (var row = 0; row < 4; row++) {
        let y = corner.y + row;
        let above = select(mean, edge_samples(middle, x + 1), blends_border && y == 0);
        let left = select(mean, vec4(edges[middle - y - 1]), vec4(blends_border) & (x == vec4(0)));
        rows[row] = (left + 2 * mean + above + 2) >> vec4(2u);
    }
    return rows;
}

// `way` is 1 for the upper edge, and -1 for the left one. The result's rows run beside that, as does `corner.x`.
fn predict_angular(middle: i32, way: i32, mode: u32, corner: vec2i, blends_border: bool) -> Block {
    let angle = tables.angles[mode];
    var rows: Block;
    for (var row = 0; row < 4; row++) {
        let line = corner.y + row;
        let shift = (line + 1) * angle.x;
        let steps = corner.x + 1 + (shift >> 5u) + STEPS;
        let near = edge_samples(middle, way * select(steps, -((steps * angle.y + 128) >> vec4(8u)), steps < vec4(0)));
        let end = steps.w + 1;
        let far = vec4(near.yzw, edges[max(middle + way * select(end, -((end * angle.y + 128) >> 8u), end < 0), 0)]);
        rows[row] = ((32 - (shift & 31)) * near + (shift & 31) * far + 16) >> vec4(5u);
        if angle.x == 0 && corner.x == 0 && blends_border {
            rows[row].x = as_samples(near + ((edges[middle - way * (line + 1)] - edges[middle]) >> 1u)).x;
        }
    }
    return rows;
}

// What a `mode` predicts for the block that comes so many after the first within an `edge`.
fn predict_intra(edge: Edge, number: u32, mode: u32) -> Block {
    let is_luma = edge.first < LUMA_BLOCKS;
    let turn = min(abs(i32(mode) - i32(HORIZONTAL)), abs(i32(mode) - i32(VERTICAL)));
    let threshold = select(i32(UNIT_LOG - edge.log), 7, edge.log == SQUARE_LOG);
    let is_smoothed = is_luma && edge.log > BLOCK_LOG && mode != DC && turn > threshold;
    let middle = edge_start(edge) + (2 << edge.log) + select(0, (4 << edge.log) + 1, is_smoothed);
    let blends_border = is_luma && edge.log < UNIT_LOG;
    let corner = 4 * z_place(number);
    if mode == PLANAR {
        return predict_planar(middle, edge.log, corner);
    } else if mode == DC {
        return predict_flat(middle, edge.log, corner, blends_border);
    }
    let is_from_above = mode >= FIRST_FROM_ABOVE;
    let way = select(-1, 1, is_from_above);
    let lines = predict_angular(middle, way, mode, select(corner.yx, corner, is_from_above), blends_border);
    if is_from_above {
        return lines;
    }
    return transposed(lines);
}

fn predict_own_block(mode: u32) -> Block {
    if !is_active {
        return Block();
    }
    return predict_intra(Edge(first_block, transform_log), block - first_block, mode);
}

fn hadamard_down(rows: Block) -> Block {
    let sums = array(rows[0] + rows[1], rows[2] + rows[3]);
    let gaps = array(rows[0] - rows[1], rows[2] - rows[3]);
    return array(sums[0] + sums[1], sums[0] - sums[1], gaps[0] - gaps[1], gaps[0] + gaps[1]);
}

// `error_cost` in `reference/distortion.rs`, as if the samples had eight bits.
fn error_cost(errors: Block, knee: u32) -> u32 {
    let coefficients = hadamard_down(transposed(hadamard_down(errors)));
    var cost = 0;
    for (var row = 0; row < 4; row++) {
        let sizes = abs(coefficients[row]);
        cost += dot(sizes, min(sizes, vec4(i32(knee << extra_bits()))));
    }
    return u32(cost) >> (2u * extra_bits());
}
