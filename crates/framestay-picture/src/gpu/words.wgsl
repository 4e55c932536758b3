// Rounds what `across.wgsl` gives straight into a target of three like planes, where `pack.wgsl` would have nothing
// else to do. An invocation makes one word of each.

@group(1) @binding(0) var<storage, read_write> frame: array<u32>;

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let plane = parameters.plane;
    let per_word = 32u / plane.bits;
    let first = id.x * per_word;
    if first >= plane.samples || id.y >= plane.rows {
        return;
    }

    var words = vec3u();
    for (var place = 0u; place < min(per_word, plane.samples - first); place++) {
        let at = vec2u(first + place, id.y);
        let pixel = look_up(vec3f(filter_luma(at), filter_chroma(at)));
        words |= vec3u(round(clamp(pixel, vec3f(), vec3f(f32(plane.top))))) << vec3u(place * plane.bits + plane.shift);
    }
    for (var component = 0u; component < 3u; component++) {
        frame[word_at(plane, first, id.y + component * plane.rows)] = words[component];
    }
}
