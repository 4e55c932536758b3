//! The nine directions of intra prediction (H.264, 8.3.1.2 and 8.3.2.2), as places in a block's edge.
//!
//! An *edge* is the samples up the left side, round the corner, and along the top for twice the block's width,
//! with each end once more. Every predicted sample is one of those, or a mean of two or three, or the DC.

/// The number of modes.
pub const MODES: usize = 9;

/// The room for each of an edge's three forms: as it is, and as means of two and of three.
pub const EDGE: usize = 32;
/// Where the means of each sample and the next begin.
pub const PAIRS: usize = EDGE;
/// Where the weighted means of each sample and those beside it begin.
pub const TRIPLES: usize = 2 * EDGE;
/// Where the DC is.
pub const DC: usize = EDGE - 1;

/// Whether a `mode` can be used in a block with these neighbours.
pub fn is_possible(mode: usize, has_left: bool, has_above: bool) -> bool {
    match mode {
        0 | 3 | 7 => has_above,
        1 | 8 => has_left,
        2 => true,
        _ => has_left && has_above,
    }
}

/// Where the sample at a column and row comes from, in a block with this `side`.
pub fn source(mode: usize, side: usize, place: [usize; 2]) -> usize {
    let side = side as i32;
    let [x, y] = place.map(|coordinate| coordinate as i32);
    let corner = side + 1;
    let above = |x: i32| (corner + 1 + x) as usize;
    let left = |y: i32| (corner - 1 - y) as usize;
    match mode {
        0 => above(x),
        1 => left(y),
        2 => DC,
        // Down and to the left, and down and to the right.
        3 => TRIPLES + above(x + y + 1),
        4 => TRIPLES + above(x - y - 1),
        // Vertical, leaning right.
        5 if 2 * x - y < -1 => TRIPLES + left(y - 2 * x - 2),
        5 if y % 2 == 0 => PAIRS + above(x - y / 2 - 1),
        5 => TRIPLES + above(x - y / 2 - 1),
        // Horizontal, leaning down.
        6 if 2 * y - x < -1 => TRIPLES + above(x - 2 * y - 2),
        6 if x % 2 == 0 => PAIRS + left(y - x / 2),
        6 => TRIPLES + left(y - x / 2 - 1),
        // Vertical, leaning left.
        7 if y % 2 == 0 => PAIRS + above(x + y / 2),
        7 => TRIPLES + above(x + y / 2 + 1),
        // Horizontal, leaning up.
        _ if x + 2 * y > 2 * side - 3 => left(side - 1),
        _ if x % 2 == 0 => PAIRS + left(y + x / 2 + 1),
        _ => TRIPLES + left(y + x / 2 + 1),
    }
}
