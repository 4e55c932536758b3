//! Hiding the end of a track. Frames that are shown before a cut may be predicted from some after it.

use super::Mp4Box;
use crate::time::Timestamp;
use std::ops::Range;

/// The bytes before the first entry of an edit list, and those of an entry's rate.
const FIRST_EDIT: usize = 8;
const RATE_BYTES: usize = 4;

/// Ends the track of this number at `end`, and the movie with its longest track.
pub(super) fn end_track(movie: &mut Mp4Box, number: u32, end: Timestamp) {
    let Some(header) = movie.child(b"mvhd") else { return };
    let scale = read(header, movie_scale(header));
    // Rounding down keeps out the frame that begins at the end.
    let ticks = (end.to_duration().as_nanos() * u128::from(scale) / 1_000_000_000) as u64;

    let is_it = |track: &&mut Mp4Box| track.name == *b"trak" && track.track_id() == Some(number);
    let Some(track) = movie.children.iter_mut().find(is_it) else { return };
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

    let headers = movie.children.iter().filter_map(|track| track.child(b"tkhd"));
    let longest = headers.map(|header| read(header, track_length(header))).max();
    if let Some((header, longest)) = movie.find_mut(&[b"mvhd"]).zip(longest) {
        let start = movie_scale(header).end;
        write(header, start..start + time_bytes(header), longest);
    }
}

fn time_bytes(header: &Mp4Box) -> usize {
    if header.has_wide_times() { 8 } else { 4 }
}

/// Where `mvhd` has the ticks in a second: after its flags and two dates.
fn movie_scale(header: &Mp4Box) -> Range<usize> {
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
