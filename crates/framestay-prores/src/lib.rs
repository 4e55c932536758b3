//! An encoder and a [`decoder`] for the ProRes bitstream that SMPTE RDD 36 describes. Both are independent
//! implementations, and are not certified by Apple.
//!
//! The encoder's kernels in [`gpu`] and the plain [`reference`](mod@reference) compute in whole numbers, and make
//! the same bytes on every device. A frame depends on its own pixels alone.
//!
//! # Rate control
//!
//! 1. Each slice is measured at each of twelve quantiser scales (`qscale`).
//! 2. Along each row, a slice earns its share of the profile's rate, and spends what it can use on the
//!    finest qscale. What is left at the row's end lapses, so black bars and clear sky make a file smaller.
//! 3. What the slices would spend is the frame's allowance. All of them take the finest qscale that fits
//!    into it, since equal steps give the least error.
//! 4. What remains lifts the smoothest slices by one qscale.
//!
//! The sizes are exact, and the last qscale keeps only each block's mean. So no picture can outgrow
//! [`Format::capacity`], and each slice is written straight to its place in the frame.
//!
//! This crate serves the `framestay` crate, which is the stable interface.

mod codebooks;
pub mod decoder;
mod format;
pub mod gpu;
mod quantisers;
pub mod reference;
mod transform;

pub use format::{Format, frame_in};
