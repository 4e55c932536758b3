// A tensor as ONNX Runtime has it: floats or halves, with the channels first or last.

@group(0) @binding(3) var<storage, read_write> tensor: array<u32>;

fn tensor_value(channel: i32, y: i32, x: i32) -> f32 {
    let index = channel * TO_CHANNEL + y * TO_ROW + x * TO_COLUMN;
    if IS_HALF == 1 {
        return unpack2x16float(tensor[index >> 1])[index & 1];
    }
    return bitcast<f32>(tensor[index]);
}

fn result(y: i32, x: i32) -> vec4f {
    var values = vec4f();
    for (var channel = 0; channel < min(CHANNELS, 3); channel++) {
        values[channel] = tensor_value(channel, y, x);
    }
    return values;
}
