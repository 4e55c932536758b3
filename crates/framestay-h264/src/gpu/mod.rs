//! H.264's own kernels.
//!
//! | Kernel | A workgroup for each | Work |
//! |---|---|---|
//! | `prepare` | row | gives each macroblock its QP |
//! | `search` | macroblock of one colour | chooses its partitions and vectors |
//! | `inter` | macroblock | chooses its transform and levels, and decodes it |
//! | `intra` | macroblock of one colour | tries each intra coding, and keeps what is better |
//! | `pack` | row | writes the decisions without the blocks that have no levels |
//! | `edges`, `deblock_*` | macroblock or patch | deblock a reference picture |

mod tables;

use crate::macroblock::Macroblock;
use crate::{H264, tuning};
use framestay_encoding::backend::Coding;
use framestay_encoding::gpu::wgsl::{
    CANDIDATES, DISTORTION, FETCH, LOOKAHEAD, PHASES, SEARCH_STEPS, TALLIES,
};
use framestay_encoding::gpu::{
    CodingBuffers, Dispatch, Dispatcher, Frame, KernelCoder, MARGIN, Sizes, Source, storage,
};
use framestay_encoding::grid::{Grid, Samples};
use framestay_encoding::picture::SliceType;
use framestay_encoding::{Format, Result, kernel};
use framestay_gpu::Gpu;
use wgpu::Buffer;

const TUNING: &str = tuning::WGSL;
const DEBLOCK: &str = include_str!("deblock.wgsl");
const INTRA_PREDICTION: &str = include_str!("intra_prediction.wgsl");
const LEVELS: &str = include_str!("levels.wgsl");
const MACROBLOCK: &str = include_str!("macroblock.wgsl");
const REFERENCE_PICTURE: &str = include_str!("reference_picture.wgsl");
const TABLES: &str = include_str!("tables.wgsl");
const TRANSFORM: &str = include_str!("transform.wgsl");
const VECTOR_PREDICTION: &str = include_str!("vector_prediction.wgsl");

const PREPARE: Source = kernel!("prepare" after TUNING, MACROBLOCK, LOOKAHEAD, PHASES, REFERENCE_PICTURE; reads 2, writes 2);
const SEARCH: Source = kernel!(
    "search" after TUNING, TABLES, MACROBLOCK, LOOKAHEAD, PHASES, FETCH, DISTORTION, CANDIDATES, SEARCH_STEPS, VECTOR_PREDICTION;
    reads 4, writes 2
);
const INTER: Source = kernel!(
    "inter" after TUNING, TABLES, MACROBLOCK, PHASES, REFERENCE_PICTURE, FETCH, LEVELS, TRANSFORM;
    reads 3, writes 4
);
const INTRA: Source = kernel!(
    "intra" after TUNING, TABLES, MACROBLOCK, DISTORTION, LEVELS, TRANSFORM, INTRA_PREDICTION;
    reads 2, writes 3
);
const PACK: Source = kernel!("pack" after MACROBLOCK, TALLIES; reads 2, writes 1);
const EDGES: Source = kernel!("edges" after TABLES, MACROBLOCK, PHASES, REFERENCE_PICTURE, DEBLOCK; reads 1, writes 2);
const DEBLOCK_ROWS: Source = kernel!("deblock_rows" after TABLES, DEBLOCK; reads 2, writes 1);
const DEBLOCK_COLUMNS: Source = kernel!("deblock_columns" after TABLES, DEBLOCK; reads 2, writes 1);
const DEBLOCK_CHROMA: Source =
    kernel!("deblock_chroma" after TABLES, PHASES, REFERENCE_PICTURE, DEBLOCK; reads 2, writes 1);

/// `HalfFiltered` in `deblock.wgsl`.
const HALF_FILTERED_BYTES: usize = 16 * 20;

/// What one picture needs while it is coded.
pub struct Workspace {
    macroblocks: Buffer,
    costs: Buffer,
    levels: Buffer,
    /// The samples before deblocking, and then the luma after it.
    samples: Buffer,
    edges: Buffer,
    half_filtered: Buffer,
}

impl KernelCoder for H264 {
    const SOURCES: &[Source] = &[
        PREPARE,
        SEARCH,
        INTER,
        INTRA,
        PACK,
        EDGES,
        DEBLOCK_ROWS,
        DEBLOCK_COLUMNS,
        DEBLOCK_CHROMA,
    ];

