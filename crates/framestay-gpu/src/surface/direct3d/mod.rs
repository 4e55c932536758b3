//! Textures of Direct3D 11 and 12. Direct3D 11 shares no buffers, and few drivers let Vulkan import NV12, so a frame
//! takes up to three copies on the card:
//!
//! ```text
//! surface <-D3D11-> shared texture <-D3D12's copy queue-> shared buffer <-kernels-> a frame's buffer
//! ```
//!
//! A texture of Direct3D 12 takes the place of the shared one. The kernels may run on Vulkan or on Direct3D 12.

#[cfg(windows)]
mod copier;
#[cfg(windows)]
mod copy_queue;
#[cfg(windows)]
mod d3d11;
mod turns;

#[cfg(windows)]
pub use copier::{Direct3dCopier, Surface};
#[cfg(windows)]
pub use d3d11::OwnTexture;
