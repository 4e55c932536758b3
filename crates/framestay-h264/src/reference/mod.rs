//! The kernels' work in plain scalar code. It makes the same decisions to the bit, and is far too slow for use.

mod coarse;
mod deblock;
mod distortion;
mod estimate;
mod import;
mod inter;
mod intra;
mod intra_prediction;
mod levels;
mod picture;
mod planes;
mod residual;
mod search;
mod transform;
mod tree;

use crate::backend::{Backend, Batch, Coding, Needs, Outcome};
use crate::level::Level;
use crate::lookahead::{Analysis, NEAR_REACH, reach};
use crate::macroblock::{Grid, Levels, Macroblock, Samples, Vector};
use crate::picture::Picture;
use crate::weight::Weight;
use crate::{Format, Options, Result, effort};
use estimate::Earlier;
use framestay_core::layout::FrameLayout;
use framestay_core::settings::Effort;
use picture::Draft;
use planes::{Phases, ReferencePicture, Square};
use std::collections::{BTreeMap, VecDeque};

/// What the coding of a picture reads.
struct Scene<'a> {
    grid: Grid,
    source: &'a [Samples],
    analyses: &'a [Analysis],
    references: Vec<&'a ReferencePicture>,
    weight: Weight,
    damping: u32,
    vector_reach: [u32; 2],
}

impl Scene<'_> {
    /// The nearest vector that the level allows.
    fn within_reach(&self, parts: [i32; 2]) -> Vector {
        let [x, y] = [0, 1].map(|axis| {
            parts[axis]
                .clamp(1 - self.vector_reach[axis] as i32, self.vector_reach[axis] as i32 - 1)
        });
        Vector::new(x, y)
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

fn quadrant_of(samples: &Samples, quadrant: usize) -> Square {
    let first = quadrant / 2 * 128 + quadrant % 2 * 8;
    std::array::from_fn(|y| std::array::from_fn(|x| samples[first + 16 * y + x]))
}

fn set_quadrant(samples: &mut Samples, quadrant: usize, square: &Square) {
    let first = quadrant / 2 * 128 + quadrant % 2 * 8;
    for (y, row) in square.iter().enumerate() {
        samples[first + 16 * y..][..8].copy_from_slice(row);
    }
}

/// A frame that has been imported.
struct Frame {
    source: Vec<Samples>,
    halved: Phases,
    thumbnail: Vec<u32>,
    analyses: Vec<Analysis>,
}

/// The backend that works on the CPU. Its frames are bytes in our own [`FrameLayout`].
pub struct Reference {
    grid: Grid,
    layout: FrameLayout,
    effort: Effort,
    vector_reach: [u32; 2],
    imported: u64,
    frames: BTreeMap<u64, Frame>,
    references: BTreeMap<u64, (ReferencePicture, Vec<Macroblock>)>,
    outcomes: VecDeque<Outcome>,
}

impl Reference {
    /// A backend for an encoder with the same `format` and `options`.
    pub fn new(format: &Format, options: &Options) -> Self {
        Self {
            grid: format.grid(),
            layout: format.picture.layout(),
            effort: options.effort,
            vector_reach: Level::of(format, options).vector_reach(),
            imported: 0,
            frames: BTreeMap::new(),
            references: BTreeMap::new(),
            outcomes: VecDeque::new(),
        }
    }

    fn import(&mut self, bytes: &[u8], outcome: &mut Outcome) {
        let source = import::macroblocks(&self.layout.view(bytes), self.grid);
        let thumbnail = import::thumbnail(&source, self.grid);
        let before = self.frames.last_key_value().map_or(&thumbnail, |(_, frame)| &frame.thumbnail);
        outcome.matches.push(coarse::search(&thumbnail, before, self.grid, NEAR_REACH));

        let halved = Phases::halved(&source, self.grid);
        let analyses = source.iter().map(import::activity).collect();
        self.frames.insert(self.imported, Frame { source, halved, thumbnail, analyses });
        self.imported += 1;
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
    fn grow_tree(&mut self, window: &[Picture], settled: usize, outcome: &mut Outcome) {
        let grid = self.grid;
        for (position, picture) in window.iter().enumerate().rev() {
            let mut analyses = std::mem::take(self.analyses(picture.frame));
            outcome.totals.insert(0, tree::totals(&analyses));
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
    }

    fn code(&mut self, coding: &Coding, outcome: &mut Outcome) {
        let picture = coding.picture;
        let frame = &self.frames[&picture.frame];
        let references =
            picture.references.iter().flatten().map(|number| &self.references[number].0).collect();
        let scene = Scene {
            grid: self.grid,
            source: &frame.source,
            analyses: &frame.analyses,
            references,
            weight: picture.weight,
            damping: coding.damping(),
            vector_reach: self.vector_reach,
        };
        let colocated = picture.references[1].map(|number| &self.references[&number].1[..]);

        let mut draft = Draft::prepare(&scene, coding, colocated);
        for sweep in effort::sweeps(self.effort, picture.slice_type()) {
            draft.search(&scene, sweep);
        }
        if picture.lists() > 0 {
            draft.code_inter(&scene);
        }
        draft.code_intra(&scene, coding.intra_rounds);
        let decisions = draft.pack();

        let mut samples = draft.samples;
        deblock::deblock(&mut samples, &decisions.macroblocks, self.grid);
        outcome.decoded.push(samples.clone());
        outcome.decisions.push(decisions);
        if picture.is_reference {
            let phases = Phases::interpolated(&samples, self.grid);
            self.references
                .insert(picture.frame, (ReferencePicture { samples, phases }, draft.macroblocks));
        }
    }
}

impl Backend for Reference {
    type Input = Vec<u8>;

    fn submit(&mut self, batch: Batch<Vec<u8>>) -> Result<()> {
        let mut outcome = Outcome::default();
        for bytes in &batch.imports {
            self.import(bytes, &mut outcome);
        }
        for coding in &batch.codings {
            self.code(coding, &mut outcome);
        }
        for picture in &batch.estimates {
            self.estimate(picture);
        }
        self.grow_tree(&batch.window, batch.settled, &mut outcome);
        self.outcomes.push_back(outcome);
        Ok(())
    }

    fn collect(&mut self) -> Result<Outcome> {
        Ok(self.outcomes.pop_front().expect("each batch is collected once"))
    }

    fn release(&mut self, needs: &Needs) {
        self.frames.retain(|&frame, _| needs.has_source(frame));
        self.references.retain(|&frame, _| needs.has_reference(frame));
    }
}
