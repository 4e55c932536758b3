// From opacities to the first plane of a frame of transparency. An invocation makes one word.

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let place = vec2i(id.xy) * vec2i(2, 1);
    if all(place < opacities().size) {
        let pair = vec2f(at(opacities(), place), at(opacities(), place + vec2i(1, 0)));
        frame[id.y * this_step.pitch + id.x] = pack2x16unorm(pair);
    }
}
