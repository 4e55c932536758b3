//! Describing a file.

use crate::{CancelToken, Error, FieldOrder, Result, Size, VideoFormat};
use framestay_av::{Stream, StreamKind, Tags};
use framestay_core::color::HdrMetadata;
use framestay_engine::demux::{Reader, TrimRange};
use framestay_engine::source::inventory::{self, Extent, Inventory, TrackBoxes};
use framestay_engine::source::{Questions, Survey, VideoInput, pulldown};
use serde::Serialize;
use std::collections::BTreeMap;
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
    /// The video that a conversion would take, with the size of its largest pictures.
    pub video: Option<Video>,
    /// Every track, in the container's order.
    pub tracks: Vec<Track>,
    /// The number of chapters.
    pub chapters: usize,
    /// The timecode of the first frame.
    pub timecode: Option<String>,
    /// The name of the reel.
    pub reel: Option<String>,
    /// When it was recorded, as ISO 8601.
    pub date: Option<String>,
    /// Where it was recorded, as ISO 6709.
    pub place: Option<String>,
    /// The tags of the whole file.
    pub tags: BTreeMap<String, String>,
    /// All else that the file holds.
    pub extras: Vec<Extra>,
}

/// Something that a file holds beside its tracks and tags.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Extra {
    /// What it is, such as `XMP`, `closed captions` or `box GPMF`.
    pub name: String,
    /// The track that it belongs to, unless it is the whole file's.
    pub track: Option<usize>,
}

/// A video track in detail.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Video {
    /// The video's place among the tracks.
    pub track: usize,
    /// The video's codec, size and colour.
    #[serde(flatten)]
    pub format: VideoFormat,
    /// FFmpeg's name for its decoded pixels, as in `yuv420p10le` or `rgb24`.
    pub pixel_format: String,
    /// The video's average frames a second.
    pub fps: Option<f64>,
    /// The number of frames that the file claims, without those that an edit list hides.
    pub frames: Option<u64>,
    /// The clockwise turn that makes it upright, in degrees.
    pub rotation: u32,
    /// Whether it must be mirrored, before that turn.
    pub mirrored: bool,
    /// A pixel's width over its height.
    pub pixel_aspect: f64,
    /// Whether it is interlaced in whole or in part, by its pictures and its flags.
    pub interlaced: bool,
    /// Which field comes first, if it is.
    pub field_order: Option<FieldOrder>,
    /// Whether it looks like film with 3:2 pulldown burnt in.
    pub telecined: bool,
    /// The video's HDR metadata.
    pub hdr_metadata: Hdr,
    /// For spherical video: `equirectangular`, `partial equirectangular`, `cubemap` or `mesh`.
    pub projection: Option<&'static str>,
    /// For 3D video, how the eyes share the track, as in `side by side`.
    pub stereo: Option<String>,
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
    /// FFmpeg's name for its codec, or the container's for data, as in `gpmd`.
    pub codec: String,
    /// The track's language tag.
    pub language: Option<String>,
    /// The size of its pictures.
    pub size: Option<Size>,
    /// The number of audio channels.
    pub channels: Option<u32>,
    /// Audio samples a second.
    pub sample_rate: Option<u32>,
    /// FFmpeg's name for the speakers of its channels, or `ambisonic`.
    pub channel_layout: Option<String>,
    /// The track's name.
    pub title: Option<String>,
    /// Whether players choose it.
    pub default: bool,
    /// Whether it is subtitles that are always shown.
    pub forced: bool,
    /// The numbers of the broadcast programs that it belongs to.
    pub programs: Vec<i32>,
    /// Whether it changes to another codec.
    pub changes_codec: bool,
    /// All of the track's tags.
    pub tags: BTreeMap<String, String>,
}

/// Describes a file. It decodes the first frame, since the bitstream knows the colour better than
/// the container does, and a few dozen more of video that could be telecined. A broadcast recording or a
/// tape is read through, since its tracks may begin anywhere. It starts no GPU.
pub fn probe(path: impl AsRef<Path>) -> Result<Probe> {
    let mut reader = Reader::open(path.as_ref())?;
    let cancel = CancelToken::new();
    let video = VideoInput::inspect(&mut reader, &cancel)?;
    let inventory = Inventory::take(&reader, video.as_ref(), Extent::Whole, &cancel)?;
    let extras = extras(&inventory, video.as_ref());
    let video = video.map(|mut video| {
        let questions = Questions { largest: true, scan: true };
        let survey = Survey::take(&mut reader, &video, questions, &cancel)?;
        video.adopt(&survey)?;
        let whole = TrimRange::new(video.origin(&reader), Duration::ZERO, None);
        let telecined = pulldown::is_telecined(&reader, &video, whole, &cancel)?;
        Ok::<_, Error>(describe_video(&video, &reader, telecined))
    });

    Ok(Probe {
        version: crate::FORMAT_VERSION,
        container: reader.container().container(),
        seconds: reader.container().duration().map(|duration| duration.to_duration().as_secs_f64()),
        video: video.transpose()?,
        tracks: inventory.tracks.iter().map(|stream| describe_track(stream, &inventory)).collect(),
        chapters: reader.container().chapters().len(),
        date: inventory.date(),
        place: inventory.place(),
        tags: describe_tags(&inventory.tags),
        timecode: inventory.timecode,
        reel: inventory.reel,
        extras,
    })
}

