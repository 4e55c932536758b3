//! What a decoder predicts of a macroblock from the samples beside it (H.264, 8.3).

use crate::intra_modes::{self, DC, EDGE, PAIRS, TRIPLES};
use framestay_encoding::grid::{CHROMA_STARTS, Grid, Samples, block_at, block_place};
use framestay_encoding::reference::planes::Square;

/// The ways to predict a whole plane of a macroblock, in the order of `Intra16x16PredMode`.
#[derive(Clone, Copy)]
pub enum WholeMode {
    Vertical,
    Horizontal,
    Dc,
    Plane,
}

/// By `Intra16x16PredMode`.
pub const LUMA_MODES: [WholeMode; 4] =
    [WholeMode::Vertical, WholeMode::Horizontal, WholeMode::Dc, WholeMode::Plane];
/// By `intra_chroma_pred_mode`.
pub const CHROMA_MODES: [WholeMode; 4] =
    [WholeMode::Dc, WholeMode::Horizontal, WholeMode::Vertical, WholeMode::Plane];

/// The picture around a macroblock, before deblocking.
pub struct Surroundings<'a> {
    pub picture: &'a [Samples],
    pub grid: Grid,
    pub place: [usize; 2],
}

impl Surroundings<'_> {
    /// A sample of the plane at `start` that lies outside the macroblock, or 0 if it lies outside the picture.
    fn sample(&self, start: usize, [x, y]: [i32; 2]) -> i32 {
        let side = if start == 0 { 16 } else { 8 };
        let step = [x, y].map(|samples| samples.div_euclid(side) as isize);
        let within = (y.rem_euclid(side) * side + x.rem_euclid(side)) as usize;
        self.grid
            .neighbour(self.place, step)
            .map_or(0, |index| self.picture[index][start + within].into())
    }

    pub fn allows(&self, mode: WholeMode) -> bool {
        let [has_left, has_above] = self.place.map(|macroblocks| macroblocks > 0);
        match mode {
            WholeMode::Vertical => has_above,
            WholeMode::Horizontal => has_left,
            WholeMode::Dc => true,
            WholeMode::Plane => has_left && has_above,
        }
    }

    pub fn predict_luma(&self, mode: WholeMode, samples: &mut Samples) {
        self.predict_plane(mode, 0, 16, samples);
    }

    pub fn predict_chroma(&self, mode: WholeMode, samples: &mut Samples) {
        for start in CHROMA_STARTS {
            self.predict_plane(mode, start, 8, samples);
        }
    }

    fn predict_plane(&self, mode: WholeMode, start: usize, side: i32, samples: &mut Samples) {
        let above = |x| self.sample(start, [x, -1]);
        let left = |y| self.sample(start, [-1, y]);
        let middle = side / 2 - 1;
        let slope = |edge: &dyn Fn(i32) -> i32| {
            let sum: i32 =
                (1..=side / 2).map(|step| step * (edge(middle + step) - edge(middle - step))).sum();
            (if side == 16 { 5 } else { 34 } * sum + 32) >> 6
        };
        let slopes = [slope(&above), slope(&left)];
        let centre = 16 * (above(side - 1) + left(side - 1));
        let dcs = [0, 1, 2, 3].map(|block| self.dc(start, side, block));

        for (index, sample) in (0..side * side).zip(&mut samples[start..]) {
            let [x, y] = [index % side, index / side];
            *sample = match mode {
                WholeMode::Vertical => above(x),
                WholeMode::Horizontal => left(y),
                WholeMode::Dc => dcs[(2 * y / side * 2 + 2 * x / side) as usize],
                WholeMode::Plane => {
                    ((centre + slopes[0] * (x - middle) + slopes[1] * (y - middle) + 16) >> 5)
                        .clamp(0, 255)
                }
            } as u8;
        }
    }

    /// Each `block` of chroma has a DC of its own, and those off the diagonal prefer the edge that they touch.
    fn dc(&self, start: usize, side: i32, block: i32) -> i32 {
        let [has_left, has_above] = self.place.map(|macroblocks| macroblocks > 0);
        let (length, block) = if side == 16 { (16, 0) } else { (4, block) };
        let above = (0..length).map(|x| self.sample(start, [block % 2 * 4 + x, -1])).sum();
        let left = (0..length).map(|y| self.sample(start, [-1, block / 2 * 4 + y])).sum();
        let uses_left = has_left && !(block == 1 && has_above);
        let uses_above = has_above && !(block == 2 && has_left);
        dc_of(uses_left.then_some(left), uses_above.then_some(above), length)
    }

    /// The edge of the square with this `side` that begins at a `block`. Earlier blocks are in `samples`.
    pub fn edge(&self, samples: &Samples, block: usize, side: usize) -> Edge {
        let [column, row] = block_place(block);
        let has_left = column > 0 || self.place[0] > 0;
        let has_above = row > 0 || self.place[1] > 0;
        let next_column = column + side / 4;
        let has_above_right = match row {
            0 => next_column < 4 || self.place[0] + 1 < self.grid.across,
            _ => next_column < 4 && block_at([next_column, row - 1]) < block,
        };
        let at = |x: i32, y: i32| {
            let [x, y] = [4 * column as i32 + x, 4 * row as i32 + y];
            if x < 0 || y < 0 {
                self.sample(0, [x, y])
            } else {
                samples[(16 * y + x) as usize].into()
            }
        };

        // A missing corner is never predicted from, and this one makes the smoothing come out as the standard's.
        let side = side as i32;
        let last_above = if has_above_right { 2 * side - 1 } else { side - 1 };
        let raw = |index: i32| match index.clamp(1, 3 * side + 1) - side - 1 {
            0 => at(if has_left { -1 } else { 0 }, if has_above { -1 } else { 0 }),
            step if step < 0 => at(-1, -step - 1),
            step => at((step - 1).min(last_above), -1),
        };
        let raw =
            |index: i32| if index == side + 1 && !has_left && !has_above { 0 } else { raw(index) };
        let smoothed = |index: i32| match index.clamp(1, 3 * side + 1) {
            index if side == 8 => (raw(index - 1) + 2 * raw(index) + raw(index + 1) + 2) / 4,
            index => raw(index),
        };
        let edge: [i32; EDGE] = std::array::from_fn(|index| smoothed(index as i32));

        let side = side as usize;
        let mut forms = [0; 3 * EDGE];
        for index in 1..=3 * side + 1 {
            forms[index] = edge[index] as u8;
            forms[PAIRS + index] = ((edge[index] + edge[index + 1] + 1) / 2) as u8;
            forms[TRIPLES + index] =
                ((edge[index - 1] + 2 * edge[index] + edge[index + 1] + 2) / 4) as u8;
        }
        let left = has_left.then(|| edge[1..][..side].iter().sum());
        let above = has_above.then(|| edge[side + 2..][..side].iter().sum());
        forms[DC] = dc_of(left, above, side as i32) as u8;
        Edge { forms, side, has_left, has_above }
    }
}

/// The mean of the sides that are there, each of which is a sum of `length` samples.
fn dc_of(left: Option<i32>, above: Option<i32>, length: i32) -> i32 {
    match left.or(above).zip(above.or(left)) {
        Some((one, other)) => (one + other + length) / (2 * length),
        None => 128,
    }
}

/// A block's or a quadrant's edge in all its forms. See [`intra_modes`].
pub struct Edge {
    forms: [u8; 3 * EDGE],
    side: usize,
    has_left: bool,
    has_above: bool,
}

impl Edge {
    pub fn allows(&self, mode: usize) -> bool {
        intra_modes::is_possible(mode, self.has_left, self.has_above)
    }

    /// A block's prediction fills only the square's first block.
    pub fn predict(&self, mode: usize) -> Square {
        let mut square = [[0; 8]; 8];
        for (y, row) in square[..self.side].iter_mut().enumerate() {
            for (x, sample) in row[..self.side].iter_mut().enumerate() {
                *sample = self.forms[intra_modes::source(mode, self.side, [x, y])];
            }
        }
        square
    }
}