    type Workspace = Workspace;

    fn tables(_: &Format) -> Vec<u32> {
        tables::words()
    }

    fn workspace(gpu: &Gpu, sizes: Sizes) -> Result<Workspace> {
        Ok(Workspace {
            macroblocks: storage(gpu, "macroblocks", sizes.each::<Macroblock>())?,
            costs: storage(gpu, "macroblocks' costs", sizes.each::<i32>())?,
            levels: storage(gpu, "levels", sizes.levels())?,
            samples: storage(gpu, "decoded samples", sizes.each::<Samples>())?,
            edges: storage(gpu, "edges' strengths", sizes.each::<[u32; 8]>())?,
            half_filtered: storage(
                gpu,
                "half deblocked samples",
                sizes.each::<[u8; HALF_FILTERED_BYTES]>(),
            )?,
        })
    }

    /// The phases, the chroma and the still quadrants.
    fn reference_bytes(sizes: Sizes) -> usize {
        sizes.phases(16) + sizes.each::<[u32; 65]>()
    }

    fn dispatches(
        dispatcher: &Dispatcher,
        coding: &Coding,
        buffers: &CodingBuffers<Workspace>,
    ) -> Vec<Dispatch> {
        let Frame { source, analyses } = buffers.frame;
        let Workspace { macroblocks, costs, levels, samples, .. } = buffers.workspace;
        let [past, future] = dispatcher.or_unused(buffers.references);
        let grid = dispatcher.sizes.grid;
        let each_row = [grid.down, 1, 1];

        let mut chain =
            vec![dispatcher.dispatch(&PREPARE, &[analyses, future, macroblocks, costs], each_row)];
        let slice_type = coding.picture.slice_type();
        if slice_type != SliceType::I {
            chain.extend(dispatcher.search(
                &SEARCH,
                &[past, future, source, analyses, macroblocks, costs],
                slice_type,
            ));
            chain.push(dispatcher.dispatch(
                &INTER,
                &[past, future, source, macroblocks, costs, levels, samples],
                dispatcher.each_macroblock(),
            ));
        }
        if coding.intra_rounds > 0 {
            let intra =
                dispatcher.dispatch(&INTRA, &[source, costs, macroblocks, levels, samples], [0; 3]);
            chain.extend(intra.in_turns(grid, coding.intra_rounds));
        }
        chain.push(dispatcher.dispatch(&PACK, &[macroblocks, levels, buffers.packed], each_row));
        if let Some(decoded) = buffers.decoded {
            chain.extend(finish_decoding(dispatcher, buffers, decoded));
        }
        chain
    }

    fn sample_in(reference: &[u8], sizes: Sizes, plane: usize, [x, y]: [usize; 2]) -> u16 {
        let [_, rows] = sizes.strips(16);
        let byte = if plane == 0 {
            16 * ((x + MARGIN) / 4 * rows + y + MARGIN) + x % 4
        } else {
            sizes.phases(16) + 4 * (8 * sizes.grid.across * y + x) + 2 * (plane - 1)
        };
        reference[byte].into()
    }
}

fn finish_decoding(
    dispatcher: &Dispatcher,
    buffers: &CodingBuffers<Workspace>,
    decoded: &Buffer,
) -> [Dispatch; 5] {
    let Workspace { samples, edges, half_filtered, .. } = buffers.workspace;
    let Grid { across, down } = dispatcher.sizes.grid;
    let crossings = [(2 * across + 1).div_ceil(16), (2 * down + 1).div_ceil(4), 1];
    [
        dispatcher.dispatch(
            &EDGES,
            &[buffers.packed, edges, decoded],
            [across.div_ceil(8), down, 1],
        ),
        dispatcher.dispatch(&DEBLOCK_CHROMA, &[samples, edges, decoded], crossings),
        dispatcher.dispatch(&DEBLOCK_ROWS, &[samples, edges, half_filtered], [across + 1, down, 1]),
        dispatcher.dispatch(
            &DEBLOCK_COLUMNS,
            &[half_filtered, edges, samples],
            [across.div_ceil(2), down + 1, 1],
        ),
        dispatcher.interpolate(samples, decoded),
    ]
}
