//! Where finished frames go: through an encoder into a file or a segment, or to the caller.

mod checkpoint;
mod container;
mod cue_trimmer;
mod dynamic_hdr;
mod encode;
mod file;
mod file_space;
mod interleaver;
mod mux;
mod output_streams;
mod pull;
mod shortfall;
mod side_data;
mod side_source;
mod side_tracks;

pub use checkpoint::Checkpoint;
pub use container::{OutputFile, Playlists, Track, write_manifest};
pub(crate) use dynamic_hdr::metadata_bytes;
pub use encode::{EncodeSink, PacketSink, SideQueue};
pub use file::FileSink;
pub use file_space::FileSpace;
pub use interleaver::Interleaver;
pub use mux::Muxer;
pub use output_streams::{
    Mix, OutputStreams, SideTrack, StreamMode, choose_audio, choose_audio_file,
    choose_for_rendition, choose_streams, is_lossless, kept_presentation,
};
pub use pull::{Consumer, PullSink};
pub use side_data::SideData;
pub use side_source::SideSource;
pub use side_tracks::SideTracks;

use crate::codec::Codecs;
use crate::context::{MemoryKind, OpenContext};
use crate::filter::Position;
use crate::runtime::{Fault, Result, StageContext, Worker};
use crate::source::Tap;
use framestay_core::plan::{Failure, PinnedTrack};
use framestay_interop::Frame;

/// The end of a branch. It outlasts routes and runs, so what it has been sent is never asked for again unless it
/// fails itself.
pub trait Sink: Send {
    /// Opens what is slow to open, such as an encoder, while the route's other parts do. It keeps what it has if that
    /// still fits.
    fn open(&mut self, _: &OpenContext, _: &Codecs) -> Result<(), Failure> {
        Ok(())
    }

    /// Opens the rest, once the filters' GPU is open, and says how it takes frames on this route.
    fn connect(&mut self, context: &OpenContext) -> Result<Needs, Failure>;

    /// Starts its own stages unless they are running, and gives a run its way in. It notes in `checkpoint` what it
    /// has written.
    fn start(&mut self, context: &StageContext, checkpoint: &Checkpoint) -> Result<Inlet>;

    /// The track that it has begun, which every later route must go on with.
    fn pinned_track(&self) -> Option<PinnedTrack> {
        None
    }

    /// What has ended one of its stages.
    fn fault(&self) -> Option<Fault> {
        None
    }

    /// Ends the output, and says whether that is done. It is called until it is.
    fn finish(&mut self) -> bool {
        true
    }

    /// Closes an encoder that has failed, with the frames that were inside it.
    fn close_encoder(&mut self) {}

    /// Says whether what it has written can go on with the encoder that it has open now. If not, it gives that up.
    fn keep_or_give_up(&mut self) -> bool {
        false
    }
}

/// How a sink takes its frames.
#[derive(Clone)]
pub struct Needs {
    pub memory: MemoryKind,
    /// The most frames that it keeps for a while.
    pub frames_held: usize,
    /// Whether the kernels that make a frame must have run by the time it comes.
    pub is_finished: bool,
}

impl Needs {
    /// Finished frames, one at a time.
    pub fn finished(memory: MemoryKind) -> Self {
        Self { memory, frames_held: 0, is_finished: true }
    }
}

/// A frame of the output, and the place just after it.
pub struct OutputFrame {
    pub frame: Frame,
    pub position: Position,
}

/// Waits until a sink has taken a frame. `false` means that it takes no more, or that the stage must stop.
pub type TakeFrame = dyn FnMut(&Worker, OutputFrame) -> bool + Send;

/// One run's way into a sink.
pub struct Inlet {
    pub take: Box<TakeFrame>,
    pub tap: Tap,
}
