// Applies the fit to the picture at its full size. An invocation takes one sample of luma.

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let place = vec2i(id.xy);
    if any(place >= opacities().size) {
        return;
    }
    let mask = dot(between_cells(FITTED, place, opacities().size), vec4f(color_at(place), 1.0));
    heap[address(opacities(), place)] = smoothstep(CLEAR, 1.0 - CLEAR, mask);
}
