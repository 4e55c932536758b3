//! The frame that tells what a video is. Its pixels are of no use, and for a short file they are much of the work.

use super::dynamic_hdr;
use crate::codec::{DecodeLoop, NoFrame, PacketFeed, Peeking, software_decoder};
use crate::demux::{LEADING_FRAMES, Reader};
use crate::runtime::{CancelToken, Result};
use framestay_av::{self as av, Packet, Stream, Threads};
use framestay_core::references::idr_headers;
use std::sync::Arc;

/// A feed of one packet.
struct Single(Option<Packet>);

impl PacketFeed for Single {
    fn next_packet(&mut self) -> Result<Option<Packet>> {
        Ok(self.0.take())
    }
}

/// The first frame of a `stream` that `reader` is at the start of. Only its description can be relied on.
pub fn describe(
    reader: &mut Reader,
    stream: &Arc<Stream>,
    cancel: &CancelToken,
) -> Result<av::Frame> {
    if let Some(frame) = of_headers(reader, stream, cancel) {
        return Ok(frame);
    }

    let decoder =
        software_decoder(stream, Threads::Latency).map_err(|error| reader.error(error))?;
    let mut decode_loop = DecodeLoop::new(dynamic_hdr::attach_to(decoder, stream, false));
    let frame = decode_loop.next_frame(&mut Peeking::new(reader, stream, cancel))?;
    frame.map_err(|NoFrame(cause)| {
        reader.error(cause.as_deref().unwrap_or("its video has no picture that can be decoded"))
    })
}

/// The frame that the first picture's headers give, unless it has fields, which may need the next packet too.
fn of_headers(
    reader: &mut Reader,
    stream: &Arc<Stream>,
    cancel: &CancelToken,
) -> Option<av::Frame> {
    let headers = headers_of_first_picture(reader, stream, cancel)?;
    let decoder = Box::new(av::Decoder::for_headers(stream).ok()?);
    let mut decode_loop = DecodeLoop::new(dynamic_hdr::attach_to(decoder, stream, false));
    let frame = decode_loop.next_frame(&mut Single(Some(headers))).ok()?.ok()?;
    frame.fields().is_none().then_some(frame)
}

/// The first packet of H.264 without its pixels, if that is an IDR picture which is shown before all others.
fn headers_of_first_picture(
    reader: &mut Reader,
    stream: &Stream,
    cancel: &CancelToken,
) -> Option<Packet> {
    // A pipe would be waited for, and a broadcast often begins with packets that lack their headers.
    let is_whole_file =
        reader.location().can_be_read_again() && !reader.container().clock_may_jump();
    if stream.codec != "h264" || !is_whole_file {
        return None;
    }

    let mut packets = Peeking::new(reader, stream, cancel);
    let first = packets.next_packet().ok()??;
    let time = first.pts()?;
    for _ in 0..LEADING_FRAMES {
        let Some(later) = packets.next_packet().ok()? else { break };
        if later.pts()? <= time {
            return None;
        }
    }
    first.with_data(&idr_headers(first.data(), stream.extradata())?).ok()
}
