//! The frames that a reader gives: those of the video, or those on screen at each tick of another rate.

use crate::FrameRate;
use framestay_engine::source::FrameIndex;
use std::time::Duration;

/// A time that falls so little short of a frame's is that frame's. Files round times to the millisecond.
const ROUNDING: Duration = Duration::from_micros(500);

pub struct FrameList {
    pub stored: FrameIndex,
    /// The frames a second, if they are not the video's own.
    pub rate: Option<f64>,
}

impl FrameList {
    pub fn new(stored: FrameIndex, rate: Option<FrameRate>) -> Self {
        Self { stored, rate: rate.map(|rate| rate.fraction().value()) }
    }

    /// The number of frames, which is at least one.
    pub fn len(&self) -> usize {
        let Some(rate) = self.rate else { return self.stored.len() };
        let length = self.stored.end().saturating_sub(self.first_time() + ROUNDING);
        ((length.as_secs_f64() * rate).ceil() as usize).max(1)
    }

    /// When a `frame` appears.
    pub fn time(&self, frame: usize) -> Duration {
        match self.rate {
            Some(rate) => self.first_time() + Duration::from_secs_f64(frame as f64 / rate),
            None => self.stored.time(frame).to_duration(),
        }
    }

    /// The frame that is on screen at `time`, or the first if none is yet.
    pub fn at(&self, time: Duration) -> usize {
        let Some(rate) = self.rate else { return self.stored_at(time) };
        let since_first = (time + ROUNDING).saturating_sub(self.first_time());
        ((since_first.as_secs_f64() * rate) as usize).min(self.len() - 1)
    }

    /// The video's own frame that a `frame` shows.
    pub fn stored_frame(&self, frame: usize) -> usize {
        if self.rate.is_some() { self.stored_at(self.time(frame)) } else { frame }
    }

    /// The video's own frame that is on screen at `time`, unless the video has ended by then.
    pub fn stored_before_end(&self, time: Duration) -> Option<usize> {
        (time + ROUNDING < self.stored.end()).then(|| self.stored_at(time))
    }

    fn stored_at(&self, time: Duration) -> usize {
        self.stored.at(time + ROUNDING)
    }

    fn first_time(&self) -> Duration {
        self.stored.time(0).to_duration()
    }
}
