// Makes HDR10 of Dolby Vision profile 5, as ../reshape.rs describes. An invocation makes two pixels: a word of each of
// the result's three planes.

struct Parameters {
    // Those that hold Y', Cb and Cr. The last two may be the same.
    planes: array<Plane, 3>,
    // The result's first plane. The others follow it.
    output: Plane,
    to_samples: array<vec4f, 3>,
    // From a pixel's place to its place among the chroma samples.
    chroma_step: vec2f,
    chroma_start: vec2f,
    // From a sample value to the curves' input.
    gain: f32,
}

const TERMS = 7u;

struct Piece {
    // The lowest input that it is for.
    start: f32,
    // The order of its regression, or 0 for a polynomial, whose two factors come first.
    order: u32,
    constant_term: f32,
    factors: array<f32, 3 * TERMS>,
}

struct Curve {
    low: f32,
    high: f32,
    count: u32,
    padding: u32,
    pieces: array<Piece, 8>,
}

struct Reshaping {
    to_signals: array<vec4f, 3>,
    to_rgb: array<vec4f, 3>,
    curves: array<Curve, 3>,
}

// The steps of each table of PQ, and where the two begin.
const PQ_STEPS = 4096u;
const TO_LIGHT = 0u;
const TO_SIGNAL = PQ_STEPS + 2u;

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage> pq_tables: array<f32>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;
@group(1) @binding(0) var<storage> frame: array<u32>;
@group(1) @binding(1) var<storage> reshaping: Reshaping;

fn sample(plane: Plane, at: vec2u, component: u32) -> f32 {
    let x = at.x * plane.components + min(component, plane.components - 1u);
    return f32(value_in(plane, frame[word_at(plane, x, at.y)], x));
}

fn chroma(at: vec2u) -> vec2f {
    return vec2f(sample(parameters.planes[1], at, 0u), sample(parameters.planes[2], at, 1u));
}

// A pixel's three components, each within its curve's domain.
fn load(at: vec2u) -> vec3f {
    let plane = parameters.planes[1];
    let place = max(vec2f(at) * parameters.chroma_step + parameters.chroma_start, vec2f());
    let first = vec2u(place);
    let second = min(first + 1u, vec2u(plane.samples / plane.components, plane.rows) - 1u);
    let share = fract(place);
    let above = mix(chroma(first), chroma(vec2u(second.x, first.y)), share.x);
    let below = mix(chroma(vec2u(first.x, second.y)), chroma(second), share.x);

    let pixel = vec3f(sample(parameters.planes[0], at, 0u), mix(above, below, share.y));
    let low = vec3f(reshaping.curves[0].low, reshaping.curves[1].low, reshaping.curves[2].low);
    let high = vec3f(reshaping.curves[0].high, reshaping.curves[1].high, reshaping.curves[2].high);
    return clamp(pixel * parameters.gain, low, high);
}

fn follow(component: u32, pixel: vec3f) -> f32 {
    let curve = &reshaping.curves[component];
    let own = pixel[component];
    let count = (*curve).count;
    var reached = 0u;
    for (var index = 1u; index < count; index++) {
        reached += u32(own >= (*curve).pieces[index].start);
    }

    let piece = &(*curve).pieces[reached];
    var sum = (*piece).constant_term;
    if (*piece).order == 0u {
        return sum + own * ((*piece).factors[0] + own * (*piece).factors[1]);
    }
    // The factors of orders that a piece lacks are zero.
    let pairs = pixel.xxy * pixel.yzz;
    var terms = array(pixel.x, pixel.y, pixel.z, pairs.x, pairs.y, pairs.z, pairs.x * pixel.z);
    for (var index = 0u; index < TERMS; index++) {
        let term = terms[index];
        let higher = (*piece).factors[TERMS + index] + term * (*piece).factors[2u * TERMS + index];
        sum += term * ((*piece).factors[index] + term * higher);
    }
    return sum;
}

fn multiply(rows: array<vec4f, 3>, values: vec3f) -> vec3f {
    let point = vec4f(values, 1.0);
    return vec3f(dot(rows[0], point), dot(rows[1], point), dot(rows[2], point));
}

// Sends values from 0 to 1 through the table that begins at `start`.
fn look_up(start: u32, values: vec3f) -> vec3f {
    let places = values * f32(PQ_STEPS);
    let at = start + vec3u(places);
    let low = vec3f(pq_tables[at.x], pq_tables[at.y], pq_tables[at.z]);
    let high = vec3f(pq_tables[at.x + 1u], pq_tables[at.y + 1u], pq_tables[at.z + 1u]);
    return low + (high - low) * fract(places);
}

fn reshape(at: vec2u) -> vec3u {
    let pixel = load(at);
    let shaped = saturate(vec3f(follow(0u, pixel), follow(1u, pixel), follow(2u, pixel)));
    let light = look_up(TO_LIGHT, saturate(multiply(reshaping.to_signals, shaped)));
    let rgb = look_up(TO_SIGNAL, sqrt(sqrt(saturate(multiply(reshaping.to_rgb, light)))));
    return vec3u(round(multiply(parameters.to_samples, rgb)));
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let plane = parameters.output;
    let first = vec2u(2u * id.x, id.y);
    if first.x >= plane.samples || id.y >= plane.rows {
        return;
    }

    let second = vec2u(min(first.x + 1u, plane.samples - 1u), id.y);
    let words = reshape(first) | reshape(second) << vec3u(16u);
    for (var component = 0u; component < 3u; component++) {
        result[word_at(plane, first.x, id.y + component * plane.rows)] = words[component];
    }
}
