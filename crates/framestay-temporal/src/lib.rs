//! Filters that look at several frames, in WGSL and on the CPU: a denoiser, an interpolator, and the matte of a mask.
//!
//! Each loads a frame once, as floats. The first two share one search for motion, on a pyramid of its luma. What they measure
//! stays on the GPU, and a result depends only on the frames of its window.
//!
//! This crate serves the `framestay` crate, which is the stable interface.

pub mod cpu;
mod geometry;
pub mod gpu;
mod tuning;

pub use tuning::{EARLIER_MASKS, REACH};
