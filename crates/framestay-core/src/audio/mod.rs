//! Mixing audio, changing its speed and limiting its peaks. Samples are floats from -1 to 1, with their channels interleaved.

mod limiter;
mod mixer;
mod stretcher;

pub use limiter::Limiter;
pub use mixer::{Matrix, Mixer};
pub use stretcher::Stretcher;
