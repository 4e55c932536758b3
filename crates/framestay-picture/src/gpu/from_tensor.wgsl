// Makes planes of a tensor with any strides. An invocation makes one word of each plane.

// Those of infinity. Any more, and it is no number or is negative.
const MOST_BITS = 0x7f800000u;

fn sample_at(place: vec3u) -> u32 {
    let index = u32(parameters.first + dot(vec3i(place), parameters.strides));
    let per_word = 32u / parameters.bits;
    let number = extractBits(input[index / per_word], index % per_word * parameters.bits, parameters.bits);

    var single = number;
    switch parameters.kind {
        case WHOLE: { return number; }
        case HALF: { single = bitcast<u32>(unpack2x16float(number).x); }
        case UPPER_HALF: { single = number << 16u; }
        default: {}
    }
    // The bits of positive numbers rise with them, and a GPU need not compute with infinity.
    let value = bitcast<f32>(min(single, bitcast<u32>(1.0f)));
    return select(u32(value * WHITE + 0.5), 0u, single > MOST_BITS);
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let plane = parameters.plane;
    let per_word = 32u / plane.bits;
    let first = id.x * per_word;
    if first >= plane.samples || id.y >= plane.rows {
        return;
    }

    for (var channel = 0u; channel < 3u; channel++) {
        var word = 0u;
        for (var place = 0u; place < min(per_word, plane.samples - first); place++) {
            word |= sample_at(vec3u(channel, id.y, first + place)) << (place * plane.bits);
        }
        output[word_of(channel, first, id.y)] = word;
    }
}
