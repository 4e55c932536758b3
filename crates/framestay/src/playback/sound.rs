//! A track's sound as stereo samples, from any time on and without gaps.

use super::Media;
use crate::input::{Reader, Timeline};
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

/// Reads one track, with a reader of its own so that slow pictures never hold it up.
pub struct Sound {
    media: Arc<Media>,
    stream: Arc<Stream>,
    reader: Reader,
    run: Option<Run>,
}

/// What follows from one seek. Its samples count from there.
struct Run {
    start: Duration,
    sample: Fraction,
    timeline: Timeline,
    /// Absent once the file has ended.
    decoder: Option<SoundTranscoder>,
    decoded: VecDeque<Packet>,
    given: i64,
    /// The sample up to which it is known that there is no sound.
    silent_until: i64,
}

impl Sound {
    /// `track` must be one of its sound tracks.
    pub fn open(media: &Arc<Media>, track: usize) -> Result<Self> {
        let reader = Reader::open(media.path())?;
        let stream = reader.streams().get(track).cloned();
        let stream = stream.ok_or_else(|| reader.error("it has changed since it was opened"))?;
        Ok(Self { media: Arc::clone(media), stream, reader, run: None })
    }

    /// Makes the next samples those from `start` on, at `rate` a second.
    pub fn seek(&mut self, start: Duration, rate: u32, cancel: &CancelToken) -> Result<()> {
        self.run = None;
        let (media, early) = (&self.media, start.saturating_sub(INTERLEAVING + RUN_UP));
        // Sound may begin before the first keyframe.
        let keyframe = media
            .keyframe_by(early, cancel)
            .filter(|found| Some(found.time) > media.input.video.first_time);
        let early = if keyframe.is_none() && media.input.video.has_stated_times {
            Duration::ZERO
        } else {
            early
        };
        media.go_to(&mut self.reader, (keyframe, early), cancel)?;

        let config = SoundConfig {
            encoders: &["pcm_f32le"],
            rate: Some(rate),
            layout: Some("stereo"),
            bitrate: None,
            duration: media.input.cut.length().map(|end| end.saturating_sub(start)),
        };
        let decoder = SoundTranscoder::open(&self.stream, &config);
        self.run = Some(Run {
            start,
            sample: Fraction::new(1, rate as i32).unwrap_or(Fraction::ONE),
            timeline: Timeline::for_sound(media.input.cut, self.stream.tick),
            decoder: Some(decoder.map_err(|error| self.reader.error(error))?),
            decoded: VecDeque::new(),
            given: 0,
            silent_until: 0,
        });
        Ok(())
    }

    /// The next samples, left and right, or `None` after the last.
    pub fn read(&mut self) -> Option<Vec<[f32; 2]>> {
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
                Some(packet) if packet.stream() == self.media.video_track() => {
                    let reached = self.media.time_of(packet.time().unwrap_or(i64::MIN));
                    let silence = reached.saturating_sub(run.start + ABSENCE);
                    run.silent_until = Timestamp::from(silence).ticks_of(run.sample);
                    if self.media.input.cut.length().is_some_and(|end| run.start + silence > end) {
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

    fn give(&mut self) -> Option<Vec<[f32; 2]>> {
        let next = self.decoded.front().and_then(Packet::time);
        let gap = next.unwrap_or(self.silent_until) - self.given;
        let samples: Vec<_> = if gap > 0 {
            vec![[0.0; 2]; gap.min(BLOCK) as usize]
        } else {
            let packet = self.decoded.pop_front()?;
            let values = packet.data().as_chunks::<4>().0.as_chunks::<2>().0;
            values.iter().skip(-gap as usize).map(|pair| pair.map(f32::from_le_bytes)).collect()
        };
        self.given += samples.len() as i64;
        Some(samples)
    }
}
