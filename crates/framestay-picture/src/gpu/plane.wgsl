// Finding samples in a frame's words. This file is put before the kernels that read or write frames.

struct Plane {
    // Its place in the frame, and from one row to the next, in words.
    offset: u32,
    pitch: u32,
    // In a row, Cb and Cr counted apart.
    samples: u32,
    rows: u32,
    // That a sample takes: 8 or 16.
    bits: u32,
    // How far its value is shifted up in those.
    shift: u32,
    // 2 where Cb and Cr are interleaved, else 1.
    components: u32,
    // The largest value.
    top: u32,
}

// The word that holds a sample.
fn word_at(plane: Plane, x: u32, y: u32) -> u32 {
    return plane.offset + y * plane.pitch + x * plane.bits / 32u;
}

// The value of sample `x`, from the word that holds it.
fn value_in(plane: Plane, word: u32, x: u32) -> u32 {
    return ((word >> (x * plane.bits % 32u)) & ((1u << plane.bits) - 1u)) >> plane.shift;
}

// The row `offset` from `y`. Beyond an edge it is the nearest of the same field.
fn row_near(plane: Plane, y: u32, offset: i32) -> u32 {
    let row = i32(y) + offset;
    let last = i32(plane.rows) - 1;
    return u32(max(min(max(row, row & 1), last - ((last ^ row) & 1)), 0));
}
