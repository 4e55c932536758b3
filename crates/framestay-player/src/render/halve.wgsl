// Makes a mip level of the one above it.

@group(0) @binding(0) var above: texture_2d<f32>;
@group(0) @binding(1) var blend: sampler;

@fragment
fn halve(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return textureSampleLevel(above, blend, at.xy / vec2f(textureDimensions(above) / 2u), 0.0);
}
