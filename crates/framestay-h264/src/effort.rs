//! What each effort spends: the motion search's sweeps, the turns for intra macroblocks, and the lookahead.

use crate::lookahead::Totals;
use crate::macroblock::Grid;
use crate::picture::SliceType;
use crate::search_program::Step::{self, *};
use crate::search_program::{BOTH, Sweep};
use crate::vector_prediction::Shape::{self, *};
use framestay_core::settings::Effort;

/// Around the vector of a motion that uses only one `list`.
const fn ring(shape: Shape, list: usize, radius: i32) -> Step {
    Ring { shape, direction: list, list, radius }
}

const QUICK_P: &[Step] = &[
    Predicted,
    Seeds { list: 0 },
    ring(Whole, 0, 2),
    ring(Whole, 0, 1),
    StopBelow { bits: 60 },
    ring(Quadrants, 0, 2),
    ring(Quadrants, 0, 1),
    Exchange { direction: 0 },
];

const THOROUGH_P: &[Step] = &[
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

const QUICK_B: &[Step] =
    &[Predicted, StopBelow { bits: 40 }, Seeds { list: 0 }, Seeds { list: 1 }, Combine];

const USUAL_B: &[Step] = &[
    Predicted,
    StopBelow { bits: 30 },
    Seeds { list: 0 },
    Seeds { list: 1 },
    ring(Whole, 0, 1),
    ring(Whole, 1, 1),
    Combine,
];

const THOROUGH_B: &[Step] = &[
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

/// Chooses again, now that the neighbours have their motion.
const AGAIN: &[Step] = &[StopIfSkipped, Predicted];

/// The sweeps of a picture's motion search.
///
/// A macroblock can be skipped only if it moves as its neighbours predict, and those of the first two colours choose
/// before theirs. So the last sweep has many colours in B pictures, where nearly all could be skipped.
pub fn sweeps(effort: Effort, slice_type: SliceType) -> &'static [Sweep] {
    match (slice_type, effort) {
        (SliceType::I, _) => &[],
        (SliceType::P, Effort::Fast) => {
            &[Sweep { colours: 4, steps: QUICK_P }, Sweep { colours: 4, steps: AGAIN }]
        }
        (SliceType::B, Effort::Fast) => {
            &[Sweep { colours: 4, steps: QUICK_B }, Sweep { colours: 8, steps: AGAIN }]
        }
        (SliceType::P, Effort::Best) => {
            &[Sweep { colours: 8, steps: THOROUGH_P }, Sweep { colours: 16, steps: AGAIN }]
        }
        (SliceType::B, Effort::Best) => {
            &[Sweep { colours: 8, steps: THOROUGH_B }, Sweep { colours: 48, steps: AGAIN }]
        }
        (SliceType::P, _) => {
            &[Sweep { colours: 4, steps: THOROUGH_P }, Sweep { colours: 4, steps: AGAIN }]
        }
        (SliceType::B, _) => {
            &[Sweep { colours: 4, steps: USUAL_B }, Sweep { colours: 16, steps: AGAIN }]
        }
    }
}

/// How many later pictures add to a picture's tree.
pub fn lookahead(effort: Effort) -> usize {
    match effort {
        Effort::Fast => 24,
        _ => 40,
    }
}

/// In how many turns a picture's intra macroblocks are coded. Each takes a GPU the same time however few it has,
/// and where they are dense, three diagonals in every round of turns must stay inter.
pub fn intra_rounds(effort: Effort, slice_type: SliceType, grid: Grid, totals: Totals) -> usize {
    let diagonals = grid.across + 2 * grid.down - 2;
    let percent = 100 * totals.intra_macroblocks as usize / grid.count();
    let rounds = match (slice_type, percent) {
        (SliceType::I, _) => return diagonals,
        (_, 50..) => 64,
        (SliceType::P, 20..) => 32,
        (SliceType::P, 8..) => 16,
        (SliceType::P, _) => 8,
        (SliceType::B, 8..) => 8,
        (SliceType::B, _) => 0,
    };
    let rounds = match effort {
        Effort::Fast => rounds / 2,
        Effort::Best => 4 * rounds.max(2),
        _ => rounds,
    };
    rounds.min(diagonals)
}
