//! An encoder of H.264 (ITU-T H.264 | ISO/IEC 14496-10) in High profile, for 8-bit 4:2:0 frames.
//!
//! `framestay-encoding` has the lookahead, the motion search and rate control. This crate codes and writes each picture.
//!
//! # The stream
//!
//! - One slice to a picture, and closed GOPs that begin at scene cuts.
//! - Groups of up to eight frames: a P picture, and B pictures in a pyramid, with spatial direct prediction.
//! - One reference each way, quarter pixels, partitions down to 8x8, and weighted prediction for fades.
//! - All intra modes, both transforms, deblocking, and a QP for each macroblock from its detail and from the
//!   macroblock tree.
//!
//! # Doing without the order of macroblocks
//!
//! The standard has each macroblock depend on those before it in three ways.
//!
//! - **Vectors** are predicted from the neighbours'. The search visits the diagonals in a few turns, and twice. The
//!   writer finds the shortest syntax for whatever motion comes of that, so a stale neighbour costs bits and no more.
//! - **Intra prediction** needs the neighbours' decoded samples. A keyframe takes a turn for each diagonal. Other
//!   pictures code all macroblocks as inter at once, and then take a few turns to replace some.
//! - **Deblocking** seems to run through the whole picture, but each chain of dependence ends within two macroblocks.
//!   The kernels work each one out again.
//!
//! This crate serves the `framestay` crate, which is the stable interface.

mod bitstream;
mod effort;
mod gpu;
mod intra_modes;
mod level;
mod macroblock;
mod reference;
mod tables;
mod tuning;
mod vector_prediction;

use framestay_core::settings::Effort;
use framestay_encoding::grid::Grid;
use framestay_encoding::lookahead::Totals;
use framestay_encoding::picture::{Numbering, Picture, SliceType};
use framestay_encoding::search_program::Sweep;
use framestay_encoding::{Decisions, Format, Options, Standard};
use level::Level;
use macroblock::Macroblock;

/// The most pictures that a decoder must keep.
const MOST_REFERENCES: u32 = H264::REORDERING + 1;

/// The standard, for an `Encoder`'s backend.
pub struct H264;

impl Standard for H264 {
    type Unit = Macroblock;

    const UNIT_SIDE: usize = 1;
    const MOST_DEPTH: u8 = 8;
    /// Every level allows four of its largest frames.
    const REORDERING: u32 = 3;
    const MOST_NOVELTY_OF_A_GROUP: f64 = 1.6;
    const TREE_STRENGTH: i32 = 32;
    const KEYFRAME_QP_OFFSET: f64 = -2.0;
    const B_QP_OFFSETS: &[f64] = &[0.0, 1.0, 2.0];
    /// With this, a rate factor gives about the PSNR and SSIM that it does in x264, between its presets `veryfast`
    /// and `medium`.
    const QP_OVER_FACTOR: f64 = 6.6;
    const RELATIVE_SIZE: f64 = 1.0;

    fn coded_blocks(macroblock: &Macroblock) -> usize {
        macroblock.coded.count_ones() as usize
    }

    fn batch(_: &Format) -> usize {
        8
    }

    fn vector_reach(format: &Format, options: &Options) -> [u32; 2] {
        Level::of(format, options).vector_reach()
    }

    fn sweeps(effort: Effort, slice_type: SliceType) -> &'static [Sweep] {
        effort::sweeps(effort, slice_type)
    }

    fn intra_rounds(effort: Effort, slice_type: SliceType, grid: Grid, totals: Totals) -> usize {
        effort::intra_rounds(effort, slice_type, grid, totals)
    }

    fn parameter_sets(format: &Format, options: &Options) -> Vec<u8> {
        bitstream::parameter_sets(format, Level::of(format, options))
    }

    fn slice(
        format: &Format,
        picture: &Picture,
        numbering: &Numbering,
        decisions: &Decisions<Macroblock>,
    ) -> Vec<u8> {
        bitstream::slice(Self::grid(format), picture, numbering, decisions)
    }
}
