// Finds the linear function of colour that best gives the mask around a cell. An invocation takes one.

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let cell = vec2i(id.xy);
    if any(cell >= this_step.mask_size) {
        return;
    }
    // Sums are of differences from the cell's own values, which keeps their precision.
    let own = cell_at(STEADIED, cell);
    let side = 2 * FIT_REACH + 1;
    let share = 1.0 / f32(side * side);
    var mean = vec4f();
    var products = mat3x4f();
    for (var index = 0; index < side * side; index++) {
        let value = cell_at(STEADIED, cell + vec2i(index % side, index / side) - FIT_REACH) - own;
        mean += share * value;
        products += share * mat3x4f(value.x * value, value.y * value, value.z * value);
    }
    let luma = products[0] - mean.x * mean + vec4f(FIT_VARIANCE, 0.0, 0.0, 0.0);
    let cb = products[1] - mean.y * mean + vec4f(0.0, FIT_VARIANCE, 0.0, 0.0);
    let cr = products[2] - mean.z * mean + vec4f(0.0, 0.0, FIT_VARIANCE, 0.0);

    // Cramer's rule.
    let adjugate = mat3x3f(cross(cb.xyz, cr.xyz), cross(cr.xyz, luma.xyz), cross(luma.xyz, cb.xyz));
    let factors = adjugate * vec3f(luma.w, cb.w, cr.w) / dot(luma.xyz, adjugate[0]);
    let middle = own + mean;
    store_cell(FITTED, cell, vec4f(factors, middle.w - dot(factors, middle.xyz)));
}
