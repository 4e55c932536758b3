// `reference/levels.rs`, for the invocation's block of a transform.

const STEP = 64;
const LARGEST_ERROR = 7 * STEP;
const GAIN_UNIT = 16;

const DIAGONAL = 0u;

// What each block gains if it is not its transform's last, in the order of their scan.
var<workgroup> inner_gains: array<i32, UNIT_BLOCKS>;
// At each transform's first block: the most gain, above the place in the scan of the block that ends it.
var<workgroup> endings: array<atomic<i32>, UNIT_BLOCKS>;

// A block's levels before it is known where its transform ends.
struct Choices {
    levels: Block,
    error: i32,
    gain: i32,
    length: i32,
    last_gain: i32,
}

struct Quantised {
    levels: Block,
    // The block's own.
    error: u32,
    // The whole transform's.
    gain: u32,
}

// `prices` are the eighths of a bit for a zero and for a one.
fn level_costs(sizes: vec4i, levels: vec4i, prices: vec2i, lambda: i32) -> vec4i {
    var bits = select(vec4(prices.y), vec4(prices.x), levels == vec4(0));
    if any(levels > vec4(1)) {
        let least = vec4u(max(levels, vec4(1)));
        let octaves = vec4(fixed_log2(least.x), fixed_log2(least.y), fixed_log2(least.z), fixed_log2(least.w));
        bits += (LEVEL_OCTAVE_BITS * octaves) >> vec4(8u);
    }
    let errors = sizes - STEP * levels;
    return errors * errors + lambda * bits;
}

// Takes the next four `gains` of the scan. `so_far` is the sum of those before, and sixteen times the best
// sum, plus the places that are left after it.
fn with_gains(so_far: vec2i, gains: vec4i, places_left: i32) -> vec2i {
    let sums = so_far.x + vec4(gains.x, gains.x + gains.y, gains.x + gains.y + gains.z, sum_of(gains));
    let keys = 16 * sums + places_left - vec4(0, 1, 2, 3);
    return vec2(sums.w, max(so_far.y, max(max(keys.x, keys.y), max(keys.z, keys.w))));
}

fn choose_levels(coefficients: Block, lambda: i32) -> Choices {
    var choices = Choices();
    var likely = vec4(0);
    var largest = vec4(0);
    for (var row = 0; row < 4; row++) {
        let sizes = min(abs(coefficients[row]), vec4(LARGEST_ERROR));
        choices.error += dot(sizes, sizes);
        likely += vec4i(sizes >= vec4(LIKELY_SIZE));
        largest = max(largest, sizes);
    }
    let density = min(sum_of(likely), 8);
    let prices = vec2(ZERO_BITS + ((density * ZERO_SLOPE) >> 2u), ONE_BITS - ((density * ONE_SLOPE) >> 2u));
    if all(largest < vec4(STEP / 2)) {
        choices.gain = -16 * lambda * prices.x;
        return choices;
    }

    var gains: Block;
    for (var row = 0; row < 4; row++) {
        let sizes = abs(coefficients[row]);
        let nearest = (sizes + STEP / 2) >> vec4(6u);
        let lower = max(nearest - 1, vec4(0));
        let nearest_costs = level_costs(sizes, nearest, prices, lambda);
        let lower_costs = level_costs(sizes, lower, prices, lambda);
        let errors = min(sizes, vec4(LARGEST_ERROR));
        choices.levels[row] = sign(coefficients[row]) * select(lower, nearest, nearest_costs < lower_costs);
        gains[row] = errors * errors - min(nearest_costs, lower_costs);
    }

    var sums = vec2(0);
    sums = with_gains(sums, vec4(gains[0].x, gains[1].x, gains[0].y, gains[2].x), 15);
    sums = with_gains(sums, vec4(gains[1].y, gains[0].z, gains[3].x, gains[2].y), 11);
    sums = with_gains(sums, vec4(gains[1].z, gains[0].w, gains[3].y, gains[2].z), 7);
    sums = with_gains(sums, vec4(gains[1].w, gains[3].z, gains[2].w, gains[3].w), 3);
    choices.gain = sums.x;
    choices.last_gain = sums.y >> 4u;
    choices.length = select(0, 16 - (sums.y & 15), choices.last_gain > 0);
    return choices;
}

// How many of the transform's blocks come before the invocation's along the diagonals.
fn block_order() -> u32 {
    let side = transform_side();
    let diagonal = inner.x + inner.y;
    let length = 2u * side - 1u - diagonal;
    let in_first_half = diagonal * (diagonal + 1u) / 2u + inner.x;
    return select(side * side - length * (length + 1u) / 2u + side - 1u - inner.y, in_first_half, diagonal < side);
}

