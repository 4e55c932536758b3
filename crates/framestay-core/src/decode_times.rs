//! Decoding times for the packets of an encoder that reorders frames.
//!
//! A frame must be decoded no later than it is shown. NVENC under FFmpeg 5.1 counts its delay in
//! ticks rather than frames, and breaks that on any clock finer than the frame rate. x265 states
//! nonsense for a stream that has no more frames than its delay.

use std::collections::VecDeque;

/// Each packet is decoded at the time of the frame that went in `delay` places before its own turn.
#[derive(Debug)]
pub struct DecodeTimes {
    /// Packets still to come before the first frame's time is reached.
    delay: i64,
    /// The delay at the start, and the frames that have gone in.
    reordering: u64,
    frames: u64,
    times: VecDeque<i64>,
    first_duration: Option<i64>,
}

impl DecodeTimes {
    /// For an encoder that shows a frame at most `delay` places earlier than it codes it.
    pub fn new(delay: u32) -> Self {
        Self {
            delay: delay.into(),
            reordering: delay.into(),
            frames: 0,
            times: VecDeque::new(),
            first_duration: None,
        }
    }

    /// Notes a frame that goes into the encoder.
    pub fn push(&mut self, time: i64, duration: i64) {
        self.first_duration.get_or_insert(duration);
        self.times.push_back(time);
        self.frames += 1;
    }

    /// The decoding time of the next packet that comes out, for which its encoder has `stated` one.
    pub fn settle(&mut self, stated: i64) -> i64 {
        let is_too_short = self.frames <= self.reordering;
        self.pop().map_or(stated, |latest| if is_too_short { latest } else { latest.min(stated) })
    }

    fn pop(&mut self) -> Option<i64> {
        if self.delay == 0 {
            return self.times.pop_front();
        }
        self.delay -= 1;
        Some(
            self.times
                .front()?
                .saturating_sub((self.delay + 1).saturating_mul(self.first_duration?)),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_rise_and_never_pass_the_shown_ones_at_an_uneven_rate() {
        let shown = [0, 30, 50, 400, 410];
        let mut times = DecodeTimes::new(2);
        shown.iter().for_each(|&time| times.push(time, 30));

        // A pyramid of B-frames: the last, the middle, and then those between.
        let packets = [0, 4, 2, 1, 3].map(|frame| (times.pop().unwrap(), shown[frame]));
        assert_eq!(packets, [(-60, 0), (-30, 410), (0, 50), (30, 30), (50, 400)]);
    }

    #[test]
    fn what_is_stated_for_a_stream_no_longer_than_the_delay_is_not_believed() {
        for (frames, expected) in [(2, -60), (3, -999_999)] {
            let mut times = DecodeTimes::new(2);
            (0..frames).for_each(|frame| times.push(30 * frame, 30));
            assert_eq!(times.settle(-999_999), expected);
        }
    }
}
