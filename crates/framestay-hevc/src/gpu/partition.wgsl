// Chooses one unit's coding units from a pool of motions. The first visit is variant 1.

@group(1) @binding(2) var<storage> source: array<u32>;
@group(1) @binding(3) var<storage> found: array<vec2u>;
@group(1) @binding(4) var<storage, read_write> units: array<Unit>;

const SQUARES = 16u;
const POOL = 32u;
// Only so many can choose, and more would wait for them.
const INVOCATIONS = POOL;
const MOST_COST = (1u << 27u) - 1u;
// One more than a motion needs, so that invocations with a motion each read different banks.
const POOL_PITCH = 17u;

var<workgroup> proposals: array<vec2u, POOL>;
// A bit for each proposal that no earlier one equals.
var<workgroup> distinct: atomic<u32>;
var<workgroup> pool: array<vec2u, POOL>;
var<workgroup> distortions: array<u32, POOL * POOL_PITCH>;
// Each square's least distortion.
var<workgroup> floors: array<u32, SQUARES>;
// The best cost and place in the pool: for each square, each macroblock, the unit, and each refinement.
var<workgroup> keys: array<atomic<u32>, 23>;
var<workgroup> chosen_bits: array<u32, SQUARES>;

var<private> place: vec2i;
var<private> slot: u32;
var<private> pool_size: u32;
var<private> lambda: u32;

fn load(index: u32) {
    let square = index % SQUARES;
    let macroblock = index_of(2 * place + corner_of(square / 4u));
    for (var row = index / SQUARES; row < 16u; row += INVOCATIONS / SQUARES) {
        let word = source[macroblock * SAMPLE_WORDS + row_word(4u * (square % 4u) + row / 4u, row % 4u)];
        set_square_row(square, row / 4u, row % 4u, word);
    }
    if index < 30u {
        let at = vec2i(vec2(index % 6u, index / 6u)) - 1;
        field[index] = NO_MOTION;
        if is_available(place, 64u, 2 * at) {
            field[index] = units[unit_index(place + (at >> vec2(2u)))].motion[z_number(at & vec2(3))];
        }
    }
    if index < 6u {
        let other = place + vec2(i32(index % 3u / 2u), 0);
        temporal_field[index] = NO_MOTION;
        if has_unit(other) {
            temporal_field[index] = units[unit_index(other)].temporal[index / 3u * 2u + index % 3u % 2u];
        }
    }
    if index < 23u {
        atomicStore(&keys[index], 0xffffffffu);
    }
    if index == 0u {
        atomicStore(&distinct, 0u);
    }
}

fn reachable(motion: vec2u) -> vec2u {
    let nearest = vec2(within_reach(parts_of(motion.x)), within_reach(parts_of(motion.y)));
    return select(nearest, motion, motion == NO_MOTION);
}

fn propose(number: u32) -> vec2u {
    if number < 4u {
        return field[field_index(vec2(-1, i32(number)))];
    } else if number < 10u {
        return field[number - 4u];
    } else if number == 10u {
        return reachable(temporal_motion(0u, 4));
    } else if number == 11u {
        return still_motion();
    } else if number >= 16u {
        return field[field_index(z_place(number - 16u))];
    } else if parameters.variant == 1u {
        return found[index_of(2 * place + corner_of(number - 12u))];
    }
    return reachable(temporal_motion(4u * (number - 12u), 2));
}

fn fill_pool() {
    let proposal = propose(slot);
    proposals[slot] = proposal;
    workgroupBarrier();

    var is_new = !is_intra(proposal);
    for (var earlier = 0u; earlier < slot; earlier++) {
        is_new = is_new && any(proposals[earlier] != proposal);
    }
    atomicOr(&distinct, u32(is_new) << slot);
    workgroupBarrier();

    if is_new {
        pool[countOneBits(atomicLoad(&distinct) & ((1u << slot) - 1u))] = proposal;
    }
    pool_size = countOneBits(atomicLoad(&distinct));
    workgroupBarrier();
}

// Measures the pool from its `first` motion on.
fn measure(first: u32, knee: u32) {
    let square = slot % SQUARES;
    for (var one = first + slot / SQUARES; one < pool_size; one += INVOCATIONS / SQUARES) {
        let prediction = predict_square(32 * place + 8 * z_place(square), pool[one], 16 * parameters.grid);
        distortions[one * POOL_PITCH + square] = square_distortion(square, prediction, knee);
    }
    workgroupBarrier();
}

