// What follows a reference picture's phases: its chroma, with Cb and Cr in the halves of a word, and then a word of
// `STILL_QUADRANTS` for each macroblock.

fn chroma_word(at: vec2i) -> u32 {
    let strips = strips_of(16 * parameters.grid);
    return u32(4 * strips.x * strips.y + at.y * 8 * parameters.grid.x + at.x);
}

fn still_word(macroblock: u32) -> u32 {
    return chroma_word(vec2(0, 8 * parameters.grid.y)) + macroblock;
}
