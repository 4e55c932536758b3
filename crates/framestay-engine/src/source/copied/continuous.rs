//! Copying one stretch of a video: the whole, or a trimmed range.

use super::clock::PacketClock;
use super::{CopiedRange, VideoCopier};
use crate::demux::Reader;
use crate::runtime::{Done, Result};
use crate::source::Input;
use framestay_av::Packet;
use framestay_core::decode_times::Times;
use framestay_core::time::Timestamp;

const SEVERAL_EDITS: &str = "its edit list hides frames between its parts, which only .mp4 and .mov can do; \
    use one of those, or leave out --codec copy";

pub struct ContinuousCopier {
    input: Input,
    range: CopiedRange,
    clock: PacketClock,
    /// Whether a frame has come that the input shows, and the time of a later keyframe that it hides.
    has_shown: bool,
    hidden_at: Option<i64>,
    /// The time of the output's first keyframe, once that has come.
    first: Option<i64>,
    /// Frames after the end, which are written if one that is shown depends on them.
    beyond: Vec<Packet>,
    /// The latest time among the packets that are written.
    latest: i64,
    /// The frames among them that are shown.
    frames: u64,
    /// The time at which the range ends.
    end: i64,
}

impl ContinuousCopier {
    /// `reader` is at the place to start from.
    pub fn new(input: &Input, range: CopiedRange, reader: &mut Reader) -> Result<Self> {
        Ok(Self {
            clock: PacketClock::new(&input.video, input.video.stream.reordering(), reader)?,
            input: input.clone(),
            range,
            has_shown: false,
            hidden_at: None,
            first: None,
            beyond: Vec::new(),
            latest: i64::MIN,
            end: input.trim.range(input.video.stream.time_base).end,
            frames: 0,
        })
    }

    fn place(&mut self, mut packet: Packet, times: Times) -> Option<Vec<Packet>> {
        packet.set_times(times);
        packet.shift(-self.input.trim.zero().ticks);
        if packet.dts() >= Some(self.end.max(self.latest)) {
            return None;
        }
        let due = self.take(packet, times.pts);
        self.count(&due);
        Some(due)
    }

    /// Fails once a frame is shown after some that were hidden in the middle of the file.
    fn check_edits(&mut self, packet: &Packet) -> Result<()> {
        if !packet.is_hidden() && self.hidden_at.is_some_and(|hidden| packet.time() > Some(hidden))
        {
            return Err(self.input.error(SEVERAL_EDITS).made_final());
        }
        if packet.is_hidden() && packet.is_keyframe() && self.has_shown {
            self.hidden_at = self.hidden_at.or(packet.time());
        }
        self.has_shown |= !packet.is_hidden();
        Ok(())
    }

    /// The packets that are due once this one has come, whose time in the file is `pts`.
    fn take(&mut self, mut packet: Packet, pts: i64) -> Vec<Packet> {
        if packet.is_keyframe() && Some(pts) >= self.range.keyframe {
            self.first.get_or_insert(pts);
        }
        // After a cut, the frames that an open GOP shows first have lost their references.
        if self.first.is_none_or(|first| pts < first && self.range.keyframe.is_some()) {
            return Vec::new();
        }

        let time = packet.time().unwrap_or(0);
        let is_beyond = time >= self.end || (packet.is_hidden() && time >= 0);
        packet.set_hidden(is_beyond && self.range.has_edit_lists);
        self.beyond.push(packet);
        if is_beyond { Vec::new() } else { std::mem::take(&mut self.beyond) }
    }

    /// Without edit lists, frames past the end are shown if they are written, and none may be missing among them.
    fn last_packets(&mut self) -> Vec<Packet> {
        let is_whole = self.input.trim.length().is_none();
        let fills_gap = |packet: &Packet| packet.time() < Some(self.latest);
        let needed = match (self.range.has_edit_lists, is_whole) {
            (true, true) => self.beyond.len(),
            (true, false) => 0,
            (false, _) => self.beyond.iter().rposition(fills_gap).map_or(0, |last| last + 1),
        };
        self.beyond.drain(..needed).collect()
    }

    fn count(&mut self, packets: &[Packet]) {
        for packet in packets {
            let time = packet.time().unwrap_or(0);
            self.latest = self.latest.max(time);
            let is_shown = !packet.is_hidden() && (time >= 0 || !self.range.has_edit_lists);
            self.frames += u64::from(is_shown);
        }
    }
}

impl VideoCopier for ContinuousCopier {
    fn push(&mut self, packet: Packet) -> Result<Option<Vec<Packet>>> {
        self.check_edits(&packet)?;
        let timed = self.clock.next(Some(packet));
        Ok(timed.map_or(Some(Vec::new()), |(packet, times)| self.place(packet, times)))
    }

    fn finish(&mut self) -> Vec<Packet> {
        let mut due = Vec::new();
        while let Some((packet, times)) = self.clock.next(None)
            && let Some(packets) = self.place(packet, times)
        {
            due.extend(packets);
        }
        let last = self.last_packets();
        self.count(&last);
        due.into_iter().chain(last).collect()
    }

    fn done(&self) -> Done {
        Done {
            frames: self.frames,
            length: Timestamp::new(self.latest, self.input.video.stream.time_base).to_duration(),
        }
    }
}
