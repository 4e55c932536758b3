//! Passing pictures to and from the textures of a program's own OpenGL context, on the best of five rungs.
//!
//! Kernels pack a picture into a linear buffer of 10-bit texels, and OpenGL copies that to or from a texture. The rungs
//! differ in how the two reach that buffer. This crate serves the `framestay` crate, which is the stable interface.

#![allow(unsafe_code, reason = "this crate is the boundary to OpenGL")]

mod bridge;
mod context;
#[cfg(target_os = "linux")]
mod egl;
mod functions;
mod objects;
mod proof;
mod slot;
mod state;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod texels;

pub use bridge::{StepDown, TextureBridge};
pub use context::{Context, Unsupported};
pub use objects::{Origin, Texture};
pub use slot::{GlBridge, Kernels};
pub use texels::{Picture, Target};

use framestay_gpu::{Error, Result};

fn error(message: impl Into<String>) -> Error {
    Error::Device(message.into())
}
