// Makes one plane of the target: transposes, dithers, rounds and packs what `subsample.wgsl` or `direct.wgsl` gives.
// An invocation makes one word, so that no two write the same.

struct Parameters {
    plane: Plane,
    across: Filter,
    down: Filter,
    // As in dither.rs.
    dither_spread: vec2u,
    // Where the picture lies in the plane, as `Span` in bars.rs says, and the value around it.
    corner: vec2u,
    extent: vec2u,
    first_eye: vec2u,
    gap: vec2u,
    black: u32,
    // The plane's first component, from 0 to 2.
    component: u32,
    input_pitch: u32,
    transposed: u32,
}

// The tile of noise has sides of two to this power.
const TILE_BITS = 6u;
// As in dither.rs.
const NO_DITHER = 64u;

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(2) var<storage> noise: array<f32>;
@group(1) @binding(0) var<storage, read_write> frame: array<u32>;

fn dither(component: u32, at: vec2u) -> f32 {
    let corner = ((dither_phase * 3u + component) * parameters.dither_spread) >> vec2u(32u - TILE_BITS);
    let place = (at + corner) & vec2u((1u << TILE_BITS) - 1u);
    return select(noise[(place.y << TILE_BITS) + place.x], 0.0, dither_phase == NO_DITHER);
}

fn make_sample(index: u32, y: u32) -> u32 {
    let plane = parameters.plane;
    let which = index & (plane.components - 1u);
    // Before the corner it wraps around, and so is past the extent too.
    let inside = vec2u(index >> (plane.components - 1u), y) - parameters.corner;
    let is_past_first_eye = inside >= parameters.first_eye;
    let upright = inside - select(vec2u(), parameters.gap, is_past_first_eye);
    if any(upright >= parameters.extent) || any(is_past_first_eye & (upright < parameters.first_eye)) {
        return parameters.black << plane.shift;
    }
    let at = select(upright, upright.yx, parameters.transposed != 0u);

    let value = sample_value(which, at) + dither(parameters.component + which, at);
    return u32(round(clamp(value, 0.0, f32(plane.top)))) << plane.shift;
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let plane = parameters.plane;
    let per_word = select(2u, 4u, plane.bits == 8u);
    let first = id.x * per_word;
    if first >= plane.samples || id.y >= plane.rows {
        return;
    }

    var word = 0u;
    for (var place = 0u; place < min(per_word, plane.samples - first); place++) {
        word |= make_sample(first + place, id.y) << (place * plane.bits);
    }
    frame[word_at(plane, first, id.y)] = word;
}
