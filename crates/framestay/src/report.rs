//! What a job says about itself, while it runs and afterwards.

use framestay_core::models::ModelEngine;
use framestay_core::named;
use framestay_core::pixel::{Chroma, PictureFormat, sampling};
use framestay_core::plan;
use framestay_core::settings::{Bridge, Decoder, Encoder};
use framestay_core::size::Size;
use framestay_core::traffic::PixelBytes;
use framestay_engine::pipeline::{Remux, RouteInfo};
use framestay_engine::runtime::{self, Diagnostics, StageId};
use serde::{Serialize, Serializer};
use std::fmt;
use std::path::Path;
use std::time::Duration;

/// How far a job has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Frames that are finished.
    pub frames: u64,
    /// How much of the output they cover.
    pub position: Duration,
    /// How long the output is expected to be, if the input says.
    pub length: Option<Duration>,
    /// The time since frames began to flow.
    pub elapsed: Duration,
    /// How many of the frames an earlier run made.
    pub reused_frames: u64,
    /// How much of the output those cover.
    pub reused: Duration,
    /// The segments that are being made now.
    pub lanes: usize,
}

impl Progress {
    /// How much of the job is done, from 0 to 1, if its length is known and has not proved wrong.
    pub fn share(&self) -> Option<f64> {
        self.share_of(self.position)
    }

    /// The frames a second of this run.
    pub fn fps(&self) -> f64 {
        let made = self.frames.saturating_sub(self.reused_frames);
        made as f64 / self.elapsed.as_secs_f64().max(1e-3)
    }

    /// How long the rest takes, if it goes as this run has so far.
    pub fn time_left(&self) -> Option<Duration> {
        let done = self.share()?;
        let made = done - self.share_of(self.reused)?;
        Duration::try_from_secs_f64(self.elapsed.as_secs_f64() * (1.0 - done) / made).ok()
    }

    fn share_of(&self, part: Duration) -> Option<f64> {
        let length = self.length?;
        let is_plausible = !length.is_zero() && self.position <= length + Duration::from_secs(1);
        is_plausible.then(|| part.div_duration_f64(length).min(1.0))
    }
}

/// What a finished job did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub version: u32,
    /// The output's frames.
    pub frames: u64,
    /// The time that the whole job took, start-up included.
    pub seconds: f64,
    /// The frames that this run made, over `seconds`.
    pub fps: f64,
    /// The video that went in.
    pub input: VideoFormat,
    /// The video that came out. In an output of audio alone, both have the codec `none` and no size.
    pub output: VideoFormat,
    /// The video of each rendition, largest first. A job without a ladder has one.
    pub renditions: Vec<VideoFormat>,
    /// The size of the input, with that of a playlist's members. A pipe has none.
    pub input_bytes: Option<u64>,
    /// The size of all the files that the job wrote, if it wrote any.
    pub output_bytes: Option<u64>,
    /// The way that the frames took; after a fallback in mid-job, the last of them.
    #[serde(flatten)]
    pub route: Route,
    /// What was done to the pictures, in order, as in `deinterlace` or `scale lanczos`.
    pub picture: Vec<String>,
    /// Pixel bytes that crossed between system memory and a GPU.
    pub pixel_bytes: PixelBytes,
    /// Each step down, in order.
    pub fallbacks: Vec<Fallback>,
    /// What the user should know about the result.
    pub warnings: Vec<String>,
    /// The pieces that the job ran in.
    pub segments: Segments,
    /// The stage that the others waited for.
    pub bottleneck: Stage,
}

impl Report {
    /// Whether a GPU had the frames from decoding to encoding, with no pixel crossing to or from system memory.
    pub fn stayed_on_gpu(&self) -> bool {
        !self.route.gpus.is_empty() && self.pixel_bytes.to_host + self.pixel_bytes.to_gpu == 0
    }
}

