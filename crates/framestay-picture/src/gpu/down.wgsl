// Unpacks one plane of the source and filters it downwards. An invocation makes four neighbouring
// samples, so that it reads whole words. Interleaved chroma stays interleaved.

struct Parameters {
    plane: Plane,
    down: Filter,
    // From a stored word to its sample value.
    scale: f32,
    // Groups of four samples in a row.
    quads: u32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(2) var<storage, read_write> filtered: array<vec4f>;
@group(1) @binding(0) var<storage> frame: array<u32>;

fn unpack(quad: u32, y: u32) -> vec4f {
    let index = word_at(parameters.plane, 4u * quad, y);
    let word = frame[index];
    if parameters.plane.bits == 8u {
        return vec4f((vec4u(word) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(0xffu));
    }

    let next = frame[index + 1u];
    return vec4f(vec4u(word & 0xffffu, word >> 16u, next & 0xffffu, next >> 16u));
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let down = parameters.down;
    if id.x >= parameters.quads || id.y >= down.outputs {
        return;
    }

    let first = first_input(down, id.y);
    let nearest = nearest_taps(down, id.y);
    var sum = vec4f();
    var low = vec4f(HUGE);
    var high = -low;
    for (var tap = 0u; tap < down.taps; tap++) {
        let values = unpack(id.x, first + tap);
        sum += values * weight(down, id.y, tap);
        if is_among(nearest, tap) {
            low = min(low, values);
            high = max(high, values);
        }
    }

    sum += (clamp(sum, low, high) - sum) * down.anti_ringing;
    filtered[id.y * parameters.quads + id.x] = sum * parameters.scale;
}
