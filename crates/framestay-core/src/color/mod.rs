//! Colour science: what a picture's samples mean, and how to take them to another meaning.

mod cube_file;
mod expand;
mod gamut;
mod hdr;
mod ipt;
mod lut;
mod primaries;
pub mod reshaping;
mod tags;
mod tone_map;
pub mod transfer;
mod transform;
mod ycbcr;

pub use expand::Expansion;
pub use gamut::Gamut;
pub use hdr::{HdrMetadata, LightLevels, MasteringDisplay, Nits};
pub use ipt::Ipt;
pub use lut::{Lut, LutError, LutOutput};
pub use tags::{ChromaLocation, Color, ColorTags, Matrix, Primaries, Range, Transfer};
pub use tone_map::{ToneCurve, ToneMap};
pub use transform::{ColorChange, Transform};
pub use ycbcr::{Levels, rgb_to_samples};
