//! The tables for resampling. Every route reads these same ones.

mod grid;
mod polar;
mod weights;

pub use grid::Grid;
pub use polar::{POLAR_STEPS, polar_profile};
pub use weights::{Kernel, Run, Weights};
