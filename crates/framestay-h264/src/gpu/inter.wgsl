// Codes one macroblock whose motion has been chosen: `reference/inter.rs`.

@group(1) @binding(2) var<storage> source: array<u32>;
@group(1) @binding(3) var<storage, read_write> macroblocks: array<Macroblock>;
@group(1) @binding(4) var<storage, read_write> costs: array<i32>;
@group(1) @binding(5) var<storage, read_write> all_levels: array<u32>;
@group(1) @binding(6) var<storage, read_write> unfiltered: array<u32>;

const INVOCATIONS = 32u;
// Luma is transformed in both sizes, and the quadrants have slots of their own.
const QUADRANT_SLOT = FIRST_SPARE_SLOT;
const SLOTS = QUADRANT_SLOT + 16u;

// The error without levels: of chroma and luma in blocks, and of chroma and luma in quadrants.
var<workgroup> errors: array<atomic<i32>, 2>;
// The gain of each quadrant in blocks, of each as a whole, and of chroma.
var<workgroup> part_gains: array<i32, 9>;
var<workgroup> coded: atomic<u32>;
// By how much the Hadamard coefficients pass those of a quiet macroblock.
var<workgroup> excess: atomic<i32>;
// Each invocation's two samples of Cb and Cr.
var<workgroup> chroma_pairs: array<vec2u, INVOCATIONS>;

// Two words side by side.
fn luma_row(list: u32, fetch: Fetch, row: u32) -> vec4u {
    let word = fetch.word + 4u * row;
    let words = vec3(
        reference_word(list, word),
        reference_word(list, word + fetch.strip_words),
        reference_word(list, word + 2u * fetch.strip_words),
    );
    return joined(words.xyxy, words.yzyz, fetch.shift);
}

fn luma_from(list: u32, corner: vec2i, vector: u32, row: u32) -> vec4u {
    let both = fetches(corner, vector, 16 * parameters.grid);
    return mean_block(luma_row(list, both[0], row), luma_row(list, both[1], row));
}

fn chroma_at(list: u32, at: vec2i) -> u32 {
    return reference_word(list, chroma_word(clamp(at, vec2(0), 8 * parameters.grid - 1)));
}

// Two samples side by side, each with Cb and Cr in the halves of a word.
fn chroma_from(list: u32, first: vec2i, vector: u32) -> vec2u {
    let at = first + (parts_of(vector) >> vec2(3u));
    let weights = vec2u(parts_of(vector) & vec2(7));
    let upper = vec3(chroma_at(list, at), chroma_at(list, at + vec2(1, 0)), chroma_at(list, at + vec2(2, 0)));
    let lower = vec3(
        chroma_at(list, at + vec2(0, 1)),
        chroma_at(list, at + vec2(1, 1)),
        chroma_at(list, at + vec2(2, 1)),
    );
    let columns = (8u - weights.y) * upper + weights.y * lower;
    return (((8u - weights.x) * columns.xy + weights.x * columns.yz + 0x00200020u) >> vec2(6u)) & vec2(0x00ff00ffu);
}

// An invocation predicts one row of a quadrant's luma, and two samples of its Cb and Cr. It has barriers.
fn predict(place: vec2i, quadrant: u32, row: u32) {
    let motion = macroblocks[index_of(place)].motion[quadrant];
    let in_chroma = 4 * corner_of(quadrant) + vec2i(vec2(row % 2u * 2u, row / 2u));
    var words = vec4(0u);
    for (var list = 0u; list < 2u; list++) {
        if motion[list] != NO_VECTOR {
            let luma = luma_from(list, 16 * place + 8 * corner_of(quadrant), motion[list], row);
            let own = vec4(luma.xy, chroma_from(list, 8 * place + in_chroma, motion[list]));
            words = select(own, mean_block(words, own), list == 1u && motion.x != NO_VECTOR);
        }
    }

    if is_weighted() {
        let weights = parameters.weights;
        words = vec4(
            weighted_word(words.x, weights.xy),
            weighted_word(words.y, weights.xy),
            weighted_word(words.z, weights.zw),
            weighted_word(words.w, weights.zw),
        );
    }
    samples[quadrant_word(quadrant, row)] = words.x;
    samples[quadrant_word(quadrant, row) + 1u] = words.y;
    chroma_pairs[8u * quadrant + row] = words.zw;
    workgroupBarrier();

    // Of two neighbours, one gathers their Cb and the other their Cr.
    let plane = row % 2u;
    let pairs = vec4(chroma_pairs[8u * quadrant + row - plane], chroma_pairs[8u * quadrant + row - plane + 1u]);
    let block = FIRST_CHROMA_BLOCK + 4u * plane + quadrant;
    samples[row_word(block, row / 2u)] = word_of(vec4i((pairs >> vec4(16u * plane)) & vec4(0xffu)));
    workgroupBarrier();
}

