//! The bitstream, which the CPU writes from the kernels' decisions.

mod contexts;
mod inter;
mod parameter_sets;
mod residual;
mod sao;
mod slice_data;
mod slice_header;
mod transform_tree;

pub use parameter_sets::parameter_sets;

use crate::Hevc;
use crate::unit::Unit;
use framestay_encoding::bitstream::append_unit;
use framestay_encoding::picture::{Numbering, Picture, SliceType};
use framestay_encoding::{Decisions, Format, Standard};
use slice_data::SliceWriter;

type Cabac = framestay_encoding::bitstream::Cabac<{ contexts::COUNT }>;

/// `nal_unit_type` (H.265, table 7-1).
#[derive(Clone, Copy)]
enum NalUnit {
    UnreferencedSlice = 0,
    Slice = 1,
    IdrSlice = 20,
    VideoParameters = 32,
    SequenceParameters = 33,
    PictureParameters = 34,
}

impl NalUnit {
    /// Appends such a unit, of the only layer and sub-layer.
    fn append(self, stream: &mut Vec<u8>, payload: &[u8]) {
        append_unit(stream, &[(self as u8) << 1, 1], payload);
    }
}

/// The NAL unit of a `picture`, with its start code.
pub fn slice(
    format: &Format,
    picture: &Picture,
    numbering: &Numbering,
    decisions: &Decisions<Unit>,
) -> Vec<u8> {
    let qp = decisions.units[0].qp;
    let planes_with_offsets = sao::planes_with_offsets(&decisions.units);
    let header = slice_header::slice_header(picture, numbering, qp, planes_with_offsets);
    let mut cabac = Cabac::new(header, &contexts::starts(picture.slice_type()), qp.max(0) as u8);
    SliceWriter::new(&mut cabac, format, picture, decisions).write(planes_with_offsets);
    let payload = cabac.finish(Hevc::grid(format).count(), format.depth());

    let kind = match picture.slice_type() {
        SliceType::I => NalUnit::IdrSlice,
        _ if picture.is_reference => NalUnit::Slice,
        _ => NalUnit::UnreferencedSlice,
    };
    let mut stream = Vec::new();
    kind.append(&mut stream, &payload);
    stream
}
