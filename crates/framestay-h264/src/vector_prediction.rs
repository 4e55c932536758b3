//! The vectors that a decoder expects from a macroblock's neighbours (H.264, 8.4.1), for one reference picture
//! in each list and no partition smaller than a quadrant.

use crate::macroblock::Macroblock;
use framestay_encoding::grid::Grid;
use framestay_encoding::motion::{Motion, NO_MOTION, Shape, Vector};

/// The motion of the quadrants that touch a macroblock on its left and above.
pub struct Neighbours {
    left: [Motion; 2],
    /// From above the left neighbour to above the right one.
    above: [Motion; 4],
    has_above_right: bool,
    is_at_edge: bool,
}

impl Neighbours {
    /// The neighbours of the macroblock at `place`.
    pub fn of(macroblocks: &[Macroblock], grid: Grid, place: [usize; 2]) -> Self {
        let motion = |step| match grid.neighbour(place, step) {
            Some(index) => &macroblocks[index].motion,
            None => &[NO_MOTION; 4],
        };
        let left = motion([-1, 0]);
        let above = motion([0, -1]);
        Self {
            left: [left[1], left[3]],
            above: [motion([-1, -1])[3], above[2], above[3], motion([1, -1])[2]],
            has_above_right: place[0] + 1 < grid.across,
            is_at_edge: place[0] == 0 || place[1] == 0,
        }
    }

    /// The standard's A, B and C of the partition that begins at `quadrant`, in a macroblock with this `motion`.
    pub fn around(&self, motion: &[Motion; 4], shape: Shape, quadrant: usize) -> [Motion; 3] {
        let is_wide = matches!(shape, Shape::Whole | Shape::Rows);
        let [left, above] = [self.left[0], self.above[1]];
        // Where C is outside the picture or comes later, D takes its place.
        let above_right = |or| if self.has_above_right { self.above[3] } else { or };
        match quadrant {
            0 if is_wide => [left, above, above_right(self.above[0])],
            0 => [left, above, self.above[2]],
            1 => [motion[0], self.above[2], above_right(above)],
            2 if is_wide => [self.left[1], motion[0], left],
            2 => [self.left[1], motion[0], motion[1]],
            _ => [motion[2], motion[1], motion[0]],
        }
    }

    /// The prediction for one `list` of the partition that begins at `quadrant`.
    pub fn predict(
        &self,
        motion: &[Motion; 4],
        shape: Shape,
        quadrant: usize,
        list: usize,
    ) -> Vector {
        let [a, b, c] = self.around(motion, shape, quadrant).map(|motion| motion[list]);
        let favoured = match (shape, quadrant) {
            (Shape::Rows, 0) => b,
            (Shape::Rows, _) | (Shape::Columns, 0) => a,
            (Shape::Columns, _) => c,
            _ => Vector::NONE,
        };
        favoured.or(median([a, b, c]))
    }

    /// The prediction for one `list` of an undivided macroblock.
    pub fn predict_whole(&self, list: usize) -> Vector {
        self.predict(&[NO_MOTION; 4], Shape::Whole, 0, list)
    }

    /// The motion of a skipped macroblock in a P picture.
    pub fn p_skip(&self) -> [Motion; 4] {
        let is_still = self.left[0][0] == Vector::ZERO || self.above[1][0] == Vector::ZERO;
        let vector = if self.is_at_edge || is_still { Vector::ZERO } else { self.predict_whole(0) };
        [[vector, Vector::NONE]; 4]
    }

    /// The motion of a skipped macroblock in a B picture, by spatial direct prediction.
    pub fn b_skip(&self, still_quadrants: u8) -> [Motion; 4] {
        let around = self.around(&[NO_MOTION; 4], Shape::Whole, 0);
        if around == [NO_MOTION; 3] {
            return [[Vector::ZERO; 2]; 4];
        }

        let mut motion = [NO_MOTION; 4];
        for list in 0..2 {
            let vectors = around.map(|motion| motion[list]);
            if vectors == [Vector::NONE; 3] {
                continue;
            }
            let predicted = median(vectors);
            for (quadrant, motion) in motion.iter_mut().enumerate() {
                let is_still = still_quadrants >> quadrant & 1 != 0;
                motion[list] = if is_still { Vector::ZERO } else { predicted };
            }
        }
        motion
    }
}

/// The only one of the `vectors` that is used, or else their median.
fn median(vectors: [Vector; 3]) -> Vector {
    // By far the most common case, which the writer meets for every skipped macroblock.
    if vectors[0] == vectors[1] {
        return vectors[0].or(vectors[2]).or(Vector::ZERO);
    }
    if vectors.iter().filter(|vector| vector.is_used()).count() == 1 {
        return vectors[0].or(vectors[1]);
    }
    Vector::median(vectors.map(|vector| vector.or(Vector::ZERO)))
}
