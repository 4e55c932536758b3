//! The packets of several clips, as those of one file. Each clip begins where the video of the one before it ends.

use super::Reader;
use crate::runtime::{Error, Result};
use framestay_av::{Clip, Clips, Packet, Stream, StreamKind};
use framestay_core::time::{Fraction, Timestamp};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

const TIME_BASE: Fraction = Fraction::NANOSECOND;

pub struct Chain {
    joined: Arc<Clips>,
    /// The clip that is being read, by its place.
    current: usize,
    reader: Option<Reader>,
    /// When that clip begins, on the timeline of the first.
    start: i64,
    /// For each audio track that is copied, how far it has come.
    splices: BTreeMap<usize, Splice>,
}

/// Copied audio can be cut only between packets. Each clip's goes on from the last packet, and one more or less is
/// taken at each join, so that the error never adds up.
#[derive(Default)]
struct Splice {
    /// When the packets so far end.
    end: Option<i64>,
    /// What is added to the times of this clip's packets, once one has been taken.
    shift: Option<i64>,
    /// Whether this clip's audio began with priming. That of a camera's later files runs on without any.
    is_primed: bool,
    /// The duration of the last packet.
    duration: i64,
}

impl Chain {
    pub fn new(joined: &Arc<Clips>) -> Self {
        let start = joined.clips[0].origin.ticks_of(TIME_BASE);
        Self {
            joined: Arc::clone(joined),
            current: 0,
            reader: None,
            start,
            splices: BTreeMap::new(),
        }
    }

    pub fn streams(&self) -> &[Arc<Stream>] {
        &self.joined.streams
    }

    pub fn read(&mut self) -> Result<Option<Packet>> {
        let joined = Arc::clone(&self.joined);
        while let Some(clip) = joined.clips.get(self.current) {
            let reader = match &mut self.reader {
                Some(reader) => reader,
                none => none.insert(Reader::open(&clip.location)?),
            };
            let mut packet = match reader.read() {
                Ok(Some(packet)) => packet,
                Err(error) if !error.is_damage() => return Err(reader.error(error)),
                _ => {
                    self.go_past(clip);
                    continue;
                }
            };

            let Some(&Some(track)) = clip.tracks.get(packet.stream()) else { continue };
            let track = &joined.streams[track];
            packet.move_to(track, &reader.streams()[packet.stream()]);
            if self.place(&mut packet, track, clip)? {
                return Ok(Some(packet));
            }
        }
        Ok(None)
    }

    fn go_past(&mut self, clip: &Clip) {
        self.reader = None;
        self.current += 1;
        self.start += clip.length.ticks_of(TIME_BASE);
        for splice in self.splices.values_mut() {
            *splice = Splice { end: splice.end, ..Splice::default() };
        }
    }

    /// Moves a packet of `clip` onto the joined timeline, and says whether it belongs there.
    fn place(&mut self, packet: &mut Packet, track: &Stream, clip: &Clip) -> Result<bool> {
        let in_ticks = |time: i64| Timestamp::new(time, TIME_BASE).ticks_of(track.time_base);
        packet.shift(in_ticks(self.start - clip.origin.ticks_of(TIME_BASE)));

        let is_first = self.current == 0;
        let is_last = self.current + 1 == self.joined.clips.len();
        let start = if is_first { i64::MIN } else { in_ticks(self.start) };
        let end =
            if is_last { i64::MAX } else { in_ticks(self.start + clip.length.ticks_of(TIME_BASE)) };
        match (track.kind, packet.time()) {
            (StreamKind::Video, _) | (_, None) => Ok(true),
            (StreamKind::Audio, Some(time)) => {
                packet.set_hidden(false);
                if self.joined.decoded.contains(&track.index) {
                    trim_samples(packet, time, start..end, track.time_base)
                } else {
                    Ok(self.splices.entry(track.index).or_default().place(packet, time, start..end))
                }
            }
            (_, Some(time)) => {
                if let Some(duration) = packet.duration() {
                    packet.set_duration(duration.min(end.saturating_sub(time)));
                }
                Ok((start..end).contains(&time))
            }
        }
    }
}

/// Has the decoder leave out what a packet has beyond its clip's `times`, and says whether the decoder needs it.
fn trim_samples(
    packet: &mut Packet,
    time: i64,
    times: Range<i64>,
    time_base: Fraction,
) -> Result<bool> {
    let Some(own) = packet.description().cloned() else { return Ok(true) };
    let duration = packet.duration().unwrap_or(0);
    let end = time.saturating_add(duration);
    if time >= times.end || end.saturating_add(duration) <= times.start {
        return Ok(false);
    }
    let sample = Fraction::new(1, own.audio_format().1 as i32).unwrap_or(time_base);
    let in_samples = |ticks: i64| Timestamp::new(ticks.max(0), time_base).ticks_of(sample) as u32;
    let early = times.start.saturating_sub(time);
    let late = end.saturating_sub(times.end);
    if early > 0 || late > 0 {
        packet.set_skipped_samples(in_samples(early), in_samples(late)).map_err(Error::failed)?;
    }
    Ok(true)
}

impl Splice {
    /// Gives a packet its time, and says whether it is taken for a clip of these `times`.
    fn place(&mut self, packet: &mut Packet, time: i64, times: Range<i64>) -> bool {
        // A clip's last packet may be stated as short, but decodes to as many samples as any other.
        let duration = packet.duration().unwrap_or(0).max(self.duration);
        self.duration = duration;
        let shift = match (self.shift, self.end) {
            (Some(shift), _) => shift,
            (None, None) => 0,
            // Priming is silent, and is taken only to fill a gap.
            (None, Some(end)) if time + duration / 2 < times.start && end > time + duration / 2 => {
                self.is_primed = true;
                return false;
            }
            (None, Some(end)) if end < time - duration => 0,
            (None, Some(end)) => end - time,
        };
        self.is_primed |= time < times.start.max(0);

        let time = time + shift;
        let last_start =
            if self.is_primed { times.end.saturating_sub(duration / 2) } else { times.end };
        if time >= last_start {
            return false;
        }
        self.shift = Some(shift);
        self.end = Some(time + duration);
        packet.set_time(time);
        packet.set_duration(duration);
        true
    }
}
