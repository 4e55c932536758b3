// The lookahead's search and costs, for a group of two by two macroblocks at half size.

@group(1) @binding(2) var<storage> halved: array<u32>;
@group(1) @binding(3) var<storage> matches: array<Match>;
@group(1) @binding(4) var<storage, read_write> analyses: array<Analysis>;

const SQUARES = 4u;
const INVOCATIONS = 8u * SQUARES;

// `STEPS` in `reference/estimate.rs`, as the radius of each from the lowest hexadecimal digit up. The seeds come
// before them.
const RADII = 0x1240f8u;
const EXCHANGE = 0;
const SCROLL = 0xf;
const STEPS = 7u;

// By list and member.
var<workgroup> keys: array<atomic<u32>, 8>;
var<workgroup> vectors: array<u32, 8>;
// By candidate and member.
var<workgroup> costs: array<u32, INVOCATIONS>;

// Four samples of the source, from a column that is a multiple of four.
fn source_word(at: vec2i) -> u32 {
    return halved[4 * ((at.x + MARGIN) / 4 * strips_of(8 * parameters.grid).y + at.y + MARGIN)];
}

fn source_rows_from(at: vec2i) -> vec4u {
    return vec4(
        source_word(at),
        source_word(at + vec2(0, 1)),
        source_word(at + vec2(0, 2)),
        source_word(at + vec2(0, 3)),
    );
}

fn seed(place: vec2i, list: u32, member: u32, candidate: u32) -> u32 {
    if candidate < 2u {
        return select(0u, vector_of(-parts_of(vectors[member])), candidate == 1u && list == 1u);
    }
    // Steps towards the side that the macroblock is nearest to, each plus one in a hexadecimal digit.
    let steps = vec2i((vec2(0x10212100u, 0x01221100u) >> vec2(4u * candidate)) & vec2(0xfu)) - 1;
    let side = select(vec2(1), vec2(-1), place % REGION < vec2(REGION / 2));
    let size = regions();
    let region = clamp(place / REGION + steps * side, vec2(0), size - 1);
    return matches[(i32(list) * size.y + region.y) * size.x + region.x].vector;
}

fn search(place: vec2i, list: u32, member: u32, candidate: u32) {
    let own = 4u * list + member;
    for (var step = 0u; step < STEPS; step++) {
        let radius = i32(((RADII << 4u) >> (4u * step)) & 0xfu);
        var vector = vector_of(parts_of(vectors[own]) + radius * ring(candidate));
        if step == 0u {
            vector = seed(place, list, member, candidate);
        } else if radius == EXCHANGE {
            vector = vectors[4u * list + candidate % 4u];
        } else if radius == SCROLL {
            vector = vector_of(vec2(0, 4 * i32(4u * candidate + member) - 64));
        }
        let prediction = predict_square(8 * place, alone(list, vector), 8 * parameters.grid);
        let cost = square_distortion(member, prediction, 1u) + vector_bits(vector, 0u) * u32(LOOKAHEAD_LAMBDA) / 16u;
        let key = key_of(cost, candidate);
        atomicMin(&keys[own], key);
        workgroupBarrier();

        if atomicLoad(&keys[own]) == key {
            atomicStore(&keys[own], holder_key(key));
            vectors[own] = vector;
        }
        workgroupBarrier();
    }
}

// Flat, vertical, horizontal, or the mean of those two.
fn intra_prediction(corner: vec2i, mode: u32) -> Square {
    let above = vec2(source_word(corner - vec2(0, 1)), source_word(corner + vec2(4, -1)));
    let upper_left = source_rows_from(corner - vec2(4, 0)) >> vec4(24u);
    let lower_left = source_rows_from(corner + vec2(-4, 4)) >> vec4(24u);
    let vertical = array(above.xxxx, above.yyyy, above.xxxx, above.yyyy);
    let upper = upper_left * 0x01010101u;
    let lower = lower_left * 0x01010101u;
    let horizontal = array(upper, upper, lower, lower);
    switch mode {
        case 0u: {
            let sum = sum_of(bytes_of(above.x) + bytes_of(above.y) + vec4i(upper_left + lower_left));
            let flat_block = vec4(u32(sum + 8) / 16u * 0x01010101u);
            return array(flat_block, flat_block, flat_block, flat_block);
        }
        case 1u: { return vertical; }
        case 2u: { return horizontal; }
        default: { return mean_square(vertical, horizontal); }
    }
}

fn choose(index: u32, member: u32) {
    let least_intra = min(min(costs[member], costs[4u + member]), min(costs[8u + member], costs[12u + member]));
    let intra_cost = least_intra + u32(INTRA_OVERHEAD);
    var inter_cost = intra_cost;
    var best_lists = 0u;
    for (var lists = 1u; lists <= parameters.lists; lists++) {
        let cost = costs[4u * (3u + lists) + member] + u32(INTER_OVERHEAD);
        if lists == 1u || cost < inter_cost {
            inter_cost = cost;
            best_lists = lists;
        }
    }
    analyses[index].vectors = vec2(vectors[member], vectors[4u + member]);
    analyses[index].lists = best_lists;
    analyses[index].intra_cost = intra_cost;
    analyses[index].inter_cost = inter_cost;
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let member = index % 4u;
    let candidate = index / 4u;
    let wanted = 2 * vec2i(group.xy) + corner_of(member);
    let place = min(wanted, parameters.grid - 1);
    for (var half = 0u; half < 2u; half++) {
        let word = source_word(8 * place + vec2i(vec2(4u * half, candidate)));
        set_square_row(member, candidate / 4u * 2u + half, candidate % 4u, word);
    }
    if index < 8u {
        atomicStore(&keys[index], NO_KEY);
        vectors[index] = 0u;
    }
    workgroupBarrier();

    for (var list = 0u; list < countOneBits(parameters.lists); list++) {
        search(place, list, member, candidate);
    }

    // Four intra modes, and then the past, the future and both.
    var prediction: Square;
    if candidate < 4u {
        prediction = intra_prediction(8 * place, candidate);
    } else {
        let is_used = (vec2((candidate - 3u) & parameters.lists) & vec2(1u, 2u)) != vec2(0u);
        let motion = select(NO_MOTION, vec2(vectors[member], vectors[4u + member]), is_used);
        prediction = predict_square(8 * place, motion, 8 * parameters.grid);
    }
    costs[index] = square_distortion(member, prediction, 1u);
    workgroupBarrier();

    if candidate == 0u && is_inside(wanted) {
        choose(index_of(place), member);
    }
}
