// The best match of one region in the thumbnail of one list's frame.

@group(1) @binding(0) var<storage> thumbnail: array<u32>;
@group(1) @binding(1) var<storage> past: array<u32>;
@group(1) @binding(2) var<storage> future: array<u32>;
@group(1) @binding(3) var<storage, read_write> matches: array<Match>;

const INVOCATIONS = 256u;
// Room for the furthest reach.
const WINDOW_PITCH = 18u;
const WINDOW_WORDS = 40u * WINDOW_PITCH;

var<workgroup> region: array<u32, 16>;
var<workgroup> window: array<u32, WINDOW_WORDS>;
var<workgroup> least_cost: atomic<u32>;
var<workgroup> first_step: atomic<u32>;

fn reach() -> vec2i {
    return vec2(2, 1) * i32(parameters.reach);
}

// The indices of four samples of a thumbnail, from `first` on.
fn indices_from(first: vec2i) -> vec4i {
    let size = 2 * parameters.grid;
    return clamp(first.y, 0, size.y - 1) * size.x + clamp(first.x + vec4(0, 1, 2, 3), vec4(0), vec4(size.x - 1));
}

fn load(corner: vec2i, list: u32, index: u32) {
    if index < 16u {
        let at = indices_from(corner + vec2i(vec2(index % 2u * 4u, index / 2u)));
        region[index] = word_of(vec4i(vec4(thumbnail[at.x], thumbnail[at.y], thumbnail[at.z], thumbnail[at.w])));
    }
    for (var word = index; word < (2u * parameters.reach + 8u) * WINDOW_PITCH; word += INVOCATIONS) {
        let at = indices_from(corner - reach() + vec2i(vec2(word % WINDOW_PITCH * 4u, word / WINDOW_PITCH)));
        if list == 0u {
            window[word] = word_of(vec4i(vec4(past[at.x], past[at.y], past[at.z], past[at.w])));
        } else {
            window[word] = word_of(vec4i(vec4(future[at.x], future[at.y], future[at.z], future[at.w])));
        }
    }
}

// The sum of a word's samples, of their squares, and of their products with those of `other`.
fn moments(word: u32, other: u32) -> vec3i {
    return vec3i(vec3(dot4U8Packed(word, 0x01010101u), dot4U8Packed(word, word), dot4U8Packed(word, other)));
}

// The `moments` of the window's square `at` a step, against the region.
fn moments_at(at: vec2u) -> vec3i {
    let shift = 8u * (at.x % 4u);
    var sums = vec3(0);
    for (var row = 0u; row < 8u; row++) {
        let first = (at.y + row) * WINDOW_PITCH + at.x / 4u;
        let words = vec3(window[first], window[first + 1u], window[first + 2u]);
        let shifted = (words.xy >> vec2(shift)) + words.yz * ((0x80000000u >> shift) << 1u);
        sums += moments(shifted.x, region[2u * row]) + moments(shifted.y, region[2u * row + 1u]);
    }
    return sums;
}

fn variance(sum: i32, squares: i32) -> u32 {
    return u32(squares - sum * sum / 64);
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    load(8 * vec2i(group.xy), group.z, index);
    if index == 0u {
        atomicStore(&least_cost, 0xffffffffu);
        atomicStore(&first_step, 0xffffffffu);
    }
    workgroupBarrier();

    var own = vec3(0);
    for (var word = 0u; word < 16u; word++) {
        own += moments(region[word], 0u);
    }
    var best: Match;
    var best_cost = 0xffffffffu;
    var best_number = 0u;
    let steps = 2u * vec2u(reach());
    for (var number = index; number < steps.x * steps.y; number += INVOCATIONS) {
        let at = vec2(number & (steps.x - 1u), number >> firstTrailingBit(steps.x));
        let other = moments_at(at);
        let error = variance(own.x - other.x, own.y + other.y - 2 * other.z);
        let step = vec2i(at) - reach();
        let cost = error + (error / 64u + u32(COARSE_STEP_COST)) * u32(abs(step.x) + abs(step.y));
        if cost < best_cost {
            best = Match(
                vector_of(16 * step),
                error,
                variance(own.x, own.y),
                variance(other.x, other.y),
                vector_of(vec2(own.x, other.x)),
            );
            best_cost = cost;
            best_number = number;
        }
    }
    atomicMin(&least_cost, best_cost);
    workgroupBarrier();

    if best_cost == atomicLoad(&least_cost) {
        atomicMin(&first_step, best_number);
    }
    workgroupBarrier();

    if best_number == atomicLoad(&first_step) {
        let size = vec2u(regions());
        matches[(group.z * size.y + group.y) * size.x + group.x] = best;
    }
}
