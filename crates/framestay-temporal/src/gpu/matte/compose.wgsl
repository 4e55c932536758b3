// Lays the subject over a background. That is the picture which the first pair leads to, or without pairs the blur. An
// invocation makes one sample.

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let component = plan.components[id.z];
    let place = vec2i(id.xy);
    if any(place >= component.image.size) {
        return;
    }
    var behind = at(within(moment.pairs[0].y, component.image), place);
    if moment.count == 0u {
        let blurred = between_cells(BACKGROUND, place, component.image.size);
        behind = blurred[id.z] / blurred.w;
    }
    let corner = place * component.subsampling;
    let opacity = (at(opacities(), corner) + at(opacities(), corner + component.subsampling - 1)) / 2.0;
    heap[address(within(plan.result, component.image), place)] = mix(behind, at(component.image, place), opacity);
}
