// Stands in for `matrices.wgsl`, so that the rest of that kernel can be tested on a software adapter. A matrix of
// inputs is only its place, and a lane holds the sums that it will finish.

alias Sums = mat2x4f;

fn load_pixels(at: i32) -> i32 {
    return at;
}

fn load_weights(at: i32) -> i32 {
    return at;
}

fn multiply_add(pixels: i32, factors: i32, sums: Sums) -> Sums {
    var result = sums;
    for (var step = 0; step < 32; step++) {
        let own = step / 4;
        let output = own / 4 * 8 + lane / 16 * 4 + own % 4;
        let inputs = tile[pixels + lane % 16 * PIXEL * STRIDE_ACROSS + step % 4];
        result[own / 4][own % 4] += dot(vec4f(inputs), vec4f(weights[factors + output * 4 + step % 4]));
    }
    return result;
}

fn wait_for_subgroup() {}

fn spill_sums(sums: Sums, at: i32) {
    spill[at + lane % 16 * SPILLED_PIXEL + lane / 16] = sums[0];
    spill[at + lane % 16 * SPILLED_PIXEL + lane / 16 + 2] = sums[1];
}

@compute @workgroup_size(SUBGROUPS * 32)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    subgroup = i32(thread / 32u);
    lane = i32(thread % 32u);
    convolve(vec3i(group));
}
