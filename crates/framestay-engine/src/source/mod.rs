//! Where frames come from: a file and its decoder, or a caller who hands them in.

pub mod bars;
mod boundary;
mod copied;
mod decode;
mod decode_log;
mod decoder;
mod demux;
mod dynamic_hdr;
mod file;
mod first_frame;
mod frame_index;
mod geometry;
mod input;
mod interpret;
pub mod inventory;
mod landing;
mod listing;
mod long_gaps;
mod looping;
pub mod pulldown;
mod pushed;
mod range;
mod requests;
mod sampler;
mod samples;
mod seeker;
mod skipping;
mod spatial;
pub mod subtitles;
mod survey;
mod video;
mod whole_frames;

pub use boundary::{BoundaryCheck, BoundaryChecks, FrameDigest};
pub use copied::{CopiedRange, VideoCopier, video_copier};
pub use demux::{Demux, PacketTaker};
pub use file::FileSource;
pub use frame_index::FrameIndex;
pub use geometry::Geometry;
pub use input::{Input, Stamp, find_video, settle_crop, settle_crop_in, stamp};
pub use interpret::Interpreter;
pub use looping::LoopingVideo;
pub use pushed::{Producer, ProducerPlace, PushedSource};
pub use range::{settle, timeline_of_audio};
pub use requests::FrameRequests;
pub use sampler::Sampler;
pub use samples::Samples;
pub use seeker::Seeker;
pub use skipping::Skipping;
pub use survey::{Questions, Survey};
pub use video::VideoInput;

use crate::codec::Codecs;
use crate::context::{MemoryKind, OpenContext, OpenError, VideoInfo};
use crate::demux::Span;
use crate::runtime::{CancelToken, JobStats, Queue, Result, StageGroup};
use crossbeam_channel::Sender;
use framestay_av::{self as av, Packet};
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::Failure;
use framestay_core::time::{Fraction, Timestamp};
use framestay_interop::Frame;
use std::sync::{Arc, Weak};

/// The first stages of a pipeline. It is opened again for each route, and started for each run.
pub trait Source: Send {
    /// What the job does to the video that messages name, as in `converting`.
    fn activity(&self) -> &'static str;

    fn video(&self) -> &VideoInfo;

    /// The part of the timeline that the next run is to make.
    fn span(&self) -> Span {
        Span::default()
    }

    /// Opens what is slow to open, such as a decoder, while the route's other parts do. It keeps what it has from an
    /// earlier try, if that still fits.
    fn open(&mut self, _: &OpenContext, _: &Codecs) -> Result<(), OpenError> {
        Ok(())
    }

    /// Opens the rest, once the filters' GPU is open, and says what it gives. Filters keep up to `frames_held` frames.
    fn connect(&mut self, context: &OpenContext, frames_held: usize) -> Result<Supply, Failure>;

    /// Starts its stages in `run`, and gives the queue of its frames.
    fn start(&mut self, run: &mut StageGroup, wanted: Wanted) -> Result<Queue<Frame>>;

    /// Lets go of what it has opened. That ends with the stages which use it, if there are any.
    fn close(&mut self) {}

    /// Once it is closed, gets ready to give all frames after `time` again, or all of them.
    fn go_back(&mut self, time: Option<Timestamp>, cancel: &CancelToken) -> Result<()>;

    /// Notes that it will never have to go back further than `time`.
    fn forget_before(&mut self, _time: Timestamp) {}

    /// After a run that gave no frame, moves to a better place to start from, and says whether it has one.
    fn retry(&mut self, _: &CancelToken) -> Result<bool> {
        Ok(false)
    }
}

/// The frames that a source gives.
pub struct Supply {
    /// The first frame's format.
    pub format: PictureFormat,
    /// The memory that all are in. It is `Any` if that is not known.
    pub memory: MemoryKind,
    /// The device that has them, if they are a decoder's surfaces.
    pub device: Option<framestay_av::HardwareDevice>,
}

/// What the rest of a pipeline wants of its source.
#[derive(Clone, Default)]
pub struct Wanted {
    /// Whether frames stay as they were decoded, whatever their format.
    pub preserves: bool,
    pub keeps_alpha: bool,
    /// Whether an output has the video's own size, rather than the user's.
    pub keeps_size: bool,
    /// Whether an output would have interlaced frames as progressive.
    pub loses_fields: bool,
    /// The time base of an output that has the input's times, in a container that limits how far apart those are.
    pub limits_gaps: Option<Fraction>,
    pub taps: Vec<Tap>,
}

/// What a sink takes from the source directly, past the filters.
#[derive(Clone, Default)]
pub struct Tap {
    /// The queue for the packets of the input's other streams.
    pub side_packets: Option<Weak<Sender<Packet>>>,
    /// Is shown each decoded frame, with its time on the output's timeline.
    pub on_frame: Option<Arc<FrameObserver>>,
}

pub type FrameObserver = dyn Fn(&av::Frame, Timestamp, &JobStats) + Send + Sync;
