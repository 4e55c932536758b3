//! A track's sound as samples, from any time on and without gaps.

use super::{Reader, Seeker, Timeline};
use crate::{CancelToken, Result};
use framestay_av::{Packet, SoundConfig, SoundTranscoder, Stream};
use framestay_core::time::{Fraction, Timestamp};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

/// Containers store sound up to about this far from its pictures.
const INTERLEAVING: Duration = Duration::from_millis(500);

/// A decoder is fed from so long before the first sample, which depends on those before it.
const RUN_UP: Duration = Duration::from_millis(250);

/// Where the pictures are so far ahead in the file and no sound has come, there is none.
const ABSENCE: Duration = Duration::from_secs(10);

/// The most samples that are given at once.
const BLOCK: i64 = 1024;

/// Reads one track, with a reader of its own.
pub struct Samples {
    file: Arc<Seeker>,
    stream: Arc<Stream>,
    reader: Reader,
    run: Option<Run>,
}

/// What follows from one seek. Its samples count from there.
struct Run {
    start: Duration,
    sample: Fraction,
    channels: usize,
    timeline: Timeline,
    /// Absent once the file has ended.
    decoder: Option<SoundTranscoder>,
    decoded: VecDeque<Packet>,
    given: i64,
    /// The sample up to which it is known that there is no sound.
    silent_until: i64,
}

impl Samples {
    /// `track` must be one of its sound tracks.
    pub fn open(file: &Arc<Seeker>, track: usize) -> Result<Self> {
        let reader = Reader::open(&file.location)?;
        let stream = reader.streams().get(track).cloned();
        let stream = stream.ok_or_else(|| reader.error("it has changed since it was opened"))?;
        Ok(Self { file: Arc::clone(file), stream, reader, run: None })
    }

    /// Makes the next samples those from `start` on, at `rate` a second, and returns their channels. These
    /// are the track's own, or FFmpeg's `layout` of this name.
    pub fn seek(
        &mut self,
        start: Duration,
        (rate, layout): (u32, Option<&str>),
        cancel: &CancelToken,
    ) -> Result<usize> {
        self.run = None;
        let (file, early) = (&self.file, start.saturating_sub(INTERLEAVING + RUN_UP));
        // Sound may begin before the first keyframe.
        let keyframe = file
            .keyframe_by(early, cancel)
            .filter(|found| Some(found.time) > file.video.first_time);
        let early =
            if keyframe.is_none() && file.video.has_stated_times { Duration::ZERO } else { early };
        file.go_to(&mut self.reader, (keyframe, early), cancel)?;

        let config = SoundConfig {
            encoders: &["pcm_f32le"],
            rate: Some(rate),
            layout,
            bitrate: None,
            duration: file.cut.length().map(|end| end.saturating_sub(start)),
        };
        let decoder = SoundTranscoder::open(&self.stream, &config)
            .map_err(|error| self.reader.error(error))?;
        let channels = decoder.channels();
        self.run = Some(Run {
            start,
            sample: Fraction::new(1, rate as i32).unwrap_or(Fraction::ONE),
            timeline: Timeline::for_sound(file.cut, self.stream.tick),
            decoder: Some(decoder),
            channels,
            decoded: VecDeque::new(),
            given: 0,
            silent_until: 0,
        });
        Ok(channels)
    }

    /// The next samples, with their channels interleaved, or `None` after the last.
    pub fn read(&mut self) -> Option<Vec<f32>> {
        loop {
            let run = self.run.as_mut()?;
            if let Some(samples) = run.give() {
                return Some(samples);
            }
            run.decoder.as_ref()?;

            match self.reader.read().ok().flatten() {
                Some(packet) if packet.stream() == self.stream.index => {
                    run.decode(packet, &self.stream)
                }
                Some(packet) if packet.stream() == self.file.video.stream.index => {
                    let reached = self.file.time_of(packet.time().unwrap_or(i64::MIN));
                    let silence = reached.saturating_sub(run.start + ABSENCE);
                    run.silent_until = Timestamp::from(silence).ticks_of(run.sample);
                    if self.file.cut.length().is_some_and(|end| run.start + silence > end) {
                        run.finish();
                    }
                }
                Some(_) => {}
                None => run.finish(),
            }
        }
    }
}

impl Run {
    /// What cannot be decoded becomes a gap, and so silence.
    fn decode(&mut self, mut packet: Packet, stream: &Stream) {
        let ticks = |time: Duration| Timestamp::from(time).ticks_of(stream.tick);
        let length = packet.duration().unwrap_or(1);
        let time = self.timeline.place(packet.time(), length);
        if time >= self.timeline.end() {
            return self.finish();
        }
        packet.set_time(time.saturating_sub(ticks(self.start)));
        if let Some(decoder) = &mut self.decoder
            && time.saturating_add(length) >= ticks(self.start) - ticks(RUN_UP)
        {
            self.decoded.extend(decoder.transcode(Some(&packet)).unwrap_or_default());
        }
    }

    fn finish(&mut self) {
        let last = self.decoder.take().and_then(|mut decoder| decoder.transcode(None).ok());
        self.decoded.extend(last.into_iter().flatten());
    }

    fn give(&mut self) -> Option<Vec<f32>> {
        let next = self.decoded.front().and_then(Packet::time);
        let gap = next.unwrap_or(self.silent_until) - self.given;
        let samples: Vec<_> = if gap > 0 {
            vec![0.0; gap.min(BLOCK) as usize * self.channels]
        } else {
            let packet = self.decoded.pop_front()?;
            let values = packet.data().as_chunks::<4>().0.iter().copied();
            values.skip(-gap as usize * self.channels).map(f32::from_le_bytes).collect()
        };
        self.given += (samples.len() / self.channels) as i64;
        Some(samples)
    }
}
