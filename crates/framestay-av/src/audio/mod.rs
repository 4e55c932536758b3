//! Encoding audio again, for a container that cannot hold it as it is.

mod aac_probe;
mod adts_copier;
mod decoder;
mod layouts;
mod queue;
mod samples;

pub use aac_probe::AacProbe;
pub use adts_copier::AdtsCopier;
pub use samples::Speaker;

use crate::codec_context::{CodecContext, find_encoder};
use crate::{Error, Frame, Packet, Result, Stream, compat, ff, tags};
use decoder::AudioDecoder;
use framestay_core::time::{Fraction, Timestamp};
use layouts::Group;
use queue::SampleQueue;
use std::sync::Arc;
use std::time::Duration;

/// Well above the rate at which AAC and Opus stop being told from their source.
const BITS_PER_CHANNEL: i64 = 96_000;
/// For encoders that do not take the source's rate.
const USUAL_RATE: i32 = 48_000;
/// Samples in a block, for encoders that take any number.
const USUAL_BLOCK: i32 = 1024;

/// Gaps up to this many seconds are jitter in the timestamps.
const JITTER: f64 = 0.05;

/// The seconds of silence that are made in one call, which bounds the memory that a gap takes.
const SILENCE_AT_ONCE: i64 = 2;

/// After so many seconds of a gap, compressed audio has a block of silence only once in so many more. Its
/// timestamps keep the gap, and a clock that is wrong by days costs no more than that.
const LONGEST_SILENCE: i64 = 4 * 3600;
const SPARSE_SILENCE: i64 = 60;

/// What audio is to become.
#[derive(Clone, Copy, Default)]
pub struct AudioConfig<'a> {
    /// FFmpeg's encoders, of which the first that takes the stream is used.
    pub encoders: &'a [&'a str],
    /// Samples a second, in place of the source's.
    pub rate: Option<u32>,
    /// FFmpeg's name for the channels, in place of the source's.
    pub layout: Option<&'a str>,
    /// Bits a second, in place of a generous number for each channel.
    pub bitrate: Option<u64>,
    /// Only audio from time zero on is kept, and for this long.
    pub duration: Option<Duration>,
    /// Whether silence fills the time before audio that begins late.
    pub starts_at_zero: bool,
}

/// Decodes one audio stream and encodes it again, exact to the sample.
pub struct AudioTranscoder {
    decoder: AudioDecoder,
    pub(crate) encoder: CodecContext,
    queue: SampleQueue,
    source_time_base: Fraction,
    /// The time of the first sample in the queue, in samples, once any has arrived.
    position: Option<i64>,
    /// The time of the last block from the decoder.
    last_block: Option<i64>,
    /// Samples from here on are left out, as are those before zero.
    end: i64,
    /// The samples of silence in the gap that is being filled.
    silence: i64,
    /// The channels that the source began with, and whether it has had more since.
    source_channels: i32,
    has_mixed_down: bool,
    starts_at_zero: bool,
    /// Whether the next block is the first of another clip, and is to be placed to the sample.
    begins_clip: bool,
}

impl AudioTranscoder {
    /// Opens the stream's decoder, and an encoder that takes all its channels.
    pub fn open(stream: &Arc<Stream>, config: &AudioConfig) -> Result<Self> {
        let only = <[Self; 1]>::try_from(Self::open_all(stream, config)?);
        only.map(|[only]| only).map_err(|_| Error::new("no encoder takes all its channels"))
    }

    /// A transcoder for each track that the stream's channels need. Each must be given every packet.
    pub fn open_all(stream: &Arc<Stream>, config: &AudioConfig) -> Result<Vec<Self>> {
        let source = AudioDecoder::open(stream)?.context.ch_layout.clone();
        let mut opened = Err(Error::new("there is no encoder for it"));
        for &encoder in config.encoders {
            let ways = match config.layout.and_then(layouts::named) {
                Some(layout) => vec![vec![Group::mixed(layout)]],
                None => layouts::to_try(&source, encoder, stream.is_ambisonic()),
            };
            for groups in ways {
                let open = |group| Self::open_group(stream, config, encoder, group);
                opened = opened.or_else(|_| groups.into_iter().map(open).collect());
            }
        }
        opened
    }

    fn open_group(
        stream: &Arc<Stream>,
        config: &AudioConfig,
        encoder: &str,
        group: Group,
    ) -> Result<Self> {
        let decoder = AudioDecoder::open(stream)?;
        let encoder = open_encoder(encoder, &group.layout, &decoder.context, config)?;
        let end = config
            .duration
            .map(|duration| Timestamp::from(duration).ticks_of(sample_time_base(&encoder)));
        Ok(Self {
            source_channels: decoder.context.ch_layout.nb_channels,
            decoder,
            queue: SampleQueue::new(&encoder, group.picks)?,
            encoder,
            source_time_base: stream.time_base,
            position: None,
            last_block: None,
            end: end.unwrap_or(i64::MAX),
            silence: 0,
            has_mixed_down: false,
            starts_at_zero: config.starts_at_zero,
            begins_clip: false,
        })
    }

