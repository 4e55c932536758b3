//! Planning: from a stream, a machine, a request and constraints to a route, with every candidate's score.
//!
//! There is no I/O here, so tests can describe any machine. When a part of a route fails,
//! the caller adds it to [`Machine::failures`] and plans again.

mod bridges;
mod candidate;
mod choice;
mod constraints;
mod decoders;
mod encoder_options;
mod encoders;
mod engines;
mod filters;
mod kernel_encoders;
mod ladder;
mod lanes;
mod machine;
mod route;
mod segments;
mod size_search;
mod stages;
mod target;

pub use bridges::{
    Edges, bridge_support, is_for_surfaces, shares_memory, stays_on_gpu, surface_bridge,
};
pub use candidate::{Candidate, Exclusion, Score};
pub use choice::{Plan, StepDown, plan};
pub use constraints::{Allowed, Constraints, PinnedTrack, StoredEncoding, Trunk};
pub use decoders::{DECODERS, DecoderRow, Limit, limit};
pub use encoders::{ENCODERS, EncoderInput, EncoderRow, Variant, variant};
pub use engines::{Chain, Runtime};
pub use kernel_encoders::Prospect;
pub use ladder::{renditions, rungs};
pub use lanes::{LaneDevice, cores_for, decoder_cores, lanes, most_lanes_alone};
pub use machine::{
    Build, BuiltEncoder, CodecTable, Failure, Gpu, GpuKind, HardwareApi, Machine, Part, Platform,
    PluginRow, Sharing, Vendor,
};
pub use route::{DecoderSetup, EncoderSetup, Filters, Route};
pub use segments::{Extent, expected_bytes};
pub use size_search::{Attempt, Budget, Sample, SizeSearch};
pub use target::{
    ModelFormats, SAMPLE_RATES, Target, change_asked_for, check_quality, check_settings,
    color_on_screen,
};

use crate::codec::Container;
use crate::color::{Color, HdrMetadata};
use crate::crop::Area;
use crate::fields::FieldOrder;
use crate::orientation::Orientation;
use crate::panes::Panes;
use crate::pixel::PictureFormat;
use crate::settings::Settings;
use crate::spatial::{Projection, Stereo};
use crate::sphere::Sphere;
use crate::tensor::DataType;
use crate::time::Fraction;
use std::sync::Arc;
use std::time::Duration;

/// The facts about a video stream that planning needs.
#[derive(Clone, Debug)]
pub struct SourceInfo {
    /// FFmpeg's name for the codec.
    pub codec: String,
    /// The first frame's format, as the kernels will see it, with the size of the largest.
    pub format: PictureFormat,
    /// Whether some frames have another size or shape.
    pub changes_size: bool,
    /// The name of the decoded pixel format, if it must be converted on the CPU first.
    pub converted_from: Option<String>,
    /// Whether its frames have transparency.
    pub has_alpha: bool,
    /// Whether closed captions come with its frames.
    pub has_captions: bool,
    /// The static HDR metadata.
    pub hdr: HdrMetadata,
    /// Whether the video is Dolby Vision without a base layer of its own, which must be reshaped to give HDR10.
    pub needs_reshaping: bool,
    /// Whether the video's frames come with their scene's brightest level.
    pub has_scene_peaks: bool,
    /// The part of the picture that the container says is shown.
    pub shown: Area,
    /// The order of its fields, if it is interlaced in whole or in part.
    pub fields: Option<FieldOrder>,
    /// What turns the picture upright.
    pub orientation: Orientation,
    /// The eyes and the faces of the upright picture.
    pub panes: Panes,
    /// How the upright picture surrounds a camera, if it is spherical and the job takes a view of it.
    pub sphere: Option<Arc<Sphere>>,
    /// Whether each frame is put together from the two layers of MV-HEVC.
    pub joins_layers: bool,
    /// A stored pixel's width over its height.
    pub pixel_aspect: Fraction,
    /// About how many frames the job has, if that is known.
    pub frames: Option<u64>,
    /// What the job's models make of it, if there are any.
    pub models: Option<Chain>,
    /// Where its frames come from.
    pub origin: Origin,
    /// Whether its frames must be brought to the filters whatever the target, for a filter or for several outputs.
    pub is_filtered: bool,
}

