// Triangles of controls and subtitles. Their colours are sRGB, multiplied by their opacity.

// The window's size in points, in its first two parts.
@group(0) @binding(0) var<uniform> window: vec4f;
@group(0) @binding(1) var image: texture_2d<f32>;
@group(0) @binding(2) var blend: sampler;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) place: vec2f,
    @location(1) color: vec4f,
}

@vertex
fn vertex(@location(0) position: vec2f, @location(1) place: vec2f, @location(2) color: vec4f) -> Corner {
    return Corner(vec4f((position / window.xy * 2.0 - 1.0) * vec2f(1.0, -1.0), 0.0, 1.0), place, color);
}

@fragment
fn paint(corner: Corner) -> @location(0) vec4f {
    let color = corner.color * textureSampleLevel(image, blend, corner.place, 0.0);
    if ENCODING == SRGB {
        return color;
    }
    return vec4f(from_srgb(saturate(color.rgb / max(color.a, 1e-6))) * color.a, color.a);
}
