//! The motion between two pictures, and what of it passes through each cell at a time between them.

use super::image::{Grid, Image, mismatch};
use super::picture::Picture;
use super::search::{Flow, SCALE, around, distance, window_of};
use crate::tuning::*;
use glam::{IVec2, Vec2};

/// What passes through a cell.
#[derive(Clone, Copy, Default)]
pub struct Path {
    /// The motion from the earlier picture to the later, in samples of luma.
    pub vector: Vec2,
    /// How much the later picture counts.
    pub share: f32,
    /// How much the two differ along it.
    pub mismatch: f32,
    /// How far the cell gives way to a fade, from 0 to 1.
    pub doubt: f32,
}

/// The motion both ways between an earlier picture and a later.
pub struct Motion {
    flows: [Flow; 2],
    /// One for each cell that either flow cannot follow, and else zero.
    lost: Image,
}

fn middle_of(cell: IVec2) -> Vec2 {
    (cell.as_vec2() + 0.5) * CELL as f32 * SCALE
}

impl Motion {
    pub fn search(pictures: [&Picture; 2]) -> Self {
        let flows = [0, 1]
            .map(|from| Flow::search(pictures[from], pictures[1 - from], INTERPOLATING_PASSES));
        let size = pictures[0].levels[0].size;
        let most_gap = LOST_GAP.min(LOST_GAP_SHARE * size.width.max(size.height) as f32);
        let is_lost = |from: usize, cell: IVec2| {
            let vector = flows[from].at(middle_of(cell));
            let corner = window_of(cell);
            let [own, other] =
                [from, 1 - from].map(|index| &pictures[index].levels[FINEST as usize]);
            let gap = distance(vector, -flows[1 - from].at(middle_of(cell) + vector));
            let bearable = if gap > most_gap { LOST_MISMATCH } else { HOPELESS_MISMATCH };
            let found = other.linear_block(corner.as_vec2() + vector / SCALE);
            mismatch(&own.block(corner), &found) > bearable
        };
        let lost =
            Grid::of(flows[0].0.size, |cell| f32::from(is_lost(0, cell) || is_lost(1, cell)));
        Self { flows, lost }
    }

    /// Whether the pictures have too little in common for any between them, as at a cut.
    pub fn is_lost(&self) -> bool {
        self.lost.values.iter().sum::<f32>() > MOST_LOST_SHARE * self.lost.values.len() as f32
    }

    /// The paths at this `phase` of the way from the earlier picture to the later.
    pub fn paths(&self, pictures: [&Picture; 2], phase: f32) -> Grid<Path> {
        Grid::of(
            self.lost.size,
            #[inline(always)]
            |cell| Path { doubt: self.doubt(cell), ..self.best_path(pictures, cell, phase) },
        )
    }

    /// One of the vectors that the two flows have around a cell's `middle`. That at the middle itself is followed back
    /// to where it would have to start.
    #[inline(always)]
    fn candidate(&self, middle: Vec2, index: usize, phase: f32) -> Vec2 {
        let flow = &self.flows[index / 9];
        let (sign, travelled) = if index < 9 { (1.0, phase) } else { (-1.0, 1.0 - phase) };
        let step = around(index % 9);
        let guess = flow.at(middle + step.as_vec2() * PATH_SPREAD * CELL as f32 * SCALE);
        sign * if step == IVec2::ZERO { flow.at(middle - travelled * guess) } else { guess }
    }

    #[inline(always)]
    fn best_path(&self, pictures: [&Picture; 2], cell: IVec2, phase: f32) -> Path {
        let [earlier, later] = pictures.map(|picture| &picture.levels[FINEST as usize]);
        let corner = window_of(cell).as_vec2();
        let middle = middle_of(cell);

        let mut least_cost = f32::MAX;
        let mut best = Path::default();
        for index in 0..18 {
            let vector = self.candidate(middle, index, phase);
            let back = -phase * vector;
            let on = (1.0 - phase) * vector;
            let gaps = Vec2::new(
                distance(vector, self.flows[0].at(middle + back)),
                distance(vector, -self.flows[1].at(middle + on)),
            );
            let mismatch = mismatch(
                &earlier.linear_block(corner + back / SCALE),
                &later.linear_block(corner + on / SCALE),
            );
            let cost = mismatch + gaps.min_element().min(MOST_GAP);
            if cost < least_cost {
                // Where a picture's own flow leaves the path, something else covers it there.
                let cover = (gaps - 1.0).clamp(Vec2::ZERO, Vec2::splat(2.0 * MOST_GAP));
                let weights = Vec2::new(1.0 - phase, phase) / (1.0 + OCCLUSION * cover);
                least_cost = cost;
                best =
                    Path { vector, share: weights.y / weights.element_sum(), mismatch, doubt: 0.0 };
            }
        }
        best
    }

    #[inline(always)]
    fn doubt(&self, cell: IVec2) -> f32 {
        let mut lost = 0.0;
        for y in -2..=2 {
            for x in -2..=2 {
                lost += self.lost.at(cell + DOUBT_SPREAD * IVec2::new(x, y));
            }
        }
        (lost / 25.0 / DOUBTFUL_SHARE - 1.0).clamp(0.0, 1.0)
    }
}
