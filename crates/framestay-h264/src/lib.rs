//! An encoder of H.264 (ITU-T H.264 | ISO/IEC 14496-10) in High profile, for 8-bit 4:2:0 frames.
//!
//! An [`Encoder`] on the host decides each frame's type and QP. A [`Backend`](backend::Backend) does all work on
//! pixels, and gives back only modes, vectors and levels, which other threads write in CABAC. The kernels in [`gpu`]
//! and the plain [`reference`](mod@reference) compute in whole numbers, and make the same bytes on every device.
//!
//! # The stream
//!
//! - One slice to a picture, and closed GOPs that begin at scene cuts.
//! - Groups of up to eight frames: a P picture, and B pictures in a pyramid, with spatial direct prediction.
//! - One reference each way, quarter pixels, partitions down to 8x8, and weighted prediction for fades.
//! - All intra modes, both transforms, deblocking, and a QP for each macroblock from its detail and from the
//!   macroblock tree.
//!
//! # Doing without the order of macroblocks
//!
//! The standard has each macroblock depend on those before it in three ways.
//!
//! - **Vectors** are predicted from the neighbours'. The search visits the diagonals in a few turns, and twice. The
//!   writer finds the shortest syntax for whatever motion comes of that, so a stale neighbour costs bits and no more.
//! - **Intra prediction** needs the neighbours' decoded samples. A keyframe takes a turn for each diagonal. Other
//!   pictures code all macroblocks as inter at once, and then take a few turns to replace some.
//! - **Deblocking** seems to run through the whole picture, but each chain of dependence ends within two macroblocks.
//!   The kernels work each one out again.
//!
//! This crate serves the `framestay` crate, which is the stable interface.

pub mod backend;
mod bitstream;
mod effort;
mod encoder;
mod fixed_point;
mod format;
pub mod gpu;
mod intra_modes;
mod level;
mod lookahead;
mod macroblock;
mod options;
mod picture;
pub mod reference;
mod search_program;
mod tables;
mod tuning;
mod vector_prediction;
mod weight;

pub use encoder::{BATCH, Encoder, Packet, Timing};
pub use format::{Format, REORDERING};
pub use macroblock::{Grid, Samples};
pub use options::{Cap, Options, Rate};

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
