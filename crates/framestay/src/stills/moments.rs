//! The times at which stills are taken, and the runs of decoding that reach them.

use crate::{Error, ErrorKind, Result};
use std::time::Duration;

/// The most stills of one job. More is a slip of the keyboard.
const MOST_STILLS: u128 = 1_000_000;
/// The most tiles along a side of a sheet.
const MOST_TILES: u32 = 32;
/// Moments further apart than this are reached by seeking rather than by decoding all between them.
const SEEK_GAP: Duration = Duration::from_secs(8);

/// When stills are taken. Each is the picture that is on screen at its time.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moments {
    /// At these times from the start of the input.
    At(Vec<Duration>),
    /// At the settings' start, and then at this interval.
    Every(Duration),
    /// Evenly over the settings' range, as the tiles of one contact sheet.
    Sheet {
        /// Tiles across.
        columns: u32,
        /// Tiles down.
        rows: u32,
    },
}

fn refuse<T>(message: impl std::fmt::Display) -> Result<T> {
    Err(Error::new(ErrorKind::Usage, message))
}

impl Moments {
    /// The times in rising order, for a range of the input that begins at `start` and has `length`.
    pub(super) fn times(&self, start: Duration, length: Duration) -> Result<Vec<Duration>> {
        match *self {
            Self::At(ref times) if times.is_empty() => {
                refuse("no time is given to take a still at")
            }
            Self::At(ref times) => {
                // Their names count milliseconds, so any that are closer are one still.
                let mut times = times.clone();
                times.sort();
                times.dedup_by_key(|time| time.as_millis());
                Ok(times)
            }
            _ if length.is_zero() => {
                refuse("the video has no frame in the range that was asked for")
            }
            Self::Every(step) if step.as_millis() == 0 => {
                refuse("the interval must be at least a millisecond")
            }
            Self::Every(step) => match length.as_nanos().div_ceil(step.as_nanos()) {
                count @ ..=MOST_STILLS => {
                    Ok((0..count as u32).map(|index| start + step * index).collect())
                }
                count => {
                    refuse(format_args!("that would be {count} stills; choose a longer interval"))
                }
            },
            Self::Sheet { columns: columns @ 1..=MOST_TILES, rows: rows @ 1..=MOST_TILES } => {
                let tiles = columns * rows;
                Ok((0..tiles).map(|index| start + length * (2 * index + 1) / (2 * tiles)).collect())
            }
            Self::Sheet { .. } => {
                refuse(format_args!("a sheet has from 1 to {MOST_TILES} tiles each way"))
            }
        }
    }
}

/// The times in groups, each of which one run of the pipeline takes.
pub(super) fn runs(times: &[Duration], can_seek: bool) -> impl Iterator<Item = &[Duration]> {
    times.chunk_by(move |&earlier, &later| !can_seek || later - earlier <= SEEK_GAP)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(moments: Moments) -> Vec<f64> {
        let times = moments.times(Duration::from_secs(10), Duration::from_secs(8)).unwrap();
        times.iter().map(Duration::as_secs_f64).collect()
    }

    #[test]
    fn times_cover_the_range_and_stay_inside_it() {
        assert_eq!(seconds(Moments::Every(Duration::from_secs(4))), [10.0, 14.0]);
        assert_eq!(seconds(Moments::Sheet { columns: 2, rows: 2 }), [11.0, 13.0, 15.0, 17.0]);
        assert_eq!(seconds(Moments::At([3, 1, 3].map(Duration::from_secs).into())), [1.0, 3.0]);
    }

    #[test]
    fn only_far_times_are_sought() {
        let times = [0, 5, 60, 61].map(Duration::from_secs);
        assert_eq!([true, false].map(|can_seek| runs(&times, can_seek).count()), [2, 1]);
    }
}
