//! The filters that follow motion from frame to frame. Each runs where the route's other filters do.

mod denoise;
mod interpolate;
mod place;

pub use denoise::Denoising;
pub use interpolate::Interpolation;
