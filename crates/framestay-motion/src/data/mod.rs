//! Skeletons, poses and clips, and the files that hold them.

mod bvh;
mod clip;
mod gltf;
mod pose;
mod skeleton;

pub use bvh::Bvh;
pub use clip::Clip;
pub use gltf::Gltf;
pub use pose::Pose;
pub use skeleton::{Joint, Skeleton};

use std::borrow::Cow;

/// UTF-8, UTF-16 with its mark, or else Windows' Western encoding.
pub(crate) fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => text,
        _ => encoding_rs::WINDOWS_1252.decode(bytes).0,
    }
}
