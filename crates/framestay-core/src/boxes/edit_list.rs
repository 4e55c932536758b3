//! Writing edit lists. Frames that are shown before a cut may be predicted from some after it, which must be hidden.

use super::Mp4Box;
use crate::time::{Fraction, Timestamp};
use std::ops::Range;

/// The bytes before the first entry of an edit list, and those of an entry's rate.
const FIRST_EDIT: usize = 8;
const RATE_BYTES: usize = 4;

/// The version with times of 64 bits, and no flags.
const WIDE_VERSION: [u8; 4] = [1, 0, 0, 0];
const NORMAL_RATE: [u8; RATE_BYTES] = [0, 1, 0, 0];
/// The media time of an edit that shows nothing.
const EMPTY: i64 = -1;

/// A stretch of a track's media that is shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// When the movie shows the stretch.
    pub shown: Range<i64>,
    /// Where the stretch begins, counted from the time at which the first sample is decoded.
    pub media_time: i64,
    /// The clock of these times.
    pub time_base: Fraction,
}

/// Has the track of this number show just these `edits`, which are in order.
pub(super) fn replace(movie: &mut Mp4Box, number: u32, edits: &[Edit]) -> Option<()> {
    let movie_scale = scale_of(movie.child(b"mvhd")?);
    let track = track_mut(movie, number)?;
    let media_scale = scale_of(track.find(&[b"mdia", b"mdhd"])?);

    let mut entries = Vec::new();
    let mut reached = 0;
    for edit in edits {
        let at = |ticks, scale| ticks_of(Timestamp::new(ticks, edit.time_base), scale);
        let start = at(edit.shown.start, movie_scale);
        let end = at(edit.shown.end, movie_scale).max(start);
        if start > reached {
            entries.push([start - reached, EMPTY]);
        }
        // The movie's clock is the coarser. An edit that it lengthens begins early, so that no hidden frame follows.
        let length = ((end - start) * media_scale + movie_scale - 1) / movie_scale.max(1);
        let excess = length - at(edit.shown.end - edit.shown.start, media_scale);
        entries.push([end - start, (at(edit.media_time, media_scale) - excess.max(0)).max(0)]);
        reached = end;
    }

    let mut data = [WIDE_VERSION, (entries.len() as u32).to_be_bytes()].concat();
    for times in entries {
        data.extend(times.into_iter().flat_map(i64::to_be_bytes));
        data.extend(NORMAL_RATE);
    }
    track.find_mut(&[b"edts", b"elst"])?.data = data;
    let last = edits.last()?;
    end_track(movie, number, Timestamp::new(last.shown.end, last.time_base));
    Some(())
}

/// Ends the track of this number at `end`, with its timecode, and the movie with its longest track.
pub(super) fn end_track(movie: &mut Mp4Box, number: u32, end: Timestamp) {
    let Some(header) = movie.child(b"mvhd") else { return };
    // Rounding down keeps out the frame that begins at the end.
    let ticks = ticks_of(end, scale_of(header)) as u64;
    for track in &mut movie.children {
        if track.track_id() == Some(number) || track.handler() == Some(*b"tmcd") {
            end_edits(track, ticks);
        }
    }

    let headers = movie.children.iter().filter_map(|track| track.child(b"tkhd"));
    let longest = headers.map(|header| read(header, track_length(header))).max();
    if let Some((header, longest)) = movie.find_mut(&[b"mvhd"]).zip(longest) {
        let start = scale_place(header).end;
        write(header, start..start + time_bytes(header), longest);
    }
}

fn end_edits(track: &mut Mp4Box, ticks: u64) {
    let Some(edits) = track.find_mut(&[b"edts", b"elst"]) else { return };
    let width = time_bytes(edits);
    let starts = (FIRST_EDIT..edits.data.len()).step_by(2 * width + RATE_BYTES);
    let mut lengths: Vec<_> = starts.map(|start| start..start + width).collect();
    let Some(last) = lengths.pop() else { return };
    let earlier: u64 = lengths.into_iter().map(|length| read(edits, length)).sum();
    write(edits, last, ticks.saturating_sub(earlier));
    if let Some(header) = track.find_mut(&[b"tkhd"]) {
        write(header, track_length(header), ticks);
    }
}

fn track_mut(movie: &mut Mp4Box, number: u32) -> Option<&mut Mp4Box> {
    movie.children.iter_mut().find(|track| track.track_id() == Some(number))
}

/// A time on a clock with `scale` ticks in a second, rounded down.
fn ticks_of(time: Timestamp, scale: i64) -> i64 {
    let (numerator, denominator) = time.time_base.parts();
    let scaled = i128::from(time.ticks) * i128::from(numerator) * i128::from(scale);
    (scaled / i128::from(denominator)) as i64
}

fn scale_of(header: &Mp4Box) -> i64 {
    read(header, scale_place(header)) as i64
}

fn time_bytes(header: &Mp4Box) -> usize {
    if header.has_wide_times() { 8 } else { 4 }
}

/// Where `mvhd` and `mdhd` have the ticks in a second: after their flags and two dates.
fn scale_place(header: &Mp4Box) -> Range<usize> {
    let start = 4 + 2 * time_bytes(header);
    start..start + 4
}

/// Where `tkhd` has the track's length: after its flags, two dates and two words.
fn track_length(header: &Mp4Box) -> Range<usize> {
    let start = 12 + 2 * time_bytes(header);
    start..start + time_bytes(header)
}

fn read(from: &Mp4Box, bytes: Range<usize>) -> u64 {
    from.data
        .get(bytes)
        .into_iter()
        .flatten()
        .fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn write(into: &mut Mp4Box, bytes: Range<usize>, number: u64) {
    if let Some(field) = into.data.get_mut(bytes) {
        field.copy_from_slice(&number.to_be_bytes()[8 - field.len()..]);
    }
}
