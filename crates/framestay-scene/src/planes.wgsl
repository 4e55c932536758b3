// From linear light to a frame's 16-bit planes of green, blue and red.

struct Encoding {
    primaries: mat3x3f,
    // In words: from row to row, and from plane to plane.
    pitch: u32,
    plane: u32,
    // The nits of a light of 1 in PQ. It is 0 for SDR.
    white: f32,
}

// As a uniform it would make lavapipe 22.3 leak a copy of this kernel in each frame.
@group(0) @binding(0) var<storage> encoding: Encoding;
@group(0) @binding(1) var light: texture_2d<f32>;
@group(0) @binding(2) var<storage, read_write> planes: array<u32>;

fn signal(pixel: vec2u) -> vec3f {
    let place = min(pixel, textureDimensions(light) - 1u);
    // A power of zero is not defined on every GPU.
    let linear = max(encoding.primaries * textureLoad(light, place, 0).rgb, vec3f(1e-12));
    if encoding.white == 0.0 {
        // ITU-R BT.1886, with a black of 0.
        return pow(linear, vec3f(1.0 / 2.4));
    }
    // ITU-R BT.2100, table 4.
    let power = pow(linear * (encoding.white / 10000.0), vec3f(0.1593017578125));
    return pow((0.8359375 + 18.8515625 * power) / (1.0 + 18.6875 * power), vec3f(78.84375));
}

// A word holds two pixels.
@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) word: vec3u) {
    let pixel = word.xy * vec2u(2u, 1u);
    if any(pixel >= textureDimensions(light)) {
        return;
    }
    let left = signal(pixel).gbr;
    let right = signal(pixel + vec2u(1u, 0u)).gbr;
    for (var plane = 0u; plane < 3u; plane++) {
        let index = plane * encoding.plane + word.y * encoding.pitch + word.x;
        planes[index] = pack2x16unorm(vec2f(left[plane], right[plane]));
    }
}
