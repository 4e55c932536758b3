//! What each effort spends: the motion search's sweeps, and the turns for intra macroblocks.

use framestay_core::settings::Effort;
use framestay_encoding::grid::Grid;
use framestay_encoding::lookahead::Totals;
use framestay_encoding::picture::SliceType;
use framestay_encoding::search_program::Step::{self, *};
use framestay_encoding::search_program::{
    QUICK_B, QUICK_P, Sweep, THOROUGH_B, THOROUGH_P, USUAL_B,
};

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

/// In how many turns a picture's intra macroblocks are coded. Each takes a GPU the same time however few it has,
/// and where they are dense, three diagonals in every round of turns must stay inter.
pub fn intra_rounds(effort: Effort, slice_type: SliceType, grid: Grid, totals: Totals) -> usize {
    let diagonals = grid.diagonals();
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
