//! Putting subtitles and timed data on the output's timeline.

use crate::demux::TrimRange;
use framestay_av::Packet;
use framestay_core::speed::Speed;
use framestay_core::time::Fraction;

pub struct CueTrimmer {
    zero: i64,
    end: i64,
    speed: Speed,
    /// The last cue before time zero, if that has no duration and so stays until the next.
    standing: Option<Packet>,
    /// Whether a cue has begun after the range.
    pub past_end: bool,
}

impl CueTrimmer {
    pub fn new(trim: TrimRange, time_base: Fraction) -> Self {
        let zero = trim.zero().ticks_of(time_base);
        Self {
            zero,
            end: trim.range(time_base).end,
            speed: trim.speed,
            standing: None,
            past_end: false,
        }
    }

    /// Shortens a cue to the part of it that lies in the range, and returns those that belong in the output now.
    pub fn trim(&mut self, mut cue: Packet) -> Vec<Packet> {
        let Some(time) = cue.time().map(|time| time.saturating_sub(self.zero)) else {
            return Vec::new();
        };
        let start = time.max(0);
        self.past_end |= time >= self.end;
        let played = |ticks| self.speed.played_ticks(ticks);
        cue.set_time(played(start));

        match cue.duration().map(|duration| time.saturating_add(duration).min(self.end) - start) {
            _ if self.past_end => return Vec::new(),
            Some(..=0) => return Vec::new(),
            Some(duration) => cue.set_duration((played(start + duration) - played(start)).max(1)),
            None if time < 0 => {
                self.standing = Some(cue);
                return Vec::new();
            }
            None => {}
        }
        self.standing.take().into_iter().chain([cue]).collect()
    }

    /// A cue from before the range that no other has followed.
    pub fn finish(&mut self) -> Option<Packet> {
        self.standing.take()
    }
}
