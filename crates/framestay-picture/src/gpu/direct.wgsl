// Gives `pack.wgsl` its samples straight from the source, where the filters are short and there is no colour table.
// The sums are those of `down.wgsl` and `across.wgsl`, without the two trips through memory.

// Where one component lies, and how its values become the target's.
struct Component {
    plane: Plane,
    // Its place among the plane's components.
    place: u32,
    // From a sample of the frame that is read to a value of the source.
    scale: f32,
    gain: f32,
    offset: f32,
}

@group(0) @binding(3) var<storage> components: array<Component>;
@group(1) @binding(1) var<storage> source: array<u32>;
@group(1) @binding(2) var<uniform> dither_phase: u32;

fn filter_down(plane: Plane, x: u32, y: u32) -> f32 {
    let down = parameters.down;
    let first = first_input(down, y);
    let nearest = nearest_taps(down, y);
    var sum = Sum(0.0, HUGE, -HUGE);
    for (var tap = 0u; tap < down.taps; tap++) {
        let value = f32(value_in(plane, source[word_at(plane, x, first + tap)], x));
        sum = with_tap(sum, value, weight(down, y, tap), is_among(nearest, tap));
    }
    return held_back(sum, down);
}

fn sample_value(which: u32, at: vec2u) -> f32 {
    let own = components[parameters.component + which];
    let across = parameters.across;
    let first = first_input(across, at.x);
    let nearest = nearest_taps(across, at.x);
    var sum = Sum(0.0, HUGE, -HUGE);
    for (var tap = 0u; tap < across.taps; tap++) {
        let value = filter_down(own.plane, (first + tap) * own.plane.components + own.place, at.y);
        sum = with_tap(sum, value, weight(across, at.x, tap), is_among(nearest, tap));
    }
    return held_back(sum, across) * own.scale * own.gain + own.offset;
}

// A filter's result so far, and the range of its nearest inputs.
struct Sum {
    value: f32,
    low: f32,
    high: f32,
}

fn with_tap(sum: Sum, value: f32, share: f32, is_near: bool) -> Sum {
    let range = select(vec2f(sum.low, sum.high), vec2f(min(sum.low, value), max(sum.high, value)), is_near);
    return Sum(sum.value + value * share, range.x, range.y);
}

fn held_back(sum: Sum, table: Filter) -> f32 {
    return sum.value + (clamp(sum.value, sum.low, sum.high) - sum.value) * table.anti_ringing;
}
