//! The levels of one transform (H.265, 7.3.8.11 and 9.3.4.2).

use super::Cabac;
use super::contexts::{ABOVE_ONE, ABOVE_TWO, CODED_BLOCK, LAST_X, LAST_Y, SIGNIFICANT};
use crate::tables::Scan;
use crate::unit::{BLOCK_LOG, z_number};

/// So many levels of a block have a flag that says whether they are above one.
const FLAGGED_LEVELS: usize = 8;

/// `sigCtx` of each place in a transform of 4x4.
const SMALL_CONTEXTS: [u8; 16] = [0, 1, 4, 5, 2, 3, 4, 5, 6, 6, 8, 8, 7, 7, 8, 8];

/// `sigCtx` of each place in a larger one's block: where neither the block on the right nor the one below has levels,
/// where only the first has, only the second, and both.
const LARGE_CONTEXTS: [[u8; 16]; 4] = [
    [2, 1, 1, 0, 1, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0],
    [2, 2, 2, 2, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0],
    [2, 1, 0, 0, 2, 1, 0, 0, 2, 1, 0, 0, 2, 1, 0, 0],
    [2; 16],
];

/// A transform that has levels.
pub struct Residual<'a> {
    pub is_chroma: bool,
    /// The logarithm of its side.
    pub log: usize,
    pub scan: Scan,
    /// A bit for each of its blocks that has levels, in Z order.
    pub coded: u64,
    /// The levels of those blocks, each row by row.
    pub levels: &'a [[i16; 16]],
}

impl Residual<'_> {
    pub fn write(&self, cabac: &mut Cabac) {
        let places = self.scan.places(self.log - BLOCK_LOG);
        let last = places
            .iter()
            .rposition(|&place| self.is_coded(place))
            .expect("the transform has levels");
        let mut had_large_level = false;
        for (order, &place) in places[..=last].iter().enumerate().rev() {
            let [x, y] = place;
            let levels = self.levels_at(place);
            let beyond =
                usize::from(self.is_coded([x + 1, y])) + 2 * usize::from(self.is_coded([x, y + 1]));

            let mut flagged = 0..16;
            if order == last {
                flagged.end =
                    levels.iter().rposition(|&level| level != 0).expect("the block has levels");
                let within = self.scan.places(BLOCK_LOG)[flagged.end];
                self.write_last(cabac, [4 * x + within[0], 4 * y + within[1]]);
            } else if order > 0 {
                cabac.bin(
                    CODED_BLOCK + 2 * usize::from(self.is_chroma) + beyond.min(1),
                    self.is_coded(place),
                );
                if !self.is_coded(place) {
                    continue;
                }
                // If no other place has a level, the first must.
                flagged.start = usize::from(levels[1..] == [0; 15]);
            }

            let contexts = self.significance_contexts(order, beyond);
            for position in flagged.rev() {
                cabac.bin(SIGNIFICANT + usize::from(contexts[position]), levels[position] != 0);
            }
            if self.is_coded(place) {
                let is_inner_luma = order > 0 && !self.is_chroma;
                let set = 4 * usize::from(self.is_chroma)
                    + 2 * usize::from(is_inner_luma)
                    + usize::from(had_large_level);
                had_large_level = write_levels(cabac, &levels, set);
            }
        }
    }

    fn is_coded(&self, place: [u8; 2]) -> bool {
        let side = 1 << (self.log - BLOCK_LOG);
        place[0] < side
            && place[1] < side
            && self.coded >> z_number(place.map(usize::from)) & 1 != 0
    }

    /// The levels of the block at a `place`, in the order of the scan.
    fn levels_at(&self, place: [u8; 2]) -> [i16; 16] {
        if !self.is_coded(place) {
            return [0; 16];
        }
        let earlier = self.coded & ((1 << z_number(place.map(usize::from))) - 1);
        self.in_order(&self.levels[earlier.count_ones() as usize])
    }

    fn in_order<T: Copy>(&self, rows: &[T; 16]) -> [T; 16] {
        let places = self.scan.places(BLOCK_LOG);
        std::array::from_fn(|position| {
            rows[usize::from(4 * places[position][1] + places[position][0])]
        })
    }

    /// `ctxIdxInc` of `sig_coeff_flag` at each position of the block that comes after so many, its `order`.
    fn significance_contexts(&self, order: usize, beyond: usize) -> [u8; 16] {
        let plane = if self.is_chroma { 27 } else { 0 };
        if self.log == BLOCK_LOG {
            return self.in_order(&SMALL_CONTEXTS).map(|context| plane + context);
        }
        let size = match (self.is_chroma, self.log, self.scan) {
            (_, 3, Scan::Diagonal) => 9,
            (_, 3, _) => 15,
            (true, ..) => 12,
            (false, ..) => 21,
        };
        let inner = if order > 0 && !self.is_chroma { 3 } else { 0 };
        let mut contexts =
            self.in_order(&LARGE_CONTEXTS[beyond]).map(|context| plane + size + inner + context);
        if order == 0 {
            contexts[0] = plane;
        }
        contexts
    }

    fn write_last(&self, cabac: &mut Cabac, mut place: [u8; 2]) {
        if self.scan == Scan::Vertical {
            place.reverse();
        }
        let log = self.log;
        let (first, shift) = if self.is_chroma {
            (15, log - 2)
        } else {
            (3 * (log - 2) + (log - 1) / 4, (log + 1) / 4)
        };
        let suffix_bits = |part: u8| part.max(2).ilog2() - 1;
        for (contexts, part) in [LAST_X, LAST_Y].into_iter().zip(place) {
            let prefix = 2 * suffix_bits(part) as usize + usize::from(part >> suffix_bits(part));
            for bin in 0..(2 * log - 1).min(prefix + 1) {
                cabac.bin(contexts + first + (bin >> shift), bin < prefix);
            }
        }
        for part in place {
            cabac.fixed(u32::from(part) % (1 << suffix_bits(part)), suffix_bits(part));
        }
    }
}

