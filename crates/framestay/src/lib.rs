//! Framestay converts video with the frames kept in GPU memory from decoding to encoding. Where a
//! machine cannot do that, it steps down a rung, finishes the job and says what it did.
//!
//! ```
#![doc = include_str!("example_clip.md")]
//! # let output = folder.path().join("small.mp4");
//! use framestay::{CancelToken, ColorTarget, Conversion, Settings};
//!
//! let cancel = CancelToken::new();
//! let mut settings = Settings::default();
//! settings.size = Some("180p".parse()?);
//! settings.color = ColorTarget::Sdr;
//! let job = Conversion::new(&path, &output, settings).cancel_with(&cancel);
//! let report = job.on_progress(|progress| println!("{} frames", progress.frames)).run()?;
//! assert_eq!((report.frames, report.output.size.height), (30, 180));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | convert a file, or only see its route | [`Conversion`], [`Conversion::plan`] |
//! | convert many, or one on many machines | [`Batch`], [`Conversion::split`] |
//! | join clips, rebuild a recording that was cut off, or download | [`Join`], [`Recovery`], [`Fetch`] |
//! | try a few seconds, or take pictures | [`Preview`], [`Stills`] |
//! | read frames as tensors, or write them | [`VideoReader`], [`VideoWriter`] |
//! | read frames as textures of OpenGL, or write them | [`gl`] |
//! | make a character go a route, as video or as data | [`Animation`], with the default feature `animation` |
//! | describe a file or the machine | [`probe()`], [`devices()`], [`plugins()`] |
//!
//! Their reports can be serialised with serde, to the same JSON that the `framestay` program writes. All that is
//! documented here stays in later releases. Options, reports and most enums are `#[non_exhaustive]`: start from the
//! default and set its fields.

#[cfg(feature = "animation")]
mod animation;
mod batch;
mod capacity;
mod clips;
mod conversion;
mod destination;
mod devices;
mod disk;
mod export;
#[cfg(test)]
mod faults;
mod fetch;
mod file_bytes;
mod frames;
pub mod gl;
mod join;
mod kept_work;
mod load;
mod open_job;
mod plan;
mod plugins;
mod preset;
mod preview;
mod probe;
mod recover;
mod report;
mod reporter;
mod segments;
#[cfg(test)]
mod shape;
mod stills;
mod store;
mod tensor;
mod tensor_device;
mod writer;

#[cfg(feature = "animation")]
pub use animation::{Animation, AnimationReport, Rendering};
pub use batch::{Batch, BatchFile, BatchProgress, BatchReport, FileStatus, find_files};
pub use clips::{
    Clip, ClipBatch, ClipLoader, Epoch, LoaderOptions, LoaderPosition, LoaderReport, Notice,
    Padding, Sampling,
};
pub use conversion::{Conversion, check_settings};
pub use devices::{Backend, Devices, Gpu, devices, untried_devices};
pub use export::{SegmentReport, Split};
pub use fetch::{Fetch, FetchProgress, FetchReport};
pub use frames::{
    Audio, AudioOptions, Batches, Fit, Frames, ReaderOptions, ReaderReport, VideoReader,
    VideoSource,
};
pub use join::Join;
pub use kept_work::discard_kept_work;
pub use load::LoadControl;
pub use plan::{Candidate, Plan, ScoreTerm};
pub use plugins::{Plugin, Plugins, plugins};
pub use preset::Preset;
pub use preview::{Estimate, Preview, PreviewReport};
pub use probe::{Extra, Hdr, Probe, Track, Video, probe};
pub use recover::{Recovery, RecoveryReport};
pub use report::{Fallback, Filters, Progress, Report, Route, Segments, Stage, VideoFormat};
pub use stills::{Moments, StillFormat, Stills, StillsReport};
pub use tensor::{Device, Pictures, Tensor};
pub use writer::{VideoWriter, WriterOptions, WriterReport};
#[doc(hidden)]
pub use {framestay_core::watchdog::Hung, framestay_engine::codec::FAILED_TRIAL};

pub use framestay_av::{quiet_libraries, return_freed_memory};
pub use framestay_core::ParseError;
pub use framestay_core::background::Background;
pub use framestay_core::cfr::FrameRate;
pub use framestay_core::codec::{Codec, Container};
pub use framestay_core::color::{Lut, LutError, LutOutput, ToneCurve};
pub use framestay_core::crop::{Area, Crop};
pub use framestay_core::fields::{Deinterlace, FieldOrder};
pub use framestay_core::look::{Look, Scaler};
pub use framestay_core::models::{
    AiDevice, Model, ModelEngine, ModelInput, ModelOutput, ModelRange, ModelSource,
};
pub use framestay_core::pixel::Chroma;
pub use framestay_core::profile::Profile;
pub use framestay_core::settings::{
    Bitrate, Bridge, ColorTarget, Decoder, Denoise, Effort, Encoder, FileSize, FilterChoice,
    Hwaccel, Load, OutputPrimaries, Rate, Rotation, Settings,
};
pub use framestay_core::size::{Size, SizeLimit};
pub use framestay_core::spatial::{ProjectionChoice, StereoChoice};
pub use framestay_core::speed::Speed;
pub use framestay_core::sphere::{CameraMove, CameraMoveError, TimedView, View};
pub use framestay_core::tensor::{DataType, Layout};
pub use framestay_core::time::parse_time;
pub use framestay_core::timecode::{Timecode, TimecodeRange};
pub use framestay_core::tracks::{AudioCodec, SubtitleSource, TrackChoice};
pub use framestay_core::traffic::PixelBytes;
pub use framestay_engine::runtime::{CancelToken, Error, ErrorKind, Result};

/// The `version` of reports, plans, probes and device lists. New keys may appear without it changing.
const FORMAT_VERSION: u32 = 1;