    /// Encodes some of the silence that comes before `packet`, or returns `None` once there is little left.
    pub fn fill_gap(&mut self, packet: &Packet) -> Result<Option<Vec<Packet>>> {
        let rate = i64::from(self.encoder.sample_rate);
        let Some(target) = packet.time().map(|time| self.in_samples(time).min(self.end)) else {
            return Ok(None);
        };
        if self.starts_at_zero && target > 0 {
            self.position.get_or_insert(0);
        }
        let gap = self.gap_before(Some(target))?;
        if gap <= SILENCE_AT_ONCE * rate {
            self.silence = 0;
            return Ok(None);
        }

        let reached = target.saturating_sub(gap);
        let mut packets = Vec::new();
        // Containers give plain samples no times of their own.
        let is_plain = self.encoder.frame_size == 0;
        if reached < 0 {
            self.skip_to(target.min(0), &mut packets)?;
        } else if self.silence < LONGEST_SILENCE * rate || is_plain {
            self.add_silence(rate, &mut packets)?;
            self.silence += rate;
        } else {
            self.add_silence(1, &mut packets)?;
            self.skip_to(
                reached.saturating_add(SPARSE_SILENCE * rate).min(target - rate),
                &mut packets,
            )?;
        }
        Ok(Some(packets))
    }

    /// Takes a packet with its time on the output's timeline, or `None` at the end, and returns
    /// the packets that are ready. Their times leap over a long gap, unless [`fill_gap`](Self::fill_gap) has
    /// filled it.
    pub fn transcode(&mut self, packet: Option<&Packet>) -> Result<Vec<Packet>> {
        let mut packets = Vec::new();
        self.begins_clip |= packet.is_some_and(|packet| self.decoder.is_of_another(packet));
        for frame in self.decoder.decode(packet)? {
            let time = frame.time().map(|ticks| self.in_samples(ticks));
            let is_first = self.last_block.is_none() && self.starts_at_zero;
            let is_exact = std::mem::take(&mut self.begins_clip) || is_first;
            let first = time.unwrap_or(0);
            self.position.get_or_insert(if self.starts_at_zero { first.min(0) } else { first });
            if is_exact {
                self.queue.push(None)?;
            }
            let gap = self.gap_before(time)?;

            let seconds = gap as f64 / f64::from(self.encoder.sample_rate);
            if seconds > 2.0 * SILENCE_AT_ONCE as f64 {
                self.skip_to(time.unwrap_or(0), &mut packets)?;
            } else if seconds > JITTER || (is_exact && gap > 0) {
                self.add_silence(gap, &mut packets)?;
            }
            if !self.is_surplus(&frame, time, gap) {
                self.queue.push(Some(&frame))?;
            }
            let room = self.source_channels.max(self.encoder.ch_layout.nb_channels);
            self.has_mixed_down |= frame.raw().ch_layout.nb_channels > room;
            self.encode_blocks(self.block(), &mut packets)?;
        }

        if packet.is_none() {
            self.queue.push(None)?;
            self.encode_blocks(1, &mut packets)?;
            packets.extend(self.encoder.encode(None)?);
        }
        Ok(packets)
    }

    /// The channels that it encodes.
    pub fn channels(&self) -> usize {
        self.encoder.ch_layout.nb_channels as usize
    }

    /// The clock of the packets that it makes, which is that of their samples.
    pub fn time_base(&self) -> Fraction {
        sample_time_base(&self.encoder)
    }

    /// FFmpeg's name for the codec that it encodes.
    pub fn codec(&self) -> String {
        // SAFETY: any value is allowed, and the name is static.
        unsafe { crate::c_text::text(ff::avcodec_get_name(self.encoder.codec_id)) }
    }

    /// The source's channels that it takes, from 0, if that is not all of them.
    pub fn share(&self) -> Option<&[usize]> {
        let picks = self.queue.picks().filter(|picks| picks.channels.len() < picks.of)?;
        Some(&picks.channels)
    }

    /// Whether the source has changed to more channels than it encodes.
    pub fn has_mixed_down(&self) -> bool {
        self.has_mixed_down
    }

    fn in_samples(&self, ticks: i64) -> i64 {
        Timestamp::new(ticks, self.source_time_base).ticks_of(sample_time_base(&self.encoder))
    }

    /// The samples that are missing before a block at `time`. Before a real gap, the resampler gives up what
    /// it holds, which would otherwise come after the gap and delay the rest.
    fn gap_before(&mut self, time: Option<i64>) -> Result<i64> {
        let gap = |this: &Self| {
            time.zip(this.reached()).map_or(0, |(time, reached)| time.saturating_sub(reached))
        };
        if gap(self) as f64 > JITTER * f64::from(self.encoder.sample_rate) {
            self.queue.push(None)?;
        }
        Ok(gap(self))
    }

