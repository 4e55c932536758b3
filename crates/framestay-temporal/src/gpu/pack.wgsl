// From floats to a frame's words. An invocation makes one word of one plane.

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let plane = plan.components[id.z];
    let per_word = 32u / plan.bits;
    let first = id.x * per_word;
    if any(vec2i(vec2u(first / plane.step, id.y)) >= plane.image.size) {
        return;
    }

    var word = 0u;
    for (var index = 0u; index < per_word; index++) {
        // Cb and Cr may take turns.
        let image = plan.components[id.z + (first + index) % plane.step].image;
        let value = at(within(moment.picture, image), vec2i(vec2u((first + index) / plane.step, id.y)));
        word |= u32(clamp(value * plan.unit, 0.0, plan.top) + 0.5) << (index * plan.bits + plan.shift);
    }
    frame[plane.row + id.y * plane.pitch + id.x] = word;
}
