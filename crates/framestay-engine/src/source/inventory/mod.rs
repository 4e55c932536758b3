//! All that a file holds beside its video's pictures. `probe` shows it, and a conversion accounts for each item.

mod boxes;
mod survey;

pub use boxes::{FileBoxes, SPHERICAL_XML, TrackBoxes, XMP};
pub use survey::Extent;

use crate::demux::Reader;
use crate::runtime::{CancelToken, Result};
use crate::source::VideoInput;
use framestay_av::{Stream, Tags};
use framestay_core::recording_date;
use std::collections::BTreeSet;
use std::sync::Arc;

/// The tags that give a place, as ISO 6709.
const PLACE_TAGS: [&str; 2] = ["com.apple.quicktime.location.ISO6709", "location"];

pub struct Inventory {
    /// The tracks, those that begin late among them.
    pub tracks: Vec<Arc<Stream>>,
    /// The tracks that change their codec.
    pub recoded: BTreeSet<usize>,
    /// The tracks that are announced and have nothing in them.
    pub empty: BTreeSet<usize>,
    /// The file's tags, with its program's and with the date that a camcorder wrote into the video.
    pub tags: Tags,
    /// The timecode of the first frame.
    pub timecode: Option<String>,
    pub reel: Option<String>,
    pub xmp: Option<Vec<u8>>,
    pub boxes: FileBoxes,
}

impl Inventory {
    pub fn take(
        reader: &Reader,
        video: Option<&VideoInput>,
        extent: Extent,
        cancel: &CancelToken,
    ) -> Result<Self> {
        let tags = file_tags(reader, video);
        let video = video.map(|video| &video.stream);
        let survey = survey::run(reader, video, extent, cancel)?;
        let boxes = reader.container().boxes().map(FileBoxes::of).unwrap_or_default();

        let find = |name| find_tag(reader, video, name);
        Ok(Self {
            timecode: find("timecode"),
            reel: find("reel_name"),
            xmp: boxes.xmp.clone().or(tags.get("xmp").map(String::into_bytes)),
            tags: tags.filtered(|name| name != "xmp"),
            tracks: survey.tracks,
            recoded: survey.recoded,
            empty: survey.empty,
            boxes,
        })
    }

    /// When it was recorded, as ISO 8601.
    pub fn date(&self) -> Option<String> {
        self.tags.get("creation_time")
    }

    /// Where it was recorded, as ISO 6709.
    pub fn place(&self) -> Option<String> {
        PLACE_TAGS.into_iter().find_map(|name| self.tags.get(name))
    }
}

/// A tag of the video, of another track or of the file.
pub fn find_tag(reader: &Reader, video: Option<&Arc<Stream>>, name: &str) -> Option<String> {
    let mut tracks = video.into_iter().chain(reader.streams());
    tracks.find_map(|track| track.tags.get(name)).or_else(|| reader.container().tags().get(name))
}

fn file_tags(reader: &Reader, video: Option<&VideoInput>) -> Tags {
    let file = reader.container();
    let program = video.and_then(|video| video.stream.programs.first());
    let tags =
        file.tags().or(&program.map(|&number| file.program_tags(number)).unwrap_or_default());

    let in_video = video.and_then(|video| {
        recording_date::in_keyframe(&video.stream.codec, video.first_packet.as_ref()?.data())
    });
    // MXF has only the date at which the camera closed the file.
    match tags.get("creation_time").or(in_video).or(tags.get("modification_date")) {
        Some(date) => tags.with("creation_time", &date),
        None => tags,
    }
}

/// What messages call a track.
pub fn track_name(track: &Stream) -> String {
    let detail = track.tags.get("filename").unwrap_or_else(|| codec_name(track));
    format!("{} track {} ({detail})", track.kind, track.index)
}

/// FFmpeg's name for a track's codec, or the container's for one that FFmpeg does not know.
pub fn codec_name(track: &Stream) -> String {
    let is_unknown = matches!(&*track.codec, "none" | "bin_data");
    track.codec_tag().filter(|_| is_unknown).unwrap_or_else(|| track.codec.clone())
}
