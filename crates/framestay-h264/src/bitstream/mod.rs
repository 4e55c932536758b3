//! The bitstream, which the CPU writes from the kernels' decisions. Each picture is one slice, and can be written
//! with no knowledge of any other.

mod bits;
mod cabac;
mod cabac_tables;
mod headers;
mod inter;
mod residual;
mod slice_data;

pub use headers::parameter_sets;

use crate::macroblock::{Grid, Macroblock};
use crate::picture::{Numbering, Picture, SliceType};
use bits::{Unit, append_unit};
use cabac::Cabac;
use cabac_tables::{INTER_START, INTRA_START};
use slice_data::SliceWriter;

/// All that was decided for a picture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decisions {
    /// Each macroblock's prediction and quantiser.
    pub macroblocks: Vec<Macroblock>,
    /// The levels of each block that has any, in the order of the macroblocks.
    pub blocks: Vec<[i16; 16]>,
}

/// The NAL unit of a `picture`, with its start code.
pub fn slice(
    grid: Grid,
    picture: &Picture,
    numbering: &Numbering,
    decisions: &Decisions,
) -> Vec<u8> {
    let Decisions { macroblocks, blocks } = decisions;
    let slice_type = picture.slice_type();
    let qp = macroblocks[0].qp;
    let (unit, start) = match slice_type {
        SliceType::I => (Unit::IdrSlice, &INTRA_START),
        SliceType::P | SliceType::B => (Unit::Slice, &INTER_START),
    };

    let mut cabac = Cabac::new(headers::slice_header(picture, numbering, qp), start, qp);
    SliceWriter::new(&mut cabac, slice_type, qp, grid, macroblocks, blocks).write();
    let (mut payload, bins) = cabac.finish();

    // A decoder need not take more bins than these bytes allow, so the rest is paid for with `cabac_zero_word`s of
    // three bytes each, once they are escaped (H.264, 7.4.2.10).
    const FREE_BINS_OF_A_MACROBLOCK: usize = 96;
    let needed_bytes =
        (3 * bins.saturating_sub(FREE_BINS_OF_A_MACROBLOCK * grid.count())).div_ceil(32);
    let zero_words = needed_bytes.saturating_sub(payload.len()).div_ceil(3);
    payload.resize(payload.len() + 2 * zero_words, 0);
    let mut stream = Vec::new();
    append_unit(&mut stream, unit, picture.is_reference, &payload);
    stream
}