fn hadamard(values: vec4i) -> vec4i {
    let sums = values.xy + values.wz;
    let differences = values.xy - values.wz;
    return vec4(sums.x + sums.y, differences.x + differences.y, sums.x - sums.y, differences.x - differences.y);
}

fn is_quiet(index: u32, knee: i32) -> bool {
    let free = knee * QUIET_COEFFICIENT / 16;
    var excesses = vec4(0);
    if index < BLOCKS {
        let first = hadamard(projected_block(index, 0x01010101u));
        dcs[index] = first.x;
        excesses = max(abs(vec4(0, first.yzw)) - free, vec4(0))
            + max(abs(hadamard(projected_block(index, 0xffff0101u))) - free, vec4(0))
            + max(abs(hadamard(projected_block(index, 0x01ffff01u))) - free, vec4(0))
            + max(abs(hadamard(projected_block(index, 0xff01ff01u))) - free, vec4(0));
    }
    workgroupBarrier();

    if index < BLOCKS {
        atomicAdd(&excess, sum_of(excesses) + max(abs(transformed_dc(index)) / 2 - free, 0));
    }
    workgroupBarrier();
    return 16 * atomicLoad(&excess) < knee * QUIET_MACROBLOCK;
}

fn choose_levels(index: u32) {
    var error = vec2(0);
    for (var line = index; line < 4u * BLOCKS; line += INVOCATIONS) {
        let is_chroma = line >= 4u * FIRST_CHROMA_BLOCK;
        let coefficients = forward_column_4x4(line / 4u, line % 4u, is_chroma);
        for (var row = 0u; row < 4u; row++) {
            error += quantise_4x4(line / 4u, vec2(line % 4u, row), coefficients[row]) * vec2(1, i32(is_chroma));
        }
    }
    let halves = forward_column_8x8(index / 8u, index % 8u);
    for (var row = 0u; row < 4u; row++) {
        error.y += quantise_8x8(QUADRANT_SLOT + index / 8u * 4u, vec2(index % 8u, row), halves[0][row]);
        error.y += quantise_8x8(QUADRANT_SLOT + index / 8u * 4u, vec2(index % 8u, row + 4u), halves[1][row]);
    }
    workgroupBarrier();

    if index < 8u {
        error += quantise_chroma_dc(FIRST_CHROMA_BLOCK + index);
    }
    atomicAdd(&errors[0], error.x);
    atomicAdd(&errors[1], error.y);
    workgroupBarrier();

    for (var slot = index; slot < SLOTS; slot += INVOCATIONS) {
        if slot != LUMA_DC_SLOT {
            summarise(slot, select(16, 4, slot - CHROMA_DC_SLOT < 2u));
        }
    }
    workgroupBarrier();

    if index < 4u {
        part_gains[index] = settle_blocks(4u * index, 4u, PRICES_4X4, QUADRANT_BITS);
    } else if index < 8u {
        part_gains[index] = settle_quadrant(QUADRANT_SLOT + 4u * (index - 4u));
    } else if index == 8u {
        part_gains[index] = settle_chroma();
    }
    workgroupBarrier();
}