/// The pieces that a job ran in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Segments {
    /// How many there were.
    pub total: u32,
    /// How many were taken from an earlier run.
    pub reused: u32,
    /// The most that ran at once.
    pub lanes: u32,
    /// Why the job was not cut, or not to its end.
    pub uncut: Option<&'static str>,
}

named! {
    /// A stage of a job.
    #[non_exhaustive]
    pub enum Stage {
        /// Reading the input.
        Demux = "demux",
        /// Decoding.
        Decode = "decode",
        /// Moving frames between kinds of memory.
        Bridge = "bridge",
        /// Processing pictures.
        Filter = "filter",
        /// Encoding pictures.
        Encode = "encode",
        /// Encoding audio.
        Sound = "sound",
        /// Writing the output.
        Mux = "mux",
        /// Running AI models.
        Model = "model",
    }
}

impl Stage {
    pub(crate) fn of(stage_id: StageId) -> Self {
        match stage_id {
            StageId::Demux => Self::Demux,
            StageId::Decode => Self::Decode,
            StageId::BridgeIn | StageId::BridgeOut => Self::Bridge,
            StageId::Filter => Self::Filter,
            StageId::Model => Self::Model,
            StageId::Encode => Self::Encode,
            StageId::Audio => Self::Sound,
            StageId::Mux => Self::Mux,
        }
    }
}

named! {
    /// Where pictures are processed.
    #[non_exhaustive]
    pub enum Filters {
        /// In kernels on a GPU.
        Gpu = "gpu",
        /// On the CPU.
        Cpu = "cpu",
        /// Nowhere: they need nothing.
        None = "none",
    }
}

/// The way that frames take. In JSON, a part that is absent is `"none"`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Route {
    /// The decoder.
    pub decoder: Decoder,
    /// The bridge, unless no frame changes memory.
    #[serde(serialize_with = "or_none")]
    pub bridge: Option<Bridge>,
    /// Where pictures are processed.
    pub filters: Filters,
    /// What runs the AI models, if the job has any.
    #[serde(serialize_with = "or_none")]
    pub models: Option<ModelEngine>,
    /// The encoder, unless frames are discarded.
    #[serde(serialize_with = "or_none")]
    pub encoder: Option<Encoder>,
    /// The names of the GPUs that take part.
    pub gpus: Vec<String>,
}

/// A name that is not Unicode must not cost the whole report.
pub(crate) fn as_text<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

pub(crate) fn or_none<S: Serializer>(
    part: &Option<impl Serialize>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match part {
        Some(part) => part.serialize(serializer),
        None => serializer.serialize_str("none"),
    }
}

#[doc(hidden)]
impl From<&RouteInfo> for Route {
    fn from(RouteInfo { route, gpus, .. }: &RouteInfo) -> Self {
        let filters = match route.filters {
            plan::Filters::None => Filters::None,
            plan::Filters::Cpu => Filters::Cpu,
            plan::Filters::Gpu(_) => Filters::Gpu,
        };
        Self {
            decoder: route.decoder.map_or(Decoder::Software, |setup| setup.decoder),
            bridge: route.bridge,
            filters,
            models: route.models.map(|(engine, _)| engine),
            encoder: route.encoder.as_ref().map(|setup| setup.encoder),
            gpus: gpus.values().cloned().collect(),
        }
    }
}

impl Route {
    const NO_DECODER: Decoder = Decoder::Registered("none");

    pub(crate) fn of_remux(remux: &Remux) -> Self {
        Self {
            decoder: Self::NO_DECODER,
            bridge: None,
            filters: Filters::None,
            models: None,
            encoder: remux.input().map(|_| Encoder::Registered("copy")),
            gpus: Vec::new(),
        }
    }
}

