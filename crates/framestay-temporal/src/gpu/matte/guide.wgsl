// Stores each cell's mean colour, with the model's mask from the frame. An invocation takes one cell.

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let cell = vec2i(id.xy);
    if any(cell >= this_step.mask_size) {
        return;
    }
    let scale = vec2f(plan.levels[0].size) / vec2f(this_step.mask_size);
    var sum = vec3f();
    for (var index = 0; index < GUIDE_SAMPLES * GUIDE_SAMPLES; index++) {
        let inside = (vec2f(vec2i(index % GUIDE_SAMPLES, index / GUIDE_SAMPLES)) + 0.5) / f32(GUIDE_SAMPLES);
        sum += color_at(vec2i((vec2f(cell) + inside) * scale));
    }
    let mask = unpack2x16unorm(frame[id.y * this_step.pitch + id.x / 2u])[id.x % 2u];
    store_cell(moment.pairs[0].x, cell, vec4f(sum / f32(GUIDE_SAMPLES * GUIDE_SAMPLES), mask));
}
