//! Letting a decoder go on with another file. Opening a session of NVDEC takes longer than decoding a short clip.
//!
//! Only H.264 is reused. Where its data is damaged NVDEC still writes the whole picture, but in HEVC and VP9 it leaves
//! what the surface had before, which would be another file's pixels.
//!
//! FFmpeg keeps its session while the pictures' size and format stay the same, and takes new parameter sets beside a
//! packet. But H.264 that has ended takes a flush, which closes the session. So it is never told of the end: copies of
//! an IDR picture push the last frames out, and packets that only end the sequence push those through the threads.

use super::Decoder;
use crate::error::allocated;
use crate::hardware::Reference;
use crate::{Frame, Packet, Result, Stream, compat, ff};
use framestay_core::crop::Area;
use framestay_core::references::{
    end_of_sequence, h264_reference_frames, has_parameter_sets, is_idr,
};
use framestay_core::size::Size;
use framestay_core::time::Fraction;
use std::collections::VecDeque;

/// All that a decoder is told of a stream when it is opened, or derives its session from. A decoder can go on with any
/// stream of its own kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StreamKey {
    size: Size,
    pixel_format: i32,
    profile: i32,
    reordering: i32,
    pixel_aspect: (i32, i32),
    color: (ff::AVColorPrimaries, ff::AVColorTransferCharacteristic, ff::AVColorSpace),
    range: ff::AVColorRange,
    chroma_location: ff::AVChromaLocation,
    field_order: ff::AVFieldOrder,
    time_base: Fraction,
    side_data: Vec<(ff::AVPacketSideDataType, Vec<u8>)>,
    /// The parameter sets may differ, unless they need another number of surfaces or another framing.
    reference_frames: u32,
    has_start_codes: bool,
    end_of_sequence: [u8; 5],
}

impl StreamKey {
    /// The key of a `stream`, if that is H.264 with usual headers.
    pub fn of(stream: &Stream) -> Option<Self> {
        let parameters = stream.parameters();
        let extradata = stream.extradata();
        if parameters.codec_id != ff::AVCodecID::H264 {
            return None;
        }
        let aspect = parameters.sample_aspect_ratio;
        Some(Self {
            size: stream.size(),
            pixel_format: parameters.format,
            profile: parameters.profile,
            reordering: parameters.video_delay,
            pixel_aspect: (aspect.num, aspect.den),
            color: (parameters.color_primaries, parameters.color_trc, parameters.color_space),
            range: parameters.color_range,
            chroma_location: parameters.chroma_location,
            field_order: parameters.field_order,
            time_base: stream.time_base,
            side_data: compat::coded_side_data(parameters),
            reference_frames: h264_reference_frames(extradata)?,
            has_start_codes: extradata.starts_with(&[0, 0]),
            end_of_sequence: end_of_sequence(extradata)?,
        })
    }

    /// Whether a `frame` has the key's size and colour. FFmpeg would carry any others on to a stream that states none.
    fn describes(&self, frame: &Frame) -> bool {
        let raw = frame.raw();
        let is_full = |range| range == ff::AVColorRange::JPEG;
        frame.size() == self.size
            && frame.shown() == Area::whole(self.size)
            && (raw.color_primaries, raw.color_trc, raw.colorspace) == self.color
            && is_full(raw.color_range) == is_full(self.range)
    }
}

/// What a decoder that may go on with another stream keeps track of.
pub(super) struct Reuse {
    key: StreamKey,
    /// A buffer that each frame shares, so that its count tells whether any is still held.
    lease: Reference,
    /// The new stream's extradata, until its first packet has come.
    new_headers: Option<Vec<u8>>,
    /// The last IDR picture, while the parameter sets that it needs are still the decoder's.
    last_idr: Option<Packet>,
    /// Once the stream has ended, the packets that are still to be sent in place of that end.
    pub ending: VecDeque<Packet>,
    /// Whether the decoder has met an error, or a frame that is unlike the stream's description.
    pub is_spoilt: bool,
}