fn describe_tags(tags: &Tags) -> BTreeMap<String, String> {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    tags.iter().map(|(name, value)| (text(name), text(value))).collect()
}

fn extras(inventory: &Inventory, video: Option<&VideoInput>) -> Vec<Extra> {
    let mut extras = Vec::new();
    let mut add = |name: &str, track| extras.push(Extra { name: name.into(), track });
    if inventory.xmp.is_some() {
        add("XMP", None);
    }
    for name in inventory.boxes.names().iter().chain(&inventory.boxes.bound) {
        add(&format!("box {name}"), None);
    }

    if let Some(video) = video {
        let presentation = &video.presentation;
        let side_data = [
            (video.source.has_captions, "closed captions"),
            (video.has_hdr10_plus(), "HDR10+"),
            (presentation.has_second_eye, "second eye"),
            (presentation.icc_profile.is_some(), "ICC profile"),
            (presentation.ambient_light.is_some(), "ambient viewing environment"),
            (video.stream.is_cropped(), "crop"),
        ];
        for (_, name) in side_data.into_iter().filter(|&(is_there, _)| is_there) {
            add(name, Some(video.stream.index));
        }
    }
    for track in &inventory.tracks {
        let boxes = TrackBoxes::of(track.boxes.as_deref());
        for name in boxes.names().iter().chain(&boxes.bound) {
            add(&format!("box {name}"), Some(track.index));
        }
    }
    extras
}

/// The frames that an edit list shows and their rate, if it hides any.
fn shown_frames(video: &VideoInput, reader: &Reader) -> Option<(u64, f64)> {
    let stream = &video.stream;
    let file = reader.container();
    let frames = file.indexed_frames(stream).filter(|&frames| Some(frames) < stream.frames)?;
    let seconds = stream.duration?.to_duration().as_secs_f64();
    (!file.is_fragmented() && !video.is_corrected()).then_some((frames, frames as f64 / seconds))
}

fn describe_video(video: &VideoInput, reader: &Reader, telecined: bool) -> Video {
    let (frames, fps) = shown_frames(video, reader).unzip();
    let stream = &video.stream;
    let source = &video.source;
    let HdrMetadata { mastering, light } = video.stated_hdr;
    let scan = video.survey.scan;
    let fields = if scan.has_combing || !scan.has_progressive { source.fields } else { None };
    Video {
        track: stream.index,
        format: VideoFormat::of_source(source),
        pixel_format: video.pixel_format.clone(),
        fps: fps.or(stream.frame_rate.map(|rate| rate.value())),
        frames: frames.or(stream.frames),
        rotation: source.orientation.degrees(),
        mirrored: source.orientation.is_mirrored(),
        pixel_aspect: source.pixel_aspect.value(),
        interlaced: fields.is_some(),
        field_order: fields,
        telecined,
        projection: video.presentation.projection.as_ref().map(|projection| projection.name()),
        stereo: video.presentation.stereo.map(|stereo| stereo.to_string()),
        hdr_metadata: Hdr {
            mastering_min: mastering.map(|display| display.min.0),
            mastering_max: mastering.map(|display| display.max.0),
            max_content: light.map(|light| light.max_content.0),
            max_average: light.map(|light| light.max_average.0),
            dolby_vision: video.dolby_vision.map(|kind| kind.profile),
        },
    }
}

fn describe_track(stream: &Stream, inventory: &Inventory) -> Track {
    let audio = (stream.kind == StreamKind::Audio).then(|| stream.audio_format());
    Track {
        index: stream.index,
        kind: stream.kind.name(),
        codec: inventory::codec_name(stream),
        language: stream.language.clone(),
        size: Some(stream.size()).filter(|size| size.area() > 0),
        channels: audio.map(|(channels, _)| channels),
        sample_rate: audio.map(|(_, rate)| rate),
        channel_layout: if stream.is_ambisonic() {
            Some("ambisonic".into())
        } else {
            stream.channel_layout()
        },
        title: stream.tags.get("title"),
        default: stream.is_default(),
        forced: stream.is_forced(),
        programs: stream.programs.clone(),
        changes_codec: inventory.recoded.contains(&stream.index),
        tags: describe_tags(&stream.tags),
    }
}
