//! Describing a file.

use crate::input::{Cut, Reader, VideoInput, pulldown};
use crate::{CancelToken, FieldOrder, Result, Size, VideoFormat};
use framestay_av::{Stream, StreamKind};
use framestay_core::color::HdrMetadata;
use serde::Serialize;
use std::path::Path;
use std::time::Duration;

/// What a file holds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Probe {
    /// The version of this format.
    pub version: u32,
    /// The container's name.
    pub container: String,
    /// The length that the file claims.
    pub seconds: Option<f64>,
    /// The video that a conversion would take, as its first frame shows it.
    pub video: Option<Video>,
    /// Every track, in the container's order.
    pub tracks: Vec<Track>,
    /// The number of chapters.
    pub chapters: usize,
}

/// A video track in detail.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Video {
    /// Its place among the tracks.
    pub track: usize,
    /// Its codec, size and colour.
    #[serde(flatten)]
    pub format: VideoFormat,
    /// FFmpeg's name for its decoded pixels, as in `yuv420p10le` or `rgb24`.
    pub pixel_format: String,
    /// Its average frames a second.
    pub fps: Option<f64>,
    /// The number of frames that the file claims.
    pub frames: Option<u64>,
    /// The clockwise turn that makes it upright, in degrees.
    pub rotation: u32,
    /// Whether it must be mirrored, before that turn.
    pub mirrored: bool,
    /// A pixel's width over its height.
    pub pixel_aspect: f64,
    /// Whether it is flagged as interlaced.
    pub interlaced: bool,
    /// Which field comes first, if it is.
    pub field_order: Option<FieldOrder>,
    /// Whether it looks like film with 3:2 pulldown burnt in.
    pub telecined: bool,
    /// Its HDR metadata.
    pub hdr_metadata: Hdr,
}

/// HDR metadata. Levels are in nits, and absent where the file does not state them.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Hdr {
    /// The mastering display's black.
    pub mastering_min: Option<f64>,
    /// The mastering display's peak.
    pub mastering_max: Option<f64>,
    /// The brightest pixel: MaxCLL.
    pub max_content: Option<f64>,
    /// The brightest frame's average: MaxFALL.
    pub max_average: Option<f64>,
    /// The Dolby Vision profile.
    pub dolby_vision: Option<u8>,
}

/// One track of a file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Track {
    /// Its place in the container, from 0.
    pub index: usize,
    /// `video`, `audio`, `subtitle`, `cover`, `attachment` or `data`.
    pub kind: &'static str,
    /// FFmpeg's name for its codec.
    pub codec: String,
    /// Its language tag.
    pub language: Option<String>,
    /// The size of its pictures.
    pub size: Option<Size>,
    /// The number of sound channels.
    pub channels: Option<u32>,
    /// Sound samples a second.
    pub sample_rate: Option<u32>,
}

/// Describes a file. It decodes the first frame, since the bitstream knows the colour better than
/// the container does, and a few dozen more of video that could be telecined. It starts no GPU.
pub fn probe(path: impl AsRef<Path>) -> Result<Probe> {
    let mut reader = Reader::open(path.as_ref())?;
    let cancel = CancelToken::new();
    let video = VideoInput::inspect(&mut reader, &cancel)?.map(|video| {
        let whole = Cut::new(video.origin(&reader), Duration::ZERO, None);
        Ok(describe_video(&video, pulldown::is_telecined(&reader, &video, whole, &cancel)?))
    });

    Ok(Probe {
        version: crate::FORMAT_VERSION,
        container: reader.container().container(),
        seconds: reader.container().duration().map(|duration| duration.to_duration().as_secs_f64()),
        video: video.transpose()?,
        tracks: reader.streams().iter().map(|stream| describe_track(stream)).collect(),
        chapters: reader.container().chapters().len(),
    })
}

fn describe_video(video: &VideoInput, telecined: bool) -> Video {
    let (stream, source) = (&video.stream, &video.source);
    let HdrMetadata { mastering, light } = source.hdr;
    Video {
        track: stream.index,
        format: VideoFormat::new(&source.codec, source.format),
        pixel_format: video.pixel_format.clone(),
        fps: stream.frame_rate.map(|rate| rate.value()),
        frames: stream.frames,
        rotation: source.orientation.degrees(),
        mirrored: source.orientation.is_mirrored(),
        pixel_aspect: source.pixel_aspect.value(),
        interlaced: source.fields.is_some(),
        field_order: source.fields,
        telecined,
        hdr_metadata: Hdr {
            mastering_min: mastering.map(|display| display.min.0),
            mastering_max: mastering.map(|display| display.max.0),
            max_content: light.map(|light| light.max_content.0),
            max_average: light.map(|light| light.max_average.0),
            dolby_vision: video.dolby_vision.map(|kind| kind.profile),
        },
    }
}

fn describe_track(stream: &Stream) -> Track {
    let sound = (stream.kind == StreamKind::Audio).then(|| stream.sound_format());
    Track {
        index: stream.index,
        kind: stream.kind.name(),
        codec: stream.codec.clone(),
        language: stream.language.clone(),
        size: Some(stream.size()).filter(|size| size.area() > 0),
        channels: sound.map(|(channels, _)| channels),
        sample_rate: sound.map(|(_, rate)| rate),
    }
}
