// Filter weights, as weights.rs lays them out. This file is put before the kernels that resample.

// One table in `weights`: the first input of every output's run, then every run's nearest taps, then
// every first weight, every second one, and so on. Neighbouring invocations read neighbouring words.
struct Filter {
    offset: u32,
    outputs: u32,
    taps: u32,
    // How far a result is pulled back into the range of its nearest inputs.
    anti_ringing: f32,
}

// Beyond any sample value.
const HUGE = 1e9;

@group(0) @binding(1) var<storage> weights: array<u32>;

fn first_input(table: Filter, output: u32) -> u32 {
    return weights[table.offset + output];
}

// The first of the taps under the kernel's main lobe, and their number.
fn nearest_taps(table: Filter, output: u32) -> vec2u {
    let packed = weights[table.offset + table.outputs + output];
    return vec2u(packed & 0xffffu, packed >> 16u);
}

// A tap before the first wraps around, and so is too large as well.
fn is_among(nearest: vec2u, tap: u32) -> bool {
    return tap - nearest.x < nearest.y;
}

fn weight(table: Filter, output: u32, tap: u32) -> f32 {
    return bitcast<f32>(weights[table.offset + (tap + 2u) * table.outputs + output]);
}