// Bids the invocation's motion for so many squares, with so many eighths of a bit. Returns the best bid of all.
fn auction(key: u32, first: u32, count: u32, bits: u32) -> u32 {
    if slot < pool_size {
        var cost = lambda * bits;
        for (var square = first; square < first + count; square++) {
            cost += distortions[slot * POOL_PITCH + square];
        }
        atomicMin(&keys[key], (min(cost, MOST_COST) << 5u) | slot);
    }
    workgroupBarrier();
    return atomicLoad(&keys[key]);
}

// Adds the ring around one `list`'s vector of the motion that suits the whole unit best, if the pool has room.
fn refine(list: u32) {
    let best = auction(21u + list, 0u, SQUARES, 0u);
    let centre = pool[best % POOL];
    if best >> 5u <= lambda * u32(REFINING_BITS) || centre[list] == NO_VECTOR || pool_size + 8u > POOL {
        return;
    }
    if slot < 8u {
        let moved = within_reach(parts_of(centre[list]) + ring(slot));
        pool[pool_size + slot] = select(centre, vec2(moved), vec2(0u, 1u) == vec2(list));
    }
    pool_size += 8u;
    workgroupBarrier();
}

fn price(motion: vec2u, around: Neighbours) -> u32 {
    let index = merge_index(motion, around);
    if index < MERGE_CANDIDATES {
        return u32(MERGE_BITS + index * MERGE_STEP_BITS);
    }
    let both = predictions(around);
    let first = vec2(vector_bits(motion.x, both[0].x), vector_bits(motion.y, both[0].y));
    let second = vec2(vector_bits(motion.x, both[1].x), vector_bits(motion.y, both[1].y));
    return u32(EXPLICIT_BITS) + motion_bits(motion, select(both[0], both[1], second < first));
}

// The best motion for a node, and the bits that the invocation's own would take.
struct Offer {
    first: u32,
    count: u32,
    cost: u32,
    winner: u32,
    own_bits: u32,
}

fn best_offer(key: u32, first: u32, side: i32) -> Offer {
    var bits = 0u;
    if slot < pool_size {
        bits = price(pool[slot], neighbours_of(first, side));
    }
    let count = u32(side * side);
    let best = auction(key, first, count, bits);
    return Offer(first, count, best >> 5u, best % POOL, bits);
}

fn accept(offer: Offer) {
    if slot == offer.winner {
        for (var square = offer.first; square < offer.first + offer.count; square++) {
            field[field_index(z_place(square))] = pool[slot];
            chosen_bits[square] = select(0u, offer.own_bits, square == offer.first);
        }
    }
    workgroupBarrier();
}

// Whether a node would cost much less than its `offer` if each square had its best motion.
fn may_split(offer: Offer) -> bool {
    var least = lambda * u32(PROMISING_BITS);
    for (var square = offer.first; square < offer.first + offer.count; square++) {
        least += floors[square];
    }
    return least < offer.cost;
}

fn choose_macroblock(macroblock: u32) -> u32 {
    let whole = best_offer(SQUARES + macroblock, 4u * macroblock, 2);
    if may_split(whole) {
        var cost = lambda * u32(SPLIT_BITS);
        for (var square = whole.first; square < whole.first + 4u; square++) {
            let offer = best_offer(square, square, 1);
            accept(offer);
            cost += offer.cost;
        }
        if cost < whole.cost {
            return cost;
        }
    }
    accept(whole);
    return whole.cost;
}

fn choose_unit() {
    if slot < SQUARES {
        var least = 0xffffffffu;
        for (var one = 0u; one < pool_size; one++) {
            least = min(least, distortions[one * POOL_PITCH + slot]);
        }
        floors[slot] = least;
    }
    let whole = best_offer(SQUARES + 4u, 0u, 4);
    if may_split(whole) {
        var cost = lambda * u32(SPLIT_BITS);
        for (var macroblock = 0u; macroblock < 4u; macroblock++) {
            cost += choose_macroblock(macroblock);
        }
        if cost < whole.cost {
            return;
        }
    }
    accept(whole);
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    place = place_of_colour(group);
    if !has_unit(place) {
        return;
    }
    slot = index;
    let unit = unit_index(place);
    let facts = &tables.qps[qp_row(units[unit].qp)];
    lambda = (*facts).lambda;
    start_scaling();
    load(index);
    workgroupBarrier();

    fill_pool();
    let refinements = parameters.variant * countOneBits(parameters.lists);
    var measured = 0u;
    for (var list = 0u; list <= refinements; list++) {
        measure(measured, (*facts).knee);
        measured = pool_size;
        if list < refinements {
            refine(list);
        }
    }
    choose_unit();

    if index < SQUARES {
        units[unit].motion[index] = field[field_index(z_place(index))];
        units[unit].squares[index] = chosen_bits[index];
    }
}
