//! HEVC's own kernels. Those that work on samples have an invocation for each block of a unit.
//!
//! | Kernel | A workgroup for each | Work |
//! |---|---|---|
//! | `prepare` | unit | brings its source to the full depth, and gives it its QP and its temporal motion |
//! | `search` | macroblock of one colour | finds its best motion |
//! | `partition` | unit of one colour | chooses its coding units and their motion |
//! | `transforms` | unit | tries each size of transform, inter and intra, chooses its tree, and codes what is inter |
//! | `intra` | unit of one colour | chooses the modes of its intra blocks, and codes them |
//! | `pack` | row | writes the decisions without the blocks that have no levels |
//! | `deblock` | unit | filters its vertical edges, or its horizontal ones |
//! | `sao` | four units | chooses and adds their offsets, and writes the reference picture |

mod tables;

use crate::{Hevc, effort, tuning};
use framestay_encoding::backend::Coding;
use framestay_encoding::gpu::wgsl::{
    CANDIDATES, DISTORTION, FETCH, LOOKAHEAD, PHASES, SEARCH_STEPS, TALLIES,
};
use framestay_encoding::gpu::{
    CodingBuffers, Dispatch, Dispatcher, Frame, KernelCoder, MARGIN, Sizes, Source, storage,
};
use framestay_encoding::grid::{Grid, Samples};
use framestay_encoding::motion::Motion;
use framestay_encoding::picture::SliceType;
use framestay_encoding::{Format, Result, Standard, kernel};
use framestay_gpu::Gpu;
use wgpu::Buffer;

const TUNING: &str = tuning::WGSL;
const BLOCKS: &str = include_str!("blocks.wgsl");
const CODING: &str = include_str!("coding.wgsl");
const INTER_PREDICTION: &str = include_str!("inter_prediction.wgsl");
const INTRA_PREDICTION: &str = include_str!("intra_prediction.wgsl");
const LEVELS: &str = include_str!("levels.wgsl");
const REFERENCE_PICTURE: &str = include_str!("reference_picture.wgsl");
const TABLES: &str = include_str!("tables.wgsl");
const TRANSFORM: &str = include_str!("transform.wgsl");
const TREE_CHOICE: &str = include_str!("tree_choice.wgsl");
const UNIT: &str = include_str!("unit.wgsl");
const VECTOR_PREDICTION: &str = include_str!("vector_prediction.wgsl");

const PREPARE: Source = kernel!("prepare" after TUNING, UNIT, BLOCKS, LOOKAHEAD, PHASES, REFERENCE_PICTURE; reads 3, writes 3);
const SEARCH: Source = kernel!(
    "search" after TUNING, TABLES, UNIT, LOOKAHEAD, PHASES, FETCH, DISTORTION, CANDIDATES, SEARCH_STEPS;
    reads 4, writes 2
);
const PARTITION: Source = kernel!(
    "partition" after TUNING, TABLES, UNIT, PHASES, FETCH, DISTORTION, CANDIDATES, VECTOR_PREDICTION;
    reads 4, writes 1
);
const TRANSFORMS: Source = kernel!(
    "transforms" after TUNING, TABLES, UNIT, BLOCKS, LOOKAHEAD, PHASES, REFERENCE_PICTURE, INTER_PREDICTION,
        TRANSFORM, LEVELS, CODING, INTRA_PREDICTION, TREE_CHOICE;
    reads 4, writes 3
);
const INTRA: Source = kernel!(
    "intra" after TUNING, TABLES, UNIT, BLOCKS, TRANSFORM, LEVELS, CODING, INTRA_PREDICTION;
    reads 1, writes 3
);
const PACK: Source = kernel!("pack" after UNIT, TALLIES; reads 2, writes 1);
const DEBLOCK: Source = kernel!("deblock" after TABLES, UNIT, BLOCKS; reads 1, writes 1);
const SAO: Source =
    kernel!("sao" after TUNING, TABLES, UNIT, BLOCKS, PHASES, REFERENCE_PICTURE; reads 2, writes 3);

/// What one picture needs while it is coded.
pub struct Workspace {
    /// The source at its full depth.
    originals: Buffer,
    units: Buffer,
    /// Each macroblock's best motion as a whole.
    found: Buffer,
    /// The levels until they are packed, and then the upper eight bits of luma after SAO.
    levels: Buffer,
    /// The decoded samples, up to SAO.
    samples: Buffer,
}

/// The bytes of one row of a reference picture's `plane`.
fn row_bytes(sizes: Sizes, plane: usize) -> usize {
    2 * (((16 * sizes.grid.across) >> plane.min(1)) + 2 * MARGIN)
}

