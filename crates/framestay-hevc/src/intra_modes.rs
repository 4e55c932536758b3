//! The intra modes, and which of them a decoder expects (H.265, 8.4.2 and 8.4.4.2.6).

use crate::unit::{Node, Unit};
use framestay_encoding::grid::Grid;

/// The mode that blends all four sides.
pub const PLANAR: usize = 0;
/// The flat mode.
pub const DC: usize = 1;
/// The mode that repeats the column on the left.
pub const HORIZONTAL: usize = 10;
/// The first mode that predicts from above.
pub const FIRST_FROM_ABOVE: usize = 18;
/// The mode that repeats the row above.
pub const VERTICAL: usize = 26;
/// How many modes there are.
pub const MODES: usize = 35;

/// `intraPredAngle`: how far an angular `mode` moves along its edge with each line, in 32nds of a sample.
pub fn angle(mode: usize) -> i32 {
    let steps = if mode < FIRST_FROM_ABOVE {
        HORIZONTAL as i32 - mode as i32
    } else {
        mode as i32 - VERTICAL as i32
    };
    steps.signum() * [0, 2, 5, 9, 13, 17, 21, 26, 32][steps.unsigned_abs().min(8) as usize]
}

/// `invAngle`, of an `angle` below zero.
pub fn inverse_angle(angle: i32) -> i32 {
    (8192 - angle / 2) / angle
}

/// `candModeList` of a `node` in the unit at `place`.
pub fn likely_modes(units: &[Unit], grid: Grid, place: [usize; 2], node: Node) -> [usize; 3] {
    let mode_at = |block| match node.neighbour(grid, place, block) {
        Some((unit, block)) if units[unit].is_intra(block / 4) => units[unit].mode(block),
        _ => DC,
    };
    let [x, y] = node.corner();
    let left = mode_at([x - 1, y]);
    let above = if y > 0 { mode_at([x, y - 1]) } else { DC };
    if left != above {
        let third = [PLANAR, DC].into_iter().find(|mode| ![left, above].contains(mode));
        [left, above, third.unwrap_or(VERTICAL)]
    } else if left <= DC {
        [PLANAR, DC, VERTICAL]
    } else {
        [left, 2 + (left + 29) % 32, 2 + (left - 1) % 32]
    }
}
