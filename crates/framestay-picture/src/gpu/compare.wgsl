// Compares a frame's first field with the second fields around it, as in ../cadence.rs. An invocation
// takes one block of luma.

struct Parameters {
    plane: Plane,
    // The bits that a sample has beyond eight.
    extra_bits: u32,
    block: u32,
    block_shift: u32,
    error_limit: i32,
    comb_depth: i32,
}

struct Comparison {
    mismatch: array<atomic<u32>, 3>,
    combed: array<atomic<u32>, 3>,
    change: atomic<u32>,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read_write> comparisons: array<Comparison>;
@group(1) @binding(0) var<storage> previous: array<u32>;
@group(1) @binding(1) var<storage> current: array<u32>;
@group(1) @binding(2) var<storage> next: array<u32>;
// That of the second field.
@group(1) @binding(3) var<uniform> first_row: u32;
@group(1) @binding(4) var<uniform> index_in_cycle: u32;

// The previous, the current and the next frame's sample, cut to 8 bits.
fn samples(x: u32, y: u32, down: i32) -> vec3i {
    let plane = parameters.plane;
    let at = word_at(plane, x, row_near(plane, y, down));
    let values = vec3u(value_in(plane, previous[at], x), value_in(plane, current[at], x), value_in(plane, next[at], x));
    return vec3i(values >> vec3u(parameters.extra_bits));
}

fn error(difference: vec3i) -> vec3u {
    return vec3u(min(difference * difference, vec3i(parameters.error_limit)));
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let corner = id.xy * parameters.block;
    let end = min(corner + parameters.block, vec2u(parameters.plane.samples, parameters.plane.rows));
    if any(corner >= end) {
        return;
    }

    var mismatch = vec3u();
    var combed = vec3u();
    var change = 0u;
    for (var y = corner.y + first_row; y < end.y; y += 2u) {
        for (var x = corner.x; x < end.x; x++) {
            let above = samples(x, y, -1);
            let up = above.y;
            let down = samples(x, y, 1).y;
            let middle = samples(x, y, 0);
            change += error(above - up).x;
            mismatch += error(max(max(middle - max(up, down), min(up, down) - middle), vec3i()));

            let upper = samples(x, y, -2) - up;
            let lower = samples(x, y, 2) - down;
            let least = min(min(upper, lower), middle - max(up, down));
            let most = max(max(upper, lower), middle - min(up, down));
            combed += vec3u(max(least, -most) > vec3i(parameters.comb_depth));
        }
    }

    let comparison = &comparisons[index_in_cycle];
    for (var frame = 0; frame < 3; frame++) {
        atomicAdd(&comparison.mismatch[frame], mismatch[frame] >> parameters.block_shift);
        atomicMax(&comparison.combed[frame], combed[frame]);
    }
    atomicAdd(&comparison.change, change >> parameters.block_shift);
}
