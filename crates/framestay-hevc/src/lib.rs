//! An encoder of HEVC (ITU-T H.265 | ISO/IEC 23008-2) in the Main and Main 10 profiles.
//!
//! `framestay-encoding` has the lookahead, the motion search and rate control. This crate codes and writes each picture.
//!
//! # The stream
//!
//! - One slice to a picture, in coding tree units of 32x32 with a QP each.
//! - Square coding units from 32x32 to 8x8, with merge, skip and temporal prediction of vectors.
//! - Transforms from 32x32 to 4x4, chosen by their rate and distortion, with hidden signs.
//! - All 35 intra modes, deblocking, and the edge offsets of SAO.
//!
//! # Doing without the order of units
//!
//! - **Vectors** are predicted from the neighbours'. A unit measures a *pool* of up to 32 motions on each of its
//!   squares, and then chooses its coding units from that table, in their order. The diagonals do so in a few turns, and
//!   twice. The writer finds the shortest syntax for whatever motion comes of that.
//! - **Intra prediction** needs the neighbours' decoded samples. Which blocks are intra, and how large, is chosen for all
//!   units at once, with the source's samples in the place of those. Only the modes and levels wait for their turn.
//!   A keyframe takes a turn for each diagonal. Other pictures take a few, and a block whose neighbours would come
//!   later cannot be intra.
//! - **The loop filters** have no order within a pass.
//!
//! This crate serves the `framestay` crate, which is the stable interface.

mod bitstream;
mod effort;
mod gpu;
mod intra_modes;
mod level;
mod reference;
mod tables;
mod tuning;
mod unit;
mod vector_prediction;

use framestay_core::settings::Effort;
use framestay_encoding::grid::Grid;
use framestay_encoding::lookahead::Totals;
use framestay_encoding::picture::{Numbering, Picture, SliceType};
use framestay_encoding::search_program::Sweep;
use framestay_encoding::{Decisions, Format, Options, Standard};
use unit::Unit;

/// The standard, for an `Encoder`'s backend.
pub struct Hevc;

impl Standard for Hevc {
    type Unit = Unit;

    const UNIT_SIDE: usize = 2;
    const MOST_DEPTH: u8 = 10;
    /// Every level allows six of its largest frames, of which one is the picture in hand.
    const REORDERING: u32 = 4;
    /// A hand-held pan over fine detail looks as new in thumbnails as a drive does, and gains more from long groups
    /// than the drive loses.
    const MOST_NOVELTY_OF_A_GROUP: f64 = 3.2;
    const TREE_STRENGTH: i32 = 36;
    const KEYFRAME_QP_OFFSET: f64 = -3.0;
    const B_QP_OFFSETS: &[f64] = &[1.8, 2.3, 2.8, 3.3];
    /// With this, a rate factor gives about the PSNR and SSIM that it does in x264 at its preset `medium`.
    const QP_OVER_FACTOR: f64 = 8.0;
    const RELATIVE_SIZE: f64 = 0.8;

    fn coded_blocks(unit: &Unit) -> usize {
        unit.coded().count_ones() as usize
    }

    /// The turns of a batch take the same time however many pictures they have. Large pictures fill a GPU anyway,
    /// and would take much of its memory.
    fn batch(format: &Format) -> usize {
        const LARGE: u64 = 2560 * 1440;
        if format.picture.size.area() < LARGE { 16 } else { 8 }
    }

    /// A vector that is scaled to sixteen times its length must still fit 16 bits.
    fn vector_reach(_: &Format, _: &Options) -> [u32; 2] {
        [2048; 2]
    }

    fn sweeps(effort: Effort, slice_type: SliceType) -> &'static [Sweep] {
        effort::sweeps(effort, slice_type)
    }

    fn intra_rounds(effort: Effort, slice_type: SliceType, grid: Grid, totals: Totals) -> usize {
        effort::intra_rounds(effort, slice_type, grid, totals)
    }

    fn parameter_sets(format: &Format, options: &Options) -> Vec<u8> {
        bitstream::parameter_sets(format, level::Level::of(format, options))
    }

    fn slice(
        format: &Format,
        picture: &Picture,
        numbering: &Numbering,
        decisions: &Decisions<Unit>,
    ) -> Vec<u8> {
        bitstream::slice(format, picture, numbering, decisions)
    }
}
