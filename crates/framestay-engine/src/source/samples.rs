//! A track's audio as samples, from any time on and without gaps.

use super::Seeker;
use crate::demux::{Reader, Timeline, TrimRange};
use crate::runtime::{CancelToken, Result};
use framestay_av::{AudioConfig, AudioTranscoder, Location, Packet, Stream};
use framestay_core::time::{Fraction, Timestamp};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

/// Containers store audio up to about this far from its pictures.
const INTERLEAVING: Duration = Duration::from_millis(500);

/// A decoder is fed from so long before the first sample, which depends on those before it.
const RUN_UP: Duration = Duration::from_millis(250);

/// Where the pictures are so far ahead in the file and no audio has come, there is none.
const ABSENCE: Duration = Duration::from_secs(10);

/// After a longer gap the track is decoded afresh, so that no silence is made only to be passed over.
const LONG_GAP: Duration = Duration::from_secs(1);

/// A track's first packet is looked for among so many of the file's.
const PACKETS_BEFORE_FIRST: usize = 256;

/// The most samples of silence that `read` gives at once.
const BLOCK: usize = 1024;

/// Reads one track, with a reader of its own.
pub struct Samples {
    /// The file's video, by whose keyframes a time is found.
    video: Option<Arc<Seeker>>,
    trim: TrimRange,
    stream: Arc<Stream>,
    reader: Reader,
    first: Option<PacketId>,
    run: Option<Run>,
}

/// What tells one packet of a track from the others.
#[derive(Clone, Copy, PartialEq, Eq)]
struct PacketId {
    number: u64,
    pts: i64,
}

/// What comes next in a track: silence, or audio.
pub struct Piece {
    /// How many samples of each channel are silent.
    pub silence: usize,
    /// Samples with their channels interleaved.
    pub samples: Vec<f32>,
}

/// What follows from one seek. Its samples count from there.
struct Run {
    start: Duration,
    config: AudioConfig<'static>,
    sample: Fraction,
    channels: usize,
    timeline: Timeline,
    /// Absent once the file has ended.
    decoder: Option<AudioTranscoder>,
    decoded: VecDeque<Packet>,
    /// Where the last packet that the decoder was given ends, in the track's ticks.
    decoded_until: Option<i64>,
    given: i64,
    /// The sample up to which it is known that there is no audio.
    silent_until: i64,
}

impl Samples {
    /// `track` must be one of its audio tracks.
    pub fn open(file: &Arc<Seeker>, track: usize) -> Result<Self> {
        Ok(Self {
            video: Some(Arc::clone(file)),
            ..Self::without_video(&file.location, file.trim, track)?
        })
    }

    /// Opens a `track` of a file that has no video.
    pub fn without_video(location: &Location, trim: TrimRange, track: usize) -> Result<Self> {
        let mut reader = Reader::open(location)?;
        let stream = reader.streams().get(track).cloned();
        let stream = stream.ok_or_else(|| reader.error("it has changed since it was opened"))?;
        let first = next_packet(&mut reader, &stream);
        Ok(Self { video: None, trim, stream, reader, first, run: None })
    }

    /// The index of its track.
    pub fn track(&self) -> usize {
        self.stream.index
    }

    /// Makes the next samples those from `start` on, at `rate` a second, and returns their channels. These
    /// are the track's own, or FFmpeg's `layout` of this name.
    pub fn seek(
        &mut self,
        start: Duration,
        rate: u32,
        layout: Option<&'static str>,
        cancel: &CancelToken,
    ) -> Result<usize> {
        self.run = None;
        self.go_before(start.saturating_sub(INTERLEAVING + RUN_UP), cancel)?;

        let config = AudioConfig {
            encoders: &["pcm_f32le"],
            rate: Some(rate),
            layout,
            duration: self.trim.length().map(|end| end.saturating_sub(start)),
            ..AudioConfig::default()
        };
        let decoder = AudioTranscoder::open(&self.stream, &config)
            .map_err(|error| self.reader.error(error))?;
        let channels = decoder.channels();
        self.run = Some(Run {
            start,
            config,
            sample: Fraction::new(1, rate as i32).unwrap_or(Fraction::ONE),
            timeline: Timeline::for_audio(self.trim, self.stream.time_base),
            decoder: Some(decoder),
            channels,
            decoded: VecDeque::new(),
            decoded_until: None,
            given: 0,
            silent_until: 0,
        });
        Ok(channels)
    }

