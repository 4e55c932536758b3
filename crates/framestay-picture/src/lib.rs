//! Picture processing, in this order: deinterlacing or field matching, reshaping, reframing, debanding, cropping, turning,
//! scaling, colour, dithering and packing.
//!
//! A `RenderParams` describes source and target, and a [`RenderTables`] holds the tables that follow from
//! it. Three routes read the same tables: WGSL kernels in [`gpu`], vector code in [`cpu`], and the
//! plain [`reference`](mod@reference) that both are tested against.
//!
//! Each route's processor takes a stream's output pictures in order. One that is given no target is only looked
//! at, for the sake of those after it.
//!
//! This crate serves the `framestay` crate, which is the stable interface.

mod arranging;
mod bars;
mod cadence;
mod color_table;
pub mod cpu;
mod deband;
mod deinterlace;
mod dither;
pub mod gpu;
mod peak;
pub mod reference;
mod reframe;
mod render_tables;
mod reshape;
mod samples;
mod stamp;

pub use render_tables::RenderTables;
pub use samples::{read_sample, write_sample};
pub use stamp::Stamp;
