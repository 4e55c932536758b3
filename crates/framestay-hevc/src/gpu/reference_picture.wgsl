// What follows a reference picture's phases: its three planes, with two samples in a word and a margin at both ends
// of each row. Then come two words for each macroblock of each unit: its vector, and the frames that this spans.

fn row_words(of_plane: u32) -> u32 {
    return u32(((16 * parameters.grid.x) >> min(of_plane, 1u)) / 2 + MARGIN);
}

fn plane_start(of_plane: u32) -> u32 {
    let strips = strips_of(16 * parameters.grid);
    let rows = u32(8 * parameters.grid.y);
    let luma = min(of_plane, 1u);
    return u32(4 * strips.x * strips.y) + rows * (2u * luma * row_words(0u) + (of_plane - luma) * row_words(1u));
}

fn collocated_word(unit: u32, macroblock: u32) -> u32 {
    return plane_start(3u) + 2u * (4u * unit + macroblock);
}
