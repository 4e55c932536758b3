//! Putting subtitles and timed data on the output's timeline.

use crate::demux::TrimRange;
use crate::runtime::{Error, Result};
use framestay_av::{Packet, Stream};
use framestay_core::ass_times;
use framestay_core::speed::Speed;

pub struct CueTrimmer {
    zero: i64,
    end: i64,
    speed: Speed,
    /// Whether a cue's text has times of its own, which the speed changes.
    retimes_text: bool,
    /// The last cue before time zero, if that has no duration and so stays until the next.
    standing: Option<Packet>,
    /// Whether a cue has begun after the range.
    pub past_end: bool,
}

impl CueTrimmer {
    pub fn new(trim: TrimRange, stream: &Stream) -> Self {
        let time_base = stream.time_base;
        let zero = trim.zero().ticks_of(time_base);
        Self {
            zero,
            end: trim.range(time_base).end,
            speed: trim.speed,
            retimes_text: trim.speed != Speed::NORMAL && stream.codec == "ass",
            standing: None,
            past_end: false,
        }
    }

    /// Shortens a cue to the part of it that lies in the range, and returns those that belong in the output now.
    pub fn trim(&mut self, mut cue: Packet) -> Result<Vec<Packet>> {
        let Some(time) = cue.time().map(|time| time.saturating_sub(self.zero)) else {
            return Ok(Vec::new());
        };
        let start = time.max(0);
        self.past_end |= time >= self.end;
        let played = |ticks| self.speed.played_ticks(ticks);
        if self.retimes_text
            && let Ok(text) = str::from_utf8(cue.data())
        {
            let retimed = ass_times::retime(text, self.speed);
            cue = cue.with_data(retimed.as_bytes()).map_err(Error::failed)?;
        }
        cue.set_time(played(start));

        match cue.duration().map(|duration| time.saturating_add(duration).min(self.end) - start) {
            _ if self.past_end => return Ok(Vec::new()),
            Some(..=0) => return Ok(Vec::new()),
            Some(duration) => cue.set_duration((played(start + duration) - played(start)).max(1)),
            None if time < 0 => {
                self.standing = Some(cue);
                return Ok(Vec::new());
            }
            None => {}
        }
        Ok(self.standing.take().into_iter().chain([cue]).collect())
    }

    /// Trims each of the `cues` in turn.
    pub fn trim_all(&mut self, cues: Vec<Packet>) -> Result<Vec<Packet>> {
        let mut kept = Vec::new();
        for cue in cues {
            kept.extend(self.trim(cue)?);
        }
        Ok(kept)
    }

    /// A cue from before the range that no other has followed.
    pub fn finish(&mut self) -> Option<Packet> {
        self.standing.take()
    }
}
