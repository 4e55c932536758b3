//! Picture processing, in this order: deinterlacing or field matching, debanding, cropping, turning,
//! scaling, colour, dithering and packing.
//!
//! A `Treatment` describes source and target, and a [`Recipe`] holds the tables that follow from
//! it. Three routes read the same recipe: WGSL kernels in [`gpu`], vector code in [`cpu`], and the
//! plain [`reference`](mod@reference) that both are tested against.
//!
//! Each route's processor takes a stream's shots in order. One that is given no target is only looked
//! at, for the sake of those after it.
//!
//! This crate serves the `framestay` crate, which is the stable interface.

mod bars;
mod cadence;
mod color_table;
pub mod cpu;
mod deband;
mod deinterlace;
mod dither;
pub mod gpu;
mod peak;
mod recipe;
pub mod reference;
mod samples;
mod stamp;

pub use recipe::Recipe;
pub use samples::{read_sample, write_sample};
pub use stamp::Stamp;
