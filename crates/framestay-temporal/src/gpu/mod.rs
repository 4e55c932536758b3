//! The filters in WGSL. All that one of them knows of its pictures lies in one buffer, its heap.

mod denoise;
mod heap;
mod interpolate;
mod kernels;
mod matte;

pub use denoise::Denoiser;
pub use interpolate::Interpolator;
pub use kernels::Kernels;
pub use matte::Matte;