/// Where a source's frames come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A decoder, which is part of the route.
    Decoder,
    /// The caller, in system memory.
    System,
    /// The caller, in CUDA's memory on the only GPU that is allowed.
    Cuda,
    /// A renderer on whichever GPU filters them, so that there must be one.
    Renderer,
}

impl SourceInfo {
    /// The colour of the video's pictures, after any reshaping.
    pub fn color(&self) -> Color {
        if self.needs_reshaping { self.format.color.reshaped() } else { self.format.color }
    }

    /// Takes on the video's `projection` and `stereo` layout, or says what keeps the job from its view.
    pub fn lay_out(
        &mut self,
        projection: Option<&Projection>,
        stereo: Option<Stereo>,
        settings: &Settings,
    ) -> Result<(), String> {
        self.panes = Panes::new(projection, stereo);
        if let Some(projection) = projection.filter(|_| settings.view.is_some()) {
            let upright = self.orientation.turn(self.shown.size);
            self.sphere = Some(Arc::new(Sphere::new(projection, stereo, upright)?));
        }
        Ok(())
    }

    /// Upright, progressive video with square pixels and no metadata, of unknown length.
    pub fn plain(codec: &str, format: PictureFormat) -> Self {
        Self {
            codec: codec.into(),
            format,
            changes_size: false,
            converted_from: None,
            has_alpha: false,
            has_captions: false,
            hdr: HdrMetadata::default(),
            needs_reshaping: false,
            has_scene_peaks: false,
            shown: Area::whole(format.size),
            fields: None,
            orientation: Orientation::UPRIGHT,
            panes: Panes::ONE,
            sphere: None,
            joins_layers: false,
            pixel_aspect: Fraction::ONE,
            frames: None,
            models: None,
            origin: Origin::Decoder,
            is_filtered: false,
        }
    }
}

/// Where the finished frames go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SinkKind {
    /// To an encoder and a file.
    File(Container),
    /// Nowhere, after being made as for an MP4 file.
    Discard,
    /// To system memory, as 8-bit R'G'B' for picture files.
    Pictures,
    /// To the GPU that drives the display.
    Screen {
        /// Whether it can show HDR.
        is_hdr: bool,
    },
    /// Into tensors, as R'G'B'.
    Tensors {
        /// The tensors' kind of number.
        data_type: DataType,
        /// Whether they are in CUDA's memory, on the only GPU that is allowed.
        in_cuda: bool,
    },
}

impl SinkKind {
    /// Whether its pictures are only looked at, so that a colour can stand for a mask's transparency.
    pub fn is_for_looking(self) -> bool {
        matches!(self, Self::Pictures | Self::Screen { .. })
    }

    /// The container, if the frames go into one.
    pub fn container(self) -> Option<Container> {
        if let Self::File(container) = self { Some(container) } else { None }
    }

    /// Whether the frames become picture files, which have 8 bits of sRGB.
    pub fn makes_pictures(self) -> bool {
        self == Self::Pictures || self.container().is_some_and(Container::is_pictures_only)
    }
}

/// What is asked for.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The user's choices.
    pub settings: &'a Settings,
    /// Where the frames go.
    pub sink: SinkKind,
}

impl Request<'_> {
    /// The time between keyframes, if they are to come at its multiples.
    pub fn keyframe_interval(self) -> Option<Duration> {
        const FOR_STREAMING: Duration = Duration::from_secs(2);
        let is_adaptive = self.sink.container().is_some_and(Container::is_adaptive);
        self.settings.keyframe_interval.or(is_adaptive.then_some(FOR_STREAMING))
    }
}

/// Why there is no route.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlanError {
    /// The request cannot be met on any machine.
    #[error("{0}")]
    Impossible(String),
    /// This machine lacks what the request needs.
    #[error("{0}")]
    Unavailable(String),
}

/// What every part of the planner looks at.
#[derive(Clone, Copy)]
struct Job<'a> {
    source: &'a SourceInfo,
    target: &'a Target,
    machine: &'a Machine,
    settings: &'a Settings,
    sink: SinkKind,
    allowed: Allowed<'a>,
    constraints: &'a Constraints,
}

impl<'a> Job<'a> {
    fn request(self) -> Request<'a> {
        Request { settings: self.settings, sink: self.sink }
    }
}
