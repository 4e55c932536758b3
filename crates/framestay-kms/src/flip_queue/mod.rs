//! Which buffer is drawn in, and when it goes to the screen. This is a pure state machine, which is told the time.
//!
//! One buffer is on screen, one is being flipped to, and one is drawn in and then waits. So drawing never waits for the
//! screen: a newer picture takes the place of one that is still waiting.
//!
//! Pictures come by the player's clock, a little early or late. Where their times lie close to a vertical blank, that
//! would put some before it and some after, which is seen as judder. So a picture that has come just in time for an
//! earlier refresh than its cadence gives it is held back for the later one.

#[cfg(test)]
mod tests;

use rustix::time::{ClockId, clock_gettime};
use std::collections::BTreeMap;
use std::time::Duration;

/// How many buffers a queue takes turns with.
pub const BUFFERS: usize = 3;

/// A picture keeps to its cadence until it is early by this share of a refresh.
const SLACK: f64 = 1.0 / 3.0;

/// A flip that is meant to miss a vertical blank is asked for so long after it.
const SAFELY_AFTER: Duration = Duration::from_millis(1);

/// Controls wait so long for the next picture to bring them along. A refresh of their own might be that picture's.
const CONTROLS_PATIENCE: Duration = Duration::from_millis(50);

/// The time on the clock that vertical blanks are stamped by.
pub fn monotonic_time() -> Duration {
    clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default()
}

/// A vertical blank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vblank {
    /// The driver's count of refreshes. It stays 0 with a driver that has no vertical blanks.
    pub sequence: u32,
    /// When the refresh began, by [`monotonic_time`].
    pub time: Duration,
}

/// What is new in a buffer that has been drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// The next picture of a video that is playing.
    Picture,
    /// Only the controls over a video that is playing.
    Controls,
    /// Anything while no video is playing.
    Still,
}

/// How the flips have gone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FlipStatistics {
    /// The flips that took effect.
    pub flips: u64,
    /// The pictures that a later one replaced before they reached the screen.
    pub pictures_replaced: u64,
    /// For each number of refreshes, how many pictures stayed for that long while the video played.
    pub refreshes_per_picture: BTreeMap<u32, u64>,
}

#[derive(Clone, Copy, Debug)]
struct Drawn {
    buffer: usize,
    update: Update,
    time: Duration,
}

/// The turns of [`BUFFERS`] buffers, which are numbered from 0.
#[derive(Debug, Default)]
pub struct FlipQueue {
    on_screen: usize,
    flipping: Option<Drawn>,
    waiting: Option<Drawn>,
    /// The time from one refresh to the next.
    period: Duration,
    /// For how many refreshes each picture stays, if that is the same for all.
    cadence: Option<u32>,
    /// When the last picture reached the screen, unless playing has stopped since.
    last_picture: Option<Vblank>,
    /// How the flips have gone, over all modes.
    pub statistics: FlipStatistics,
}

impl FlipQueue {
    /// Begins anew after a mode set, which has put the buffer `on_screen` there.
    pub fn restart(&mut self, on_screen: usize, refresh_rate: f64, cadence: Option<u32>) {
        let period = Duration::try_from_secs_f64(refresh_rate.recip()).unwrap_or_default();
        let statistics = std::mem::take(&mut self.statistics);
        *self = Self { on_screen, period, cadence, statistics, ..Self::default() };
    }

    /// The buffer to draw in. It is the one that is waiting, if any is.
    pub fn back_buffer(&self) -> usize {
        if let Some(waiting) = self.waiting {
            return waiting.buffer;
        }
        // Buffers go round in order, so the one after the newest is the oldest.
        let newest = self.flipping.map_or(self.on_screen, |flipping| flipping.buffer);
        (newest + 1) % BUFFERS
    }

    /// Takes the back buffer, which has just been drawn in.
    pub fn push(&mut self, update: Update, now: Duration) {
        let mut drawn = Drawn { buffer: self.back_buffer(), update, time: now };
        match (self.waiting, update) {
            (Some(earlier), Update::Controls) => drawn = earlier,
            (Some(Drawn { update: Update::Picture, .. }), Update::Picture) => {
                self.statistics.pictures_replaced += 1;
            }
            _ => {}
        }
        self.waiting = Some(drawn);
    }

    /// The buffer that is next, and the time from which it should be flipped to. `None` while a flip is under way.
    pub fn next_flip(&self) -> Option<(usize, Duration)> {
        let waiting = self.waiting.filter(|_| self.flipping.is_none())?;
        let time = match waiting.update {
            Update::Picture => self.time_for_picture(waiting.time),
            Update::Controls => waiting.time + CONTROLS_PATIENCE,
            Update::Still => waiting.time,
        };
        Some((waiting.buffer, time))
    }

    fn time_for_picture(&self, drawn: Duration) -> Duration {
        let Some(last) = self.last_picture else { return drawn };
        let slack = self.period.mul_f64(SLACK);
        if drawn < last.time {
            // This picture has queued behind the last. If the next comes well in time for the same refresh, that takes
            // its place, or else one late picture would make all later ones late.
            return last.time + self.period - slack;
        }
        let too_soon = last.time + self.period * self.cadence.unwrap_or(1).saturating_sub(1);
        if drawn < too_soon && too_soon - drawn < slack { too_soon + SAFELY_AFTER } else { drawn }
    }

    /// Notes that the flip of [`next_flip`](Self::next_flip) has been asked for.
    pub fn begin_flip(&mut self) {
        self.flipping = self.waiting.take();
    }

    /// Notes that the flip has taken effect, which frees the buffer that was on screen.
    pub fn end_flip(&mut self, vblank: Vblank) {
        let Some(flipped) = self.flipping.take() else { return };
        self.on_screen = flipped.buffer;
        self.statistics.flips += 1;
        match flipped.update {
            Update::Picture => {
                if let Some(last) = self.last_picture.replace(vblank) {
                    let refreshes = vblank.sequence.wrapping_sub(last.sequence);
                    *self.statistics.refreshes_per_picture.entry(refreshes).or_default() += 1;
                }
            }
            Update::Controls => {}
            Update::Still => self.last_picture = None,
        }
    }
}
