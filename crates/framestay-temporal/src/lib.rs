//! Filters that follow motion from frame to frame: a denoiser and an interpolator, in WGSL and on the CPU.
//!
//! Both load each frame once, as floats with a pyramid of its luma, and share one search for motion. What they measure
//! stays on the GPU, and a result depends only on the frames of its window.
//!
//! This crate serves the `framestay` crate, which is the stable interface.

pub mod cpu;
mod geometry;
pub mod gpu;
mod tuning;

pub use tuning::REACH;
