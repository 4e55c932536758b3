//! The syntax that H.264 and HEVC have in common.

mod bits;
mod cabac;
mod cabac_tables;

pub use bits::{Bits, append_unit};
pub use cabac::Cabac;
