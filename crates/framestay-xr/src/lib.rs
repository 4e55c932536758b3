//! Drawing for a headset: at its own rate, on a queue of its own, and from a pose that is latched on the GPU.
//!
//! ```text
//! tracking thread: a pose every millisecond -> mapped ring -.
//! view thread:     refresh -> record -> submit ... latch -> scene -> present, with the latched pose
//! ```
//!
//! A [`Headset`] is an OpenXR runtime's ([`connect`]) or [`Simulated`]. What it shows is the caller's [`Scene`].
//!
//! This crate serves the `framestay` program, whose options and report are the stable interface.

mod headset;
mod latch;
mod pose;
#[cfg_attr(not(any(target_os = "linux", windows)), path = "runtime/absent.rs")]
mod runtime;
mod simulated;
mod stopwatch;
mod timings;
mod tracking;
mod views;

pub use headset::{Button, Headset, Refresh, Swapchain, Tracker};
pub use latch::POSE_WGSL;
pub use pose::{Eye, FieldOfView, LARGEST_FOVEA, Pose};
pub use runtime::connect;
pub use simulated::{SeenView, Simulated, Wearer};
pub use timings::{Percentiles, Timings};
pub use views::{Canvas, Event, Latching, Scene, ViewThread, Views};

/// Why a headset cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no loader, no runtime or no headset, or they lack what is needed.
    #[error("{0}")]
    Unavailable(String),
    /// The session has ended, and no further view will be shown.
    #[error("{0}")]
    Lost(String),
    /// The GPU refused or failed.
    #[error(transparent)]
    Gpu(#[from] framestay_gpu::Error),
}

/// The result of work with a headset.
pub type Result<T> = std::result::Result<T, Error>;