    /// The time after the last sample that it has been given.
    fn reached(&self) -> Option<i64> {
        Some(self.position? + i64::from(self.queue.len()))
    }

    fn block(&self) -> i32 {
        if self.encoder.frame_size > 0 { self.encoder.frame_size } else { USUAL_BLOCK }
    }

    /// Whether a block must go because the samples have run ahead of their times, as from a capture card
    /// with a fast clock. Times that stand still say nothing, and cost no audio.
    fn is_surplus(&mut self, block: &Frame, time: Option<i64>, gap: i64) -> bool {
        let seconds = |samples: i64| samples as f64 / f64::from(self.encoder.sample_rate);
        let length = f64::from(block.raw().nb_samples) / f64::from(block.raw().sample_rate);
        let advance = time.zip(self.last_block).map_or(0, |(time, last)| time.saturating_sub(last));
        let is_surplus = -seconds(gap) > length.max(JITTER) && seconds(advance) > length / 2.0;
        self.last_block = time;
        is_surplus
    }

    fn add_silence(&mut self, samples: i64, packets: &mut Vec<Packet>) -> Result<()> {
        self.queue.push_silence(samples as i32)?;
        self.encode_blocks(self.block(), packets)
    }

    /// Ends the block that is under way with silence, and begins the next at a later `time`.
    fn skip_to(&mut self, time: i64, packets: &mut Vec<Packet>) -> Result<()> {
        if self.queue.len() > 0 {
            self.add_silence((self.block() - self.queue.len()).max(1).into(), packets)?;
        }
        self.queue.discard(i64::MAX);
        self.position = self.position.max(Some(time));
        Ok(())
    }

    /// Encodes while at least `least` samples wait. Only the last block may be short.
    fn encode_blocks(&mut self, least: i32, packets: &mut Vec<Packet>) -> Result<()> {
        let Some(mut position) = self.position else { return Ok(()) };
        if position < 0 {
            position += i64::from(self.queue.discard(position.saturating_neg()));
        }

        while position >= 0 && position < self.end && self.queue.len() >= least {
            let samples = (self.end - position).min(self.block().min(self.queue.len()).into());
            let mut frame = self.queue.pop(samples as i32)?;
            frame.raw_mut().pts = position;
            packets.extend(self.encoder.encode(Some(&frame))?);
            position += samples;
        }

        if position >= self.end {
            position += i64::from(self.queue.discard(i64::MAX));
        }
        self.position = Some(position);
        Ok(())
    }
}

fn sample_time_base(encoder: &CodecContext) -> Fraction {
    tags::fraction(encoder.time_base).unwrap_or(Fraction::ONE)
}

fn open_encoder(
    name: &str,
    layout: &ff::AVChannelLayout,
    decoder: &CodecContext,
    config: &AudioConfig,
) -> Result<CodecContext> {
    use ff::AVSampleFormat as Format;
    let codec = find_encoder(name)?;
    let rates = compat::sample_rates(codec);
    let formats = compat::sample_formats(codec);
    // Lossless encoders have no floats, and are given as many bits as the source has.
    let is_short =
        [Format::S16, Format::S16P, Format::U8, Format::U8P].contains(&decoder.sample_fmt);
    let whole = if is_short { [Format::S16, Format::S16P] } else { [Format::S32, Format::S32P] };
    let mut best = [Format::FLTP, Format::FLT].iter().chain(&whole);

    let mut encoder = CodecContext::new(codec)?;
    let own_rate =
        Some(decoder.sample_rate).filter(|rate| rates.is_empty() || rates.contains(rate));
    encoder.sample_rate = config.rate.map(|rate| rate as i32).or(own_rate).unwrap_or(USUAL_RATE);
    encoder.sample_fmt =
        *best.find(|format| formats.contains(format)).or(formats.first()).unwrap_or(&Format::FLTP);
    encoder.ch_layout = layout.clone();
    encoder.time_base = ff::AVRational { num: 1, den: encoder.sample_rate };
    // Low sample rates cannot use so many bits, and Vorbis refuses to try.
    let usual =
        BITS_PER_CHANNEL.min(3 * i64::from(encoder.sample_rate)) * i64::from(layout.nb_channels);
    encoder.bit_rate = config.bitrate.map_or(usual, |bitrate| bitrate as i64);
    encoder.flags |= ff::AV_CODEC_FLAG_GLOBAL_HEADER as i32;
    // Opus takes channels that have no speakers only as streams that have nothing to do with each other.
    let is_discrete = name == "libopus" && layout.order == ff::AVChannelOrder::UNSPEC;
    encoder.open(is_discrete.then_some(("mapping_family", "255")))?;
    Ok(encoder)
}
