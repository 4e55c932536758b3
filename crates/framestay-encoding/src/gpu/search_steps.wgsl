// The motion search of one macroblock, by the steps of `search_program.rs`. The kernel gives `motion_so_far`, sets
// `predicted` and `skip_motion`, and chooses among the best that the steps find.

@group(1) @binding(2) var<storage> source: array<u32>;
@group(1) @binding(3) var<storage> analyses: array<Analysis>;

const SQUARES = 4u;
const INVOCATIONS = 8u * SQUARES;

const WHOLE = 0u;
const ROWS = 1u;
const COLUMNS = 2u;
const QUADRANTS = 3u;

const PREDICTED = 0u;
const SEEDS = 1u;
const RING = 2u;
const EXCHANGE = 3u;
const COMBINE = 4u;
const STOP_BELOW = 5u;
const STOP_IF_SKIPPED = 6u;

const BOTH = 2u;

struct Step {
    kind: u32,
    shape: u32,
    direction: u32,
    list: u32,
    // The radius, or the bits.
    amount: u32,
}

// The lookahead's vectors of the three by three macroblocks, at full size.
var<workgroup> seeds: array<vec2u, 9>;

// By candidate and quadrant.
var<workgroup> motions: array<vec2u, INVOCATIONS>;
var<workgroup> distortions: array<u32, INVOCATIONS>;

// The best so far, by direction, shape, and a partition's first quadrant.
const ENTRIES = 48u;
var<workgroup> best_keys: array<atomic<u32>, ENTRIES>;
var<workgroup> best_motions: array<vec2u, ENTRIES>;
var<workgroup> best_distortions: array<u32, ENTRIES>;

var<private> place: vec2i;

// The quadrants of the three by three macroblocks around it. Beyond the picture, they are the nearest one's.
var<workgroup> nearby: array<vec2u, 36>;

fn nearby_index(step: vec2i) -> u32 {
    return u32(3 * step.y + step.x + 4);
}

fn motion_beside(step: vec2i, quadrant: u32) -> vec2u {
    return nearby[4u * nearby_index(step) + quadrant];
}

var<private> quadrant: u32;
var<private> candidate: u32;
var<private> is_b: bool;
var<private> lambda: u32;
var<private> predicted: vec2u;
// The motion that takes no bits, in this invocation's quadrant.
var<private> skip_motion: vec2u;
var<private> skip_distortion: u32;

fn first_of(shape: u32, quadrant: u32) -> u32 {
    return quadrant & (0x3120u >> (4u * shape));
}

fn direction_of(motion: vec2u) -> u32 {
    return u32(motion.x != NO_VECTOR) + 2u * u32(motion.y != NO_VECTOR) - 1u;
}

fn entry_of(direction: u32, shape: u32, of_quadrant: u32) -> u32 {
    return 16u * direction + 4u * shape + first_of(shape, of_quadrant);
}

// The entry of the best direction.
fn best_entry(shape: u32, of_quadrant: u32) -> u32 {
    let entry = entry_of(0u, shape, of_quadrant);
    let least = min(
        atomicLoad(&best_keys[entry]),
        min(atomicLoad(&best_keys[entry + 16u]) | 1u, atomicLoad(&best_keys[entry + 32u]) | 2u),
    );
    return entry + 16u * (least & 3u);
}

fn least_whole_cost() -> u32 {
    return min(atomicLoad(&best_keys[best_entry(WHOLE, 0u)]) >> 4u, skip_distortion);
}

fn propose_predicted() -> vec2u {
    switch candidate {
        case 0u: { return skip_motion; }
        case 1u: { return motion_beside(vec2(0), quadrant); }
        case 2u: { return alone(0u, predicted.x); }
        case 3u: { return select(alone(0u, 0u), alone(1u, predicted.y), is_b); }
        case 4u: { return select(motion_beside(vec2(0, 1), 0u), predicted, is_b); }
        case 5u: { return motion_beside(vec2(-1, 0), 1u); }
        case 6u: { return motion_beside(vec2(0, -1), 2u); }
        default: { return motion_beside(vec2(1, -1), 2u); }
    }
}

fn propose_exchange(direction: u32) -> vec2u {
    let outwards = 2 * corner_of(quadrant) - 1;
    if candidate < 4u {
        return best_motions[entry_of(direction, QUADRANTS, candidate)];
    }
    if candidate < 7u {
        let across = candidate - 3u;
        return motion_beside(outwards * corner_of(across), quadrant ^ across);
    }
    return alone(direction, seeds[nearby_index(outwards)][direction]);
}

fn propose_combined() -> vec2u {
    let shape = select(WHOLE, candidate, candidate < 4u);
    let both = vec2(best_motions[entry_of(0u, shape, quadrant)].x, best_motions[entry_of(1u, shape, quadrant)].y);
    if candidate < 6u {
        return select(both, predicted, vec2(candidate) == vec2(4u, 5u));
    }
    return select(vec2(0u), seeds[nearby_index(vec2(0))], candidate == 6u);
}

