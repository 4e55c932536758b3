// Tries the intra codings of one macroblock, and keeps each that beats the last: `reference/intra.rs`.

@group(1) @binding(0) var<storage> source: array<u32>;
@group(1) @binding(1) var<storage> costs: array<i32>;
@group(1) @binding(2) var<storage, read_write> macroblocks: array<Macroblock>;
@group(1) @binding(3) var<storage, read_write> all_levels: array<u32>;
@group(1) @binding(4) var<storage, read_write> unfiltered: array<u32>;

const INVOCATIONS = 64u;
const SLOTS = FIRST_SPARE_SLOT;
const SOURCE_BLOCKS = BLOCKS;
const IMPOSSIBLE = 0xffffffffu;

// The distortion of each mode.
var<workgroup> distortions: array<atomic<u32>, MODES>;
// For each luma block, sixteen times the cost of its best mode, plus that mode.
var<workgroup> mode_keys: array<atomic<u32>, 16>;
// The cost of the coding in hand.
var<workgroup> cost: atomic<i32>;
var<workgroup> coded: atomic<u32>;
// The modes of the blocks on the left and above, from the top and from the left.
var<workgroup> outer_modes: array<u32, 8>;

var<private> index: u32;
var<private> facts: QpFacts;

fn load_outer_modes() {
    if index < 8u {
        let is_above = index >= 4u;
        let other = index_nearest(place - select(vec2(1, 0), vec2(0, 1), is_above));
        let block = block_at(select(vec2(3u, index), vec2(index - 4u, 3u), is_above));
        let mode = (macroblocks[other].modes[block / 8u] >> (block % 8u * 4u)) & 0xfu;
        outer_modes[index] = select(DC, mode, kind_of(macroblocks[other].header) >= INTRA_8X8);
    }
}

fn mode_of(block: u32) -> u32 {
    return atomicLoad(&mode_keys[block]) & 0xfu;
}

fn predicted_mode(block: u32) -> u32 {
    let at = block_place(block);
    let on_left = select(outer_modes[at.y], mode_of(block_at(at - vec2(1u, 0u))), at.x > 0u);
    let on_top = select(outer_modes[4u + at.x], mode_of(block_at(at - vec2(0u, 1u))), at.y > 0u);
    return select(DC, min(on_left, on_top), all(sides_of(block)));
}

fn set_block(block: u32, words: vec4u) {
    for (var row = 0u; row < 4u; row++) {
        samples[row_word(block, row)] = words[row];
    }
}

fn chroma_mode_bits(mode: u32) -> i32 {
    return select(OTHER_CHROMA_MODE_BITS, CHROMA_DC_MODE_BITS, mode == 0u);
}

// `intra_chroma_pred_mode` has vertical and DC the other way round.
fn whole_mode(mode: u32, is_chroma: bool) -> u32 {
    return select(mode, mode ^ 2u, is_chroma && mode % 2u == 0u);
}

// Chooses and writes the prediction of all of luma or of chroma, and returns its mode.
fn choose_whole(first: u32, count: u32, is_chroma: bool) -> u32 {
    let own_mode = index / 16u;
    let block = first + index % count;
    let has_block = index % 16u < count;
    let prediction = predict_whole(whole_mode(own_mode, is_chroma), block);
    atomicAdd(&distortions[own_mode], select(0u, block_distortion(block, prediction, facts.knee), has_block));
    workgroupBarrier();

    var best = 0u;
    var least = IMPOSSIBLE;
    for (var mode = 0u; mode < 4u; mode++) {
        let sum = atomicLoad(&distortions[mode]) + select(0u, facts.lambda * u32(chroma_mode_bits(mode)), is_chroma);
        if sum < least && allows_whole(whole_mode(mode, is_chroma)) {
            best = mode;
            least = sum;
        }
    }
    if own_mode == best && has_block {
        set_block(block, prediction);
    }
    workgroupBarrier();
    return best;
}

// One row of the Hadamard transform of four values.
fn signs_4(frequency: u32) -> vec4i {
    return 1 - 2 * vec4i((vec4(0xa6c0u >> (4u * frequency)) >> vec4(0u, 1u, 2u, 3u)) & vec4(1u));
}

