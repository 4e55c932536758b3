//! Picture processing: unpacking, turning, scaling, tone mapping, dithering and packing.
//!
//! A [`Treatment`] describes source and target, and a [`Recipe`] holds the tables that follow from
//! it. Three routes read the same recipe: WGSL kernels in [`gpu`], vector code in [`cpu`], and the
//! plain [`reference`](mod@reference) that both are tested against.
//!
//! This crate serves the `framestay` crate, which is the stable interface.

mod color_table;
pub mod cpu;
mod dither;
pub mod gpu;
mod recipe;
pub mod reference;

pub use recipe::{Recipe, Treatment};
