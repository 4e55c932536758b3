// From a frame's words to floats. An invocation takes one sample of one component.

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let component = plan.components[id.z];
    let place = vec2i(id.xy);
    if any(place >= component.image.size) {
        return;
    }
    let bit = (component.first + id.x * component.step) * plan.bits;
    let word = frame[component.row + id.y * component.pitch + bit / 32u];
    let stored = extractBits(word, bit % 32u, plan.bits) >> plan.shift;
    heap[address(within(moment.picture, component.image), place)] = f32(stored) / plan.unit;
}
