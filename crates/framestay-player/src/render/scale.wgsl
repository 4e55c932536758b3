// Brings a picture to its place and size in the window.

struct Parameters {
    // Where its corner lies in the window, and how many of its pixels one of the window's spans.
    corner: vec2f,
    step: vec2f,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var picture: texture_2d<f32>;
@group(0) @binding(2) var blend: sampler;

fn source_of(at: vec4f) -> vec2f {
    return (at.xy - parameters.corner) * parameters.step;
}

fn pixel(at: vec2i) -> vec3f {
    return textureLoad(picture, clamp(at, vec2i(), vec2i(textureDimensions(picture)) - 1), 0).rgb;
}

fn catmull_rom(distance: f32) -> f32 {
    let x = min(abs(distance), 2.0);
    return select(((-0.5 * x + 2.5) * x - 4.0) * x + 2.0, (1.5 * x - 2.5) * x * x + 1.0, x < 1.0);
}

// Filters along `axis` around `middle`, on the row or column `line`. It widens to shrink, so that nothing aliases.
fn filtered(middle: f32, step: f32, axis: vec2i, line: vec2i) -> vec3f {
    let width = max(step, 1.0);
    var sum = vec4f();
    for (var tap = i32(ceil(middle - 0.5 - 2.0 * width)); f32(tap) < middle - 0.5 + 2.0 * width; tap++) {
        sum += vec4f(pixel(line + axis * tap), 1.0) * catmull_rom((f32(tap) + 0.5 - middle) / width);
    }
    return sum.rgb / sum.a;
}

@fragment
fn nearest(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return finish(pixel(vec2i(source_of(at))), at);
}

@fragment
fn bilinear(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let place = source_of(at) / vec2f(textureDimensions(picture));
    return finish(textureSampleLevel(picture, blend, place, 0.0).rgb, at);
}

// Into a texture with the window's columns and the picture's rows.
@fragment
fn across(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return vec4f(filtered(source_of(at).x, parameters.step.x, vec2i(1, 0), vec2i(0, i32(at.y))), 1.0);
}

// From that texture.
@fragment
fn down(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return finish(filtered(source_of(at).y, parameters.step.y, vec2i(0, 1), vec2i(i32(at.x), 0)), at);
}
