// Scales luma with a round kernel. The two filters hold squared distances in place of weights.

struct Parameters {
    plane: Plane,
    across: Filter,
    down: Filter,
    // From the frame's values to the source's.
    scale: f32,
    // The squared distance at which the kernel ends.
    last_step: f32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(2) var<storage> profile: array<f32>;
@group(0) @binding(3) var<storage, read_write> scaled: array<f32>;
@group(1) @binding(0) var<storage> frame: array<u32>;

fn weight_at(squared_distance: f32) -> f32 {
    let place = min(squared_distance, parameters.last_step);
    let step = u32(place);
    return mix(profile[step], profile[step + 1u], fract(place));
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let plane = parameters.plane;
    let across = parameters.across;
    let down = parameters.down;
    if id.x >= across.outputs || id.y >= down.outputs {
        return;
    }

    let corner = vec2u(first_input(across, id.x), first_input(down, id.y));
    let nearest_across = nearest_taps(across, id.x);
    let nearest_down = nearest_taps(down, id.y);
    var sum = 0.0;
    var total = 0.0;
    var low = HUGE;
    var high = -HUGE;

    for (var row = 0u; row < down.taps; row++) {
        let vertical = weight(down, id.y, row);
        for (var column = 0u; column < across.taps; column++) {
            let x = corner.x + column;
            let value = f32(value_in(plane, frame[word_at(plane, x, corner.y + row)], x));
            let share = weight_at(weight(across, id.x, column) + vertical);
            sum += value * share;
            total += share;
            if is_among(nearest_down, row) && is_among(nearest_across, column) {
                low = min(low, value);
                high = max(high, value);
            }
        }
    }

    let result = sum / total;
    let held = result + (clamp(result, low, high) - result) * across.anti_ringing;
    scaled[id.y * across.outputs + id.x] = held * parameters.scale;
}
