// From a picture's three planes of 16-bit words to a texture of R'G'B'. HLG becomes PQ on the way.

struct Parameters {
    to_rgb: mat4x4f,
    // In words of 32 bits. Only a band of each plane is bound, so its first row may lie before that.
    origins: vec3i,
    pitch: u32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage> luma: array<u32>;
@group(0) @binding(2) var<storage> blue: array<u32>;
@group(0) @binding(3) var<storage> red: array<u32>;

// ITU-R BT.2100, table 5, on the display of 1,000 nits that BT.2408 converts for.
fn hlg_to_nits(signal: vec3f) -> vec3f {
    let bright = (exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12.0;
    let scene = select(bright, signal * signal / 3.0, signal <= vec3f(0.5));
    let luminance = max(dot(scene, vec3f(0.2627, 0.6780, 0.0593)), TINY.x);
    return 1000.0 * scene * pow(luminance, 0.2);
}

fn signal_at(at: vec2u) -> vec3f {
    let places = parameters.origins + i32(at.y * parameters.pitch + at.x / 2u);
    let words = vec3u(luma[places.x], blue[places.y], red[places.z]);
    let samples = (words >> vec3u(at.x % 2u * 16u)) & vec3u(0xffffu);
    return saturate((parameters.to_rgb * vec4f(vec3f(samples), 1.0)).rgb);
}

@fragment
fn unpack(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return vec4f(signal_at(vec2u(at.xy)), 1.0);
}

@fragment
fn unpack_hlg(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return vec4f(nits_to_pq(hlg_to_nits(signal_at(vec2u(at.xy)))), 1.0);
}
