//! A thin safe layer over FFmpeg's libraries, from 5.1 to 9: demuxing, decoding, encoding, muxing
//! and hardware frames.
//!
//! This crate serves the `framestay` crate, which is the stable interface.

#![allow(unsafe_code, reason = "this crate is the boundary to C")]

mod alpha;
mod audio;
mod build_info;
mod c_text;
mod captions;
mod codec_context;
mod compat;
mod custom_io;
mod decoded;
mod decoder;
mod description;
mod dictionary;
mod dolby_vision;
mod encoder;
mod error;
mod frame;
mod frame_rate;
mod hardware;
mod hdr10_plus;
mod heap;
mod input;
mod last_frames;
mod location;
mod log;
mod metadata;
mod original;
mod output;
mod packet;
mod parser;
mod pixel_format;
mod premultiplied;
mod presentation;
mod priming;
mod reformat;
mod restart;
mod side_data;
mod spanned;
mod stream;
mod stream_headers;
mod subtitle_decoder;
mod subtitles;
pub mod surface;
mod surface_pool;
mod tags;

use ffmpeg_sys_the_third as ff;

pub use audio::{AacProbe, AdtsCopier, AudioConfig, AudioTranscoder, Speaker};
pub use build_info::{build, version};
pub use captions::CaptionReader;
pub use compat::{MATROSKA_HOLDS_ROTATION, WRITES_CROPS};
pub use decoded::Decoded;
pub use decoder::{DECODES_SECOND_EYE, Decoder, StreamKey, Threads};
pub use description::{ColorCodes, Description, VideoFacts};
pub use dolby_vision::DolbyVision;
pub use encoder::{Coder, Encoder, EncoderConfig, Session, check_option};
pub use error::{Error, Result};
pub use frame::{CudaPlanes, Frame, HostMemory};
pub use hardware::{DeviceHandles, HardwareDevice};
pub use hdr10_plus::HDR10_PLUS_BESIDE_PACKETS;
pub use heap::{return_freed_memory, trim_heap};
pub use input::{Input, Sample, with_reads_until};
pub use location::{Bytes, Clip, Clips, Location, STANDARD_STREAM};
pub use log::quiet_libraries;
pub use metadata::{Chapter, Tags};
pub use original::Original;
pub use output::{Output, Track};
pub use packet::{Packet, PacketTiming};
pub use parser::Parser;
pub use presentation::Presentation;
pub use reformat::{EXACT_RGB, Reformatter};
pub use stream::{Stream, StreamKind};
pub use subtitle_decoder::{Bitmap, Subtitle, SubtitleDecoder};
pub use subtitles::SubtitleTranscoder;
pub use surface_pool::SurfacePool;