    /// Moves the reader to a place no later than `early`.
    fn go_before(&mut self, early: Duration, cancel: &CancelToken) -> Result<()> {
        let Some(file) = self.video.clone() else {
            let ticks = |time: Timestamp| time.ticks_of(self.stream.time_base);
            let target = ticks(self.trim.zero()).saturating_add(ticks(early.into()));
            if early.is_zero() || !self.reader.seek(&self.stream, target) {
                self.reader = self.reader.again()?;
            }
            return Ok(());
        };
        // Audio may begin before the first keyframe.
        let entry = file.index.entry_by(early, cancel);
        let keyframe = entry.filter(|entry| !file.index.is_first(entry.keyframe()));
        let early =
            if keyframe.is_none() && file.video.has_stated_times { Duration::ZERO } else { early };
        let is_at_start = keyframe.is_none() && early.is_zero() && self.rewind();
        if !is_at_start {
            file.go_to(&mut self.reader, keyframe.as_ref(), early, cancel)?;
        }
        Ok(())
    }

    /// Goes back to the track's first packet, if a seek leads there. Opening the file again would read its whole index.
    fn rewind(&mut self) -> bool {
        let Some(first) = self.first else { return false };
        !self.reader.container().is_mpeg_ts_or_ps()
            && self.reader.seek(&self.stream, first.pts)
            && next_packet(&mut self.reader, &self.stream) == Some(first)
    }

    /// The next samples, with their channels interleaved, or `None` after the last.
    pub fn read(&mut self) -> Option<Vec<f32>> {
        let channels = self.run.as_ref()?.channels;
        let Piece { silence, samples } = self.next_piece(BLOCK)?;
        Some(if silence > 0 { vec![0.0; silence * channels] } else { samples })
    }

    /// What comes next, with at most `longest_silence` samples of silence, or `None` after the last.
    pub fn next_piece(&mut self, longest_silence: usize) -> Option<Piece> {
        loop {
            let run = self.run.as_mut()?;
            if let Some(piece) = run.give(longest_silence) {
                return Some(piece);
            }
            run.decoder.as_ref()?;

            match (self.reader.read().ok().flatten(), &self.video) {
                (Some(packet), _) if packet.stream() == self.stream.index => {
                    run.decode(packet, &self.stream)
                }
                (Some(packet), Some(file)) if packet.stream() == file.video.stream.index => {
                    let reached = file.index.time_of(packet.time().unwrap_or(i64::MIN));
                    let silence = reached.saturating_sub(run.start + ABSENCE);
                    run.silent_until = Timestamp::from(silence).ticks_of(run.sample);
                    if self.trim.length().is_some_and(|end| run.start + silence > end) {
                        run.finish();
                    }
                }
                (Some(_), _) => {}
                (None, _) => run.finish(),
            }
        }
    }
}

/// Identifies the stream's next packet, and leaves it to be read.
fn next_packet(reader: &mut Reader, stream: &Stream) -> Option<PacketId> {
    for index in 0..PACKETS_BEFORE_FIRST {
        let packet = reader.peek(index).ok()??;
        if packet.stream() == stream.index {
            return Some(PacketId { number: packet.number()?, pts: packet.time()? });
        }
    }
    None
}

impl Run {
    /// What cannot be decoded becomes a gap, and so silence.
    fn decode(&mut self, mut packet: Packet, stream: &Arc<Stream>) {
        let ticks = |time: Duration| Timestamp::from(time).ticks_of(stream.time_base);
        let length = packet.duration().unwrap_or(1);
        let time = self.timeline.place(packet.time(), length);
        if time >= self.timeline.end() {
            return self.finish();
        }
        let end = time.saturating_add(length);
        if end < ticks(self.start) - ticks(RUN_UP) {
            return;
        }

        let last_end = self.decoded_until.replace(end);
        if last_end.is_some_and(|last_end| time.saturating_sub(last_end) > ticks(LONG_GAP)) {
            self.finish();
            self.decoder = AudioTranscoder::open(stream, &self.config).ok();
        }
        packet.set_time(time.saturating_sub(ticks(self.start)));
        if let Some(decoder) = &mut self.decoder {
            self.decoded.extend(decoder.transcode(Some(&packet)).unwrap_or_default());
        }
    }

    fn finish(&mut self) {
        let last = self.decoder.take().and_then(|mut decoder| decoder.transcode(None).ok());
        self.decoded.extend(last.into_iter().flatten());
    }

    fn give(&mut self, longest_silence: usize) -> Option<Piece> {
        let next = self.decoded.front().and_then(Packet::time);
        let gap = next.unwrap_or(self.silent_until) - self.given;
        if gap > 0 {
            let count = longest_silence.min(gap as usize);
            self.given += count as i64;
            return Some(Piece { silence: count, samples: Vec::new() });
        }

        let packet = self.decoded.pop_front()?;
        let values = packet.data().as_chunks::<4>().0.iter().copied();
        let samples: Vec<_> =
            values.skip(-gap as usize * self.channels).map(f32::from_le_bytes).collect();
        self.given += (samples.len() / self.channels) as i64;
        Some(Piece { silence: 0, samples })
    }
}
