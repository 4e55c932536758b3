// Tries each size of transform in one unit, chooses its tree, and codes all of it that is inter. The variant is the
// number of turns for intra blocks.

@group(1) @binding(2) var<storage> originals: array<vec4u>;
@group(1) @binding(3) var<storage> analyses: array<Analysis>;
@group(1) @binding(4) var<storage, read_write> units: array<Unit>;
@group(1) @binding(5) var<storage, read_write> all_levels: array<vec4u>;
@group(1) @binding(6) var<storage, read_write> samples: array<vec4u>;

// Each trial of inter transforms that calls for smaller ones sets the bit of their side's logarithm.
var<workgroup> findings: atomic<u32>;
const IS_LOUD = 1u;
const HAS_GAINED = 2u;
const MAY_BE_INTRA = 1u << 6u;
const HAS_INTER_LEVELS = 1u << 7u;

var<workgroup> motions: array<vec2u, 16>;

var<private> knee: u32;
var<private> mode_lambda: u32;

// Each transform's edges lie where its blocks' shares begin.
const EDGE_SHARE = 17u;
const EDGE_WORDS = EDGE_SHARE * UNIT_BLOCKS;

fn edge_start(edge: Edge) -> i32 {
    return i32(EDGE_SHARE * edge.first);
}

fn neighbour_sample(offset: vec2i) -> i32 {
    let at = (place << vec2(plane_log())) + offset;
    let words = originals[sample_address(at)];
    return sample_of(select(words.xy, words.zw, (at.y & 1) == 1), at.x & 3);
}

fn note(finding: u32, holds: bool) {
    if holds {
        atomicOr(&findings, finding);
    }
}

fn has_found(finding: u32) -> bool {
    return (atomicLoad(&findings) & finding) != 0u;
}

fn first_square(log: u32) -> u32 {
    return square & ~(squares_in(log) - 1u);
}

// Whether the invocation has the first block of a node that a trial is summed for.
fn leads(log: u32) -> bool {
    return is_active && block == 4u * first_square(log);
}

fn is_uniform(log: u32) -> bool {
    var is_same = true;
    for (var other = first_square(log); other < first_square(log) + squares_in(log); other++) {
        is_same = is_same && all(motions[other] == motions[square]);
    }
    return is_same;
}

fn is_loud(residual: Block) -> bool {
    var error = 0;
    for (var row = 0; row < 4; row++) {
        error += dot(residual[row], residual[row]);
    }
    return 9u * 16u * (u32(error) >> (2u * extra_bits())) > u32(LOUD_BLOCK) * knee * knee;
}

// The block's share of its transform's error with no levels, and of its cost.
fn try_transform(residual: Block, is_intra_block: bool) -> vec2u {
    let quantised = quantise(forward(residual, is_intra_block), LEVEL_LAMBDA);
    return vec2(quantised.error, quantised.error - select(0u, quantised.gain, block == first_block));
}

fn try_inter(residual: Block) {
    note(IS_LOUD, is_loud(residual));
    for (var log = UNIT_LOG; log >= BLOCK_LOG; log--) {
        take_transform(log, is_uniform(log));
        let trial = trial_index(log, square);
        if leads(log) {
            atomicStore(&errors[trial], 0u);
            atomicStore(&inter_costs[trial], 0u);
        }
        let shares = try_transform(residual, false);
        if is_active {
            atomicAdd(&errors[trial], shares.x);
            atomicAdd(&inter_costs[trial], shares.y);
        }
        note(1u << log, !is_active);
        note(1u << log, shares.y != shares.x);
        note(HAS_GAINED, shares.x - shares.y > worth(INTRA_WORTH_BITS));
        workgroupBarrier();

        if !has_found((1u << log) | select(0u, IS_LOUD, log > SQUARE_LOG)) {
            break;
        }
    }
}

fn has_neighbours_in_time(log: u32) -> bool {
    let turn = u32(place.x + 2 * place.y) % parameters.variant;
    let touches = vec2u((z_place(first_square(log)) == vec2(0)) & (place > vec2(0)));
    return turn >= touches.x + 2u * touches.y;
}

