//! What a track's boxes say of its times: where it pauses, and whether they agree on its length.

use super::Mp4Box;
use std::ops::Range;

/// Lengths that differ by less than this many seconds are the same.
const TOLERANCE: f64 = 0.5;

/// A track's length in seconds, as each of its boxes has it.
#[derive(Clone, Copy, Debug)]
pub struct TrackIndex {
    /// By the track's header, and by its edit list if it has one. Both say what is shown.
    shown: f64,
    edits: Option<f64>,
    /// By the media's header, and by the samples' durations. Both say what is stored.
    stored: f64,
    samples: f64,
}

impl TrackIndex {
    /// The index of a `trak` box of `movie`. `None` if a box is missing, or the samples lie in fragments.
    pub fn of(movie: &Mp4Box, track: &Mp4Box) -> Option<Self> {
        if movie.child(b"mvex").is_some() {
            return None;
        }
        let movie_scale = time_scale(movie.child(b"mvhd")?)?;
        let media = track.find(&[b"mdia", b"mdhd"])?;
        let media_scale = time_scale(media)?;

        let durations = track.find(&[b"mdia", b"minf", b"stbl", b"stts"])?;
        let run = |at| {
            Some(f64::from(durations.number_at(at)?) * f64::from(durations.number_at(at + 4)?))
        };
        let samples: f64 = (8..).step_by(8).map_while(run).sum();

        let edits = track
            .find(&[b"edts", b"elst"])
            .map(|edits| entries(edits).map(|edit| edit.ticks).sum::<f64>());
        Some(Self {
            shown: time_at(track.child(b"tkhd")?, [20, 28])? / movie_scale,
            edits: edits.map(|ticks| ticks / movie_scale),
            stored: time_at(media, [16, 24])? / media_scale,
            samples: samples / media_scale,
        })
    }

    /// Whether its samples' times or its edit list hide more than its headers say.
    pub fn contradicts_itself(self) -> bool {
        let is_stretched = self.edits.is_some() && self.samples > self.stored + TOLERANCE;
        let is_shortened = self.edits.is_some_and(|edits| edits + TOLERANCE < self.shown);
        is_stretched || is_shortened
    }
}

/// The seconds of the movie in which a track's edit list shows nothing, after it has begun to show something.
pub fn pauses(movie: &Mp4Box, track: &Mp4Box) -> Vec<Range<f64>> {
    let scale = movie.child(b"mvhd").and_then(time_scale);
    let Some((edits, scale)) = track.find(&[b"edts", b"elst"]).zip(scale) else {
        return Vec::new();
    };

    let mut pauses = Vec::new();
    let mut start = 0.0;
    let mut has_begun = false;
    for StoredEdit { ticks, is_empty } in entries(edits) {
        let end = start + ticks / scale;
        pauses.extend((is_empty && has_begun).then_some(start..end));
        has_begun |= !is_empty;
        start = end;
    }
    pauses
}

/// Whether a track's edit list shows more than one part of its media.
pub fn has_several_edits(track: &Mp4Box) -> bool {
    let edits = track.find(&[b"edts", b"elst"]);
    edits.is_some_and(|edits| entries(edits).filter(|edit| !edit.is_empty).count() > 1)
}

/// An entry of an edit list.
struct StoredEdit {
    /// The entry's length on the movie's clock.
    ticks: f64,
    is_empty: bool,
}

fn entries(edits: &Mp4Box) -> impl Iterator<Item = StoredEdit> {
    let (entry_bytes, time_bytes) = if edits.has_wide_times() { (20, 8) } else { (12, 4) };
    (8..).step_by(entry_bytes).map_while(move |at| {
        // An empty edit has the media time -1.
        let is_empty = edits.number_at(at + time_bytes) == Some(u32::MAX);
        Some(StoredEdit { ticks: time_at(edits, [at, at])?, is_empty })
    })
}

/// The ticks in a second, by a movie's or a media's header.
fn time_scale(header: &Mp4Box) -> Option<f64> {
    let scale = header.number_at(if header.has_wide_times() { 20 } else { 12 })?;
    (scale > 0).then_some(scale.into())
}

/// The time that begins at one byte in version 0 of a box, and at another in version 1.
fn time_at(header: &Mp4Box, [narrow, wide]: [usize; 2]) -> Option<f64> {
    if !header.has_wide_times() {
        return header.number_at(narrow).map(f64::from);
    }
    Some(u64::from_be_bytes(*header.data.get(wide..)?.first_chunk()?) as f64)
}
