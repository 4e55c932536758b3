//! What a loader gives: batches of clips, its position, and what it has met.

use crate::{Area, Error, Fallback, PixelBytes, Tensor};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::time::Duration;

/// The version of a [`LoaderPosition`]. Another order of files or another random choice would need a new one.
pub(super) const POSITION_VERSION: u32 = 1;

/// Where one clip comes from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clip {
    /// The place of its file in the loader's list.
    pub file: usize,
    /// The number of each of its frames in that file.
    pub indices: Vec<usize>,
    /// When each of its frames appears, from the start of the file.
    pub times: Vec<Duration>,
    /// How many of its frames come before any padding.
    pub length: usize,
    /// The part of the upright picture that a random crop has chosen.
    pub crop: Option<Area>,
    /// Whether it is mirrored from left to right.
    pub is_flipped: bool,
}

/// A batch of clips.
#[derive(Debug)]
#[non_exhaustive]
pub struct ClipBatch {
    /// The pictures. Its first axis is that of the clips, and its second that of their frames.
    pub tensor: Tensor,
    /// Where each clip comes from.
    pub clips: Vec<Clip>,
    /// The position from which a loader gives the batches that follow this one.
    pub position: LoaderPosition,
}

/// A place in a loader's epochs, which can be stored with serde and used in a later release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoaderPosition {
    pub(super) version: u32,
    /// The epoch, from 0.
    pub epoch: u64,
    /// The files that the rank has finished with in this epoch, and the clips of the next.
    pub(super) visit: usize,
    pub(super) clip: usize,
    /// The clips that the rank has given in this epoch.
    pub(super) given: usize,
    pub(super) rank: usize,
    /// What the loader that goes on must have in common with the one that stopped. Strided clips have no count.
    pub(super) files: usize,
    pub(super) seed: u64,
    pub(super) world_size: usize,
    pub(super) clips: Option<usize>,
}

/// Something that the user should know.
#[derive(Clone, Debug)]
pub enum Notice {
    /// A file, or one clip of it, could not be read and was left out.
    Skipped {
        /// The file's place in the loader's list.
        file: usize,
        /// What is wrong with it.
        error: Error,
    },
    /// A warning about the machine, or about a file that it names.
    Warning(String),
}

/// What a loader has done so far in this process.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct LoaderReport {
    /// The version of this format.
    pub version: u32,
    /// The most clips that are decoded at once.
    pub lanes: usize,
    /// The most bytes of clips that are made ahead of their turn.
    pub memory: u64,
    /// The number of clips that each decoder has made.
    pub decoders: BTreeMap<String, u64>,
    /// Pixel bytes that have crossed between system memory and a GPU.
    pub pixel_bytes: PixelBytes,
    /// The first step down of each kind.
    pub fallbacks: Vec<Fallback>,
}
