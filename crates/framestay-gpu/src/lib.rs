//! Finding and opening GPUs, compiling and binding kernels, submitting work, and the pools of buffers that kernels
//! read and write. All raw Vulkan, Direct3D, Metal and CUDA is here, and nothing of FFmpeg.
//!
//! This crate serves the `framestay` crate, which is the stable interface.

#![allow(unsafe_code, reason = "this crate is the boundary to Vulkan and CUDA")]

mod abilities;
mod adapter_details;
mod batch;
mod bridge;
mod buffers;
mod commands;
pub mod cuda;
mod device;
#[cfg(target_os = "macos")]
mod edr;
mod export;
#[cfg(any(target_os = "linux", windows))]
mod hosted;
mod kernel;
mod pool;
mod queue;
mod receipt;
mod shared_texture;
mod spares;
pub mod surface;
mod survey;
#[cfg_attr(not(any(target_os = "linux", windows)), path = "vulkan/absent.rs")]
mod vulkan;

pub use abilities::Abilities;
pub use commands::{Commands, ComputePass};
pub use device::{Gpu, Ticket};
#[cfg(target_os = "macos")]
pub use edr::describe_edr;
pub use export::{ExportedMemory, HandleKind, Identity, OwnedHandle};
#[cfg(any(target_os = "linux", windows))]
pub use hosted::{VulkanHandles, VulkanHost};
pub use kernel::{KernelSource, bind, bind_buffers, checks_without_loop_guard, shader_module};
pub use pool::{FAILED_PROOF, GpuPixels, GpuPool, test_pattern};
pub use queue::{Priority, QueueFacts, SHORT_SLICE, ShadingRate, Uploads};
pub use shared_texture::SharedTexture;
pub use spares::{SPARE_LIFETIME, Spares};
pub use survey::{Card, PLATFORM, Scope, find_cuda_card, instance, survey};
pub use vulkan::MappedWords;

use framestay_core::pool::PoolError;
use std::time::Duration;

/// The longest wait for work that a GPU has been given. A software adapter needs seconds for 8K.
pub const GPU_LIMIT: Duration = Duration::from_secs(60);

/// The longest wait for a later stage to let go of a frame. The slowest encoders take minutes.
pub const STALL_LIMIT: Duration = Duration::from_secs(1800);

/// Which way a pool's frames cross the bridge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The frames are filled from outside, and kernels read them.
    In,
    /// Kernels write the frames, and they are read from outside.
    Out,
}

/// Why a device or a bridge failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A driver refused, failed or did not answer.
    #[error("{0}")]
    Device(String),
    /// A copy was started, and its end could not be waited for. What it uses must never be freed.
    #[error("{0}")]
    Unfinished(String),
    /// A pool gave no slot.
    #[error(transparent)]
    Pool(#[from] PoolError),
}

/// The result of work with a device or a bridge.
pub type Result<T> = std::result::Result<T, Error>;

/// Turns a driver's error into ours, saying what was being done.
pub fn failed<E: std::fmt::Display>(action: &'static str) -> impl FnOnce(E) -> Error {
    move |error| Error::Device(format!("{action}: {error}"))
}

/// Why a process that was forked has no GPU.
const FORKED: &str = "this process was forked after the GPU's driver had started, and a fork cannot use it; \
    start workers with 'spawn' (for a DataLoader, multiprocessing_context=\"spawn\")";