// What four `modes` cost in the luma transform of this size that the invocation's block belongs to.
fn costs_of_modes(original: Block, log: u32, modes: vec4u, row: u32) -> vec4u {
    if is_active && plane == 0u {
        var costs = vec4(0u);
        for (var one = 0; one < 4; one++) {
            costs = vec4(costs.yzw, error_cost(difference(original, predict_own_block(modes[one])), knee));
        }
        work[work_index() + row * WORK_PITCH] = vec4i(costs);
    }
    workgroupBarrier();

    var sums = mode_lambda * select(vec4(0u), vec4(u32(SMOOTH_MODE_BITS)), modes > vec4(DC));
    if is_active {
        let corner = vec2u(z_place(first_luma_block(first_block)));
        let side = 1u << (log - BLOCK_LOG);
        for (var y = corner.y; y < corner.y + side; y++) {
            for (var x = corner.x; x < corner.x + side; x++) {
                sums += vec4u(work[(4u * y + row) * WORK_PITCH + x]);
            }
        }
    }
    return sums;
}

// The better of two costs with their modes.
fn better(one: vec2u, other: vec2u) -> vec2u {
    return select(one, other, other.x < one.x || (other.x == one.x && other.y < one.y));
}

fn guess_mode(original: Block, log: u32) -> u32 {
    var best = vec2(0xffffffffu);
    var angular = best;
    for (var turn = 0u; turn < u32(select(OTHER_GUESSES, KEYFRAME_GUESSES, parameters.lists == 0u)); turn++) {
        let near = clamp(i32(angular.y) + vec4(-2, -1, 1, 2) * (16 >> (2u * turn)), vec4(2), vec4(i32(MODES) - 1));
        let modes = select(vec4u(near), vec4(PLANAR, DC, HORIZONTAL, VERTICAL), turn == 0u);
        let costs = costs_of_modes(original, log, modes, turn);
        for (var one = 0; one < 4; one++) {
            let bid = vec2(costs[one], modes[one]);
            best = better(best, bid);
            angular = select(angular, better(angular, bid), bid.y > DC);
        }
    }
    workgroupBarrier();
    return best.y;
}

fn try_intra(original: Block) {
    for (var log = select(BLOCK_LOG, SQUARE_LOG, parameters.lists == 3u); log <= UNIT_LOG; log++) {
        take_transform(log, has_neighbours_in_time(log));
        let trial = trial_index(log, square);
        if leads(log) {
            atomicStore(&intra_costs[trial], 0u);
        }
        let edge = Edge(first_block, transform_log);
        gather_edge(edge, is_active, block - first_block, blocks_in(transform_log));
        let shares = try_transform(difference(original, predict_own_block(guess_mode(original, log))), true);
        if is_active {
            atomicAdd(&intra_costs[trial], shares.y);
        }
    }
    workgroupBarrier();
}

fn start(unit: u32) {
    let facts = &tables.qps[qp_row(units[unit].qp)];
    knee = (*facts).knee;
    mode_lambda = (*facts).lambda;
    quantiser = (*facts).quantisers[min(plane, 1u)];
    if block < TRIALS {
        atomicStore(&errors[block], NEVER);
        atomicStore(&inter_costs[block], NEVER);
        atomicStore(&intra_costs[block], NEVER);
    }
    if plane == 1u {
        motions[square] = units[unit].motion[square];
        motion_bits[square] = units[unit].squares[square];
    }
    if block < 3u {
        atomicStore(&coded[block], 0u);
    }
    if block == 0u {
        atomicStore(&findings, 0u);
    }
    workgroupBarrier();

    if block < 4u {
        note(MAY_BE_INTRA, may_be_intra(analyses[index_of(2 * place + corner_of(block))]));
    }
}

@compute @workgroup_size(UNIT_BLOCKS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    take_block(vec2i(group.xy), index);
    let unit = unit_index(place);
    start(unit);

    let original = original_block(block);
    var rows = Block();
    var may_gain = true;
    if parameters.lists != 0u {
        rows = predict_inter(motions[square]);
        try_inter(difference(original, rows));
        may_gain = has_found(HAS_GAINED) && has_found(MAY_BE_INTRA);
    }
    if may_gain {
        try_intra(original);
    }
    let leaf = choose_tree();
    note(HAS_INTER_LEVELS, leaf.kind == INTER);
    workgroupBarrier();

    if has_found(HAS_INTER_LEVELS) {
        take_transform(leaf.transform_log, leaf.kind == INTER);
        let levels = code_block(difference(original, rows), false, DIAGONAL);
        rows = reconstruct(rows, levels, false);
    }
    store_samples(rows);
    if plane == 1u {
        units[unit].squares[square] = square_word(leaf.coding_log, leaf.transform_log);
        units[unit].motion[square] = select(motions[square], NO_MOTION, leaf.kind == INTRA);
    }
    if index == 0u {
        units[unit].coded = coded_blocks();
    }
}