fn quantise(coefficients: Block, lambda: i32) -> Quantised {
    let order = block_order();
    var choices = Choices();
    var is_kept = false;
    if is_active {
        choices = choose_levels(coefficients, lambda);
        let coded_gain = choices.gain - select(lambda * BLOCK_BITS, 0, order == 0u);
        is_kept = order == 0u || coded_gain > -lambda * EMPTY_BLOCK_BITS;
        inner_gains[first_block + order] = select(-lambda * EMPTY_BLOCK_BITS, coded_gain, is_kept);
    }
    atomicStore(&endings[block], 0);
    workgroupBarrier();

    if choices.length > 0 {
        let last_bits = LAST_BITS + ((LAST_OCTAVE_BITS * fixed_log2(16u * order + u32(choices.length))) >> 8u);
        var gain = choices.last_gain - lambda * last_bits;
        for (var earlier = 0u; earlier < order; earlier++) {
            gain += inner_gains[first_block + earlier];
        }
        if gain >= GAIN_UNIT {
            atomicMax(&endings[first_block], ((gain / GAIN_UNIT) << 6u) | i32(order));
        }
    }
    workgroupBarrier();

    let ending = select(0, atomicLoad(&endings[first_block]), is_active);
    let last = u32(ending & 63);
    var length = select(0, 16, is_kept && order < last);
    if ending != 0 && order == last {
        length = choices.length;
    }
    for (var row = 0; row < 4; row++) {
        choices.levels[row] = select(vec4(0), choices.levels[row], tables.scans[DIAGONAL][row] < vec4(length));
    }
    return Quantised(choices.levels, u32(choices.error), u32((ending >> 6u) * GAIN_UNIT));
}

fn least_of(values: vec4i) -> i32 {
    return min(min(values.x, values.y), min(values.z, values.w));
}

fn has_levels(levels: Block) -> bool {
    return any((levels[0] | levels[1] | levels[2] | levels[3]) != vec4(0));
}

fn step_costs(levels: vec4i, lambda: i32) -> vec4i {
    return lambda * select(vec4(HIDING_STEP_BITS), vec4(HIDING_ONE_BITS), levels == vec4(0));
}

fn with_sign_hidden(levels: Block, coefficients: Block, scan: u32, lambda: i32) -> Block {
    const UNUSED = vec4(0x7fffffff);
    // Twice the first position, plus one if its level is below zero; and the last position, negated.
    var starts = UNUSED;
    var ends = vec4(0);
    var sums = vec4(0);
    for (var row = 0; row < 4; row++) {
        let positions = tables.scans[scan][row];
        let is_used = levels[row] != vec4(0);
        starts = min(starts, select(UNUSED, 2 * positions + vec4i(levels[row] < vec4(0)), is_used));
        ends = min(ends, select(vec4(0), -positions, is_used));
        sums += levels[row];
    }
    let first = least_of(starts) >> 1u;
    let last = -least_of(ends);
    if last - first <= 3 || ((sum_of(sums) ^ least_of(starts)) & 1) == 0 {
        return levels;
    }

    // The cost of a change, its position, and whether it raises the level.
    var keys = UNUSED;
    for (var row = 0; row < 4; row++) {
        let positions = tables.scans[scan][row];
        let sizes = abs(levels[row]);
        let excess = 2 * STEP * min(abs(coefficients[row]) - STEP * sizes, vec4(LARGEST_ERROR));
        let raising = 32 * (step_costs(sizes, lambda) - excess) + 2 * positions + 1;
        let lowering = 32 * (excess - step_costs(sizes - 1, lambda)) + 2 * positions;
        keys = min(keys, select(UNUSED, raising, (positions >= vec4(first)) & (positions <= vec4(last))));
        let is_at_end = (positions == vec4(first)) | (positions == vec4(last));
        keys = min(keys, select(UNUSED, lowering, sizes > vec4i(is_at_end)));
    }
    let key = least_of(keys);
    let change = vec4(2 * (key & 1) - 1);
    var changed = levels;
    for (var row = 0; row < 4; row++) {
        let signed_change = select(change, -change, coefficients[row] < vec4(0));
        changed[row] += select(vec4(0), signed_change, tables.scans[scan][row] == vec4((key >> 1u) & 15));
    }
    return changed;
}
