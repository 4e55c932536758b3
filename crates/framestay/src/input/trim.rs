//! Choosing the frames of a cut.

use super::{Cut, Timeline};
use framestay_core::time::{Fraction, Timestamp};
use std::time::Duration;

/// A picture from before the cut that would stay on screen for longer than this opens the output.
/// Screen recordings hold one for seconds; in ordinary video the next comes too soon to be missed.
const HELD_PICTURE: Duration = Duration::from_millis(100);

/// A frame with its place in the output, in ticks.
#[derive(Debug, PartialEq, Eq)]
pub struct Placed<T> {
    pub frame: T,
    pub time: i64,
    pub duration: i64,
}

/// Takes a video's frames in order, and gives those that the output shows.
pub struct Trim<T> {
    timeline: Timeline,
    skips: bool,
    held_picture: i64,
    /// The last frame before the cut.
    before: Option<Placed<T>>,
    ended: bool,
}

impl<T> Trim<T> {
    pub fn new(cut: Cut, tick: Fraction) -> Self {
        let held_picture = Timestamp::from(HELD_PICTURE).ticks_of(tick);
        Self {
            timeline: Timeline::new(cut, tick),
            skips: cut.skips(),
            held_picture,
            before: None,
            ended: false,
        }
    }

    /// Takes the next frame, which the file puts at `stated`.
    pub fn push(&mut self, frame: T, stated: Option<i64>, duration: i64) -> Vec<Placed<T>> {
        let (time, end) = (self.timeline.place(stated, duration), self.timeline.end());
        if time < 0 && self.skips {
            self.before = Some(Placed { frame, time, duration });
            return Vec::new();
        }

        self.ended = time >= end;
        let inside = (!self.ended).then(|| Placed {
            frame,
            time,
            duration: duration.min(end.saturating_sub(time)),
        });
        self.opening(time, self.ended).into_iter().chain(inside).collect()
    }

    /// What is still owed when the video ends.
    pub fn finish(&mut self) -> Option<Placed<T>> {
        let until = self.before.as_ref().map(|last| last.time.saturating_add(last.duration))?;
        self.opening(until, true)
    }

    /// Whether the rest of the video is past the cut.
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// The picture that is on screen from the cut `until` the next, if it is needed.
    fn opening(&mut self, until: i64, is_all: bool) -> Option<Placed<T>> {
        let (frame, duration) = (self.before.take()?.frame, until.min(self.timeline.end()));
        (duration > if is_all { 0 } else { self.held_picture }).then_some(Placed {
            frame,
            time: 0,
            duration,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each kept frame's time in the file, and its time and duration in the output.
    fn trim(start: u64, duration: u64) -> Vec<[i64; 3]> {
        let tick = Fraction::new(1, 1000).unwrap();
        let cut = Cut::new(
            Timestamp::new(0, tick),
            Duration::from_millis(start),
            Some(Duration::from_millis(duration)),
        );
        let mut trim = Trim::new(cut, tick);

        let mut kept = Vec::new();
        for (time, duration) in [(0, 40), (40, 40), (80, 5000), (5080, 40), (5120, 2000)] {
            kept.extend(trim.push(time, Some(time), duration));
        }
        kept.into_iter()
            .chain(trim.finish())
            .map(|placed| [placed.frame, placed.time, placed.duration])
            .collect()
    }

    #[test]
    fn frames_in_the_range_are_kept_and_the_last_ends_with_it() {
        assert_eq!(trim(10, 1000), [[40, 30, 40], [80, 70, 930]]);
    }

    #[test]
    fn a_held_picture_opens_the_output() {
        assert_eq!(trim(3000, 2100), [[80, 0, 2080], [5080, 2080, 20]]);
        assert_eq!(trim(3000, 1000), [[80, 0, 1000]]);
        assert_eq!(trim(7000, 1000), [[5120, 0, 120]]);
        assert!(trim(7120, 1000).is_empty());
    }
}
