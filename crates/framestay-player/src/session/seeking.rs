//! Moving about in a file: by time, by frame and by chapter, and round a section.

use super::Session;
use std::ops::Range;
use std::time::Duration;

/// A millisecond clock has rounded its frames' times, so a frame this much later is the one that is meant.
const ROUNDING: Duration = Duration::from_micros(500);

/// So soon after a chapter's start, going back means the one before it.
const CHAPTER_GRACE: Duration = Duration::from_secs(3);

/// The shortest loop in a file that has no frames to count by.
const SHORTEST_AUDIO_LOOP: Duration = Duration::from_millis(100);

/// An A-B loop, as far as it has been marked.
#[derive(Clone, Debug, PartialEq)]
pub enum Section {
    None,
    /// The times of the frame at the first mark.
    Begun(Range<Duration>),
    Looping(Range<Duration>),
}

impl Section {
    /// The time from which no picture is shown.
    pub fn end(&self) -> Duration {
        match self {
            Self::Looping(times) => times.end,
            _ => Duration::MAX,
        }
    }
}

impl Session {
    pub fn seek_to(&mut self, time: Duration) {
        self.go_to(time.saturating_add(ROUNDING));
    }

    /// Goes to exactly this time, or to the start of a loop that has ended by then.
    pub(super) fn go_to(&mut self, time: Duration) {
        let time = match &self.section {
            Section::Looping(times) if time >= times.end => times.start + ROUNDING,
            _ => time,
        };
        self.transport.length = self.speed.played(self.media().range.end);
        self.transport.seek(self.now(), self.speed.played(time));
    }

    pub fn seek_by(&mut self, seconds: i32) {
        let position = self.position();
        let distance = Duration::from_secs(seconds.unsigned_abs().into());
        self.go_to(if seconds < 0 {
            position.saturating_sub(distance)
        } else {
            position.saturating_add(distance)
        });
    }

    /// Pauses, and moves by so many frames if there are any.
    pub fn step(&mut self, frames: i32) {
        self.transport.step(self.now(), if self.pictures.is_some() { frames } else { 0 });
    }

    /// The place of the chapter that `time` lies in.
    pub fn chapter_at(&self, time: Duration) -> Option<usize> {
        self.media().chapters.partition_point(|chapter| chapter.start <= time).checked_sub(1)
    }

    /// Returns the title of the one that it goes to, if there is one.
    pub fn skip_chapters(&mut self, by: i32) -> Option<String> {
        let position = self.position();
        let chapters = &self.media().chapters;
        let current = self.chapter_at(position);
        let restarts =
            by < 0 && current.is_some_and(|place| position > chapters[place].start + CHAPTER_GRACE);
        let place = current.map_or(-1, |place| place as i32) + by + i32::from(restarts);
        let chapter = chapters.get(place.max(0) as usize)?.clone();
        self.seek_to(if place < 0 { Duration::ZERO } else { chapter.start });
        Some(chapter.title)
    }

    /// Marks one end of a loop, then the other, and the third time ends it. Both marked frames belong to it.
    pub fn mark_section(&mut self) {
        let position = self.position();
        let here = self.shown().unwrap_or(position..position + SHORTEST_AUDIO_LOOP);
        self.section = match &self.section {
            Section::None => Section::Begun(here),
            Section::Begun(first) => {
                Section::Looping(first.start.min(here.start)..first.end.max(here.end))
            }
            Section::Looping(_) => Section::None,
        };
        // The transport may hold pictures from past the loop's end, or have been told that there are none.
        if !matches!(self.section, Section::Begun(_)) {
            self.go_to(position);
        }
    }

    /// Goes back to the start of a loop that has been played to its end, and says whether it did.
    pub(super) fn repeat_section(&mut self) -> bool {
        let Section::Looping(times) = self.section.clone() else { return false };
        let is_past = !self.transport.is_paused()
            && !self.transport.is_seeking()
            && self.position() >= times.end;
        let is_over = is_past || self.transport.is_finished();
        if is_over {
            self.seek_to(times.start);
            self.set_paused(false);
        }
        is_over
    }
}
