//! What each effort spends: the motion search's steps, the turns for choosing coding units, and those for intra blocks.

use crate::Hevc;
use framestay_core::settings::Effort;
use framestay_encoding::Standard;
use framestay_encoding::grid::Grid;
use framestay_encoding::lookahead::Totals;
use framestay_encoding::picture::SliceType;
use framestay_encoding::search_program::{
    QUICK_B, QUICK_P, Sweep, THOROUGH_B, THOROUGH_P, USUAL_B,
};

/// The one sweep of a picture's motion search.
pub fn sweeps(effort: Effort, slice_type: SliceType) -> &'static [Sweep] {
    match (slice_type, effort) {
        (SliceType::I, _) => &[],
        (SliceType::P, Effort::Fast) => &[Sweep { colours: 4, steps: QUICK_P }],
        (SliceType::B, Effort::Fast) => &[Sweep { colours: 4, steps: QUICK_B }],
        (SliceType::B, Effort::Best) => &[Sweep { colours: 4, steps: THOROUGH_B }],
        (SliceType::P, _) => &[Sweep { colours: 4, steps: THOROUGH_P }],
        (SliceType::B, _) => &[Sweep { colours: 4, steps: USUAL_B }],
    }
}

/// The colours of each visit in which the units choose their coding units.
///
/// Units of the first two colours choose before their neighbours, and may then have nothing to merge with. So the last
/// visit has many.
pub fn partition_colours(effort: Effort) -> &'static [usize] {
    match effort {
        Effort::Fast => &[8],
        Effort::Best => &[4, 8, 32],
        _ => &[4, 12],
    }
}

/// In how many turns a picture's intra blocks are coded. Each takes a GPU the same time however few it has.
pub fn intra_rounds(effort: Effort, slice_type: SliceType, grid: Grid, totals: Totals) -> usize {
    let diagonals = grid.in_squares_of(Hevc::UNIT_SIDE).diagonals();
    let percent = 100 * totals.intra_macroblocks as usize / grid.count();
    let rounds = match (slice_type, percent) {
        (SliceType::I, _) => return diagonals,
        (_, 50..) => 32,
        (SliceType::P, 20..) => 16,
        _ => 8,
    };
    let rounds = match effort {
        Effort::Fast => rounds / 2,
        Effort::Best => 2 * rounds,
        _ => rounds,
    };
    rounds.min(diagonals)
}
