// How a picture is kept for fetching (`Phases` in `reference/planes.rs`).
//
// It is cut into strips four pixels wide. Each row of a strip is four words: the pixels, and those half a pixel to
// the right, down, and both. The candidates of one search then lie in a few cache lines.

const MARGIN = 16;

// The strips, and their rows, of a picture with this size.
fn strips_of(size: vec2i) -> vec2i {
    return (size + 2 * MARGIN) / vec2(4, 1);
}
