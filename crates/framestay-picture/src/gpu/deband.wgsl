// Debands one plane, as ../deband.rs describes. An invocation makes a word of two samples.

struct Parameters {
    input: Plane,
    output: Plane,
    threshold: u32,
    // From a sample value to 16 bits.
    gain: f32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage> spiral: array<vec2i>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;
@group(1) @binding(0) var<storage> frame: array<u32>;

// The sample of the same component as `at` that lies `offset` from it, or the nearest to that.
fn sample(at: vec2u, offset: vec2i) -> i32 {
    let plane = parameters.input;
    let spacing = plane.components - 1u;
    let last = vec2i(vec2u(plane.samples >> spacing, plane.rows)) - 1;
    let place = vec2u(clamp(vec2i(vec2u(at.x >> spacing, at.y)) + offset, vec2i(), last));

    let x = (place.x << spacing) + (at.x & spacing);
    return i32(value_in(plane, frame[word_at(plane, x, place.y)], x));
}

fn smooth_sample(at: vec2u) -> u32 {
    let middle = sample(at, vec2i());
    var sum = 0;
    var count = 1.0;
    for (var pair = 0u; pair < arrayLength(&spiral); pair++) {
        let differences = vec2i(sample(at, spiral[pair]), sample(at, -spiral[pair])) - middle;
        if any(abs(differences) > vec2i(i32(parameters.threshold))) {
            break;
        }
        sum += differences.x + differences.y;
        count += 2.0;
    }
    return u32(round(min((f32(middle) + f32(sum) / count) * parameters.gain, 65535.0)));
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let plane = parameters.output;
    let first = vec2u(2u * id.x, id.y);
    if first.x < plane.samples && id.y < plane.rows {
        let second = vec2u(min(first.x + 1u, plane.samples - 1u), id.y);
        result[word_at(plane, first.x, id.y)] = smooth_sample(first) | smooth_sample(second) << 16u;
    }
}
