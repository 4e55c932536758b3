//! Pictures that blocks are fetched from at any quarter of a pixel.

use crate::grid::{Grid, Samples};
use crate::motion::Vector;
use crate::weight::Weight;

/// A quadrant's luma, or a macroblock's at half size.
pub type Square = [[u8; 8]; 8];

/// The samples that are kept beyond each edge. Further out, nothing changes any more.
pub const MARGIN: i32 = 16;

/// The luma at a column and row, or the nearest that the picture has.
pub fn luma_at(picture: &[Samples], grid: Grid, [x, y]: [i32; 2]) -> u8 {
    let x = x.clamp(0, 16 * grid.across as i32 - 1) as usize;
    let y = y.clamp(0, 16 * grid.down as i32 - 1) as usize;
    picture[grid.index([x / 16, y / 16])][y % 16 * 16 + x % 16]
}

/// The luma of one `quadrant` of a macroblock.
pub fn quadrant_of(samples: &Samples, quadrant: usize) -> Square {
    let first = quadrant / 2 * 128 + quadrant % 2 * 8;
    std::array::from_fn(|y| std::array::from_fn(|x| samples[first + 16 * y + x]))
}

/// The rounded mean of two squares.
pub fn mean(one: &Square, other: &Square) -> Square {
    let mut mean = [[0; 8]; 8];
    let pairs = one.as_flattened().iter().zip(other.as_flattened());
    for (mean, (&one, &other)) in mean.as_flattened_mut().iter_mut().zip(pairs) {
        *mean = (u16::from(one) + u16::from(other)).div_ceil(2) as u8;
    }
    mean
}

/// A prediction once it has its `weight`.
pub fn weighted(square: Square, weight: Weight) -> Square {
    if weight == Weight::NONE {
        square
    } else {
        square.map(|row| row.map(|sample| weight.apply(sample)))
    }
}

/// Luma at whole pixels, and half a pixel to the right, down, and both.
#[derive(Clone, PartialEq, Eq)]
pub struct Phases {
    size: [i32; 2],
    planes: [Vec<u8>; 4],
}

impl Phases {
    /// `samples` gives the four phases at each column and row, in the margin too.
    pub fn new(size: [i32; 2], mut samples: impl FnMut([i32; 2]) -> [u8; 4]) -> Self {
        let mut planes = [const { Vec::new() }; 4];
        for y in -MARGIN..size[1] + MARGIN {
            for x in -MARGIN..size[0] + MARGIN {
                for (plane, sample) in planes.iter_mut().zip(samples([x, y])) {
                    plane.push(sample);
                }
            }
        }
        Self { size, planes }
    }

    /// A reference picture's, by the filter of H.264 (8.4.2.2.1). That is near enough to HEVC's for a search.
    pub fn interpolated(picture: &[Samples], grid: Grid) -> Self {
        let size = [grid.across, grid.down].map(|macroblocks| 16 * macroblocks as i32);
        let filter =
            |taps: [i32; 6]| taps[0] + taps[5] - 5 * (taps[1] + taps[4]) + 20 * (taps[2] + taps[3]);
        let round = |sum: i32, bits: u32| ((sum + (1 << (bits - 1))) >> bits).clamp(0, 255) as u8;
        let taps = |first: i32| [-2, -1, 0, 1, 2, 3].map(|tap| first + tap);

        // Each column's sample and its vertical sum, for the six columns around the current one.
        let column = |x, y| {
            let samples = taps(y).map(|y| i32::from(luma_at(picture, grid, [x, y])));
            [samples[2], filter(samples)]
        };
        let mut columns = [[0; 2]; 6];
        Self::new(size, |[x, y]| {
            if x == -MARGIN {
                columns = taps(x).map(|x| column(x, y));
            } else {
                columns.rotate_left(1);
                columns[5] = column(x + 3, y);
            }
            let [whole, down] = columns[2];
            let across = filter(columns.map(|[whole, _]| whole));
            let both = filter(columns.map(|[_, down]| down));
            [whole as u8, round(across, 5), round(down, 5), round(both, 10)]
        })
    }

    /// A source picture's at half its size, each sample being the mean of four.
    pub fn halved(picture: &[Samples], grid: Grid) -> Self {
        const CORNERS: [[i32; 2]; 4] = [[0, 0], [1, 0], [0, 1], [1, 1]];
        let size = [grid.across, grid.down].map(|macroblocks| 8 * macroblocks as i32);
        let mean_at = |x: i32, y: i32| {
            let samples = CORNERS
                .map(|[right, down]| u32::from(luma_at(picture, grid, [x + right, y + down])));
            ((samples.iter().sum::<u32>() + 2) / 4) as u8
        };
        Self::new(size, |[x, y]| CORNERS.map(|[right, down]| mean_at(2 * x + right, 2 * y + down)))
    }

    /// The sample of one phase at a column and row.
    pub fn sample(&self, phase: usize, place: [i32; 2]) -> u8 {
        self.planes[phase][self.offset(place)]
    }

    fn offset(&self, [x, y]: [i32; 2]) -> usize {
        ((y + MARGIN) * (self.size[0] + 2 * MARGIN) + x + MARGIN) as usize
    }

    /// The square that lies `vector` away from the pixel at `corner`: the mean of the two nearest at half pixels.
    pub fn square(&self, corner: [i32; 2], vector: Vector) -> Square {
        let [x, y] = [0, 1].map(|axis| 4 * corner[axis] + vector.parts()[axis]);
        let to_half = |quarters: i32| if quarters & 1 == 0 { quarters } else { quarters & !3 | 2 };
        let to_whole =
            |quarters: i32| if quarters & 1 == 0 { quarters } else { (quarters + 1) & !3 };
        let one = self.square_at_halves([to_half(x), to_whole(y)]);
        mean(&one, &self.square_at_halves([to_whole(x), to_half(y)]))
    }

    fn square_at_halves(&self, quarters: [i32; 2]) -> Square {
        let plane = &self.planes[((quarters[0] >> 1 & 1) | (quarters[1] & 2)) as usize];
        let [x, y] = [0, 1].map(|axis| (quarters[axis] >> 2).clamp(-12, self.size[axis] + 3));
        let mut square = [[0; 8]; 8];
        for (y, row) in (y..).zip(&mut square) {
            row.copy_from_slice(&plane[self.offset([x, y])..][..8]);
        }
        square
    }
}
