//! The files that hold clips and models.

mod bvh;
mod gltf;

pub use bvh::Bvh;
pub use gltf::{GlbWriter, Gltf, Recording};