fn propose(step: Step) -> vec2u {
    switch step.kind {
        case PREDICTED: { return propose_predicted(); }
        case SEEDS: {
            let beside = select(ring((candidate + 7u) % 8u), vec2(0), candidate == 0u);
            return alone(step.list, select(seeds[nearby_index(beside)][step.list], 0u, candidate == 7u));
        }
        case RING: {
            let centre = best_motions[entry_of(step.direction, step.shape, quadrant)];
            let moved = within_reach(parts_of(centre[step.list]) + i32(step.amount) * ring(candidate));
            return select(centre, vec2(moved), vec2(0u, 1u) == vec2(step.list));
        }
        case EXCHANGE: { return propose_exchange(step.direction); }
        default: { return propose_combined(); }
    }
}

// A candidate's bid for one partition.
struct Bid {
    entry: u32,
    key: u32,
    distortion: u32,
}

fn bid(motion: vec2u, shape: u32, distortion: u32, bits: u32, is_uniform: bool) -> Bid {
    let entry = entry_of(direction_of(motion), shape, quadrant);
    let key = select(0xffffffffu, key_of(distortion + lambda * bits, candidate), is_uniform);
    atomicMin(&best_keys[entry], key);
    return Bid(entry, key, distortion);
}

fn keep_if_won(made: Bid, motion: vec2u) {
    if atomicLoad(&best_keys[made.entry]) == made.key {
        atomicStore(&best_keys[made.entry], holder_key(made.key));
        best_motions[made.entry] = motion;
        best_distortions[made.entry] = made.distortion;
    }
}

// Each invocation bids for its quadrant and for one half, and the first of a candidate for the whole too.
fn try_motion(motion: vec2u, index: u32, knee: u32) {
    let prediction = predict_square(16 * place + 8 * corner_of(quadrant), motion, 16 * parameters.grid);
    let distortion = square_distortion(quadrant, prediction, knee);
    motions[index] = motion;
    distortions[index] = distortion;
    workgroupBarrier();

    let bits = motion_bits(motion, predicted);
    let half = select(COLUMNS, ROWS, quadrant == 0u || quadrant == 3u);
    let partner = index ^ half;
    let others = vec2(index ^ (3u - half), index ^ 3u);
    let is_half_uniform = all(motions[partner] == motion);
    let is_uniform = is_half_uniform && all(motions[others.x] == motion) && all(motions[others.y] == motion);
    let half_distortion = distortion + distortions[partner];
    let whole_distortion = half_distortion + distortions[others.x] + distortions[others.y];

    let for_quadrant = bid(motion, QUADRANTS, distortion, bits, true);
    let for_half = bid(motion, half, half_distortion, bits, is_half_uniform);
    let for_whole = bid(motion, WHOLE, whole_distortion, bits, is_uniform && quadrant == 0u);
    if skip_distortion == 0xffffffffu {
        skip_distortion = distortions[0] + distortions[1] + distortions[2] + distortions[3];
    }
    workgroupBarrier();

    keep_if_won(for_quadrant, motion);
    keep_if_won(for_half, motion);
    keep_if_won(for_whole, motion);
    workgroupBarrier();
}

fn best_motion(shape: u32, of_quadrant: u32) -> vec2u {
    return best_motions[best_entry(shape, of_quadrant)];
}

fn load_source() {
    for (var half = 0u; half < 2u; half++) {
        let block = candidate / 4u * 2u + half;
        let word = source[index_of(place) * SAMPLE_WORDS + row_word(4u * quadrant + block, candidate % 4u)];
        set_square_row(quadrant, block, candidate % 4u, word);
    }
}

// A barrier must follow.
fn start_search(index: u32) {
    quadrant = index % 4u;
    candidate = index / 4u;
    is_b = parameters.lists == 3u;
    skip_distortion = 0xffffffffu;
    for (var entry = index; entry < ENTRIES; entry += INVOCATIONS) {
        atomicStore(&best_keys[entry], NO_KEY);
        best_motions[entry] = vec2(0u);
        if entry < 36u {
            let other = index_nearest(place + vec2i(vec2(entry / 4u % 3u, entry / 12u)) - 1);
            nearby[entry] = motion_so_far(other, quadrant);
            if quadrant == 0u {
                seeds[entry / 4u] = seeds_of(analyses[other].vectors);
            }
        }
    }
}

fn take_steps(first: u32, index: u32, knee: u32) {
    load_source();
    workgroupBarrier();

    for (var number = first; number < parameters.steps.y; number++) {
        let word = tables.steps[number];
        let step = Step(word & 0xfu, (word >> 4u) & 0xfu, (word >> 8u) & 0xfu, (word >> 12u) & 0xfu, word >> 16u);
        if step.kind != STOP_BELOW {
            try_motion(propose(step), index, knee);
        } else if least_whole_cost() < 8u * step.amount * lambda {
            break;
        }
    }
}
