//! The kernels' work in plain scalar code. It makes the same decisions to the bit, and is far too slow for use.

mod coarse;
pub mod distortion;
mod estimate;
mod import;
pub mod planes;
mod scene;
pub mod search;
pub mod tree;

pub use scene::Scene;

use crate::backend::{Backend, Batch, Coding, Needs, Outcome};
use crate::grid::{FineBits, Grid, Samples};
use crate::lookahead::{Analysis, Match, NEAR_REACH, Totals, reach};
use crate::picture::Picture;
use crate::tuning::Visibility;
use crate::{Decisions, Format, Options, Result, Standard};
use estimate::Earlier;
use framestay_core::settings::Effort;
use planes::Phases;
use std::collections::{BTreeMap, VecDeque};

/// A standard's way to code one picture on the CPU.
pub trait ScalarCoder: Standard {
    /// A decoded picture that others are predicted from.
    type ReferencePicture: AsRef<Phases>;

    /// Codes the picture of a `scene`.
    fn code(
        scene: &Scene<Self::ReferencePicture>,
        coding: &Coding,
        effort: Effort,
    ) -> CodedPicture<Self>;
}

/// What a [`ScalarCoder`] makes of a picture.
pub struct CodedPicture<S: ScalarCoder> {
    /// What the bitstream needs.
    pub decisions: Decisions<S::Unit>,
    /// The picture's planes as a decoder has them.
    pub decoded: Vec<u16>,
    /// The decoded picture as a reference, if later pictures are predicted from it.
    pub reference: Option<S::ReferencePicture>,
}

/// A frame that has been imported.
struct Frame {
    source: Vec<Samples>,
    fine_bits: Vec<FineBits>,
    halved: Phases,
    thumbnail: Vec<u32>,
    analyses: Vec<Analysis>,
}

/// The backend that works on the CPU. Its frames are bytes in our own `FrameLayout`.
pub struct Reference<S: ScalarCoder> {
    grid: Grid,
    format: Format,
    effort: Effort,
    vector_reach: [u32; 2],
    imported: u64,
    frames: BTreeMap<u64, Frame>,
    references: BTreeMap<u64, S::ReferencePicture>,
    outcomes: VecDeque<Outcome<S>>,
}

impl<S: ScalarCoder> Reference<S> {
    /// A backend for an encoder with the same `format` and `options`.
    pub fn new(format: &Format, options: &Options) -> Self {
        Self {
            grid: S::grid(format),
            format: *format,
            effort: options.effort,
            vector_reach: S::vector_reach(format, options),
            imported: 0,
            frames: BTreeMap::new(),
            references: BTreeMap::new(),
            outcomes: VecDeque::new(),
        }
    }

    fn import(&mut self, bytes: &[u8]) -> Vec<Match> {
        let (source, fine_bits) = import::macroblocks(bytes, &self.format, self.grid);
        let thumbnail = import::thumbnail(&source, self.grid);
        let before = self.frames.last_key_value().map_or(&thumbnail, |(_, frame)| &frame.thumbnail);
        let matches = coarse::search(&thumbnail, before, self.grid, NEAR_REACH);

        let halved = Phases::halved(&source, self.grid);
        let visibility = Visibility::of(self.format.picture.color.transfer);
        let analyses = source.iter().map(|samples| import::activity(samples, visibility)).collect();
        self.frames.insert(self.imported, Frame { source, fine_bits, halved, thumbnail, analyses });
        self.imported += 1;
        matches
    }

    fn estimate(&mut self, picture: &Picture) {
        let frame = &self.frames[&picture.frame];
        let others: Vec<_> =
            picture.references.iter().flatten().map(|number| &self.frames[number]).collect();
        let matches: Vec<_> = others
            .iter()
            .map(|other| {
                coarse::search(&frame.thumbnail, &other.thumbnail, self.grid, reach(picture))
            })
            .collect();
        let references: Vec<_> = others
            .iter()
            .zip(&matches)
            .map(|(other, matches)| Earlier {
                halved: &other.halved,
                matches,
                weight: picture.weight,
            })
            .collect();

        let mut analyses = frame.analyses.clone();
        estimate::estimate(&frame.halved, &references, self.grid, &mut analyses);
        *self.analyses(picture.frame) = analyses;
    }

    fn analyses(&mut self, frame: u64) -> &mut Vec<Analysis> {
        &mut self.frames.get_mut(&frame).expect("a batch names only frames that are kept").analyses
    }

    /// A tree that is not final is grown again from nothing, in the next batch.
    fn grow_tree(&mut self, window: &[Picture], settled: usize) -> Vec<Totals> {
        let mut totals = Vec::new();
        let grid = self.grid;
        for (position, picture) in window.iter().enumerate().rev() {
            let mut analyses = std::mem::take(self.analyses(picture.frame));
            totals.insert(0, tree::totals::<S>(&analyses));
            for (list, reference) in picture.references.into_iter().enumerate() {
                if let Some(reference) =
                    reference.filter(|&frame| window.iter().any(|picture| picture.frame == frame))
                {
                    tree::propagate(&analyses, list, grid, self.analyses(reference));
                }
            }
            if position >= settled {
                for analysis in &mut analyses {
                    analysis.inherited = 0;
                }
            }
            *self.analyses(picture.frame) = analyses;
        }
        totals
    }

    fn code(&mut self, coding: &Coding) -> (Decisions<S::Unit>, Vec<u16>) {
        let picture = coding.picture;
        let frame = &self.frames[&picture.frame];
        let scene = Scene {
            format: self.format,
            grid: self.grid,
            source: &frame.source,
            fine_bits: &frame.fine_bits,
            analyses: &frame.analyses,
            references: picture
                .references
                .iter()
                .flatten()
                .map(|number| &self.references[number])
                .collect(),
            weight: picture.weight,
            damping: coding.damping(),
            vector_reach: self.vector_reach,
        };
        let coded = S::code(&scene, coding, self.effort);
        if let Some(reference) = coded.reference {
            self.references.insert(picture.frame, reference);
        }
        (coded.decisions, coded.decoded)
    }
}

impl<S: ScalarCoder> Backend for Reference<S> {
    type Standard = S;
    type Input = Vec<u8>;

    fn submit(&mut self, batch: Batch<Vec<u8>>) -> Result<()> {
        let matches = batch.imports.iter().map(|bytes| self.import(bytes)).collect();
        let (decisions, decoded) = batch.codings.iter().map(|coding| self.code(coding)).unzip();
        for picture in &batch.estimates {
            self.estimate(picture);
        }
        let totals = self.grow_tree(&batch.window, batch.settled);
        self.outcomes.push_back(Outcome { matches, decisions, decoded, totals });
        Ok(())
    }

    fn collect(&mut self) -> Result<Outcome<S>> {
        Ok(self.outcomes.pop_front().expect("each batch is collected once"))
    }

    fn release(&mut self, needs: &Needs) {
        self.frames.retain(|&frame, _| needs.has_source(frame));
        self.references.retain(|&frame, _| needs.has_reference(frame));
    }
}
