//! Decoders and encoders: what each must do, the registry that has them, and the one loop that decodes.

mod changeover;
mod checked;
mod corrections;
mod decode_loop;
mod ffmpeg_decoder;
mod ffmpeg_encoder;
mod image_encoder;
mod kept_decoder;
mod kernel_encoder;
mod plugin;
mod prores_decoder;
mod prores_encoder;
mod registry;
mod watched;

pub use changeover::Changeover;
pub use checked::Checked;
pub use corrections::{Corrections, Ending};
pub use decode_loop::{DecodeLoop, Decoded, NoFrame, PacketFeed, Peeking, Reading};
pub use ffmpeg_encoder::{FAILED_TRIAL, FfmpegEncoder};
pub use image_encoder::{encode_picture, interleave};
pub use plugin::software_decoder;
pub use registry::{Codecs, DecoderEntry, EncoderEntry};

use crate::context::MemoryKind;
use crate::runtime::Result;
use framestay_av::{self as av, Description, Packet};
use framestay_interop::Frame;

/// Whatever makes frames of packets.
pub trait VideoDecoder: Send {
    /// Feeds it a packet, once [`receive`](Self::receive) has run dry. `None` ends the stream.
    fn send(&mut self, packet: Option<&Packet>) -> av::Result<()>;

    /// The next frame in display order, or `None` until more is sent.
    fn receive(&mut self) -> av::Result<Option<av::Frame>>;

    /// Forgets all that it has been sent, the end too.
    fn reset(&mut self);
}

/// Whatever makes packets of frames. It has every frame of its track in turn, after any change of rate, and it
/// outlasts the decoder and the filters that feed it.
///
/// Each packet needs only its frame's `pts`. The sink gives it a `dts`, a duration and the static HDR metadata.
pub trait VideoEncoder: Send {
    /// The track that it makes.
    fn description(&self) -> &Description;

    fn accepts(&self) -> MemoryKind;

    /// The most frames that it keeps between two calls, if those are in a GPU's buffers.
    fn frames_held(&self) -> usize {
        0
    }

    /// The most places by which it shows a frame earlier than it codes it.
    fn reordering(&self) -> u32 {
        0
    }

    /// Makes the next frame a keyframe, in a codec that has any others.
    fn force_keyframe(&mut self) {}

    /// Feeds it a frame, once [`receive`](Self::receive) has run dry. `None` ends the stream. It does not wait for a GPU.
    fn send(&mut self, frame: Option<Frame>) -> Result<()>;

    /// The next packet in decoding order, or `None` until more is sent.
    fn receive(&mut self) -> Result<Option<Packet>>;
}
