//! How long each sample of a track lasts, and when it is shown (ISO/IEC 14496-12, 8.6.1).

use super::Mp4Box;
use super::read::read_times;
use std::io::{Read, Seek};

/// The times of one sample, in its track's ticks.
#[derive(Clone, Copy, Debug)]
pub struct SampleTime {
    /// From the sample's decoding to that of the next.
    pub duration: i32,
    /// From the sample's decoding to its presentation.
    pub offset: i32,
}

/// The times of each of a track's `samples`. `None` unless the track's boxes list just so many.
pub fn sample_times(
    file: impl Read + Seek,
    track_id: u32,
    samples: usize,
) -> Option<Vec<SampleTime>> {
    let boxes = read_times(file).ok()?;
    let tracks = &boxes.child(b"moov")?.children;
    let track = tracks.iter().find(|track| track.track_id() == Some(track_id))?;
    let tables = track.find(&[b"mdia", b"minf", b"stbl"])?;

    let durations = expand(tables.child(b"stts")?, samples)?;
    let offsets = match tables.child(b"ctts") {
        Some(table) => expand(table, samples)?,
        None => vec![0; samples],
    };
    let times = durations.into_iter().zip(offsets);
    Some(times.map(|(duration, offset)| SampleTime { duration, offset }).collect())
}

/// The value of each of the `samples` in a `table` of runs.
fn expand(table: &Mp4Box, samples: usize) -> Option<Vec<i32>> {
    let mut values = Vec::with_capacity(samples);
    for run in 0..table.number_at(4)? as usize {
        let count = table.number_at(8 + 8 * run)? as usize;
        let value = table.number_at(12 + 8 * run)? as i32;
        if count > samples - values.len() {
            return None;
        }
        values.resize(values.len() + count, value);
    }
    (values.len() == samples).then_some(values)
}