// The luma blocks of one row.
fn row_blocks(row: u32) -> vec4u {
    return block_at(vec2(0u, row)) + vec4(0u, 1u, 4u, 5u);
}

// The position among luma's DCs of the one at a column and row.
fn luma_dc_position(at: vec2u) -> u32 {
    return position_of(places[LUMA_PLACES + 4u * at.y + at.x]);
}

// One value of the Hadamard transform of the sixteen `dcs`, at the place of a `block`.
fn transformed_luma_dc(block: u32) -> i32 {
    let at = block_place(block);
    var value = 0;
    for (var row = 0u; row < 4u; row++) {
        let blocks = row_blocks(row);
        let values = vec4(dcs[blocks.x], dcs[blocks.y], dcs[blocks.z], dcs[blocks.w]);
        value += signs_4(at.y)[row] * dot(signs_4(at.x), values);
    }
    return value;
}

// Codes all of luma or of chroma with one mode, and with the DCs transformed apart. Returns the mode, and leaves
// in `dcs` the level among the DCs that each block is kept with.
fn code_whole(is_chroma: bool) -> u32 {
    let first = select(0u, FIRST_CHROMA_BLOCK, is_chroma);
    let count = select(16u, 8u, is_chroma);
    let mode = choose_whole(first, count, is_chroma);
    let block = first + index / 4u;
    let line = index % 4u;
    let has_line = index < 4u * count;
    var own_cost = select(0, LEVEL_LAMBDA * select(INTRA_16X16_BITS, chroma_mode_bits(mode), is_chroma), index == 0u);
    if has_line {
        let coefficients = forward_column_4x4(block, line, true);
        for (var row = 0u; row < 4u; row++) {
            own_cost += quantise_4x4(block, vec2(line, row), coefficients[row]);
        }
    }
    workgroupBarrier();

    if index < count && is_chroma {
        own_cost += quantise_chroma_dc(first + index);
    } else if index < count {
        let coefficient = in_steps(transformed_luma_dc(index), places[LUMA_PLACES], 17u + octaves.x);
        own_cost += choose_level(LUMA_DC_SLOT, luma_dc_position(block_place(index)), coefficient, PRICES_4X4);
    }
    workgroupBarrier();

    if index < count + select(1u, 2u, is_chroma) {
        let dc_slot = select(LUMA_DC_SLOT, CHROMA_DC_SLOT, is_chroma) + index - count;
        summarise(select(dc_slot, first + index, index < count), select(16, 4, is_chroma && index >= count));
    }
    workgroupBarrier();

    if index == 0u && is_chroma {
        own_cost -= settle_chroma();
    } else if index == 0u {
        own_cost -= settle_blocks(0u, 16u, PRICES_4X4, LUMA_AC_BITS) + settle_blocks(LUMA_DC_SLOT, 1u, PRICES_4X4, 0);
    }
    atomicAdd(&cost, own_cost);
    workgroupBarrier();

    if index < count {
        dcs[first + index] = select(
            kept_level(LUMA_DC_SLOT, luma_dc_position(block_place(index))),
            chroma_dc_level(index),
            is_chroma,
        );
    }
    workgroupBarrier();

    if has_line && is_chroma {
        inverse_row_4x4(block, line, inverse_chroma_dc(block));
    } else if has_line {
        inverse_row_4x4(block, line, (scaled(transformed_luma_dc(block), places[LUMA_PLACES], octaves.x) + 2) >> 2u);
    }
    workgroupBarrier();

    if has_line {
        add_row_4x4(block, line);
    }
    return mode;
}

fn mode_bits(mode: u32, block: u32) -> i32 {
    return select(OTHER_MODE_BITS, PREDICTED_MODE_BITS, mode == predicted_mode(block));
}

fn mode_key(mode: u32, block: u32, distortion: u32, bits: i32) -> u32 {
    return select(IMPOSSIBLE, ((distortion + facts.lambda * u32(bits)) << 4u) | mode, allows(mode, block));
}

