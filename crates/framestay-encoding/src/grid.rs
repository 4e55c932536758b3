//! Macroblocks, and their places in a picture.
//!
//! A macroblock's luma is four *quadrants* of 8x8, each of which is four *blocks* of 4x4. Both count left to
//! right and then down. Blocks 16 to 19 are Cb, and 20 to 23 are Cr.

/// The blocks of luma and chroma.
pub const BLOCKS: usize = 24;
/// The number of the first block of chroma.
pub const FIRST_CHROMA_BLOCK: usize = 16;

/// The upper eight bits of a macroblock's samples: 16 rows of luma, and then 8 each of Cb and Cr.
pub type Samples = [u8; 384];
/// Where Cb and Cr begin in [`Samples`].
pub const CHROMA_STARTS: [usize; 2] = [256, 320];

/// The two lowest bits of a macroblock's 10-bit samples: a word for each block, row by row from its lowest bits up.
pub type FineBits = [u32; BLOCKS];

/// A picture's size in macroblocks, or in larger squares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// The macroblocks of a row.
    pub across: usize,
    /// The rows.
    pub down: usize,
}

impl Grid {
    /// The squares of so many macroblocks a `side` that cover it.
    pub fn in_squares_of(self, side: usize) -> Self {
        Self { across: self.across.div_ceil(side), down: self.down.div_ceil(side) }
    }

    /// How many macroblocks it has.
    pub fn count(self) -> usize {
        self.across * self.down
    }

    /// The column and row of each macroblock, in the order of the bitstream.
    pub fn places(self) -> impl Iterator<Item = [usize; 2]> {
        (0..self.down).flat_map(move |y| (0..self.across).map(move |x| [x, y]))
    }

    /// The places that have one `colour` of so many `colours`, which is `(x + 2y) mod colours`.
    pub fn of_colour(self, colour: usize, colours: usize) -> impl Iterator<Item = [usize; 2]> {
        let row = move |y: usize| {
            let first = (colour + colours - 2 * y % colours) % colours;
            (first..self.across).step_by(colours).map(move |x| [x, y])
        };
        (0..self.down).flat_map(row)
    }

    /// How many colours it takes for each diagonal to have its own.
    pub fn diagonals(self) -> usize {
        self.across + 2 * self.down - 2
    }

    /// The number of the macroblock at a column and row.
    pub fn index(self, [x, y]: [usize; 2]) -> usize {
        y * self.across + x
    }

    /// The number of the macroblock that lies `step` away from `place`, if the picture has one there.
    pub fn neighbour(self, place: [usize; 2], step: [isize; 2]) -> Option<usize> {
        let x = place[0].checked_add_signed(step[0]).filter(|&x| x < self.across)?;
        let y = place[1].checked_add_signed(step[1]).filter(|&y| y < self.down)?;
        Some(self.index([x, y]))
    }

    /// The number of the macroblock that is nearest to `step` away from `place`.
    pub fn nearest(self, place: [usize; 2], step: [isize; 2]) -> usize {
        let x = place[0].saturating_add_signed(step[0]).min(self.across - 1);
        let y = place[1].saturating_add_signed(step[1]).min(self.down - 1);
        self.index([x, y])
    }
}

/// The column and row of a luma block within its macroblock.
pub const fn block_place(block: usize) -> [usize; 2] {
    [(block >> 1 & 2) | (block & 1), (block >> 2 & 2) | (block >> 1 & 1)]
}

/// The luma block at a column and row.
pub const fn block_at([x, y]: [usize; 2]) -> usize {
    (y & 2) << 2 | (x & 2) << 1 | (y & 1) << 1 | (x & 1)
}

/// Where a `row` of a `block` begins in [`Samples`].
pub const fn row_start(block: usize, row: usize) -> usize {
    if block >= FIRST_CHROMA_BLOCK {
        return 16 * (block & !1) + 4 * (block & 1) + 8 * row;
    }
    let [x, y] = block_place(block);
    64 * y + 4 * x + 16 * row
}
