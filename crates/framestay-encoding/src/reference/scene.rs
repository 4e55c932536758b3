//! What the coding of one picture reads.

use super::planes::{Phases, Square, mean, weighted};
use crate::Format;
use crate::grid::{FineBits, Grid, Samples};
use crate::lookahead::Analysis;
use crate::motion::{Motion, NO_MOTION, Vector, direction};
use crate::search_program::BOTH;
use crate::weight::Weight;

/// A picture's source, what the lookahead has found in it, and its references.
pub struct Scene<'a, ReferencePicture> {
    /// The video that the picture is part of.
    pub format: Format,
    /// The picture's macroblocks.
    pub grid: Grid,
    /// The upper bits of each macroblock's samples.
    pub source: &'a [Samples],
    /// The other bits of each macroblock's samples. They are zeros at a depth of 8.
    pub fine_bits: &'a [FineBits],
    /// What the lookahead knows of each macroblock.
    pub analyses: &'a [Analysis],
    /// The past reference and the future one, as far as the picture has them.
    pub references: Vec<&'a ReferencePicture>,
    /// The weight of a prediction's luma.
    pub weight: Weight,
    /// How often coefficients are halved before they are quantised.
    pub damping: u32,
    /// What each part of a vector stays below.
    pub vector_reach: [u32; 2],
}

impl<R: AsRef<Phases>> Scene<'_, R> {
    /// Whether the picture has two references.
    pub fn is_b(&self) -> bool {
        self.references.len() == 2
    }

    /// The nearest vector that the level allows.
    pub fn within_reach(&self, parts: [i32; 2]) -> Vector {
        let [x, y] = [0, 1].map(|axis| {
            parts[axis]
                .clamp(1 - self.vector_reach[axis] as i32, self.vector_reach[axis] as i32 - 1)
        });
        Vector::new(x, y)
    }

    /// The lookahead's vector into one `list` for the macroblock with this `index`, at full size.
    pub fn seed(&self, index: usize, list: usize) -> Vector {
        self.within_reach(self.analyses[index].vectors[list].parts().map(|part| 2 * part))
    }

    /// The lookahead's motion of the macroblock with this `index`, at full size.
    pub fn first_motion(&self, index: usize) -> Motion {
        let mut motion = NO_MOTION;
        for list in (0..2).filter(|list| self.analyses[index].lists >> list & 1 != 0) {
            motion[list] = self.seed(index, list);
        }
        motion
    }

    /// The luma that a `motion` predicts for one `quadrant` of the macroblock at `place`, by the filter of H.264.
    pub fn predict_quadrant(&self, place: [usize; 2], quadrant: usize, motion: Motion) -> Square {
        let corner = [16 * place[0] + quadrant % 2 * 8, 16 * place[1] + quadrant / 2 * 8]
            .map(|pixels| pixels as i32);
        let square = |list: usize| self.references[list].as_ref().square(corner, motion[list]);
        match direction(motion) {
            BOTH => mean(&square(0), &square(1)),
            list => weighted(square(list), self.weight),
        }
    }
}
