// A convolution's input.

fn is_inside(y: i32, x: i32) -> bool {
    return u32(y) < u32(IN_HEIGHT) && u32(x) < u32(IN_WIDTH);
}

// It takes any place, and gives the nearest pixel's values, so that loads need not wait for a branch. Channels
// beyond the last are zero, since zero weights would not undo a NaN.
fn fetch(q: i32, y: i32, x: i32) -> vec4f {
    let found = value(min(q, IN_QUADS - 1), clamp(y, 0, IN_HEIGHT - 1), clamp(x, 0, IN_WIDTH - 1));
    if IN_CHANNELS % 16 == 0 {
        return found;
    }
    return select(vec4f(), found, 4 * q + vec4i(0, 1, 2, 3) < vec4i(IN_CHANNELS));
}
