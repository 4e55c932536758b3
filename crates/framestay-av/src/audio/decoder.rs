//! Decoding an audio track, whose codec or rate may change.

use crate::codec_context::CodecContext;
use crate::stream::find_decoder;
use crate::{Error, Frame, Packet, Result, Stream, ff, tags};
use framestay_core::time::{Fraction, Timestamp};
use std::sync::Arc;

/// The bytes of a frame of AMR by its mode, for the modes that hold speech (RFC 4867, 3.6 and 5.3). The
/// next mode is comfort noise, and the others are empty.
const NARROW_AMR: &[usize] = &[13, 14, 16, 18, 20, 21, 27, 32];
const WIDE_AMR: &[usize] = &[18, 24, 33, 37, 41, 47, 51, 59, 61];
const COMFORT_NOISE_BYTES: usize = 6;
const AMR_FRAME: Fraction = Fraction::new(1, 50).unwrap();

/// The rates that a DV tape may change between.
const DV_RATES: [i32; 3] = [32_000, 44_100, 48_000];

pub(super) struct AudioDecoder {
    pub context: CodecContext,
    track: Arc<Stream>,
    /// The stream that the context was opened for.
    current: Arc<Stream>,
}

impl AudioDecoder {
    pub fn open(track: &Arc<Stream>) -> Result<Self> {
        Ok(Self {
            context: open(track, track.time_base)?,
            track: Arc::clone(track),
            current: Arc::clone(track),
        })
    }

    /// Whether a packet is of another stream than the last, as after a change of codec or in a later clip.
    pub fn is_of_another(&self, packet: &Packet) -> bool {
        !Arc::ptr_eq(packet.description().unwrap_or(&self.track), &self.current)
    }

    /// Takes a packet, or `None` at the end, and returns the blocks that are ready.
    pub fn decode(&mut self, packet: Option<&Packet>) -> Result<Vec<Frame>> {
        let mut blocks = Vec::new();
        let Some(packet) = packet else { return self.feed(None, &mut blocks).map(|()| blocks) };

        let stream = packet.description().unwrap_or(&self.track).clone();
        if self.is_of_another(packet) {
            self.feed(None, &mut blocks)?;
            self.context = open(&stream, self.track.time_base)
                .map_err(|error| Error::damage(&error.to_string()))?;
            self.current = Arc::clone(&stream);
        }

        match stream.parameters().codec_id {
            ff::AVCodecID::AMR_NB => self.feed_amr(packet, NARROW_AMR, &mut blocks),
            ff::AVCodecID::AMR_WB => self.feed_amr(packet, WIDE_AMR, &mut blocks),
            _ => self.feed(Some(packet), &mut blocks),
        }?;
        if let Some(ticks) = packet.duration()
            && stream.may_change_rate
        {
            let seconds = ticks as f64 * stream.time_base.value();
            for block in &mut blocks {
                set_dv_rate(block, seconds);
            }
        }
        Ok(blocks)
    }

    fn feed(&mut self, packet: Option<&Packet>, blocks: &mut Vec<Frame>) -> Result<()> {
        self.context.send_packet(packet).map_err(Error::blame_data)?;
        while let Some(block) = self.context.receive_frame().map_err(Error::blame_data)? {
            blocks.push(block);
        }
        Ok(())
    }

    /// Phones put several frames in a packet, of which FFmpeg 5.1 decodes the first. No version takes the
    /// frames of a pause.
    fn feed_amr(
        &mut self,
        packet: &Packet,
        sizes: &[usize],
        blocks: &mut Vec<Frame>,
    ) -> Result<()> {
        let mut rest = packet.data();
        for number in 0.. {
            let Some(header) = rest.first() else { break };
            let mode = usize::from(header >> 3 & 0xf);
            let pause = if mode == sizes.len() { COMFORT_NOISE_BYTES } else { 1 };
            let size = sizes.get(mode).copied().unwrap_or(pause);
            let (bytes, after) = rest.split_at(size.min(rest.len()));
            rest = after;

            if mode < sizes.len() {
                let mut frame = packet.with_data(bytes)?;
                frame.shift(Timestamp::new(number, AMR_FRAME).ticks_of(self.track.time_base));
                self.feed(Some(&frame), blocks)?;
            }
        }
        Ok(())
    }
}

/// The packets are on a clock of `time_base`.
fn open(stream: &Stream, time_base: Fraction) -> Result<CodecContext> {
    if stream.is_misread() {
        return Err(Error::new(
            "this FFmpeg misreads its kind of PCM, which FFmpeg 6.1 and later read",
        ));
    }
    let mut context = CodecContext::for_stream(find_decoder(stream)?, stream)?;
    context.pkt_timebase = tags::rational(time_base);
    context.open([])?;
    Ok(context)
}

/// The demuxer does not tell of a change, but each block lasts as long as its picture.
fn set_dv_rate(block: &mut Frame, seconds: f64) {
    let measured = (f64::from(block.raw().nb_samples) / seconds) as i32;
    let nearest = DV_RATES.into_iter().min_by_key(|rate| rate.abs_diff(measured));
    if let Some(rate) = nearest.filter(|rate| rate.abs_diff(measured) < *rate as u32 / 25) {
        block.raw_mut().sample_rate = rate;
    }
}

impl Stream {
    /// The ticks that a packet of this audio lasts, if all are alike.
    pub fn packet_duration(&self) -> Option<i64> {
        let raw = self.parameters();
        let length = Timestamp::new(raw.frame_size.into(), Fraction::new(1, raw.sample_rate)?);
        Some(length.ticks_of(self.time_base)).filter(|&ticks| ticks > 0)
    }

    /// This audio with the channels and the rate that one of its packets decodes to. A container may announce
    /// a track long before it begins, or not at all.
    pub fn with_format_of(self: &Arc<Self>, packet: &Packet) -> Option<Self> {
        let mut decoder = AudioDecoder::open(self).ok()?;
        let block = decoder.decode(Some(packet)).ok()?.pop()?;
        let mut stream = self.try_clone().ok()?;
        let parameters = stream.parameters_mut();
        parameters.sample_rate = block.raw().sample_rate;
        parameters.frame_size = decoder.context.frame_size;
        parameters.format = block.raw().format;
        parameters.ch_layout = block.raw().ch_layout.clone();
        Some(stream)
    }
}
