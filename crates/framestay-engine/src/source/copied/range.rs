//! The keyframe that a copy begins at.

use super::clock::PacketClock;
use crate::demux::{Reader, Span, TrimRange, TrimTicks};
use crate::runtime::{CancelToken, Error, Result, Warning};
use crate::source::Input;
use framestay_av::Packet;
use framestay_core::time::Timestamp;

/// Where the packets of a copy begin.
#[derive(Clone, Copy)]
pub struct CopiedRange {
    /// The file's time of the first keyframe, unless that is the video's very first.
    pub(super) keyframe: Option<i64>,
    /// Whether the output can hide the frames before and after its range.
    pub(super) has_edit_lists: bool,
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
    let mut clock = PacketClock::new(&input.video, input.video.stream.reordering(), &mut reader)?;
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
