//! AI models as one more step of a picture's way.
//!
//! A [`Model`] is an ONNX graph, or one built from a checkpoint, and what was found out about it. An [`Inference`] puts it between
//! *model frames*, which are frames of 16-bit planar Y'CbCr. Three engines run an inference, in tiles where they must:
//!
//! | Engine | Frames | Graphs |
//! |---|---|---|
//! | [`Executor`] | on any GPU | convolutional networks, as WGSL that is written for each |
//! | [`runtime::OnCuda`] | on an NVIDIA GPU | whatever ONNX Runtime takes |
//! | [`runtime::OnHost`] | in system memory | the same |
//!
//! This crate serves the `framestay` crate, which is the stable interface.

mod checkpoint;
mod device;
mod ends;
mod executor;
mod inference;
mod lower;
mod model;
mod network;
mod onnx;
mod onnx_runtime;
mod reference;
pub mod runtime;
#[cfg(test)]
mod tests;
mod tiles;

pub use device::Device;
pub use executor::Executor;
pub use inference::{Inference, Sources};
pub use model::Model;

/// Why a model cannot be read or run. The messages leave it to the caller to name the model.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Its file is missing, damaged or enormous.
    #[error("{0}")]
    Unreadable(String),
    /// It is no model of pictures, or not the kind that the user says.
    #[error("{0}")]
    Unsuitable(String),
    /// The engine cannot run it, or failed.
    #[error("{0}")]
    Engine(String),
    /// The GPU failed.
    #[error(transparent)]
    Device(#[from] framestay_gpu::Error),
    /// The caller asked to stop.
    #[error("it was stopped")]
    Stopped,
}

/// The result of work with a model.
pub type Result<T> = std::result::Result<T, Error>;

/// Asked between the parts of a frame's work, which may take minutes in all.
pub type MustStop<'a> = &'a (dyn Fn() -> bool + Sync);
