// `reference/tree_choice.rs`: choosing a unit's tree from the costs of its trials.

const NEVER = 1u << 29u;

// The squares with transforms of 4x4, and then each node with one transform, from the smallest on.
const TRIALS = 37u;
var<workgroup> errors: array<atomic<u32>, TRIALS>;
var<workgroup> inter_costs: array<atomic<u32>, TRIALS>;
var<workgroup> intra_costs: array<atomic<u32>, TRIALS>;

var<workgroup> motion_bits: array<u32, 16>;

// How a node is coded. A square's quarters are intra blocks.
const UNCODED = 0u;
const INTER = 1u;
const INTRA = 2u;
const QUARTERS = 3u;

struct Choice {
    kind: u32,
    cost: u32,
    splits_transform: u32,
    transforms_cost: u32,
}

// For each node, in the order of the trials.
var<workgroup> node_choices: array<Choice, 21>;

fn trial_index(log: u32, of_square: u32) -> u32 {
    let first = select(16u * (log - BLOCK_LOG), 36u, log == UNIT_LOG);
    return first + (of_square >> firstTrailingBit(squares_in(log)));
}

fn choice_of(log: u32, of_square: u32) -> Choice {
    return node_choices[trial_index(log, of_square) - 16u];
}

fn worth(bits: i32) -> u32 {
    return u32(LEVEL_LAMBDA * bits);
}

fn intra_cost(log: u32, first: u32) -> u32 {
    let cost = atomicLoad(&intra_costs[trial_index(log, first)]);
    let halvings = UNIT_LOG - log;
    let penalty = INTRA_PENALTY_BITS + (SMALL_INTRA_BITS << halvings) / 2;
    let bits = select(INTRA_BITS, INTRA_4X4_BITS, log == BLOCK_LOG) + select(penalty, 0, parameters.lists == 0u);
    return select(cost + cost / 256u * u32(OPEN_LOOP_SHARE) * halvings + worth(bits), NEVER, cost == NEVER);
}

// What a node's quarters cost: as they are best coded, and as inter transforms.
fn quarters_costs(log: u32, first: u32) -> vec2u {
    if log == SQUARE_LOG {
        return vec2(intra_cost(BLOCK_LOG, first), atomicLoad(&inter_costs[first]) + worth(TRANSFORM_SPLIT_BITS));
    }
    var costs = vec2(worth(SPLIT_BITS), worth(TRANSFORM_SPLIT_BITS));
    for (var quarter = 0u; quarter < 4u; quarter++) {
        let choice = choice_of(log - 1u, first + quarter * squares_in(log - 1u));
        costs += vec2(choice.cost, choice.transforms_cost);
    }
    return costs;
}

fn choose_node(log: u32, first: u32) -> Choice {
    let trial = trial_index(log, first);
    let quarters = quarters_costs(log, first);
    let whole = atomicLoad(&inter_costs[trial]);
    let transforms_cost = min(quarters.y, whole);

    var bits = 0u;
    for (var other = first; other < first + squares_in(log); other++) {
        bits += motion_bits[other];
    }
    let motion_cost = worth(max(i32(bits), MERGE_BITS));
    let error = atomicLoad(&errors[trial]);
    let inter = select(0xffffffffu, transforms_cost + motion_cost + worth(CODED_HEADER_BITS), error < NEVER);
    let costs = vec4(error + motion_cost, inter, intra_cost(log, first), quarters.x);
    let least = min(min(costs.x, costs.y), min(costs.z, costs.w));
    let kind = firstTrailingBit(dot(vec4u(costs == vec4(least)), vec4(1u, 2u, 4u, 8u)));
    return Choice(kind, least, u32(quarters.y < whole), transforms_cost);
}

// How the invocation's square is coded.
struct Leaf {
    kind: u32,
    coding_log: u32,
    transform_log: u32,
}

fn choose_tree() -> Leaf {
    for (var log = SQUARE_LOG; log <= UNIT_LOG; log++) {
        if block < 16u / squares_in(log) {
            let first = block * squares_in(log);
            node_choices[trial_index(log, first) - 16u] = choose_node(log, first);
        }
        workgroupBarrier();
    }

    var coding_log = UNIT_LOG;
    while coding_log > SQUARE_LOG && choice_of(coding_log, square).kind == QUARTERS {
        coding_log--;
    }
    let kind = choice_of(coding_log, square).kind;
    if kind == QUARTERS {
        return Leaf(INTRA, coding_log, BLOCK_LOG);
    }
    var log = coding_log;
    while kind == INTER && log > BLOCK_LOG && choice_of(max(log, SQUARE_LOG), square).splits_transform != 0u {
        log--;
    }
    return Leaf(kind, coding_log, log);
}
