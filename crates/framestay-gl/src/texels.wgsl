// Between three planes of 16 bits, of green, blue and red, and texels with ten bits of each. An invocation takes the two
// pixels that share a word of each plane. Lengths are in words.

struct Parameters {
    size: vec2u,
    plane_pitch: u32,
    texel_pitch: u32,
}

const OPAQUE = 3u << 30u;

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage> input: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;

// The words that hold a pair's red, green and blue.
fn plane_words(pair: vec2u) -> vec3u {
    return (vec3u(2u, 0u, 1u) * parameters.size.y + pair.y) * parameters.plane_pitch + pair.x;
}

fn first_texel(pair: vec2u) -> u32 {
    return pair.y * parameters.texel_pitch + 2u * pair.x;
}

fn is_outside(pair: vec2u) -> bool {
    return 2u * pair.x >= parameters.size.x || pair.y >= parameters.size.y;
}

fn to_texel(samples: vec3u) -> u32 {
    let narrow = (samples * 1023u + 32767u) / 65535u;
    return narrow.r | (narrow.g << 10u) | (narrow.b << 20u) | OPAQUE;
}

fn to_samples(texel: u32) -> vec3u {
    let narrow = vec3u(texel, texel >> 10u, texel >> 20u) & vec3u(1023u);
    return (narrow * 65535u + 511u) / 1023u;
}

// The second pixel of an odd width's last pair lies in the padding of both.
fn pack(pair: vec2u) {
    let at = plane_words(pair);
    let words = vec3u(input[at.r], input[at.g], input[at.b]);
    output[first_texel(pair)] = to_texel(words & vec3u(0xffffu));
    output[first_texel(pair) + 1u] = to_texel(words >> vec3u(16u));
}

fn unpack(pair: vec2u) {
    let words = to_samples(input[first_texel(pair)]) | (to_samples(input[first_texel(pair) + 1u]) << vec3u(16u));
    let at = plane_words(pair);
    output[at.r] = words.r;
    output[at.g] = words.g;
    output[at.b] = words.b;
}

// `PACKS` is put before this file.
@compute @workgroup_size(64, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if is_outside(id.xy) {
        return;
    }
    if PACKS {
        pack(id.xy);
    } else {
        unpack(id.xy);
    }
}