// Each half of the workgroup takes one block of a diagonal, where that has two. Returns this invocation's part of
// the cost.
fn code_blocks() -> i32 {
    let team = index / EDGE;
    let member = index % EDGE;
    let sources = sources_of(min(member, MODES - 1u), 0u);
    var own_cost = 0;
    for (var diagonal = 0u; diagonal < 10u; diagonal++) {
        let at = vec2(diagonal % 2u + 2u * team, diagonal / 2u - team);
        let block = block_at(at);
        // A team without a block has no member do anything.
        let worker = select(EDGE, member, at.y < 4u);
        prepare_edge(team, member, block, 4);

        let prediction = predict_block(team, sources);
        let bits = mode_bits(member, block);
        if worker < MODES {
            atomicMin(
                &mode_keys[block],
                mode_key(member, block, block_distortion(block, prediction, facts.knee), bits),
            );
        }
        workgroupBarrier();
        if worker == mode_of(block) {
            set_block(block, prediction);
            own_cost += LEVEL_LAMBDA * bits;
        }
        workgroupBarrier();
        if worker < 16u {
            let column = vec4u(forward_column_4x4(block, member % 4u, false));
            own_cost += quantise_4x4(block, vec2(member % 4u, member / 4u), i32(one_of(column, member / 4u)));
        }
        workgroupBarrier();
        if worker == 0u {
            summarise(block, 16);
            own_cost -= settle_blocks(block, 1u, PRICES_4X4, 0);
        }
        workgroupBarrier();
        if worker < 4u {
            inverse_row_4x4(block, member, 0);
        }
        workgroupBarrier();
        if worker < 4u {
            add_row_4x4(block, member);
        }
        workgroupBarrier();
    }
    return own_cost;
}

// Chooses and writes the prediction of the quadrant that begins at `block`. Returns this invocation's part of the
// mode's cost.
fn choose_direction(block: u32, sources: vec4u) -> i32 {
    let mode = min(index / 4u, MODES - 1u);
    let has_block = index < 4u * MODES;
    if index < MODES {
        atomicStore(&distortions[index], 0u);
    }
    prepare_edge(index / EDGE, index % EDGE, block, 8);

    let prediction = predict_block(0u, sources);
    let bits = mode_bits(mode, block);
    if has_block {
        atomicAdd(&distortions[mode], block_distortion(block + index % 4u, prediction, facts.knee));
    }
    workgroupBarrier();
    if has_block {
        atomicMin(&mode_keys[block + index % 4u], mode_key(mode, block, atomicLoad(&distortions[mode]), bits));
    }
    workgroupBarrier();
    let has_won = has_block && mode == mode_of(block);
    if has_won {
        set_block(block + index % 4u, prediction);
    }
    workgroupBarrier();
    return select(0, LEVEL_LAMBDA * bits, has_won && index % 4u == 0u);
}

// Returns this invocation's part of the cost.
fn code_quadrants() -> i32 {
    let sources = sources_of(min(index / 4u, MODES - 1u), 1u + index % 4u);
    var own_cost = 0;
    for (var quadrant = 0u; quadrant < 4u; quadrant++) {
        let slot = 4u * quadrant;
        own_cost += choose_direction(slot, sources);
        let halves = forward_column_8x8(quadrant, index % 8u);
        let half = vec4u(select(halves[0], halves[1], index >= 32u));
        own_cost += quantise_8x8(slot, vec2(index % 8u, index / 8u), i32(one_of(half, index / 8u % 4u)));
        workgroupBarrier();
        if index < 4u {
            summarise(slot + index, 16);
        }
        workgroupBarrier();
        if index == 0u {
            own_cost -= settle_quadrant(slot);
        }
        workgroupBarrier();
        if index < 8u {
            inverse_row_8x8(quadrant, slot, index);
        }
        workgroupBarrier();
        if index < 8u {
            add_rows_8x8(quadrant, index / 2u, index % 2u);
        }
        workgroupBarrier();
    }
    return own_cost;
}

