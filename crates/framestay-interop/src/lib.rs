//! Frames and tensors, and their transfers between FFmpeg's memory, CUDA's and the kernels' buffers.
//!
//! This crate serves the `framestay` crate, which is the stable interface.

#![allow(unsafe_code, reason = "this crate copies between the memory of different APIs")]

mod codec_device;
mod frame;
mod frame_transfer;
mod host_pool;
mod machine;
pub mod surface;
pub mod tensor;

pub use codec_device::open_codec_device;
pub use frame::{Frame, FrameInfo, Memory};
pub use frame_transfer::{Accepts, FrameTransfer, Outside};
pub use host_pool::HostPool;
pub use machine::{cores, machine};

/// Why a transfer failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A device, a bridge or a pool failed.
    #[error(transparent)]
    Gpu(#[from] framestay_gpu::Error),
    /// FFmpeg failed.
    #[error(transparent)]
    Av(#[from] framestay_av::Error),
    /// The memory is not of the kind, the format or the size that the transfer needs.
    #[error("{0}")]
    Unfit(String),
}

/// The result of a transfer.
pub type Result<T> = std::result::Result<T, Error>;
