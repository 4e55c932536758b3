// How a picture is kept for fetching (`Phases` in `reference/planes.rs`).
//
// It is cut into strips four pixels wide. Each row of a strip is four words: the pixels, and those half a pixel to
// the right, down, and both. The candidates of one search then lie in a few cache lines.
//
// A reference picture's chroma follows, with Cb and Cr in the halves of a word. Then comes a word of
// `STILL_QUADRANTS` for each macroblock.

const MARGIN = 16;

// The strips, and their rows, of a picture with this size.
fn strips_of(size: vec2i) -> vec2i {
    return (size + 2 * MARGIN) / vec2(4, 1);
}

fn chroma_word(at: vec2i) -> u32 {
    let strips = strips_of(16 * parameters.grid);
    return u32(4 * strips.x * strips.y + at.y * 8 * parameters.grid.x + at.x);
}

fn still_word(macroblock: u32) -> u32 {
    return chroma_word(vec2(0, 8 * parameters.grid.y)) + macroblock;
}