fn store_levels(macroblock: u32, index: u32, is_large: bool) {
    var blocks = 0u;
    for (var word = index; word < 8u * BLOCKS; word += INVOCATIONS) {
        let block = word / 8u;
        var pair: u32;
        if block < FIRST_CHROMA_BLOCK {
            pair = level_pair(select(0u, QUADRANT_SLOT, is_large) + block, word % 8u, 0);
        } else {
            pair = level_pair(block, word % 8u, chroma_dc_level(block));
        }
        all_levels[macroblock * 8u * BLOCKS + word] = pair;
        blocks |= u32(pair != 0u) << block;
    }
    atomicOr(&coded, blocks);
    workgroupBarrier();
}

fn reconstruct(index: u32, is_large: bool) {
    let first_line = select(0u, 4u * FIRST_CHROMA_BLOCK, is_large) + index;
    for (var line = first_line; line < 4u * BLOCKS; line += INVOCATIONS) {
        var dc = 0;
        if line >= 4u * FIRST_CHROMA_BLOCK {
            dc = inverse_chroma_dc(line / 4u);
        }
        inverse_row_4x4(line / 4u, line % 4u, dc);
    }
    if is_large {
        inverse_row_8x8(index / 8u, QUADRANT_SLOT + index / 8u * 4u, index % 8u);
    }
    workgroupBarrier();

    for (var line = first_line; line < 4u * BLOCKS; line += INVOCATIONS) {
        add_row_4x4(line / 4u, line % 4u);
    }
    if is_large {
        add_rows_8x8(index / 8u, index / 2u % 4u, index % 2u);
    }
    workgroupBarrier();
}

// Codes the residual if that gains anything. Returns the cost of error and levels, or zero without levels.
fn code_residual(macroblock: u32, header: u32, index: u32) -> i32 {
    choose_levels(index);
    var gains = vec2(part_gains[8]);
    for (var quadrant = 0u; quadrant < 4u; quadrant++) {
        gains += vec2(part_gains[quadrant], part_gains[4u + quadrant]);
    }
    let both_costs = vec2(atomicLoad(&errors[0]), atomicLoad(&errors[1])) - gains;
    let is_large = both_costs.y <= both_costs.x + LEVEL_LAMBDA * LARGE_TRANSFORM_BITS;
    let header_cost = LEVEL_LAMBDA * select(CODED_HEADER_BITS, UNSKIPPED_HEADER_BITS, (header & MOVES_AS_SKIP) != 0u);
    if select(gains.x, gains.y, is_large) <= header_cost {
        return 0;
    }

    store_levels(macroblock, index, is_large);
    if parameters.is_decoded != 0u {
        reconstruct(index, is_large);
    }
    if index == 0u {
        let blocks = atomicLoad(&coded);
        macroblocks[macroblock].coded = blocks;
        macroblocks[macroblock].header = header | select(0u, TRANSFORM_8X8, is_large && (blocks & 0xffffu) != 0u);
    }
    return select(both_costs.x, both_costs.y, is_large) + header_cost;
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let place = vec2i(group.xy);
    let macroblock = index_of(place);
    let header = macroblocks[macroblock].header;
    load_source_and_scales(macroblock, qp_of(header), index);
    if index == 0u {
        atomicStore(&errors[0], 0);
        atomicStore(&errors[1], 0);
        atomicStore(&coded, 0u);
        atomicStore(&excess, 0);
    }
    predict(place, index / 8u, index % 8u);

    var cost = 0;
    if !is_quiet(index, i32(tables.qps[qp_of(header)].knee)) {
        cost = code_residual(macroblock, header, index);
    }
    if parameters.is_decoded != 0u {
        for (var word = index; word < SAMPLE_WORDS; word += INVOCATIONS) {
            unfiltered[macroblock * SAMPLE_WORDS + word] = samples[word];
        }
    }
    if index == 0u {
        costs[macroblock] = select(
            0,
            cost + LEVEL_LAMBDA * costs[macroblock],
            cost != 0 && (header & MAY_BE_INTRA) != 0u,
        );
    }
}
