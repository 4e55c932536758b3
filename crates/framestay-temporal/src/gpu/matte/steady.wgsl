// Averages the mask with the earlier ones, where the picture has not changed since. An invocation takes one cell.

fn likeness(earlier: u32, cell: vec2i) -> f32 {
    var squares = 0.0;
    for (var index = 0; index < 25; index++) {
        let near = cell + STEADY_SPREAD * (vec2i(index % 5, index / 5) - 2);
        let change = cell_at(earlier, near).xyz - cell_at(moment.pairs[0].x, near).xyz;
        squares += dot(change, change);
    }
    return exp(-squares / (25.0 * 2.0 * STEADY_CHANGE * STEADY_CHANGE));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let cell = vec2i(id.xy);
    if any(cell >= this_step.mask_size) {
        return;
    }
    let own = cell_at(moment.pairs[0].x, cell);
    var sum = own.w;
    var weights = 1.0;
    for (var back = 1u; back < moment.count; back++) {
        let weight = likeness(moment.pairs[back].x, cell);
        sum += weight * cell_at(moment.pairs[back].x, cell).w;
        weights += weight;
    }
    let mask = sum / weights;
    store_cell(STEADIED, cell, vec4f(own.xyz, mask));
    let weight = max(1.0 - mask / CLEAR, SUBJECT_IN_BLUR);
    store_cell(BACKGROUND, cell, vec4f(own.xyz, 1.0) * weight);
}
