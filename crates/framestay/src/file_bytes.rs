//! What the bytes of a sample's file are spent on, from which those of the whole job follow.

use crate::{CancelToken, Result};
use framestay_av::StreamKind;
use framestay_engine::demux::Reader;
use framestay_engine::source::find_video;
use std::path::Path;

/// The usual frames from one keyframe to the next, in a codec that has other frames.
const KEYFRAME_INTERVAL: f64 = 250.0;

#[derive(Default)]
pub struct FileBytes {
    first_frame: f64,
    other_frames: f64,
    pub audio: f64,
    /// The channels of each audio track.
    pub audio_channels: Vec<u32>,
    /// Subtitles and timed data.
    pub other_tracks: f64,
    /// Headers, fonts and the like.
    pub once: f64,
}

impl FileBytes {
    pub fn of(file: &Path, cancel: &CancelToken) -> Result<Self> {
        let video = find_video(file, None, cancel)?.1;
        let mut reader = Reader::open(file)?;
        let audio = reader.streams().iter().filter(|stream| stream.kind == StreamKind::Audio);
        let mut bytes = Self {
            audio_channels: audio.map(|stream| stream.audio_format().0).collect(),
            once: reader.location().length() as f64,
            ..Self::default()
        };
        while let Some(packet) = reader.read().map_err(|error| reader.error(error))? {
            let size = packet.data().len() as f64;
            let is_video = packet.stream() == video.stream.index;
            bytes.once -= size;
            match reader.streams()[packet.stream()].kind {
                _ if is_video && bytes.first_frame == 0.0 => bytes.first_frame = size,
                _ if is_video => bytes.other_frames += size,
                StreamKind::Audio => bytes.audio += size,
                _ => bytes.other_tracks += size,
            }
        }
        Ok(bytes)
    }

    /// The bytes of so many `frames`, where the sample has `taken` some.
    pub fn video_of(&self, taken: f64, frames: f64) -> f64 {
        if taken <= 1.0 {
            return self.first_frame * frames;
        }
        // A sample starts with a keyframe, which the whole has far fewer of for its length.
        let keyframes = (frames / KEYFRAME_INTERVAL).ceil();
        self.first_frame * keyframes + self.other_frames / (taken - 1.0) * (frames - keyframes)
    }
}
