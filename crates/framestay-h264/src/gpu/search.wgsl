// The motion search of one macroblock, by the steps of `search_program.rs`.

@group(1) @binding(2) var<storage> source: array<u32>;
@group(1) @binding(3) var<storage> analyses: array<Analysis>;
@group(1) @binding(4) var<storage, read_write> macroblocks: array<Macroblock>;
@group(1) @binding(5) var<storage, read_write> costs: array<i32>;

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

// The distortion and the bits of each shape's partitions.
var<workgroup> prices: array<vec2u, 16>;

var<private> quadrant: u32;
var<private> candidate: u32;
var<private> is_b: bool;
var<private> lambda: u32;
var<private> predicted: vec2u;
// That of this invocation's quadrant.
var<private> skip_motion: vec2u;
var<private> skip_distortion: u32;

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

fn motion_bits(motion: vec2u, expected: vec2u) -> u32 {
    var bits = select(0u, vector_bits(motion.x, expected.x), motion.x != NO_VECTOR);
    if motion.y != NO_VECTOR {
        bits += vector_bits(motion.y, expected.y) + select(0u, u32(BOTH_LISTS_BITS), motion.x != NO_VECTOR);
    }
    return bits;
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

fn shape_bits(shape: u32) -> u32 {
    let of_p = vec4(P_WHOLE_BITS, P_HALVES_BITS, P_HALVES_BITS, P_QUADRANTS_BITS);
    let of_b = vec4(B_WHOLE_BITS, B_HALVES_BITS, B_HALVES_BITS, B_QUADRANTS_BITS);
    return u32(select(of_p, of_b, is_b)[shape]);
}

fn best_motion(shape: u32, of_quadrant: u32) -> vec2u {
    return best_motions[best_entry(shape, of_quadrant)];
}

// The distortion and the bits of the partition that begins at this invocation's quadrant, if one does.
fn price(shape: u32) -> vec2u {
    if first_of(shape, quadrant) != quadrant {
        return vec2(0u);
    }
    let motion = array(best_motion(shape, 0u), best_motion(shape, 1u), best_motion(shape, 2u), NO_MOTION);
    let entry = best_entry(shape, quadrant);
    let expected = predict(around(motion, shape, quadrant), shape, quadrant);
    return vec2(best_distortions[entry], motion_bits(best_motions[entry], expected));
}

// The motion of this invocation's quadrant in the cheapest shape or in a skipped macroblock, and the bits of all four.
fn choose() -> vec3u {
    var chosen = vec3(skip_motion, 0u);
    var least = skip_distortion;
    for (var shape = 0u; shape < 4u; shape++) {
        let sum = prices[4u * shape] + prices[4u * shape + 1u] + prices[4u * shape + 2u] + prices[4u * shape + 3u];
        let bits = sum.y + shape_bits(shape);
        if sum.x + lambda * bits < least {
            chosen = vec3(best_motion(shape, quadrant), bits);
            least = sum.x + lambda * bits;
        }
    }
    return chosen;
}

fn load_source() {
    for (var half = 0u; half < 2u; half++) {
        let block = candidate / 4u * 2u + half;
        let word = source[index_of(place) * SAMPLE_WORDS + row_word(4u * quadrant + block, candidate % 4u)];
        set_square_row(quadrant, block, candidate % 4u, word);
    }
}

fn load_neighbours(index: u32) {
    for (var entry = index; entry < ENTRIES; entry += INVOCATIONS) {
        atomicStore(&best_keys[entry], NO_KEY);
        best_motions[entry] = vec2(0u);
        if entry < 36u {
            let other = index_nearest(place + vec2i(vec2(entry / 4u % 3u, entry / 12u)) - 1);
            nearby[entry] = macroblocks[other].motion[quadrant];
            let vectors = analyses[other].vectors;
            if quadrant == 0u {
                seeds[entry / 4u] = vec2(within_reach(2 * parts_of(vectors.x)), within_reach(2 * parts_of(vectors.y)));
            }
        }
    }
}

// Whether every quadrant's `motion` is that of a skipped macroblock. It has a barrier.
fn is_skip(motion: vec2u, index: u32) -> bool {
    distortions[index] = u32(any(motion != skip_motion));
    workgroupBarrier();
    return distortions[0] + distortions[1] + distortions[2] + distortions[3] == 0u;
}

fn note_choice(header: u32, moves_as_skip: bool, bits: u32) {
    macroblocks[index_of(place)].header = (header & ~MOVES_AS_SKIP) | select(0u, MOVES_AS_SKIP, moves_as_skip);
    costs[index_of(place)] = i32(bits);
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    place = place_of_colour(group);
    if !is_inside(place) {
        return;
    }
    quadrant = index % 4u;
    candidate = index / 4u;
    is_b = parameters.lists == 3u;
    let header = macroblocks[index_of(place)].header;
    let facts = tables.qps[qp_of(header)];
    lambda = facts.lambda;
    load_neighbours(index);
    workgroupBarrier();

    let abc = around(Motions(), WHOLE, 0u);
    predicted = predict(abc, WHOLE, 0u);
    let is_still = ((header >> (24u + quadrant)) & 1u) != 0u;
    skip_motion = select(p_skip(abc, predicted), b_skip(abc, predicted, is_still), is_b);
    skip_distortion = 0xffffffffu;

    let stops_if_skipped = tables.steps[parameters.steps.x] == STOP_IF_SKIPPED;
    if stops_if_skipped && is_skip(motion_beside(vec2(0), quadrant), index) {
        if index == 0u {
            note_choice(header, true, 0u);
        }
        return;
    }
    load_source();
    workgroupBarrier();

    for (var number = parameters.steps.x + u32(stops_if_skipped); number < parameters.steps.y; number++) {
        let word = tables.steps[number];
        let step = Step(word & 0xfu, (word >> 4u) & 0xfu, (word >> 8u) & 0xfu, (word >> 12u) & 0xfu, word >> 16u);
        if step.kind != STOP_BELOW {
            try_motion(propose(step), index, facts.knee);
        } else if least_whole_cost() < 8u * step.amount * lambda {
            break;
        }
    }

    if candidate < 4u {
        prices[index] = price(candidate);
    }
    workgroupBarrier();

    let chosen = choose();
    let moves_as_skip = is_skip(chosen.xy, index);
    if candidate == 0u {
        macroblocks[index_of(place)].motion[quadrant] = chosen.xy;
    }
    if index == 0u {
        note_choice(header, moves_as_skip, chosen.z);
    }
}
