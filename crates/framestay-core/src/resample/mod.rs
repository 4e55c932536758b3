//! The tables for resampling. Every route reads these same ones.

mod grid;
mod polar;
mod weights;

pub use grid::Grid;
pub use polar::{POLAR_TERMS, polar_polynomial, polar_weight};
pub use weights::{Kernel, Run, Weights};