/// Where a `plane` begins in a reference picture, as in `reference_picture.wgsl`.
fn plane_start(sizes: Sizes, plane: usize) -> usize {
    let plane_bytes =
        |plane: usize| row_bytes(sizes, plane) * ((16 * sizes.grid.down) >> plane.min(1));
    sizes.phases(16) + (0..plane).map(plane_bytes).sum::<usize>()
}

fn unit_grid(dispatcher: &Dispatcher) -> Grid {
    dispatcher.sizes.grid.in_squares_of(Hevc::UNIT_SIDE)
}

fn each_of(grid: Grid) -> [usize; 3] {
    [grid.across, grid.down, 1]
}

impl KernelCoder for Hevc {
    const SOURCES: &[Source] = &[PREPARE, SEARCH, PARTITION, TRANSFORMS, INTRA, PACK, DEBLOCK, SAO];

    type Workspace = Workspace;

    fn tables(format: &Format) -> Vec<u32> {
        tables::words(format)
    }

    fn workspace(gpu: &Gpu, sizes: Sizes) -> Result<Workspace> {
        Ok(Workspace {
            originals: storage(gpu, "a source at its full depth", 2 * sizes.each::<Samples>())?,
            units: storage(gpu, "coding tree units", sizes.units::<Self>())?,
            found: storage(gpu, "macroblocks' motion", sizes.each::<Motion>())?,
            levels: storage(gpu, "levels", sizes.levels())?,
            samples: storage(gpu, "decoded samples", 2 * sizes.each::<Samples>())?,
        })
    }

    /// The phases, the planes and the collocated motion.
    fn reference_bytes(sizes: Sizes) -> usize {
        plane_start(sizes, 3) + sizes.each::<[u32; 2]>()
    }

    fn dispatches(
        dispatcher: &Dispatcher,
        coding: &Coding,
        buffers: &CodingBuffers<Workspace>,
    ) -> Vec<Dispatch> {
        let Frame { source, analyses } = buffers.frame;
        let Workspace { originals, units, found, levels, samples, .. } = buffers.workspace;
        let [past, future] = dispatcher.or_unused(buffers.references);
        let slice_type = coding.picture.slice_type();
        let collocated = if slice_type == SliceType::B { future } else { past };
        let grid = unit_grid(dispatcher);

        let mut chain = vec![dispatcher.dispatch(
            &PREPARE,
            &[source, analyses, collocated, originals, units, found],
            each_of(grid),
        )];
        if slice_type != SliceType::I {
            chain.extend(dispatcher.search(
                &SEARCH,
                &[past, future, source, analyses, found, units],
                slice_type,
            ));
            let partition =
                dispatcher.dispatch(&PARTITION, &[past, future, source, found, units], [0; 3]);
            for (visit, &colours) in effort::partition_colours(dispatcher.effort).iter().enumerate()
            {
                chain.extend(
                    partition.clone().in_variant((visit == 0).into()).in_turns(grid, colours),
                );
            }
        }
        let transforms = dispatcher.dispatch(
            &TRANSFORMS,
            &[past, future, originals, analyses, units, levels, samples],
            each_of(grid),
        );
        chain.push(transforms.in_variant(coding.intra_rounds as u32));
        let intra = dispatcher.dispatch(&INTRA, &[originals, units, levels, samples], [0; 3]);
        chain.extend(intra.in_turns(grid, coding.intra_rounds));
        chain.push(dispatcher.dispatch(&PACK, &[units, levels, buffers.packed], [grid.down, 1, 1]));
        if let Some(decoded) = buffers.decoded {
            chain.extend(finish_decoding(
                dispatcher,
                buffers,
                decoded,
                coding.picture.is_reference,
            ));
        }
        chain
    }

    fn sample_in(reference: &[u8], sizes: Sizes, plane: usize, [x, y]: [usize; 2]) -> u16 {
        let byte = plane_start(sizes, plane) + y * row_bytes(sizes, plane) + 2 * (x + MARGIN);
        u16::from_le_bytes([reference[byte], reference[byte + 1]])
    }
}

/// The loop filters, and the phases. Only a picture that others are predicted from `has_offsets`.
fn finish_decoding(
    dispatcher: &Dispatcher,
    buffers: &CodingBuffers<Workspace>,
    decoded: &Buffer,
    has_offsets: bool,
) -> [Dispatch; 4] {
    let Workspace { originals, samples, levels: coarse_luma, .. } = buffers.workspace;
    let grid = unit_grid(dispatcher);
    let deblock = dispatcher.dispatch(&DEBLOCK, &[buffers.packed, samples], each_of(grid));
    let sao = dispatcher.dispatch(
        &SAO,
        &[originals, samples, buffers.packed, coarse_luma, decoded],
        each_of(grid.in_squares_of(2)),
    );
    [
        deblock.clone(),
        deblock.in_variant(1),
        sao.in_variant(has_offsets.into()),
        dispatcher.interpolate(coarse_luma, decoded),
    ]
}
