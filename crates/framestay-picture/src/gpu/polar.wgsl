// Scales luma with a round kernel. The two filters hold squared distances in place of weights.

struct Parameters {
    plane: Plane,
    across: Filter,
    down: Filter,
    // The kernel as a polynomial, from the lowest power.
    profile: array<vec4f, 3>,
    // From the frame's values to the source's.
    scale: f32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(2) var<storage, read_write> scaled: array<f32>;
@group(1) @binding(0) var<storage> frame: array<u32>;

fn four_terms(terms: vec4f, x: vec3f, higher: vec3f) -> vec3f {
    return (((higher * x + terms.w) * x + terms.z) * x + terms.y) * x + terms.x;
}

fn weights_at(profile: array<vec4f, 3>, squared_distances: vec3f) -> vec3f {
    let x = 2.0 * squared_distances - 1.0;
    let inside = four_terms(profile[0], x, four_terms(profile[1], x, four_terms(profile[2], x, vec3f())));
    return select(vec3f(), inside, x < vec3f(1.0));
}

// Three neighbours lie in two words at most.
fn samples_at(plane: Plane, x: vec3u, y: u32) -> vec3f {
    let first = frame[word_at(plane, x.x, y)];
    let last = frame[word_at(plane, x.z, y)];
    let middle = select(last, first, word_at(plane, x.y, y) == word_at(plane, x.x, y));
    return vec3f(vec3(value_in(plane, first, x.x), value_in(plane, middle, x.y), value_in(plane, last, x.z)));
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let plane = parameters.plane;
    let across = parameters.across;
    let down = parameters.down;
    let profile = parameters.profile;
    if id.x >= across.outputs || id.y >= down.outputs {
        return;
    }

    let corner = vec2u(first_input(across, id.x), first_input(down, id.y));
    let nearest_across = nearest_taps(across, id.x);
    let nearest_down = nearest_taps(down, id.y);
    var sums = vec3f();
    var totals = vec3f();
    var lows = vec3f(HUGE);
    var highs = vec3f(-HUGE);

    // Three columns at a time, whose distances stay in registers. Any past the last are out of reach.
    for (var first = 0u; first < across.taps; first += 3u) {
        let wanted = first + vec3u(0, 1, 2);
        let taps = min(wanted, vec3u(across.taps - 1u));
        let stated = vec3f(weight(across, id.x, taps.x), weight(across, id.x, taps.y), weight(across, id.x, taps.z));
        let horizontal = select(vec3f(1.0), stated, taps == wanted);
        let are_near = taps - nearest_across.x < vec3u(nearest_across.y);
        let x = corner.x + taps;

        for (var row = 0u; row < down.taps; row++) {
            let values = samples_at(plane, x, corner.y + row);
            let shares = weights_at(profile, horizontal + weight(down, id.y, row));
            sums += values * shares;
            totals += shares;

            let bound = are_near & vec3(is_among(nearest_down, row));
            lows = select(lows, min(lows, values), bound);
            highs = select(highs, max(highs, values), bound);
        }
    }

    let result = dot(sums, vec3f(1.0)) / dot(totals, vec3f(1.0));
    let low = min(lows.x, min(lows.y, lows.z));
    let high = max(highs.x, max(highs.y, highs.z));
    let held = result + (clamp(result, low, high) - result) * across.anti_ringing;
    scaled[id.y * across.outputs + id.x] = held * parameters.scale;
}
