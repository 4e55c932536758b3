//! Copying a video whose edit list has several parts, as QuickTime Player saves a cut.
//!
//! The demuxer gives each part with the hidden frames around it, so the parts' times overlap. The output stores them
//! one after the other, and gets an edit list of its own.

use super::VideoCopier;
use super::clock::PacketClock;
use crate::demux::Reader;
use crate::runtime::{Done, Result};
use crate::source::Input;
use framestay_av::Packet;
use framestay_core::boxes::Edit;
use framestay_core::time::{Fraction, Timestamp};
use std::mem::take;
use std::ops::Range;

/// Packets that follow each other in the input and in the output. Its times are those of the output's timeline.
struct Part {
    /// What is added to its packets' times to store them.
    offset: i64,
    shown: Range<i64>,
    /// The time of the first hidden frame that is stored after those that are shown.
    hidden_from: i64,
    /// When all its frames end.
    end: i64,
}

pub struct EditedCopier {
    clock: PacketClock,
    time_base: Fraction,
    /// The input's time of the output's start, and the output's time of its end.
    zero: i64,
    end: i64,
    last_dts: Option<i64>,
    /// The packets since the last keyframe.
    gop: Vec<Packet>,
    /// What is left of the GOP before. The frames that an open GOP shows first depend on it.
    unwritten: Vec<Packet>,
    /// Whether `unwritten` follows the last packet that was written.
    is_adjacent: bool,
    parts: Vec<Part>,
    first_stored_dts: Option<i64>,
    frames: u64,
}

fn time(packet: &Packet) -> i64 {
    packet.time().unwrap_or(0)
}

impl EditedCopier {
    pub fn new(input: &Input, reader: &mut Reader) -> Result<Self> {
        let time_base = input.video.stream.time_base;
        Ok(Self {
            // FFmpeg takes the parts' overlapping times for reordering, so the packets must show how much there is.
            clock: PacketClock::new(&input.video, 0, reader)?,
            time_base,
            zero: input.trim.zero().ticks,
            end: input.trim.range(time_base).end,
            last_dts: None,
            gop: Vec::new(),
            unwritten: Vec::new(),
            is_adjacent: false,
            parts: Vec::new(),
            first_stored_dts: None,
            frames: 0,
        })
    }

    /// Takes the packets that the frames of the finished GOP need, as far as those are shown.
    fn close_gop(&mut self) -> Vec<Packet> {
        let mut gop = take(&mut self.gop);
        let Some(last_shown) = gop.iter().rposition(|packet| !packet.is_hidden()) else {
            self.is_adjacent &= self.unwritten.is_empty();
            self.unwritten = gop;
            return Vec::new();
        };
        let rest = gop.split_off(last_shown + 1);
        let mut needed = std::mem::replace(&mut self.unwritten, rest);

        let keyframe = time(&gop[0]);
        let is_leading = |packet: &Packet| time(packet) < keyframe;
        if !gop.iter().any(|packet| is_leading(packet) && !packet.is_hidden()) {
            self.is_adjacent &= needed.is_empty();
            needed.clear();
            gop.retain(|packet| !is_leading(packet));
        }
        needed.extend(gop);
        if !self.is_adjacent {
            self.begin_part(&needed);
        }
        needed.into_iter().filter_map(|packet| self.store(packet)).collect()
    }

    /// Makes room for a part that begins with these `packets`, after the last part and the time that it is shown for.
    fn begin_part(&mut self, packets: &[Packet]) {
        let shown = packets.iter().filter(|packet| !packet.is_hidden());
        let start = shown.map(time).min().unwrap_or(0);
        let earliest = packets.iter().map(time).min().unwrap_or(0);
        let mut free = 0;
        if let Some(last) = self.parts.last_mut() {
            last.shown.end = last.shown.end.max(start);
            free = last.end.max(start) + last.offset;
        }
        self.parts.push(Part {
            offset: free - earliest,
            shown: start..start,
            hidden_from: i64::MAX,
            end: start,
        });
        self.is_adjacent = true;
    }

    /// Moves a packet to its stored time, and gives one that has its time of decoding.
    fn store(&mut self, mut packet: Packet) -> Option<Packet> {
        let part = self.parts.last_mut()?;
        let start = time(&packet);
        let end = start.saturating_add(packet.duration().unwrap_or(1));
        part.end = part.end.max(end);
        if !packet.is_hidden() {
            part.shown.end = part.shown.end.max(end);
            self.frames += 1;
        } else if start > part.shown.start {
            part.hidden_from = part.hidden_from.min(start);
        }
        packet.set_hidden(false);
        packet.shift(part.offset);
        self.timed(Some(packet))
    }

    fn timed(&mut self, packet: Option<Packet>) -> Option<Packet> {
        let (mut packet, times) = self.clock.next(packet)?;
        packet.set_times(times);
        self.first_stored_dts.get_or_insert(times.dts);
        Some(packet)
    }
}

impl VideoCopier for EditedCopier {
    fn push(&mut self, mut packet: Packet) -> Result<Option<Vec<Packet>>> {
        packet.shift(-self.zero);
        let begins_edit = packet.dts() <= self.last_dts;
        self.last_dts = packet.dts();
        // The hidden frames after a part reach into the times of the next.
        if !packet.is_hidden() && packet.dts() >= Some(self.end) {
            return Ok(None);
        }

        let due = if packet.is_keyframe() || begins_edit { self.close_gop() } else { Vec::new() };
        if begins_edit {
            self.unwritten.clear();
            self.is_adjacent = false;
        }
        if packet.is_keyframe() || !self.gop.is_empty() {
            packet.set_hidden(packet.is_hidden() || !(0..self.end).contains(&time(&packet)));
            self.gop.push(packet);
        }
        Ok(Some(due))
    }

    fn finish(&mut self) -> Vec<Packet> {
        let mut due = self.close_gop();
        due.extend(std::iter::from_fn(|| self.timed(None)));
        due
    }

    fn done(&self) -> Done {
        let end = self.parts.last().map_or(0, |part| part.shown.end);
        Done { frames: self.frames, length: Timestamp::new(end, self.time_base).to_duration() }
    }

    fn edits(&self) -> Vec<Edit> {
        let first = self.first_stored_dts.unwrap_or(0);
        let mut edits = Vec::new();
        let mut reached = 0;
        for Part { offset, shown, hidden_from, .. } in &self.parts {
            // FFmpeg begins a part a few frames early if the one before began between B-frames.
            let start = shown.start.max(reached);
            reached = start + shown.end.min(*hidden_from) - shown.start;
            let media_time = shown.start + offset - first;
            edits.push(Edit { shown: start..reached, media_time, time_base: self.time_base });
        }
        edits
    }
}
