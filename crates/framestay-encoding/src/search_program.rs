//! The steps of the motion search, as data that the kernel and its reference both follow.

use crate::motion::Shape::{self, *};
use Step::*;

/// The eight places around a vector.
pub const RING: [[i32; 2]; 8] =
    [[-1, 0], [1, 0], [0, -1], [0, 1], [-1, -1], [1, -1], [-1, 1], [1, 1]];

/// The `direction` of motion that uses both references.
pub const BOTH: usize = 2;

/// Eight candidates for a macroblock's motion, or a decision. Each partition of each shape remembers its best
/// motion in each direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// What the decoder predicts, what the neighbours have, and what the macroblock has so far.
    Predicted,
    /// The lookahead's vectors of the macroblock and its neighbours.
    Seeds {
        /// The list that the vectors are tried in.
        list: usize,
    },
    /// Around one list's vector of each partition's best motion in a direction.
    Ring {
        /// The shape whose partitions are refined.
        shape: Shape,
        /// The direction of the best motion that is refined.
        direction: usize,
        /// The list of the vector that moves.
        list: usize,
        /// The ring's radius, in quarters of a pixel.
        radius: i32,
    },
    /// Each quadrant's best motion for all of them, and that of the quadrants around the macroblock.
    Exchange {
        /// The direction of the best motions that are exchanged.
        direction: usize,
    },
    /// The best past and future vectors together.
    Combine,
    /// Keeps the macroblock as it is, if it moves as a skipped one does. Only a sweep's first step can be this.
    StopIfSkipped,
    /// Ends the search if the best whole macroblock costs less than so many bits.
    StopBelow {
        /// Whole bits, with the error counted at its worth.
        bits: u32,
    },
}

/// One visit to every macroblock. They take turns by colour, `(x + 2y) mod colours`, so that most see what their
/// neighbours on the left and above have just chosen.
pub struct Sweep {
    /// At least four, so that no two neighbours have the same.
    pub colours: usize,
    /// What is tried for each macroblock.
    pub steps: &'static [Step],
}

/// A ring around the vector of a motion that uses only one `list`.
const fn ring(shape: Shape, list: usize, radius: i32) -> Step {
    Ring { shape, direction: list, list, radius }
}

/// The few steps of a P picture at a low effort.
pub const QUICK_P: &[Step] = &[
    Predicted,
    Seeds { list: 0 },
    ring(Whole, 0, 2),
    ring(Whole, 0, 1),
    StopBelow { bits: 60 },
    ring(Quadrants, 0, 2),
    ring(Quadrants, 0, 1),
    Exchange { direction: 0 },
];

/// The steps of a P picture, on which all its group depends.
pub const THOROUGH_P: &[Step] = &[
    Predicted,
    Seeds { list: 0 },
    ring(Whole, 0, 4),
    ring(Whole, 0, 2),
    ring(Whole, 0, 1),
    StopBelow { bits: 40 },
    Exchange { direction: 0 },
    ring(Quadrants, 0, 4),
    ring(Quadrants, 0, 2),
    ring(Quadrants, 0, 1),
    Exchange { direction: 0 },
    ring(Rows, 0, 1),
    ring(Columns, 0, 1),
];

/// The few steps of a B picture at a low effort, which only choose among the lookahead's vectors.
pub const QUICK_B: &[Step] =
    &[Predicted, StopBelow { bits: 40 }, Seeds { list: 0 }, Seeds { list: 1 }, Combine];

/// The steps of a B picture, which refine only whole macroblocks.
pub const USUAL_B: &[Step] = &[
    Predicted,
    StopBelow { bits: 30 },
    Seeds { list: 0 },
    Seeds { list: 1 },
    ring(Whole, 0, 1),
    ring(Whole, 1, 1),
    Combine,
];

/// The steps of a B picture at a high effort.
pub const THOROUGH_B: &[Step] = &[
    Predicted,
    Seeds { list: 0 },
    Seeds { list: 1 },
    ring(Whole, 0, 2),
    ring(Whole, 1, 2),
    ring(Whole, 0, 1),
    ring(Whole, 1, 1),
    Combine,
    Ring { shape: Whole, direction: BOTH, list: 0, radius: 1 },
    Ring { shape: Whole, direction: BOTH, list: 1, radius: 1 },
    StopBelow { bits: 60 },
    ring(Quadrants, 0, 2),
    ring(Quadrants, 1, 2),
    ring(Quadrants, 0, 1),
    ring(Quadrants, 1, 1),
    Exchange { direction: 0 },
    Exchange { direction: 1 },
    Combine,
];
