//! The widest search: every whole step within reach, in thumbnails of an eighth of the size.

use crate::grid::Grid;
use crate::lookahead::{Match, regions};
use crate::motion::Vector;
use crate::tuning::COARSE_STEP_COST;

/// The best match in `other` of each region of the `thumbnail`.
pub fn search(thumbnail: &[u32], other: &[u32], grid: Grid, reach: usize) -> Vec<Match> {
    let reach = [2 * reach as i32, reach as i32];
    let [width, height] = [2 * grid.across as i32, 2 * grid.down as i32];
    let at = |picture: &[u32], x: i32, y: i32| {
        picture[(y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize] as i32
    };
    let search_region = |place: [usize; 2]| {
        let [left, top] = place.map(|regions| 8 * regions as i32);
        let region: [[i32; 8]; 8] = std::array::from_fn(|y| {
            std::array::from_fn(|x| at(thumbnail, left + x as i32, top + y as i32))
        });
        let window: &[[i32; 72]; 40] = &std::array::from_fn(|y| {
            std::array::from_fn(|x| {
                at(other, left - reach[0] + x as i32, top - reach[1] + y as i32)
            })
        });

        let own = |column: usize, row: usize| region[row][column];
        let other =
            |[x, y]: [usize; 2]| move |column: usize, row: usize| window[y + row][x + column];
        let error_at =
            |at| moments(|column, row| own(column, row) - other(at)(column, row)).variance;
        let step_to = |at: [usize; 2]| [0, 1].map(|axis| at[axis] as i32 - reach[axis]);
        let cost = |&at: &[usize; 2]| {
            let error = error_at(at);
            error
                + (error / 64 + COARSE_STEP_COST as u32)
                    * step_to(at).map(i32::unsigned_abs).iter().sum::<u32>()
        };
        let steps = Grid { across: 2 * reach[0] as usize, down: 2 * reach[1] as usize };
        let best = steps.places().min_by_key(cost).unwrap_or_default();

        let [own, matched] = [moments(own), moments(other(best))];
        Match {
            vector: Vector::new(16 * step_to(best)[0], 16 * step_to(best)[1]),
            error: error_at(best),
            energy: own.variance,
            matched_energy: matched.variance,
            sum: own.sum as u16,
            matched_sum: matched.sum as u16,
        }
    };
    regions(grid).places().map(search_region).collect()
}

struct Moments {
    sum: i32,
    /// The sum of the squares, once the mean is taken away.
    variance: u32,
}

fn moments(value_at: impl Fn(usize, usize) -> i32) -> Moments {
    let mut sum = 0;
    let mut squares = 0;
    for row in 0..8 {
        for column in 0..8 {
            let value = value_at(column, row);
            sum += value;
            squares += value * value;
        }
    }
    Moments { sum, variance: (squares - sum * sum / 64) as u32 }
}
