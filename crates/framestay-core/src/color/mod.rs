//! Colour science: what a picture's samples mean, and how to take them to another meaning.

mod hdr;
mod primaries;
mod tags;
mod tone_map;
pub mod transfer;
mod transform;
mod ycbcr;

pub use hdr::{HdrMetadata, LightLevels, MasteringDisplay, Nits};
pub use tags::{ChromaLocation, Color, ColorTags, Matrix, Primaries, Range, Transfer};
pub use tone_map::Bt2390;
pub use transform::Transform;
pub use ycbcr::{Levels, rgb_to_samples};
