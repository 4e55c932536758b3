//! Starting H.264 again at another place, or in another file, without flushing its decoder.
//!
//! A flush makes FFmpeg build the decoder's tables anew, and NVDEC's whole session. An IDR picture needs none:
//! it ends all that came before, whose last frames then come out first. Each packet carries the number of its restart
//! to its frame, by which those are dropped.

use crate::codec_context::CodecContext;
use crate::{Frame, Packet, Result, compat, ff};
use framestay_core::references::is_idr;

/// Where a generation lies in a packet's mark, above any file's length, and how many there are.
const GENERATION_SHIFT: u32 = 52;
const GENERATIONS: u64 = 1 << 10;

#[derive(Default)]
pub(crate) struct Restart {
    /// The number of restarts since the last flush.
    generation: u64,
    /// Whether a restart waits for the packet that shows how to make it.
    pub is_due: bool,
    has_ended: bool,
}

impl Restart {
    /// Asks for a restart.
    pub fn begin(&mut self, context: &mut CodecContext) {
        // All this holds for FFmpeg's own decoder, with or without hardware, and not for Quick Sync's.
        if context.name() == "h264" && !self.has_ended {
            self.is_due = true
        } else {
            self.flush(context)
        }
    }

    /// Comes before each packet, and before the end. Gives the packet to send in its place, if it must be marked.
    pub fn prepare(
        &mut self,
        context: &mut CodecContext,
        packet: Option<&Packet>,
    ) -> Result<Option<Packet>> {
        if std::mem::take(&mut self.is_due) {
            let is_fit = |packet: &Packet| {
                packet.pts().is_some() && is_idr(packet.data(), context.extradata())
            };
            if packet.is_some_and(is_fit) && discard_ready(context) {
                self.generation += 1;
            } else {
                self.flush(context)
            }
        }

        self.has_ended = packet.is_none();
        match packet {
            Some(packet) if self.generation > 0 => marked(packet, self.generation).map(Some),
            _ => Ok(None),
        }
    }

    /// A copy of a `packet` whose frame is never admitted.
    pub fn unwanted(&self, packet: &Packet) -> Result<Packet> {
        marked(packet, self.generation + GENERATIONS - 1)
    }

    /// Whether a frame comes of what was sent since the last restart.
    pub fn admits(&self, frame: &mut Frame) -> bool {
        let mark = compat::packet_opaque(frame.raw());
        if mark >> GENERATION_SHIFT != self.generation % GENERATIONS {
            return false;
        }
        compat::set_packet_opaque(frame.raw_mut(), mark % (1 << GENERATION_SHIFT));
        // FFmpeg stops believing times that it has seen go back.
        if self.generation > 0 && frame.has_pts() {
            frame.raw_mut().best_effort_timestamp = frame.raw().pts;
        }
        true
    }

    fn flush(&mut self, context: &mut CodecContext) {
        // SAFETY: it is open.
        unsafe { ff::avcodec_flush_buffers(&mut **context) };
        *self = Self::default();
    }
}

fn marked(packet: &Packet, generation: u64) -> Result<Packet> {
    let mut marked = packet.repeat()?;
    let raw = marked.raw_mut();
    raw.opaque = raw
        .opaque
        .map_addr(|mark| mark | ((generation % GENERATIONS) << GENERATION_SHIFT) as usize);
    Ok(marked)
}

/// Makes room for a packet, and says whether all went well.
fn discard_ready(context: &mut CodecContext) -> bool {
    std::iter::from_fn(|| context.receive_frame().transpose()).all(|frame| frame.is_ok())
}