/// As in `nvdec decoder -> semaphore bridge -> gpu filters -> x264 encoder`.
impl fmt::Display for Route {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.decoder == Self::NO_DECODER {
            return formatter.write_str(if self.encoder.is_some() {
                "video copied"
            } else {
                "audio alone"
            });
        }
        write!(formatter, "{} decoder", self.decoder)?;
        if let Some(bridge) = self.bridge {
            write!(formatter, " -> {bridge} bridge")?;
        }
        if self.filters != Filters::None {
            write!(formatter, " -> {} filters", self.filters)?;
        }
        if let Some(engine) = self.models {
            write!(formatter, " -> {engine} models")?;
        }
        match self.encoder {
            Some(encoder) => write!(formatter, " -> {encoder} encoder"),
            None => Ok(()),
        }
    }
}

/// A step down from something better.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fallback {
    /// What gave way to what, as in `encoder nvenc -> x264`, or else as in `filters gpu restarted`.
    pub what: String,
    /// The reason.
    pub why: String,
    /// The first frame that it applied to, counting from 0.
    pub frame: u64,
}

#[doc(hidden)]
impl From<&runtime::Fallback> for Fallback {
    fn from(step: &runtime::Fallback) -> Self {
        Self { what: step.change.to_string(), why: step.reason.clone(), frame: step.frame }
    }
}

pub(crate) fn fallbacks(diagnostics: &Diagnostics) -> Vec<Fallback> {
    diagnostics.fallbacks.iter().map(Fallback::from).collect()
}

/// A video's codec, size and colour.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct VideoFormat {
    /// FFmpeg's name for the codec.
    pub codec: String,
    /// The stored size, before rotation and pixel aspect.
    #[serde(flatten)]
    pub size: Size,
    /// Bits per sample.
    pub depth: u8,
    /// The chroma subsampling that it is processed in, which loses nothing of its own.
    pub chroma: Chroma,
    /// The video's own subsampling, as in `4:2:0` or `4:1:1`.
    pub sampling: &'static str,
    /// As in `bt709` or `bt2020`. This and the next three are guessed where a file does not say.
    pub primaries: &'static str,
    /// The transfer function, as in `bt709`, `pq` or `hlg`.
    pub transfer: &'static str,
    /// The matrix coefficients, as in `bt709` or `smpte170m`.
    pub matrix: &'static str,
    /// `limited` or `full`.
    pub range: &'static str,
    /// Whether the transfer is PQ or HLG.
    pub hdr: bool,
}

impl VideoFormat {
    pub(crate) fn new(codec: &str, PictureFormat { size, pixel, color }: PictureFormat) -> Self {
        Self {
            codec: codec.to_owned(),
            size,
            depth: pixel.depth,
            chroma: pixel.chroma,
            sampling: sampling(pixel.chroma, None),
            primaries: color.primaries.name(),
            transfer: color.transfer.name(),
            matrix: color.matrix.name(),
            range: color.range.name(),
            hdr: color.transfer.is_hdr(),
        }
    }

    /// The video that a job copies, or else none.
    pub(crate) fn of_remux(remux: &Remux) -> Self {
        let Some(input) = remux.input() else {
            let [sampling, primaries, transfer, matrix, range] = ["none"; 5];
            let codec = "none".into();
            let size = Size::new(0, 0);
            let chroma = Chroma::Yuv420;
            return Self {
                codec,
                size,
                depth: 0,
                chroma,
                sampling,
                primaries,
                transfer,
                matrix,
                range,
                hdr: false,
            };
        };
        Self::of_source(&input.video.source)
    }

    pub(crate) fn of_source(source: &plan::SourceInfo) -> Self {
        let sampling = sampling(source.format.pixel.chroma, source.converted_from.as_deref());
        Self { sampling, ..Self::new(&source.codec, source.format) }
    }
}

/// As in `3840x2160 hevc, 10-bit 4:2:0, HDR (pq, bt2020)`.
impl fmt::Display for VideoFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { size, codec, depth, sampling, transfer, primaries, .. } = self;
        let kind = if self.hdr { "HDR" } else { "SDR" };
        write!(
            formatter,
            "{size} {codec}, {depth}-bit {sampling}, {kind} ({transfer}, {primaries})"
        )
    }
}
