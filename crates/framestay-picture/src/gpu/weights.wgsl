// Filter weights, as weights.rs lays them out. This file is put before each kernel.

// One table in `weights`: the first input of every output's run, then every output's first
// weight, then every second one, and so on. Neighbouring invocations read neighbouring words.
struct Filter {
    offset: u32,
    outputs: u32,
    taps: u32,
    inputs: u32,
}

@group(0) @binding(1) var<storage> weights: array<u32>;

fn first_input(table: Filter, output: u32) -> u32 {
    return weights[table.offset + output];
}

fn weight(table: Filter, output: u32, tap: u32) -> f32 {
    return bitcast<f32>(weights[table.offset + (tap + 1u) * table.outputs + output]);
}
