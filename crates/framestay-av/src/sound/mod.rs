//! Encoding sound again, for a container that cannot hold it as it is.

mod adts_copier;
mod layouts;
mod queue;

pub use adts_copier::AdtsCopier;

use crate::codec_context::{CodecContext, find_decoder, find_encoder};
use crate::{Error, Frame, Packet, Result, Stream, compat, ff, tags};
use framestay_core::time::{Fraction, Timestamp};
use queue::SampleQueue;
use std::time::Duration;

/// Well above the rate at which AAC and Opus stop being told from their source.
const BITS_PER_CHANNEL: i64 = 96_000;
/// For encoders that do not take the source's rate.
const USUAL_RATE: i32 = 48_000;
/// Samples in a block, for encoders that take any number.
const USUAL_BLOCK: i32 = 1024;

/// Gaps in the source, in seconds, that become silence. Shorter ones are jitter in the timestamps,
/// and longer ones are a broken clock.
const REAL_GAPS: std::ops::Range<f64> = 0.05..600.0;

/// What sound is to become.
pub struct SoundConfig<'a> {
    /// FFmpeg's encoders, of which the first that takes the stream is used.
    pub encoders: &'a [&'a str],
    /// Samples a second, in place of the source's.
    pub rate: Option<u32>,
    /// FFmpeg's name for the channels, in place of the source's.
    pub layout: Option<&'a str>,
    /// Bits a second, in place of a generous number for each channel.
    pub bitrate: Option<u64>,
    /// Only sound from time zero on is kept, and for this long.
    pub duration: Option<Duration>,
}

/// Decodes one sound stream and encodes it again, exact to the sample.
pub struct SoundTranscoder {
    decoder: CodecContext,
    pub(crate) encoder: CodecContext,
    queue: SampleQueue,
    source_tick: Fraction,
    /// The time of the first sample in the queue, in samples, once any has arrived.
    position: Option<i64>,
    /// That of the last block from the decoder.
    last_block: Option<i64>,
    /// Samples from here on are left out, as are those before zero.
    end: i64,
}

impl SoundTranscoder {
    /// Opens the stream's decoder, and an encoder.
    pub fn open(stream: &Stream, config: &SoundConfig) -> Result<Self> {
        let SoundConfig { encoders, duration, .. } = *config;
        let mut decoder = CodecContext::for_stream(find_decoder(stream)?, stream)?;
        decoder.open([])?;

        let layouts_for = |name| match config.layout {
            Some(layout) => layouts::named(layout).into_iter().collect(),
            None => layouts::to_try(&decoder.ch_layout, name),
        };
        let pairs = encoders
            .iter()
            .flat_map(|&name| layouts_for(name).into_iter().map(move |layout| (name, layout)));
        let mut encoder = Err(Error::new("there is no encoder for it"));
        for (name, layout) in pairs {
            encoder = encoder.or_else(|_| open_encoder(name, &layout, &decoder, config));
        }
        let encoder = encoder?;

        let end = duration
            .map_or(i64::MAX, |duration| Timestamp::from(duration).ticks_of(sample_tick(&encoder)));
        Ok(Self {
            decoder,
            queue: SampleQueue::new(&encoder)?,
            encoder,
            source_tick: stream.tick,
            position: None,
            last_block: None,
            end,
        })
    }

    /// Takes a packet with its time on the output's timeline, or `None` at the end, and returns
    /// the packets that are ready.
    pub fn transcode(&mut self, packet: Option<&Packet>) -> Result<Vec<Packet>> {
        let mut packets = Vec::new();
        self.decoder.send_packet(packet).map_err(Error::blame_data)?;
        while let Some(frame) = self.decoder.receive_frame().map_err(Error::blame_data)? {
            let time = frame.time().map(|ticks| {
                Timestamp::new(ticks, self.source_tick).ticks_of(sample_tick(&self.encoder))
            });
            let expected =
                *self.position.get_or_insert(time.unwrap_or(0)) + i64::from(self.queue.len());
            let gap = time.unwrap_or(expected).saturating_sub(expected);

            self.fill(gap, &mut packets)?;
            if !self.is_surplus(&frame, time, gap) {
                self.queue.push(Some(&frame))?;
            }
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

    fn block(&self) -> i32 {
        if self.encoder.frame_size > 0 { self.encoder.frame_size } else { USUAL_BLOCK }
    }

    /// Whether a block must go because the samples have run ahead of their times, as from a capture card
    /// with a fast clock. Times that stand still say nothing, and cost no sound.
    fn is_surplus(&mut self, block: &Frame, time: Option<i64>, gap: i64) -> bool {
        let seconds = |samples: i64| samples as f64 / f64::from(self.encoder.sample_rate);
        let length = f64::from(block.raw().nb_samples) / f64::from(block.raw().sample_rate);
        let advance = time.zip(self.last_block).map_or(0, |(time, last)| time.saturating_sub(last));
        let is_surplus =
            -seconds(gap) > length.max(REAL_GAPS.start) && seconds(advance) > length / 2.0;
        self.last_block = time;
        is_surplus
    }

    /// Makes silence of a gap of so many samples.
    fn fill(&mut self, mut gap: i64, packets: &mut Vec<Packet>) -> Result<()> {
        if REAL_GAPS.contains(&(gap as f64 / f64::from(self.encoder.sample_rate))) {
            while gap > 0 {
                let samples = gap.min(self.block().into());
                self.queue.push_silence(samples as i32)?;
                self.encode_blocks(self.block(), packets)?;
                gap -= samples;
            }
        }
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

fn sample_tick(encoder: &CodecContext) -> Fraction {
    tags::fraction(encoder.time_base).unwrap_or(Fraction::ONE)
}

fn open_encoder(
    name: &str,
    layout: &ff::AVChannelLayout,
    decoder: &CodecContext,
    config: &SoundConfig,
) -> Result<CodecContext> {
    use ff::AVSampleFormat as Format;
    let codec = find_encoder(name)?;
    let (rates, formats) = (compat::sample_rates(codec), compat::sample_formats(codec));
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
    encoder.open([])?;
    Ok(encoder)
}
