//! The work that an encoder asks of the kernels or of their reference, and what comes back.

use crate::fixed_point::ONE;
use crate::lookahead::{Match, Totals};
use crate::picture::Picture;
use crate::{Decisions, Result, Standard};

/// A picture to code, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coding {
    /// The frame and its references.
    pub picture: Picture,
    /// The QP of a macroblock with no offset of its own, in 256ths.
    pub qp: i32,
    /// In how many turns intra blocks are coded. An I picture needs one for each diagonal.
    pub intra_rounds: usize,
}

impl Coding {
    /// How often coefficients are halved before they are quantised. Noise takes many bits even at the coarsest QP,
    /// so a picture that is to be coarser still gives up its levels.
    pub fn damping(&self) -> u32 {
        const FIRST_DAMPED_QP: i32 = 62;
        ((self.qp / ONE - FIRST_DAMPED_QP + 6) / 6).max(0) as u32
    }
}

/// Work that is submitted at once. The window's tree follows the estimates, and a coding those of its references.
/// Nothing else depends on its own batch.
pub struct Batch<Input> {
    /// The next frames.
    pub imports: Vec<Input>,
    /// Pictures whose trees are final, in the order of coding. One that is coded again replaces itself.
    pub codings: Vec<Coding>,
    /// Pictures whose references have just been chosen.
    pub estimates: Vec<Picture>,
    /// The estimated pictures whose trees are not final, in the order of coding.
    pub window: Vec<Picture>,
    /// For so many pictures at the start of the window, this tree is final.
    pub settled: usize,
}

/// What came of a [`Batch`].
pub struct Outcome<S: Standard> {
    /// For each import, its matches in the frame before. The first frame is matched with itself.
    pub matches: Vec<Vec<Match>>,
    /// For each coding, what was decided.
    pub decisions: Vec<Decisions<S::Unit>>,
    /// For each coding, the planes that a decoder makes of it, if the backend was asked to give that.
    pub decoded: Vec<Vec<u16>>,
    /// For each picture of the window.
    pub totals: Vec<Totals>,
}

/// What later batches may still name.
pub struct Needs {
    /// The pictures that may still be coded.
    pub pictures: Vec<Picture>,
    /// The first frame that has no type yet. It may refer to the one before it.
    pub first_unplanned: u64,
}

impl Needs {
    /// Whether a frame's source may be needed.
    pub fn has_source(&self, frame: u64) -> bool {
        frame + 1 >= self.first_unplanned
            || self.pictures.iter().any(|picture| picture.frame == frame)
    }

    /// Whether a frame may be needed as a reference.
    pub fn has_reference(&self, frame: u64) -> bool {
        frame + 1 == self.first_unplanned
            || self.pictures.iter().any(|picture| picture.references.contains(&Some(frame)))
    }
}

/// Whatever does the work on pixels.
pub trait Backend {
    /// The standard that it codes by.
    type Standard: Standard;
    /// A frame, as the backend takes it.
    type Input;

    /// Starts on a batch, and does not wait for it.
    fn submit(&mut self, batch: Batch<Self::Input>) -> Result<()>;

    /// Waits for the oldest batch that has not been collected.
    fn collect(&mut self) -> Result<Outcome<Self::Standard>>;

    /// Lets go of what no later batch will name.
    fn release(&mut self, needs: &Needs);
}
