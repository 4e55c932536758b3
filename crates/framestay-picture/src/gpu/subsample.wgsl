// Gives `pack.wgsl` the planes that `across.wgsl` has made. Chroma is subsampled, and luma is taken as it is.

@group(0) @binding(3) var<storage> first_in: array<f32>;
@group(0) @binding(4) var<storage> second_in: array<f32>;
@group(1) @binding(1) var<uniform> dither_phase: u32;

fn load(which: u32, index: u32) -> f32 {
    if which == 0u {
        return first_in[index];
    }
    return second_in[index];
}

fn sample_value(which: u32, at: vec2u) -> f32 {
    let pitch = parameters.input_pitch;
    if parameters.component == 0u {
        return first_in[at.y * pitch + at.x];
    }

    let across = parameters.across;
    let down = parameters.down;
    let corner = first_input(down, at.y) * pitch + first_input(across, at.x);
    var sum = 0.0;
    for (var y = 0u; y < down.taps; y++) {
        var row = 0.0;
        for (var x = 0u; x < across.taps; x++) {
            row += load(which, corner + y * pitch + x) * weight(across, at.x, x);
        }
        sum += row * weight(down, at.y, y);
    }
    return sum;
}