// Codes luma as this `kind`, or chroma in the place of `INTER`. Returns the modes, and leaves the cost in `cost`.
fn code(kind: u32) -> vec2u {
    if index < 16u {
        atomicStore(&mode_keys[index], IMPOSSIBLE);
        atomicStore(&distortions[index % MODES], 0u);
        atomicStore(&cost, 0);
        atomicStore(&coded, 0u);
    }
    workgroupBarrier();

    var modes = vec2(0u);
    if kind <= INTRA_16X16 {
        modes.x = code_whole(kind == INTER);
    } else {
        var own_cost = select(0, LEVEL_LAMBDA * select(INTRA_4X4_BITS, INTRA_8X8_BITS, kind == INTRA_8X8), index == 0u);
        if kind == INTRA_8X8 {
            own_cost += code_quadrants();
        } else {
            own_cost += code_blocks();
        }
        atomicAdd(&cost, own_cost);
        for (var block = 0u; block < 8u; block++) {
            modes |= vec2(mode_of(block), mode_of(8u + block)) << vec2(4u * block);
        }
    }
    workgroupBarrier();
    return modes;
}

// It has a barrier.
fn store(macroblock: u32, header: u32, modes: vec2u) {
    for (var word = index; word < SAMPLE_WORDS; word += INVOCATIONS) {
        unfiltered[macroblock * SAMPLE_WORDS + word] = samples[word];
    }
    var blocks = 0u;
    for (var word = index; word < 8u * BLOCKS; word += INVOCATIONS) {
        let block = word / 8u;
        let has_dc_apart = block >= FIRST_CHROMA_BLOCK || kind_of(header) == INTRA_16X16;
        let pair = level_pair(block, word % 8u, select(0, dcs[block], has_dc_apart));
        all_levels[macroblock * 8u * BLOCKS + word] = pair;
        blocks |= u32(pair != 0u) << block;
    }
    atomicOr(&coded, blocks);
    workgroupBarrier();

    if index == 0u {
        macroblocks[macroblock] = Macroblock(
            array(NO_MOTION, NO_MOTION, NO_MOTION, NO_MOTION),
            modes,
            atomicLoad(&coded),
            header,
        );
    }
}

// Whether a neighbour that is `earlier` by so many diagonals has still to be decided.
fn waits_for(step: vec2i, earlier: i32) -> bool {
    return parameters.colour < earlier && is_inside(place + step) && costs[index_nearest(place + step)] != 0;
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) invocation: u32) {
    index = invocation;
    place = place_of_colour(group);
    let macroblock = index_nearest(place);
    let must_wait = waits_for(vec2(-1, 0), 1) || waits_for(vec2(1, -1), 1)
        || waits_for(vec2(0, -1), 2) || waits_for(vec2(-1, -1), 3);
    if !is_inside(place) || costs[macroblock] == 0 || must_wait {
        return;
    }

    var header = macroblocks[macroblock].header & (QP_BITS | STILL_QUADRANTS);
    facts = tables.qps[qp_of(header)];
    load_source_and_scales(macroblock, qp_of(header), index);
    load_borders(index);
    load_outer_modes();
    for (var line = index; line < 4u * BLOCKS; line += INVOCATIONS) {
        set_source_row(line / 4u, line % 4u, source[macroblock * SAMPLE_WORDS + row_word(line / 4u, line % 4u)]);
    }
    workgroupBarrier();

    // Chroma comes first, in the place of `INTER`. What it costs is taken off what luma must beat.
    var to_beat = costs[macroblock] - LEVEL_LAMBDA * INTRA_PENALTY_BITS;
    var least = 0x7fffffff;
    for (var kind = INTER; kind <= INTRA_4X4; kind++) {
        let modes = code(kind);
        let own_cost = atomicLoad(&cost);
        if kind == INTER {
            header |= modes.x << 16u;
            to_beat -= own_cost;
        } else if own_cost < min(least, to_beat) {
            store(macroblock, header | kind | select(0u, TRANSFORM_8X8, kind == INTRA_8X8), modes);
        }
        least = select(min(least, own_cost), least, kind == INTER);
        workgroupBarrier();

        if kind == INTRA_8X8 && (least < LEVEL_LAMBDA * FEWEST_BITS_FOR_4X4 || least / 16 * HOPELESS_SHARE > to_beat) {
            break;
        }
    }
}
