// Codes the intra blocks of one unit in their order, each with the best mode for its decoded neighbours.

@group(1) @binding(0) var<storage> originals: array<vec4u>;
@group(1) @binding(1) var<storage, read_write> units: array<Unit>;
@group(1) @binding(2) var<storage, read_write> all_levels: array<vec4u>;
@group(1) @binding(3) var<storage, read_write> samples: array<vec4u>;

// The logarithm of the side of each square's intra transforms, or zero if it is inter.
var<workgroup> intra_logs: array<u32, 16>;
// The mode of each luma block, row by row and with a column before them. Inter blocks count as flat.
var<workgroup> modes: array<u32, 72>;
var<workgroup> mode_costs: array<atomic<u32>, MODES>;

// The last row and the last column of each block, row by row: of luma, Cb and Cr. Each plane has a row above it that
// is twice as long, and a column on its left.
const LUMA_RIMS = 17 * 9;
const CHROMA_RIMS = 9 * 5;
var<workgroup> rims: array<vec4u, LUMA_RIMS + 2 * CHROMA_RIMS>;

// The two edges of the largest transform of luma, and one each of Cb and Cr.
const EDGE_WORDS = 2 * 129 + 2 * 65;

fn edge_start(edge: Edge) -> i32 {
    return select(2 * 129 + 65 * i32(edge.first / 16u - 4u), 0, edge.first < LUMA_BLOCKS);
}

// The blocks along a unit's side in the invocation's plane.
fn plane_side() -> i32 {
    return 1 << (plane_log() - BLOCK_LOG);
}

fn rim_index(at: vec2i) -> i32 {
    let first = select(LUMA_RIMS + (i32(plane) - 1) * CHROMA_RIMS, 0, plane == 0u);
    return first + (2 * plane_side() + 1) * (at.y + 1) + at.x + 1;
}

fn set_rim(at: vec2i, rows: Block) {
    rims[rim_index(at)] = vec4(words_of(rows[3]), words_of(transposed(rows)[3]));
}

fn neighbour_sample(offset: vec2i) -> i32 {
    let rim = rims[rim_index(offset >> vec2(2u))];
    let is_in_last_row = (offset.y & 3) == 3;
    return sample_of(select(rim.zw, rim.xy, is_in_last_row), select(offset.y, offset.x, is_in_last_row) & 3);
}

fn load_rim(at: vec2i) {
    let address = sample_address(clamp((place << vec2(plane_log())) + 4 * at, vec2(0), plane_size() - 4));
    set_rim(at, block_from(samples[address], samples[address + 1u]));
}

fn load_rims() {
    load_rim(within);
    let along = i32(block - first_of_plane()) - plane_side();
    if along <= 2 * plane_side() {
        load_rim(max(vec2(along, -along), vec2(0)) - 1);
    }
}

fn mode_index(at: vec2i) -> u32 {
    return u32(9 * at.y + at.x + 1);
}

fn likely_modes(first: u32) -> vec3u {
    let corner = z_place(first);
    let left = modes[mode_index(corner - vec2(1, 0))];
    let above = select(DC, modes[mode_index(max(corner - vec2(0, 1), vec2(0)))], corner.y > 0);
    if left != above {
        let has_both_smooth = left + above == PLANAR + DC;
        return vec3(left, above, select(select(DC, VERTICAL, has_both_smooth), PLANAR, min(left, above) != PLANAR));
    }
    return select(vec3(left, 2u + (left + 29u) % 32u, 2u + (left - 1u) % 32u), vec3(PLANAR, DC, VERTICAL), left <= DC);
}

fn mode_bits(mode: u32, likely: vec3u) -> u32 {
    let unless_first = select(OTHER_MODE_BITS, LIKELY_MODE_BITS, any(likely == vec3(mode)));
    return u32(select(unless_first, FIRST_MODE_BITS, likely.x == mode));
}

