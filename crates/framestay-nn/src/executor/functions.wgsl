// What every kernel of the executor has: its bindings, and the functions that WGSL lacks.

@group(0) @binding(1) var<storage> numbers: array<vec4u>;

// One buffer under four names. No kernel reads what it writes, and with separate names a compiler knows it.
@group(0) @binding(3) var<storage, read_write> halves_in: array<Halves>;
@group(0) @binding(4) var<storage, read_write> halves_out: array<Halves>;
@group(0) @binding(5) var<storage, read_write> floats_in: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> floats_out: array<vec4f>;

// A value that would overflow half precision stays the largest there is.
fn saturated(value: vec4f) -> vec4f {
    return clamp(value, vec4f(-65504.0), vec4f(65504.0));
}

// The lane that the low bits of `channel` name. Indexing would send the vector through memory.
fn lane_of(value: vec4f, channel: i32) -> f32 {
    let pair = select(value.xy, value.zw, (channel & 2) != 0);
    return select(pair.x, pair.y, (channel & 1) != 0);
}

// A function, since WGSL refuses to compile a division by a constant zero.
fn divide(a: vec4f, b: vec4f) -> vec4f {
    return a / b;
}

fn leak(value: vec4f, slope: vec4f) -> vec4f {
    return select(value, value * slope, value < vec4f());
}

// WGSL's `pow` is undefined for a base of zero or less.
fn power(base: vec4f, exponent: vec4f) -> vec4f {
    let size = pow(max(abs(base), vec4f(1e-30)), exponent);
    return select(size, -size, (base < vec4f()) & (fract(exponent / 2.0) == vec4f(0.5)));
}

fn sigmoid(value: vec4f) -> vec4f {
    return 1.0 / (1.0 + exp(min(-value, vec4f(80.0))));
}

fn softplus(value: vec4f) -> vec4f {
    return max(value, vec4f()) + log(1.0 + exp(-abs(value)));
}

// Some drivers give NaN for large values.
fn bounded_tanh(value: vec4f) -> vec4f {
    return tanh(clamp(value, vec4f(-15.0), vec4f(15.0)));
}

// Abramowitz and Stegun, 7.1.26.
fn erf(value: vec4f) -> vec4f {
    let t = 1.0 / (1.0 + 0.3275911 * abs(value));
    let series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
    return sign(value) * (1.0 - series * exp(-value * value));
}

// The two pixels around a place on each axis, and their weights.
struct BilinearTaps {
    first: vec2i,
    second: vec2i,
    of_first: vec2f,
    of_second: vec2f,
}

fn bilinear_taps(place: vec2f, size: vec2i, repeats_edges: bool) -> BilinearTaps {
    let near = clamp(place, vec2f(-1.0), vec2f(size));
    let share = near - floor(near);
    let first = vec2i(floor(near));
    let counts_first = (vec2u(first) < vec2u(size)) | vec2(repeats_edges);
    let counts_second = (vec2u(first + 1) < vec2u(size)) | vec2(repeats_edges);
    return BilinearTaps(
        clamp(first, vec2i(), size - 1),
        clamp(first + 1, vec2i(), size - 1),
        select(vec2f(), 1.0 - share, counts_first),
        select(vec2f(), share, counts_second),
    );
}
