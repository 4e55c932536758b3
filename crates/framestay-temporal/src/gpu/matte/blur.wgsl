// A Gaussian blur of a grid along one axis. An invocation makes one cell.

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let cell = vec2i(id.xy);
    if any(cell >= this_step.mask_size) {
        return;
    }
    let reach = min(i32(3.0 * this_step.deviation), BLUR_REACH);
    var sum = vec4f();
    var weights = 0.0;
    for (var tap = -reach; tap <= reach; tap++) {
        let distance = f32(tap) / this_step.deviation;
        let weight = exp(-0.5 * distance * distance);
        sum += weight * cell_at(this_step.source_grid, cell + tap * this_step.direction);
        weights += weight;
    }
    store_cell(this_step.target_grid, cell, sum / weights);
}
