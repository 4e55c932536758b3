//! Finding where a frame of AAC ends. In MP4 only the index says, so without that it takes a decoder.

use crate::codec_context::CodecContext;
use crate::stream::find_decoder;
use crate::{Packet, PacketTiming, Result, Stream, ff};
use framestay_core::time::{Fraction, Timestamp};

/// The most bytes of a frame for each channel (ISO/IEC 14496-3, 4.5.3).
const CHANNEL_BYTES: usize = 768;

/// The elements that a frame can begin with: one channel, a pair, data, and filling (table 4.85).
const SINGLE: u8 = 0;
const PAIR: u8 = 1;
const DATA: u8 = 4;
const FILL: u8 = 6;

/// Tries bytes on a decoder of one stream.
pub struct AacProbe {
    stream: Stream,
    decoder: CodecContext,
    /// Whether the decoder has had other bytes than a frame, which may have given it another layout for good.
    has_had_garbage: bool,
    /// The first byte of the last frame that was found.
    usual_start: u8,
    channels: usize,
    /// How long the last frame that was found lasts.
    pub frame_length: Timestamp,
}

impl AacProbe {
    /// A probe for frames like those of `stream`.
    pub fn new(stream: &Stream) -> Result<Self> {
        Ok(Self {
            stream: stream.try_clone()?,
            decoder: open_decoder(stream)?,
            has_had_garbage: false,
            usual_start: 0,
            channels: stream.audio_format().0 as usize,
            frame_length: Timestamp::ZERO,
        })
    }

    /// The most bytes that a frame has.
    pub fn longest_frame(&self) -> usize {
        CHANNEL_BYTES * self.channels
    }

    /// The length of the frame that `bytes` begin with, if they begin with one.
    pub fn frame_at(&mut self, bytes: &[u8]) -> Option<usize> {
        let first = *bytes.first()?;
        // Even a silent frame has ended by then. A power cut leaves whole clusters of zeros.
        if bytes.starts_with(&[0; 4]) {
            return None;
        }
        let own = if self.channels == 2 { PAIR } else { SINGLE };
        // A channel element has four bits of a tag, which is 0 in the first.
        let is_likely = first >> 1 == own << 4 || first == self.usual_start;
        if !is_likely && ![DATA, FILL].contains(&(first >> 5)) {
            return None;
        }
        let bytes = &bytes[..bytes.len().min(self.longest_frame())];
        if is_likely && self.has_had_garbage && !self.decodes(bytes) {
            self.decoder = open_decoder(&self.stream).ok()?;
        }
        self.has_had_garbage = !self.decodes(bytes);
        if self.has_had_garbage {
            return None;
        }
        self.usual_start = first;
        let ends: Vec<_> = (2..=bytes.len()).filter(|&end| could_end(&bytes[..end])).collect();
        let first_whole = ends.partition_point(|&end| !self.decodes(&bytes[..end]));
        let end = *ends.get(first_whole)?;
        // A frame that is whole one byte sooner does not end as a frame must.
        (!self.decodes(&bytes[..end - 1]) && self.decodes(&bytes[..end])).then_some(end)
    }

    /// Whether a whole frame of the stream's channels lies at the start of `bytes`.
    fn decodes(&mut self, bytes: &[u8]) -> bool {
        let packet = Packet::new(bytes, PacketTiming::default());
        let sent = packet.and_then(|packet| self.decoder.send_packet(Some(&packet)));
        let block = sent.and_then(|()| self.decoder.receive_frame());
        // SAFETY: it is open.
        unsafe { ff::avcodec_flush_buffers(&mut *self.decoder) };

        let Ok(Some(block)) = block else { return false };
        let block = block.raw();
        if let Some(sample) = Fraction::new(1, block.sample_rate) {
            self.frame_length = Timestamp::new(block.nb_samples.into(), sample);
        }
        block.ch_layout.nb_channels as usize == self.channels
    }
}

fn open_decoder(stream: &Stream) -> Result<CodecContext> {
    let mut decoder = CodecContext::for_stream(find_decoder(stream)?, stream)?;
    // It would keep back a frame that only primes it.
    decoder.open([("err_detect", "bitstream+buffer+explode"), ("flags2", "+skip_manual")])?;
    Ok(decoder)
}

/// A frame ends in three ones, and then zeros up to the end of that byte.
fn could_end(bytes: &[u8]) -> bool {
    let Some(&last_two) = bytes.last_chunk() else { return false };
    let bits = u16::from_be_bytes(last_two);
    last_two[1] != 0 && bits >> bits.trailing_zeros() & 0b111 == 0b111
}
