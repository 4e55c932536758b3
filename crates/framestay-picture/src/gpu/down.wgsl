// Unpacks one plane of the source and filters it downwards. An invocation makes four neighbouring
// samples, so that it reads whole words. Interleaved chroma stays interleaved.

struct Parameters {
    down: Filter,
    // The plane's place in the frame, in words.
    offset: u32,
    pitch: u32,
    sample_bytes: u32,
    // From a stored word to its sample value.
    scale: f32,
    // Groups of four samples in a row.
    quads: u32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(2) var<storage, read_write> filtered: array<vec4f>;
@group(1) @binding(0) var<storage> frame: array<u32>;

fn unpack(quad: u32, y: u32) -> vec4f {
    let index = parameters.offset + y * parameters.pitch + quad * parameters.sample_bytes;
    let word = frame[index];
    if parameters.sample_bytes == 1u {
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
    var sum = vec4f();
    for (var tap = 0u; tap < down.taps; tap++) {
        sum += unpack(id.x, first + tap) * weight(down, id.y, tap);
    }
    filtered[id.y * parameters.quads + id.x] = sum * parameters.scale;
}
