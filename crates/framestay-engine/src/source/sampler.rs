//! Looking at a few pictures from all over a video, before a job starts.

use super::{Interpreter, VideoInput};
use crate::codec::{DecodeLoop, Reading};
use crate::demux::{Reader, Timeline, Timing, TrimRange, seek_before};
use crate::runtime::{CancelToken, Result};
use framestay_av::{self as av, Stream, Threads};
use framestay_core::fields::Luma;
use framestay_core::pixel::PictureFormat;
use framestay_core::time::Timestamp;
use std::time::Duration;

/// The most frames that are decoded on the way to a place. Samples need only be far apart, not exact.
const WALK_LIMIT: usize = 300;
/// How far apart the places are in a file that does not say how long it is.
const BLIND_SPACING: Duration = Duration::from_secs(1);

/// Decodes in software, with readers of its own. Damage only costs it samples.
pub struct Sampler {
    video: VideoInput,
    cancel: CancelToken,
    feed: Reading,
    /// Tries each seek first, so that the decoder goes on where a seek would only lead back.
    scout: Reader,
    decode_loop: DecodeLoop,
    has_ended: bool,
    interpreter: Interpreter,
    timeline: Timeline,
    /// The time of the last frame, from the start of the range.
    position: i64,
    /// Where the range begins in the file, and its ticks if they are known.
    zero: i64,
    length: Option<i64>,
}

impl Sampler {
    /// A sampler of a video's trimmed range, unless its file is a pipe or the like, which cannot be read twice.
    pub fn new(
        file: &Reader,
        video: &VideoInput,
        trim: TrimRange,
        cancel: &CancelToken,
    ) -> Result<Option<Self>> {
        if !file.location().can_be_read_again() {
            return Ok(None);
        }
        let length = trim.expected_length(video.length(file));
        Ok(Some(Self {
            video: video.clone(),
            cancel: cancel.clone(),
            feed: Reading::new(file.again()?, &video.stream, cancel),
            scout: file.again()?,
            decode_loop: video.software_decoder(file, Threads::Throughput(None))?,
            has_ended: false,
            interpreter: video.interpreter(),
            timeline: Timeline::new(trim, video.stream.time_base),
            position: video.origin(file).ticks.saturating_sub(trim.zero().ticks).saturating_sub(1),
            zero: trim.zero().ticks,
            length: length.map(|length| Timestamp::from(length).ticks_of(video.stream.time_base)),
        }))
    }

    /// Up to `count` pictures in a row, from near the start of one of so many equal `parts` of the trimmed range.
    /// The parts must be asked for in order.
    pub fn pictures(&mut self, part: u32, parts: u32, count: usize) -> Result<Vec<Luma>> {
        let blind = Timestamp::from(BLIND_SPACING).ticks_of(self.video.stream.time_base);
        let spacing = self.length.map_or(blind, |length| length / i64::from(parts));
        let place = spacing.saturating_mul(part.into());
        let from = if self.jump_towards(place, spacing)? { 0 } else { place };

        let mut pictures = Vec::new();
        let mut walked = 0;
        while pictures.len() < count
            && let Some(frame) = self.next_frame()?
        {
            walked += 1;
            if self.position >= from || walked > WALK_LIMIT {
                let Some(luma) = self.luma(frame) else { break };
                pictures.push(luma);
            }
        }
        Ok(pictures)
    }

    /// Goes to a keyframe that is further on and at most `slack` past `place`, and says whether there is one.
    fn jump_towards(&mut self, place: i64, slack: i64) -> Result<bool> {
        let stream = &self.video.stream;
        let in_file = |ticks: i64| self.zero.saturating_add(ticks);
        let earliest =
            in_file(self.position.saturating_add(Timing::of(stream).usual_duration() + 1));
        let wanted = in_file(place);
        if self.has_ended || wanted <= earliest {
            return Ok(false);
        }

        let too_late = wanted.saturating_add(slack);
        let check = |scout: &mut Reader| {
            Ok(next_keyframe_time(scout, stream, &self.cancel)?.filter(|&time| time < too_late))
        };
        let found = seek_before(&mut self.scout, stream, earliest..=wanted, check)?;
        if found < Some(earliest) {
            return Ok(false);
        }
        std::mem::swap(&mut self.feed.reader, &mut self.scout);
        self.decode_loop = self.video.software_decoder(&self.scout, Threads::Throughput(None))?;
        Ok(true)
    }

    /// Goes to the last keyframe up to this `time` of the range, and says whether one lay ahead.
    pub fn skip_towards(&mut self, time: Duration) -> Result<bool> {
        self.jump_towards(Timestamp::from(time).ticks_of(self.video.stream.time_base), 1)
    }

    /// The time of the last picture, from the start of the range.
    pub fn time(&self) -> Duration {
        Timestamp::new(self.position, self.video.stream.time_base).to_duration()
    }

    /// The very next picture, whole.
    pub fn next_picture(&mut self) -> Result<Option<(av::Frame, PictureFormat)>> {
        Ok(self.next_frame()?.and_then(|frame| self.interpreter.interpret(frame).ok()))
    }

    fn next_frame(&mut self) -> Result<Option<av::Frame>> {
        let Ok(Ok(frame)) = self.decode_loop.next_frame(&mut self.feed) else {
            self.has_ended = true;
            return self.cancel.check().map(|()| None);
        };
        let duration = frame.duration().unwrap_or(Timing::of(&self.video.stream).usual_duration());
        self.position = self.timeline.place(frame.time(), duration);
        Ok(Some(frame))
    }

    /// `None` for a frame of another size than the largest.
    fn luma(&mut self, frame: av::Frame) -> Option<Luma> {
        let source = &self.video.source;
        let (frame, format) = self.interpreter.interpret(frame).ok()?;
        if format.size != source.format.size {
            return None;
        }
        let planes = frame.planes()?;
        Some(Luma::of(planes[0], format, source.shown))
    }
}

/// Moves `scout` on to the video's next keyframe, and returns its time in the file.
fn next_keyframe_time(
    scout: &mut Reader,
    video: &Stream,
    cancel: &CancelToken,
) -> Result<Option<i64>> {
    let mut passed = 0;
    while passed <= WALK_LIMIT
        && let Ok(Some(packet)) = scout.peek(0)
    {
        cancel.check()?;
        if packet.stream() == video.index {
            if packet.is_keyframe() {
                return Ok(packet.time());
            }
            passed += 1;
        }
        _ = scout.read();
    }
    Ok(None)
}