impl Reuse {
    /// Takes note of a frame that the decoder gives out.
    pub fn lend(&mut self, frame: &mut Frame) -> Result<()> {
        self.is_spoilt |=
            !self.key.describes(frame) || frame.fields().is_some() || frame.is_damaged();

        match frame.raw_mut().buf.iter_mut().find(|buffer| buffer.is_null()) {
            Some(free) => *free = self.lease.share()?,
            None => self.is_spoilt = true,
        }
        Ok(())
    }

    /// Takes note of a `packet`, and for a new stream's first gives a copy with that stream's parameter sets.
    pub fn prepare(&mut self, packet: &Packet, extradata: &[u8]) -> Result<Option<Packet>> {
        if is_idr(packet.data(), extradata) {
            self.last_idr = Some(packet.repeat()?);
        } else if packet.new_extradata().is_some() || has_parameter_sets(packet.data(), extradata) {
            self.last_idr = None;
        }

        let Some(headers) = self.new_headers.take() else { return Ok(None) };
        let mut first = packet.repeat()?;
        if first.new_extradata().is_none() {
            first.set_new_extradata(&headers)?;
        }
        Ok(Some(first))
    }

    /// Forgets the packets that the decoder has had.
    pub fn reset(&mut self) {
        self.last_idr = None;
        self.ending.clear();
    }
}

impl Decoder {
    /// Makes a new decoder one that can [`go_on_with`](Self::go_on_with) other streams of this `key`.
    pub fn reusable(mut self, key: StreamKey) -> Result<Self> {
        // SAFETY: no preconditions.
        let lease = Reference(allocated(unsafe { ff::av_buffer_alloc(1) })?);
        self.reuse = Some(Reuse {
            key,
            lease,
            new_headers: None,
            last_idr: None,
            ending: VecDeque::new(),
            is_spoilt: false,
        });
        Ok(self)
    }

    /// Whether the decoder is reusable, and has met nothing that could show in another stream's frames.
    pub fn is_worth_keeping(&self) -> bool {
        self.reuse.as_ref().is_some_and(|reuse| !reuse.is_spoilt)
    }

    /// Whether the decoder can go on with a stream of this `key` now. A frame that is still held takes one of its surfaces.
    pub fn is_free_for(&self, key: &StreamKey) -> bool {
        self.reuse.as_ref().is_some_and(|reuse| {
            // SAFETY: the reference is live.
            let holders = unsafe { ff::av_buffer_get_ref_count(reuse.lease.0.as_ptr()) };
            reuse.key == *key && !reuse.is_spoilt && holders == 1
        })
    }

    /// Forgets its stream, and gets ready for one that it [is free for](Self::is_free_for).
    pub fn go_on_with(&mut self, stream: &Stream) {
        self.reset();
        if let Some(reuse) = &mut self.reuse {
            reuse.new_headers = Some(stream.extradata().to_vec());
        }
    }

    /// Queues the packets that stand in for the stream's end, and says whether it can do that.
    pub(super) fn end_without_flush(&mut self) -> Result<bool> {
        let Some(reuse) = &mut self.reuse else { return Ok(false) };
        let Some(idr) = reuse.last_idr.take() else { return Ok(false) };
        if reuse.is_spoilt {
            return Ok(false);
        }

        // FFmpeg lets times start again only where a frame leaves just before an IDR picture. The reordering that it
        // reports is that of an earlier thread, to which each of the others may have added.
        let threads = self.context.thread_count as usize;
        let copies = self.context.has_b_frames as usize + threads - 1;
        for _ in 0..copies {
            reuse.ending.push_back(self.restart.unwanted(&idr)?);
        }
        for _ in 0..copies + threads {
            reuse.ending.push_back(Packet::empty()?.with_data(&reuse.key.end_of_sequence)?);
        }
        self.last_frames.prepare(&mut self.context, None);
        Ok(true)
    }

    /// Sends the next packet that stands in for the stream's end, and says whether there was one.
    pub(super) fn go_on_ending(&mut self) -> Result<bool> {
        let next = self.reuse.as_mut().and_then(|reuse| reuse.ending.pop_front());
        let Some(packet) = next else { return Ok(false) };
        compat::announce_packet(&mut self.context, packet.raw());
        self.context.send_packet(Some(&packet)).map(|()| true)
    }
}
