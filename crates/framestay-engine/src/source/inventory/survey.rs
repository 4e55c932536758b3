//! Reading through a broadcast recording or a tape, whose start does not say what all its tracks are.

use crate::demux::{Reader, TrimRange};
use crate::runtime::{CancelToken, Result};
use framestay_av::{Location, Stream, StreamKind};
use framestay_core::time::Timestamp;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Audio whose format this many packets do not show cannot be decoded.
const PACKETS_TRIED: usize = 100;

/// How much of such a file is read.
#[derive(Clone, Copy)]
pub enum Extent {
    /// No more than it took to open it.
    Start,
    /// Until the video reaches a time of the file.
    Until(Timestamp),
    Whole,
}

impl Extent {
    /// As far as a trimmed range goes.
    pub fn of_range(trim: TrimRange) -> Self {
        let zero = trim.zero();
        let Some(length) = trim.length() else { return Self::Whole };
        let end = zero.ticks.saturating_add(Timestamp::from(length).ticks_of(zero.time_base));
        Self::Until(Timestamp::new(end, zero.time_base))
    }
}

#[derive(Default)]
pub struct Survey {
    pub tracks: Vec<Arc<Stream>>,
    pub recoded: BTreeSet<usize>,
    pub empty: BTreeSet<usize>,
}

pub fn run(
    file: &Reader,
    video: Option<&Arc<Stream>>,
    extent: Extent,
    cancel: &CancelToken,
) -> Result<Survey> {
    let mut survey = Survey { tracks: file.streams().to_vec(), ..Survey::default() };
    if let Location::Clips(joined) = file.location() {
        survey.recoded.clone_from(&joined.decoded);
    }
    let end = match (extent, video) {
        _ if !file.can_be_surveyed() => return Ok(survey),
        (Extent::Start, _) => return Ok(survey),
        (Extent::Until(time), Some(video)) => Some((video.index, time.ticks_of(video.time_base))),
        _ => None,
    };

    let mut reader = file.again()?;
    let mut counts = BTreeMap::<usize, usize>::new();
    survey.tracks.clear();
    // The job itself tells of any damage.
    while let Ok(Some(packet)) = reader.read() {
        cancel.check()?;
        survey.tracks.extend_from_slice(&reader.streams()[survey.tracks.len()..]);
        if end.is_some_and(|(video, end)| packet.stream() == video && packet.dts() > Some(end)) {
            break;
        }

        let count = counts.entry(packet.stream()).or_default();
        *count += 1;
        let track = &mut survey.tracks[packet.stream()];
        if packet.description().is_some() {
            survey.recoded.insert(track.index);
        }
        if lacks_format(track)
            && *count <= PACKETS_TRIED
            && let Some(described) = track.with_format_of(&packet)
        {
            *track = Arc::new(described);
        }
    }

    survey.empty = (0..survey.tracks.len()).filter(|index| !counts.contains_key(index)).collect();
    Ok(survey)
}

fn lacks_format(track: &Stream) -> bool {
    let (channels, rate) = track.audio_format();
    track.kind == StreamKind::Audio && (channels == 0 || rate == 0)
}
