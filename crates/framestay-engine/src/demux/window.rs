//! The frames around a picture that bear on it.

use super::Timing;
use framestay_core::time::Timestamp;
use std::ops::Add;
use std::time::Duration;

/// What must be decoded beside the frames that are wanted, so that those come out the same wherever a job begins
/// and ends. Filters in a row need the sum of their windows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Window {
    /// How long before the first picture decoding must begin.
    pub preroll: Duration,
    /// How many frames are needed after the last.
    pub look_ahead: usize,
}

impl Window {
    /// So many frames on each side, in video of this `timing`. The preroll has room for frames of twice their
    /// usual length.
    pub fn of_frames(before: usize, after: usize, timing: Timing) -> Self {
        let preroll = Timestamp::new(2 * before as i64, timing.rate.inverse()).to_duration();
        Self { preroll, look_ahead: after }
    }

    /// The window that serves both.
    pub fn union(self, other: Self) -> Self {
        Self {
            preroll: self.preroll.max(other.preroll),
            look_ahead: self.look_ahead.max(other.look_ahead),
        }
    }
}

impl Add for Window {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            preroll: self.preroll + other.preroll,
            look_ahead: self.look_ahead + other.look_ahead,
        }
    }
}
