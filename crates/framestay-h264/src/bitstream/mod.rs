//! The bitstream, which the CPU writes from the kernels' decisions. Each picture is one slice, and can be written
//! with no knowledge of any other.

mod cabac_tables;
mod headers;
mod inter;
mod residual;
mod slice_data;

pub use headers::parameter_sets;

use crate::macroblock::Macroblock;
use cabac_tables::{CONTEXTS, INTER_START, INTRA_START};
use framestay_encoding::Decisions;
use framestay_encoding::bitstream::append_unit;
use framestay_encoding::grid::Grid;
use framestay_encoding::picture::{Numbering, Picture, SliceType};
use headers::Unit;
use slice_data::SliceWriter;

type Cabac = framestay_encoding::bitstream::Cabac<CONTEXTS>;

/// The NAL unit of a `picture`, with its start code.
pub fn slice(
    grid: Grid,
    picture: &Picture,
    numbering: &Numbering,
    decisions: &Decisions<Macroblock>,
) -> Vec<u8> {
    let Decisions { units: macroblocks, blocks } = decisions;
    let slice_type = picture.slice_type();
    let qp = macroblocks[0].qp;
    let (unit, start) = match slice_type {
        SliceType::I => (Unit::IdrSlice, &INTRA_START),
        SliceType::P | SliceType::B => (Unit::Slice, &INTER_START),
    };

    let mut cabac = Cabac::new(headers::slice_header(picture, numbering, qp), start, qp);
    SliceWriter::new(&mut cabac, slice_type, qp, grid, macroblocks, blocks).write();
    let payload = cabac.finish(grid.count(), 8);

    let mut stream = Vec::new();
    append_unit(&mut stream, &unit.header(picture.is_reference), &payload);
    stream
}
