// Lays one block of an overlay on a plane, as ../stamp.rs does. An invocation changes one word.

struct Parameters {
    plane: Plane,
    // In samples and rows.
    corner: vec2u,
    size: vec2u,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage> inks: array<u32>;
@group(1) @binding(0) var<storage, read_write> frame: array<u32>;

const WHOLE = 0xffffu;

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let plane = parameters.plane;
    let in_word = 32u / plane.bits;
    let first = vec2u(id.x * in_word, id.y);
    if any(first >= parameters.size) {
        return;
    }

    let place = parameters.corner + first;
    let address = word_at(plane, place.x, place.y);
    let below = frame[address];
    var word = 0u;
    for (var index = 0u; index < in_word; index++) {
        let ink = inks[first.y * parameters.size.x + first.x + index];
        let kept = value_in(plane, below, place.x + index) * (WHOLE - (ink >> 16u));
        let sum = kept + (ink & WHOLE) * plane.top + WHOLE / 2u;
        word |= min(sum / WHOLE, plane.top) << (index * plane.bits + plane.shift);
    }
    frame[address] = word;
}
