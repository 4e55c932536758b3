// Makes a dense tensor of planes. An invocation makes one word, which may run over the end of a row.

fn sample_at(channel: u32, x: u32, y: u32) -> u32 {
    return value_in(parameters.plane, input[word_of(channel, x, y)], x);
}

fn number_at(place: vec3u) -> u32 {
    // Channel, row and column.
    let channels_last = parameters.channels_last != 0u;
    let at = select(place, place.zxy, channels_last);
    let sides = select(parameters.shape, parameters.shape.zxy, channels_last);
    let x = select(at.z, sides.z - 1u - at.z, parameters.is_flipped != 0u);

    var sample = sample_at(at.x, x, at.y);
    if sides.x == 1u {
        let pixel = vec3u(sample, sample_at(1u, x, at.y), sample_at(2u, x, at.y));
        sample = (dot(pixel, parameters.grey_weights.xyz) + 0x8000u) >> 16u;
    }
    let value = (f32(sample) * (1.0 / WHITE) - parameters.mean[at.x]) * parameters.gain[at.x];
    let single = bitcast<u32>(value);

    switch parameters.kind {
        case WHOLE: { return sample; }
        case HALF: { return pack2x16float(vec2f(value, 0.0)); }
        // To the nearest, and from halfway to the even one.
        case UPPER_HALF: { return (single + 0x7fffu + ((single >> 16u) & 1u)) >> 16u; }
        default: { return single; }
    }
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let shape = parameters.shape;
    let index = id.y * parameters.words_across + id.x;
    let first = index * (32u / parameters.bits);
    let line = first / shape.z;
    var place = vec3u(line / shape.y, line % shape.y, first % shape.z);
    if place.x >= shape.x {
        return;
    }

    var word = 0u;
    for (var shift = 0u; shift < 32u; shift += parameters.bits) {
        if place.x < shape.x {
            word |= number_at(place) << shift;
        }
        place.z++;
        if place.z == shape.z {
            place = select(vec3u(place.x, place.y + 1u, 0u), vec3u(place.x + 1u, 0u, 0u), place.y + 1u == shape.y);
        }
    }
    output[index] = word;
}
