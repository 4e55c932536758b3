// From a picture's signal to the dithered value that a surface holds.

override IS_PQ: bool;
// One level of the surface, or zero if it has as many as the picture.
override LEVEL: f32;

fn finish(signal: vec3f, at: vec4f) -> vec4f {
    // The R2 sequence spreads its values almost as evenly as blue noise.
    let noise = (fract(dot(at.xy, vec2f(0.7548777, 0.5698403))) - 0.5) * LEVEL * 0.99;
    if IS_PQ {
        return vec4f(from_pq(saturate(signal)) + noise, 1.0);
    }
    return vec4f(from_srgb(saturate(signal)) + noise, 1.0);
}
