//! What the encoders of H.264 and HEVC share. Each of those is a [`Standard`], which adds how one picture is coded
//! and written.
//!
//! An [`Encoder`] on the host decides each frame's type and QP. A [`Backend`](backend::Backend) does all work on
//! pixels, and gives back only modes, vectors and levels, which other threads write in CABAC. The kernels in [`gpu`]
//! and the plain [`reference`](mod@reference) compute in whole numbers, and make the same bytes on every device.
//!
//! | Shared | What it gives |
//! |---|---|
//! | GOPs | Closed ones that begin at scene cuts, of groups of up to eight or sixteen frames: a P picture, and B pictures in a pyramid |
//! | The lookahead | Vectors and costs at half size, weights for fades, and each macroblock's QP from its detail and from the macroblock tree |
//! | The motion search | The best motion of each part of a macroblock, to a quarter of a pixel, in one reference each way |
//! | Rate control | A constant quality or a bitrate, either under a cap |
//!
//! All of these work on *macroblocks* of 16x16 pixels, and on the upper eight bits of each sample.
//!
//! This crate serves the `framestay` crate, which is the stable interface.

pub mod backend;
pub mod bitstream;
mod encoder;
pub mod fixed_point;
mod format;
pub mod gpu;
pub mod grid;
pub mod lookahead;
pub mod motion;
mod options;
pub mod picture;
pub mod reference;
pub mod search_program;
mod standard;
pub mod tuning;
pub mod weight;

pub use encoder::{Encoder, Packet, Timing};
pub use format::{Format, LONGEST_SIDE};
pub use options::{Cap, Options, Rate};
pub use standard::{Decisions, Standard};

/// Why encoding failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The device failed.
    #[error(transparent)]
    Gpu(#[from] framestay_gpu::Error),
    /// A buffer would pass the device's limit.
    #[error("a picture takes {} MiB, and the adapter binds at most {}", bytes.div_ceil(1 << 20), limit >> 20)]
    TooLarge {
        /// The buffer's size.
        bytes: u64,
        /// The device's limit.
        limit: u64,
    },
    /// The kernels did not do what their reference does.
    #[error("the GPU's driver gives wrong results for its kernels")]
    WrongResults,
    /// The kernels' decisions cannot be written.
    #[error("what came back from the GPU is no picture")]
    Garbled,
}

/// The result of encoding.
pub type Result<T> = std::result::Result<T, Error>;
