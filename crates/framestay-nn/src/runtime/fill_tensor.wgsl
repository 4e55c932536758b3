// Fills a model's input. An invocation writes one word.

fn fed(index: i32) -> f32 {
    return feed(index / TO_ROW % HEIGHT, index / TO_COLUMN % WIDTH)[index / TO_CHANNEL % CHANNELS];
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let word = i32(id.y) * WIDTH + i32(id.x);
    if i32(id.x) >= WIDTH || word >= WORDS {
        return;
    } else if IS_HALF == 1 {
        tensor[word] = pack2x16float(vec2f(fed(2 * word), fed(2 * word + 1)));
    } else {
        tensor[word] = bitcast<u32>(fed(word));
    }
}
