// Filters the three components across, and takes them to the target's colour. This file is put before
// `floats.wgsl` or `words.wgsl`, which say what becomes of them.

struct Parameters {
    luma: Filter,
    chroma: Filter,
    // With a table: from sample values to its coordinates. Without: the diagonal holds each
    // component's gain, and the last column its offset.
    matrix: mat4x4f,
    luma_rows: u32,
    chroma_rows: u32,
    // Floats from one row of the input to the next.
    luma_pitch: u32,
    chroma_pitch: u32,
    // 2 where Cb and Cr are interleaved and both bindings are one buffer, else 1.
    chroma_step: u32,
    // Nodes along each axis of the table; 0 where there is none.
    table_side: u32,
    // The largest coordinate that still has a node above it.
    table_limit: f32,
    // The first of the target's planes.
    @align(16) plane: Plane,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(2) var<storage> nodes: array<vec4f>;
@group(0) @binding(3) var<storage> luma_in: array<f32>;
@group(0) @binding(4) var<storage> blue_in: array<f32>;
@group(0) @binding(5) var<storage> red_in: array<f32>;

fn filter_luma(at: vec2u) -> f32 {
    let across = parameters.luma;
    let first = at.y * parameters.luma_pitch + first_input(across, at.x);
    let nearest = nearest_taps(across, at.x);
    var sum = 0.0;
    var low = HUGE;
    var high = -low;
    for (var tap = 0u; tap < across.taps; tap++) {
        let value = luma_in[first + tap];
        sum += value * weight(across, at.x, tap);
        if is_among(nearest, tap) {
            low = min(low, value);
            high = max(high, value);
        }
    }
    return sum + (clamp(sum, low, high) - sum) * across.anti_ringing;
}

fn filter_chroma(at: vec2u) -> vec2f {
    let across = parameters.chroma;
    let step = parameters.chroma_step;
    let first = at.y * parameters.chroma_pitch + first_input(across, at.x) * step;
    let nearest = nearest_taps(across, at.x);
    var sum = vec2f();
    var low = vec2f(HUGE);
    var high = -low;
    for (var tap = 0u; tap < across.taps; tap++) {
        let index = first + tap * step;
        let values = vec2f(blue_in[index], red_in[index + step - 1u]);
        sum += values * weight(across, at.x, tap);
        if is_among(nearest, tap) {
            low = min(low, values);
            high = max(high, values);
        }
    }
    return sum + (clamp(sum, low, high) - sum) * across.anti_ringing;
}

// Tetrahedral interpolation: from the cell's lowest corner to its highest, stepping first along
// the axis that the point lies furthest along.
fn look_up(samples: vec3f) -> vec3f {
    let side = parameters.table_side;
    let strides = vec3u(1u, side, side * side);
    let point = clamp((parameters.matrix * vec4f(samples, 1.0)).xyz, vec3f(), vec3f(parameters.table_limit));
    let part = fract(point);

    let most = max(part.r, max(part.g, part.b));
    let least = min(part.r, min(part.g, part.b));
    let middle = part.r + part.g + part.b - most - least;
    // Ties go opposite ways, so that the first and the last step are never along the same axis.
    let first = select(select(strides.b, strides.g, part.g == most), strides.r, part.r == most);
    let last = select(select(strides.r, strides.g, part.g == least), strides.b, part.b == least);

    let lowest = dot(vec3u(point), strides);
    let highest = lowest + strides.r + strides.g + strides.b;
    return nodes[lowest].xyz * (1.0 - most)
        + nodes[lowest + first].xyz * (most - middle)
        + nodes[highest - last].xyz * (middle - least)
        + nodes[highest].xyz * least;
}
