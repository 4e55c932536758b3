//! The macroblock tree: what later pictures take from a macroblock makes its quantiser finer.
//!
//! The method is that of J. Garrett-Glaser, "A novel macroblock-tree algorithm for high-performance optimization
//! of dependent video coding in H.264/AVC".

use crate::Standard;
use crate::fixed_point::{log2, times_exp2};
use crate::grid::Grid;
use crate::lookahead::{Analysis, Totals};
use crate::tuning::{INTRA_CHANCE, MOST_COMPLEXITY};

/// More than this is not passed on, so that products stay within 32 bits.
const MOST_INHERITED: u32 = (1 << 22) - 1;

/// What a macroblock's own information counts for, once its detail has hidden some of the error.
fn own_worth(analysis: &Analysis) -> u32 {
    times_exp2(analysis.intra_cost, -analysis.masking / 6) + 1
}

/// What is added to its picture's QP, in 256ths.
pub fn qp_offset<S: Standard>(analysis: &Analysis) -> i32 {
    let own = own_worth(analysis);
    let gain = log2(own + analysis.inherited.min(MOST_INHERITED)) - log2(own);
    analysis.masking - ((gain * S::TREE_STRENGTH) >> 4)
}

/// Whether intra prediction is worth trying.
pub fn may_be_intra(analysis: &Analysis) -> bool {
    16 * analysis.intra_cost < INTRA_CHANCE as u32 * analysis.inter_cost
}

/// The picture's sums, as its tree stands.
pub fn totals<S: Standard>(analyses: &[Analysis]) -> Totals {
    let mut totals = Totals::default();
    for analysis in analyses {
        let cost = analysis.inter_cost.min(analysis.intra_cost);
        totals.complexity +=
            (times_exp2(cost, -qp_offset::<S>(analysis) / 6) / 16).min(MOST_COMPLEXITY as u32);
        totals.intra_cost += analysis.intra_cost / 16;
        totals.least_cost += cost / 16;
        totals.intra_macroblocks += u32::from(analysis.intra_cost < analysis.inter_cost);
    }
    totals
}

/// Adds what the macroblocks of a picture take through one `list` to those of that `reference`.
pub fn propagate(analyses: &[Analysis], list: usize, grid: Grid, reference: &mut [Analysis]) {
    for (place, analysis) in grid.places().zip(analyses) {
        if analysis.lists >> list & 1 == 0 {
            continue;
        }
        let share =
            256 * analysis.intra_cost.saturating_sub(analysis.inter_cost) / analysis.intra_cost;
        let worth = own_worth(analysis) + analysis.inherited.min(MOST_INHERITED);
        let amount = worth * share / (256 * analysis.lists.count_ones());

        // A macroblock is 32 quarters of a pixel wide at half size.
        let [x, y] = analysis.vectors[list].parts();
        for [right, down] in [[0, 0], [1, 0], [0, 1], [1, 1]] {
            let overlap =
                |part: i32, next: i32| if next == 1 { part & 31 } else { 32 - (part & 31) } as u32;
            let step = [(x >> 5) + right, (y >> 5) + down].map(|step| step as isize);
            if let Some(index) = grid.neighbour(place, step) {
                let part = (amount * overlap(x, right) / 32 * overlap(y, down) + 16) / 32;
                reference[index].inherited = reference[index].inherited.wrapping_add(part);
            }
        }
    }
}
