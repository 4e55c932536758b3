//! Video that is copied: the times of its packets, and which of them a trimmed range needs.

use super::{Input, VideoInput};
use crate::demux::{Reader, Span, Timing, TrimRange, TrimTicks};
use crate::runtime::{CancelToken, Done, Error, Result, Warning};
use framestay_av::{Packet, Parser};
use framestay_core::copy_times::{CopyTimes, Stated};
use framestay_core::decode_times::Times;
use framestay_core::time::Timestamp;

/// No frame is shown more than so many packets before or after its place in the file.
const REORDERING: usize = 32;

const SEVERAL_EDITS: &str = "its edit list has several parts, whose pictures depend on frames that it hides; leave out --codec copy";

/// Gives the packets of one video all their times, on the file's timeline.
struct PacketClock {
    times: CopyTimes<Packet>,
    /// For a container that does not state when each frame is shown.
    parser: Option<Parser>,
    ignores_times: bool,
    has_stated_times: bool,
    usual_duration: i64,
    last_order: i128,
}

impl PacketClock {
    fn new(video: &VideoInput, reader: &mut Reader) -> Result<Self> {
        let stream = &video.stream;
        let mut lacks_times = !video.has_stated_times;
        for place in 0..2 * REORDERING {
            let Ok(Some(packet)) = reader.peek(place) else { break };
            lacks_times |= packet.stream() == stream.index && packet.pts().is_none();
        }
        let parser = if lacks_times { Parser::open(stream) } else { Ok(None) };
        Ok(Self {
            times: CopyTimes::new(stream.reordering()),
            parser: parser.map_err(|error| reader.error(error))?,
            ignores_times: video.ignores_times() || reader.container().is_raw_video(),
            has_stated_times: video.has_stated_times,
            usual_duration: Timing::of(stream).usual_duration(),
            last_order: 0,
        })
    }

    /// Takes the next packet, or `None` after the last, and gives one that has its times.
    fn next(&mut self, packet: Option<Packet>) -> Option<(Packet, Times)> {
        let Some(packet) = packet else { return self.times.drain() };
        let is_stated = self.has_stated_times && !self.ignores_times;
        let is_counted = !self.has_stated_times && !self.ignores_times;
        let pts = if is_stated { packet.pts() } else { None };
        let dts = if is_counted { packet.dts() } else { None };
        let is_own_clock = self.usual_duration == 1 && self.ignores_times;
        let duration = if is_own_clock { None } else { packet.duration() };

        self.last_order = match &mut self.parser {
            Some(parser) => parser.read(&packet).0,
            None => pts.map_or(self.last_order + 1, i128::from),
        };
        let duration = duration.unwrap_or(self.usual_duration);
        self.times.push(packet, Stated { order: self.last_order, pts, dts, duration })
    }
}

/// Where the packets of a copy begin.
#[derive(Clone, Copy)]
pub struct CopiedRange {
    /// The file's time of the first keyframe, unless that is the video's very first.
    keyframe: Option<i64>,
    /// Whether the output can hide the frames before and after its range.
    has_edit_lists: bool,
}

impl CopiedRange {
    /// Finds the keyframe that the `input`'s range needs. Without edit lists the range is moved to begin there, and
    /// the warning says so. `reader` is at the place to start from, before and afterwards.
    pub fn find(
        input: &mut Input,
        reader: &mut Reader,
        has_edit_lists: bool,
        cancel: &CancelToken,
    ) -> Result<(Self, Option<Warning>)> {
        let stream = &input.video.stream;
        let zero = input.trim.zero().ticks;
        let keyframe =
            if input.trim.skips() { Some(keyframe_by(zero, input, cancel)?) } else { None };
        let range = Self { keyframe, has_edit_lists };

        let hidden = input.video.first_packet.as_deref().filter(|first| first.is_hidden());
        let first = keyframe.or(hidden.and_then(Packet::time));
        let Some(first) = first.filter(|&first| first < zero && !has_edit_lists) else {
            return Ok((range, None));
        };
        let TrimTicks { start, end } = input.trim.ticks();
        let origin = Timestamp::new(zero - start, stream.time_base);
        let [early, at] = [zero - first, first - origin.ticks]
            .map(|ticks| ticks as f64 * stream.time_base.value());
        input.trim = TrimRange::between(origin, TrimTicks { start: first - origin.ticks, end });
        if keyframe.is_some() {
            *reader = input.read_again(Span::default(), cancel)?.0;
        }
        let warning = format!(
            "the copy begins at the keyframe at {at:.3} s, {early:.3} s early; an .mp4 or .mov file can begin between \
             keyframes"
        );
        Ok((range, Some(Warning::Advice(warning))))
    }
}

/// The time of the last keyframe that is shown by `time`, or else of the first.
fn keyframe_by(time: i64, input: &Input, cancel: &CancelToken) -> Result<i64> {
    if !input.can_be_read_again() {
        return Err(input.error("a cut without encoding needs a file that can be read twice"));
    }
    let (mut reader, _) = input.read_again(Span::default(), cancel)?;
    let mut clock = PacketClock::new(&input.video, &mut reader)?;
    let mut found = None;
    let mut end = i64::MIN;
    loop {
        cancel.check()?;
        let packet = reader.read().ok().flatten();
        if packet.as_ref().is_some_and(|packet| packet.stream() != input.video.stream.index) {
            continue;
        }
        let has_ended = packet.is_none();
        let timed = clock.next(packet);
        if let Some((_, times)) = &timed {
            end = end.max(times.pts.saturating_add(times.duration));
        }
        match timed {
            Some((packet, times))
                if packet.is_keyframe() && (times.pts <= time || found.is_none()) =>
            {
                found = Some(times.pts);
            }
            Some((_, times)) if times.dts > time && found.is_some() => break,
            None if has_ended => break,
            _ => {}
        }
    }
    if found.is_some() && end <= time {
        return Err(Error::no_frame_in_range(input.location.name()));
    }
    found
        .ok_or_else(|| input.error("it has no keyframe to begin a copy at; leave out --codec copy"))
}

/// Turns the video's packets into the output's.
pub struct VideoCopier {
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

impl VideoCopier {
    /// `reader` is at the place to start from.
    pub fn new(input: &Input, range: CopiedRange, reader: &mut Reader) -> Result<Self> {
        Ok(Self {
            clock: PacketClock::new(&input.video, reader)?,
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

    /// Takes the video's next packet, and gives those that are due. `None` means that no later one is needed.
    pub fn push(&mut self, packet: Packet) -> Result<Option<Vec<Packet>>> {
        self.check_edits(&packet)?;
        let timed = self.clock.next(Some(packet));
        Ok(timed.map_or(Some(Vec::new()), |(packet, times)| self.place(packet, times)))
    }

    /// The packets that are still due after the last.
    pub fn finish(&mut self) -> Vec<Packet> {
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

    /// How much of the output its packets make so far.
    pub fn done(&self) -> Done {
        Done {
            frames: self.frames,
            length: Timestamp::new(self.latest, self.input.video.stream.time_base).to_duration(),
        }
    }
}
