//! The work of HEVC's own kernels in plain scalar code.

mod deblock;
mod inter_prediction;
mod intra;
mod intra_prediction;
mod levels;
mod motion;
mod picture;
mod planes;
mod sao;
mod transform;
mod transforms;
mod tree_choice;

use crate::{Hevc, effort};
use framestay_core::settings::Effort;
use framestay_encoding::Standard;
use framestay_encoding::backend::Coding;
use framestay_encoding::motion::Vector;
use framestay_encoding::reference::planes::Phases;
use framestay_encoding::reference::{CodedPicture, ScalarCoder};
use picture::Draft;
use planes::Planes;

type Scene<'a> = framestay_encoding::reference::Scene<'a, ReferencePicture>;

/// A decoded picture that others are predicted from.
pub struct ReferencePicture {
    planes: Planes,
    phases: Phases,
    /// For each unit's macroblocks, the vector that later pictures scale, and the frames that it spans.
    collocated: Vec<[(Vector, i32); 4]>,
}

impl AsRef<Phases> for ReferencePicture {
    fn as_ref(&self) -> &Phases {
        &self.phases
    }
}

impl ScalarCoder for Hevc {
    type ReferencePicture = ReferencePicture;

    fn code(scene: &Scene, coding: &Coding, effort: Effort) -> CodedPicture<Self> {
        let picture = coding.picture;
        let mut draft = Draft::prepare(scene, coding);
        for sweep in Self::sweeps(effort, picture.slice_type()) {
            draft.search(sweep);
        }
        if picture.lists() > 0 {
            for (visit, &colours) in effort::partition_colours(effort).iter().enumerate() {
                draft.partition(colours, visit == 0);
            }
        }
        for place in draft.grid.places() {
            draft.code_unit(place);
        }
        draft.code_intra();
        draft.note_earlier_qps();
        draft.deblock();
        if picture.is_reference {
            draft.add_offsets();
        }
        CodedPicture {
            decisions: draft.pack(),
            decoded: scene.format.planes(|plane, place| {
                draft.decoded.sample(plane, place.map(|at| at as i32)) as u16
            }),
            reference: picture.is_reference.then(|| draft.into_reference()),
        }
    }
}
