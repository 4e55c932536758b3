//! The work of H.264's own kernels in plain scalar code.

mod deblock;
mod inter;
mod intra;
mod intra_prediction;
mod levels;
mod picture;
mod residual;
mod search;
mod transform;

use crate::H264;
use crate::macroblock::{Levels, Macroblock};
use framestay_core::settings::Effort;
use framestay_encoding::Standard;
use framestay_encoding::backend::Coding;
use framestay_encoding::grid::{CHROMA_STARTS, Samples};
use framestay_encoding::reference::planes::{Phases, Square};
use framestay_encoding::reference::{CodedPicture, ScalarCoder};
use picture::Draft;

type Scene<'a> = framestay_encoding::reference::Scene<'a, ReferencePicture>;

/// A decoded picture that others are predicted from.
pub struct ReferencePicture {
    /// Each macroblock, after deblocking.
    samples: Vec<Samples>,
    phases: Phases,
    macroblocks: Vec<Macroblock>,
}

impl AsRef<Phases> for ReferencePicture {
    fn as_ref(&self) -> &Phases {
        &self.phases
    }
}

/// A macroblock that has been coded in one way.
struct Coded {
    macroblock: Macroblock,
    levels: Levels,
    /// As a decoder has them before deblocking.
    samples: Samples,
    /// The macroblock's squared error and the worth of its bits, in the units of [`levels`].
    cost: i32,
}

fn set_quadrant(samples: &mut Samples, quadrant: usize, square: &Square) {
    let first = quadrant / 2 * 128 + quadrant % 2 * 8;
    for (y, row) in square.iter().enumerate() {
        samples[first + 16 * y..][..8].copy_from_slice(row);
    }
}

impl ScalarCoder for H264 {
    type ReferencePicture = ReferencePicture;

    fn code(scene: &Scene, coding: &Coding, effort: Effort) -> CodedPicture<Self> {
        let mut draft = Draft::prepare(scene, coding);
        for sweep in Self::sweeps(effort, coding.picture.slice_type()) {
            draft.search(scene, sweep);
        }
        if coding.picture.lists() > 0 {
            draft.code_inter(scene);
        }
        draft.code_intra(scene, coding.intra_rounds);
        let decisions = draft.pack();

        let Draft { mut samples, macroblocks, .. } = draft;
        deblock::deblock(&mut samples, &decisions.units, scene.grid);
        let decoded = scene.format.planes(|plane, [x, y]| {
            let (start, side) = if plane == 0 { (0, 16) } else { (CHROMA_STARTS[plane - 1], 8) };
            samples[scene.grid.index([x / side, y / side])][start + y % side * side + x % side]
                .into()
        });
        let reference = coding.picture.is_reference.then(|| {
            let phases = Phases::interpolated(&samples, scene.grid);
            ReferencePicture { samples, phases, macroblocks }
        });
        CodedPicture { decisions, decoded, reference }
    }
}