/// Writes the sizes and signs of a block's `levels`, with one `set` of contexts. Says whether it flagged any above one.
fn write_levels(cabac: &mut Cabac, levels: &[i16; 16], set: usize) -> bool {
    let mut sizes = [0; 16];
    let mut count = 0;
    let mut signs = 0;
    let mut positions = 0_u16;
    for (position, &level) in levels.iter().enumerate().rev().filter(|&(_, &level)| level != 0) {
        sizes[count] = u32::from(level.unsigned_abs());
        count += 1;
        signs = signs << 1 | u32::from(level < 0);
        positions |= 1 << position;
    }
    let sizes = &sizes[..count];
    let flagged = &sizes[..count.min(FLAGGED_LEVELS)];

    let mut context = 1;
    for &size in flagged {
        cabac.bin(ABOVE_ONE + 4 * set + context, size > 1);
        context = if size > 1 || context == 0 { 0 } else { (context + 1).min(3) };
    }
    let first_large = flagged.iter().position(|&size| size > 1);
    if let Some(index) = first_large {
        cabac.bin(ABOVE_TWO + set, sizes[index] > 2);
    }

    // The first level's sign is the parity of their sum, where they lie far enough apart.
    let hidden = u32::from(positions.ilog2() - positions.trailing_zeros() > 3);
    cabac.fixed(signs >> hidden, count as u32 - hidden);

    let mut rice = 0;
    for (index, &size) in sizes.iter().enumerate() {
        let known = 1 + u32::from(index < FLAGGED_LEVELS) + u32::from(Some(index) == first_large);
        if let Some(rest) = size.checked_sub(known) {
            write_rest(cabac, rest, rice);
            rice += u32::from(size > 3 << rice && rice < 4);
        }
    }
    first_large.is_some()
}

/// `coeff_abs_level_remaining` (9.3.3.11).
fn write_rest(cabac: &mut Cabac, rest: u32, rice: u32) {
    const LONGEST_PREFIX: u32 = 4;
    cabac.unary(rest >> rice, LONGEST_PREFIX);
    match rest.checked_sub(LONGEST_PREFIX << rice) {
        Some(escape) => cabac.exp_golomb(escape, rice + 1),
        None => cabac.fixed(rest % (1 << rice), rice),
    }
}
