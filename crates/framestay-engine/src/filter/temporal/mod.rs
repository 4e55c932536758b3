//! The filters that look at several frames. Each runs where the route's other filters do.

mod background;
mod denoise;
mod interpolate;
mod margins;
mod mask;
mod place;

pub use background::check_background;
pub use denoise::Denoising;
pub use interpolate::Interpolation;
pub use margins::{Around, Margins};
pub use mask::Masking;
