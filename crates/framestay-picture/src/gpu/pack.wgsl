// Makes one plane of the target: subsamples, transposes, dithers, rounds and packs.
// An invocation makes one word, so that no two write the same.

struct Parameters {
    across: Filter,
    down: Filter,
    // The plane's place in the frame, in words.
    offset: u32,
    pitch: u32,
    // Samples in a row, Cb and Cr counted apart.
    samples: u32,
    rows: u32,
    // The plane's first component (0 to 2), and how many it interleaves.
    component: u32,
    components: u32,
    sample_bits: u32,
    shift: u32,
    top: f32,
    transposed: u32,
    // As in dither.rs.
    dither_step: vec2u,
    dither_scale: f32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(2) var<storage> first_in: array<f32>;
@group(0) @binding(3) var<storage> second_in: array<f32>;
@group(1) @binding(0) var<storage, read_write> frame: array<u32>;
// One for each component.
@group(1) @binding(1) var<uniform> dither_seeds: vec4u;

fn load(which: u32, index: u32) -> f32 {
    if which == 0u {
        return first_in[index];
    }
    return second_in[index];
}

fn subsample(which: u32, at: vec2u) -> f32 {
    let across = parameters.across;
    let down = parameters.down;
    let corner = first_input(down, at.y) * across.inputs + first_input(across, at.x);

    var sum = 0.0;
    for (var y = 0u; y < down.taps; y++) {
        var row = 0.0;
        for (var x = 0u; x < across.taps; x++) {
            row += load(which, corner + y * across.inputs + x) * weight(across, at.x, x);
        }
        sum += row * weight(down, at.y, y);
    }
    return sum;
}

fn make_sample(index: u32, y: u32) -> u32 {
    let which = index & (parameters.components - 1u);
    let upright = vec2u(index >> (parameters.components - 1u), y);
    let at = select(upright, upright.yx, parameters.transposed != 0u);

    let sequence = dither_seeds[parameters.component + which] + dot(at, parameters.dither_step);
    let noise = f32(bitcast<i32>(sequence)) * parameters.dither_scale;
    return u32(round(clamp(subsample(which, at) + noise, 0.0, parameters.top))) << parameters.shift;
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let per_word = 32u / parameters.sample_bits;
    let first = id.x * per_word;
    if first >= parameters.samples || id.y >= parameters.rows {
        return;
    }

    var word = 0u;
    for (var place = 0u; place < min(per_word, parameters.samples - first); place++) {
        word |= make_sample(first + place, id.y) << (place * parameters.sample_bits);
    }
    frame[parameters.offset + id.y * parameters.pitch + id.x] = word;
}