// All invocations share the work on the luma within an `edge`.
fn best_mode(edge: Edge, knee: u32) -> u32 {
    let blocks = blocks_in(edge.log);
    for (var task = block; task < MODES * blocks; task += UNIT_BLOCKS) {
        let mode = task >> firstTrailingBit(blocks);
        let number = task & (blocks - 1u);
        let errors = difference(original_block(edge.first + number), predict_intra(edge, number, mode));
        atomicAdd(&mode_costs[mode], error_cost(errors, knee));
    }
    workgroupBarrier();

    var best = vec2(0xffffffffu);
    for (var mode = 0u; mode < MODES; mode++) {
        let cost = atomicLoad(&mode_costs[mode]);
        best = select(best, vec2(cost, mode), cost < best.x);
    }
    return best.y;
}

fn scan_of(mode: u32) -> u32 {
    let follows_mode = transform_log == BLOCK_LOG || (transform_log == SQUARE_LOG && plane == 0u);
    let scan = 2u * u32(mode >= 6u && mode <= 14u) + u32(mode >= 22u && mode <= 30u);
    return select(DIAGONAL, scan, follows_mode);
}

// Codes the luma within an `edge`, and the chroma that begins with it.
fn code_node(edge: Edge, original: Block, knee: u32, lambda: u32) {
    let own_luma = select(4u * square, block, plane == 0u);
    take_transform(edge.log, own_luma - edge.first < blocks_in(edge.log));
    if block < MODES {
        atomicStore(&mode_costs[block], lambda * mode_bits(block, likely_modes(edge.first)));
    }
    let own_edge = Edge(first_of_plane() + (edge.first >> (2u * min(plane, 1u))), transform_log);
    gather_edge(own_edge, plane == 0u || edge.first % 4u == 0u, block - first_of_plane(), blocks_in(plane_log()));
    let mode = best_mode(edge, knee);
    let prediction = predict_own_block(mode);
    let levels = code_block(difference(original, prediction), true, scan_of(mode));
    let rows = reconstruct(prediction, levels, true);
    if is_active {
        store_samples(rows);
        set_rim(within, rows);
        if plane == 0u {
            modes[mode_index(within)] = mode;
        }
    }
    workgroupBarrier();
}

fn mode_on_the_left(row: i32) -> u32 {
    if place.x == 0 {
        return DC;
    }
    let left = &units[unit_index(place) - 1u];
    let number = z_number(vec2(7, row));
    let mode = ((*left).squares[number / 4u] >> (number % 4u * 6u)) & 63u;
    return select(DC, mode, is_intra((*left).motion[number / 4u]));
}

fn has_intra_squares(unit: u32) -> bool {
    var has_any = false;
    for (var other = 0u; other < 16u; other++) {
        has_any |= is_intra(units[unit].motion[other]);
    }
    return has_any;
}

fn start(unit: u32) {
    load_rims();
    if plane == 0u {
        modes[mode_index(within)] = DC;
    } else if plane == 1u {
        let log = transform_log_of(units[unit].squares[square]);
        intra_logs[square] = select(0u, log, is_intra(units[unit].motion[square]));
    } else if square < 8u {
        modes[mode_index(vec2(-1, i32(square)))] = mode_on_the_left(i32(square));
    } else if square < 11u {
        atomicStore(&coded[square - 8u], units[unit].coded[square - 8u]);
    }
    storageBarrier();
    workgroupBarrier();
}

@compute @workgroup_size(UNIT_BLOCKS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    take_block(place_of_colour(group), index);
    if !has_unit(place) || !has_intra_squares(unit_index(place)) {
        return;
    }
    let unit = unit_index(place);
    let facts = &tables.qps[qp_row(units[unit].qp)];
    quantiser = (*facts).quantisers[min(plane, 1u)];
    start(unit);

    let original = original_block(block);
    for (var first = 0u; first < LUMA_BLOCKS;) {
        let log = intra_logs[first / 4u];
        if log != 0u {
            code_node(Edge(first, log), original, (*facts).knee, (*facts).lambda);
        }
        first += blocks_in(select(log, SQUARE_LOG, log == 0u));
    }

    if plane == 1u && intra_logs[square] != 0u {
        var word = units[unit].squares[square];
        for (var quarter = 0u; quarter < 4u; quarter++) {
            word |= modes[mode_index(z_place(4u * square + quarter))] << (6u * quarter);
        }
        units[unit].squares[square] = word;
    }
    if index == 0u {
        units[unit].coded = coded_blocks();
    }
}
