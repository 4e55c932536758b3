//! From the times in a file to times in the output, in whole ticks.

use framestay_core::speed::Speed;
use framestay_core::time::{Fraction, Timestamp};
use std::ops::Range;
use std::time::Duration;

/// A step back of more than this is a clock that started again, not jitter.
const RESTART: Duration = Duration::from_millis(500);

/// The ends of a trimmed range, in the video's ticks from the file's origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrimTicks {
    pub start: i64,
    pub end: Option<i64>,
}

/// The part of the input that becomes the output.
#[derive(Clone, Copy, Debug)]
pub struct TrimRange {
    /// Where the file's own timeline begins, on the video's clock.
    origin: Timestamp,
    /// The time from the origin to the output's zero.
    start: Timestamp,
    /// From the output's zero to its end.
    length: Option<Timestamp>,
    /// How fast the output plays it. Its other times, and those of all frames, are at the input's speed.
    pub speed: Speed,
}

impl TrimRange {
    /// Both ends are put on the clock of `origin`, so that audio is cut where the pictures are.
    pub fn new(origin: Timestamp, start: Duration, duration: Option<Duration>) -> Self {
        let first_tick_from = |time: Duration| {
            let nearest =
                Timestamp::new(Timestamp::from(time).ticks_of(origin.time_base), origin.time_base);
            // A millisecond clock has rounded its frames' times, so on a fine one the nearest tick is meant.
            let too_early = nearest.to_duration() + Duration::from_micros(500) < time;
            nearest.ticks.saturating_add(too_early.into())
        };

        let end = duration.map(|duration| first_tick_from(start.saturating_add(duration)));
        Self::between(origin, TrimTicks { start: first_tick_from(start), end })
    }

    pub fn between(origin: Timestamp, TrimTicks { start, end }: TrimTicks) -> Self {
        let on_clock = |ticks| Timestamp::new(ticks, origin.time_base);
        let length = end.map(|end| on_clock(end.saturating_sub(start)));
        Self { origin, start: on_clock(start), length, speed: Speed::NORMAL }
    }

    pub fn at_speed(self, speed: Speed) -> Self {
        Self { speed, ..self }
    }

    pub fn ticks(self) -> TrimTicks {
        let start = self.start.ticks;
        TrimTicks { start, end: self.length.map(|length| start.saturating_add(length.ticks)) }
    }

    /// The file's time that becomes the output's zero.
    pub fn zero(self) -> Timestamp {
        Timestamp::new(self.origin.ticks.saturating_add(self.start.ticks), self.origin.time_base)
    }

    /// Whether anything is left out at the beginning.
    pub fn skips(self) -> bool {
        self.start.ticks > 0
    }

    /// How much of the input comes before the output's zero.
    pub fn start(self) -> Duration {
        self.start.to_duration()
    }

    /// The times that belong to the output, on a clock of `time_base`.
    pub fn range(self, time_base: Fraction) -> Range<i64> {
        let start = if self.skips() { 0 } else { i64::MIN };
        start..self.length.map_or(i64::MAX, |length| length.ticks_of(time_base))
    }

    pub fn length(self) -> Option<Duration> {
        self.length.map(Timestamp::to_duration)
    }

    /// How long the output is, for an input of `whole` length.
    pub fn expected_length(self, whole: Option<Duration>) -> Option<Duration> {
        let rest = whole.map(|whole| whole.saturating_sub(self.start.to_duration()));
        [rest, self.length()].into_iter().flatten().min()
    }
}

/// Gives each frame of one stream a time on the output's timeline that is later than the one before.
#[derive(Clone)]
pub struct Timeline {
    /// What is added to the file's times.
    offset: i64,
    end: i64,
    restart: i64,
    /// The least that a time is later than the last.
    step: i64,
    last: Option<i64>,
    /// Where a frame with no time goes.
    next: i64,
}

impl Timeline {
    pub fn new(trim: TrimRange, time_base: Fraction) -> Self {
        Self {
            offset: trim.zero().ticks_of(time_base).saturating_neg(),
            end: trim.range(time_base).end,
            restart: Timestamp::from(RESTART).ticks_of(time_base),
            step: 1,
            last: None,
            next: -trim.start.ticks_of(time_base),
        }
    }

    /// A timeline for audio, whose packets can be shorter than a tick, as TrueHD's are in Matroska.
    pub fn for_audio(trim: TrimRange, time_base: Fraction) -> Self {
        Self { step: 0, ..Self::new(trim, time_base) }
    }

    /// The time of the next frame, which the file puts at `stated` and which lasts `duration`.
    /// The result is negative before the trimmed range.
    pub fn place(&mut self, stated: Option<i64>, duration: i64) -> i64 {
        let mut time = stated.map_or(self.next, |stated| stated.saturating_add(self.offset));
        if let Some(last) = self.last {
            if last.saturating_sub(time) > self.restart {
                self.offset = self.offset.saturating_add(self.next.saturating_sub(time));
                time = self.next;
            }
            time = time.max(last.saturating_add(self.step));
        }

        self.last = Some(time);
        self.next = time.saturating_add(duration);
        time
    }

    /// The first time that is past the trimmed range.
    pub fn end(&self) -> i64 {
        self.end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLISECOND: Fraction = Fraction::new(1, 1000).unwrap();

    fn place(origin: i64, start: u64, stated: &[Option<i64>]) -> Vec<i64> {
        let trim =
            TrimRange::new(Timestamp::new(origin, MILLISECOND), Duration::from_millis(start), None);
        let mut timeline = Timeline::new(trim, MILLISECOND);
        stated.iter().map(|&time| timeline.place(time, 40)).collect()
    }

    #[test]
    fn uneven_times_are_kept_and_counted_from_the_cut() {
        assert_eq!(place(1400, 100, &[1400, 1500, 1517, 9000].map(Some)), [-100, 0, 17, 7500]);
    }

    #[test]
    fn missing_times_follow_from_durations() {
        assert_eq!(place(0, 40, &[None, None, Some(100), None]), [-40, 0, 60, 100]);
    }

    #[test]
    fn times_rise_through_repeats_and_a_restart() {
        assert_eq!(place(0, 0, &[960, 960, 1040, 0, 40].map(Some)), [960, 961, 1040, 1080, 1120]);
    }

    #[test]
    fn on_a_coarse_clock_the_cut_takes_no_frame_from_before_it() {
        let frame = Fraction::new(1, 25).unwrap();
        let trim = TrimRange::new(
            Timestamp::new(0, frame),
            Duration::from_millis(1010),
            Some(Duration::from_millis(80)),
        );
        assert_eq!((trim.zero().ticks, Timeline::new(trim, frame).end()), (26, 2));
    }
}
