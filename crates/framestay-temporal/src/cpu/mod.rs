//! The filters on the CPU. Each step is that of the kernel of the same name.

mod denoise;
mod image;
mod interpolate;
mod matte;
mod noise;
mod paths;
mod picture;
mod search;
mod stack;
mod transform;

pub use denoise::Denoiser;
pub use interpolate::Interpolator;
pub use matte::Matte;
