//! `journal.json`.

use super::VERSION;
use super::survey::StoredSurvey;
use crate::store::{Identity, Journal, Pins, SegmentBoundary};
use framestay_core::plan::SizeSearch;
use framestay_engine::demux::Keyframe;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct StoredJournal {
    version: u32,
    job: Identity,
    pins: StoredPins,
    in_place: bool,
    cuts: Vec<StoredBoundary>,
    /// The first release wrote none. Its segments went by the first frame and by the flags.
    #[serde(default)]
    survey: StoredSurvey,
    /// The pins of a ladder's further renditions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    renditions: Vec<StoredPins>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    size_search: Option<SizeSearch>,
}

#[derive(Serialize, Deserialize)]
struct StoredPins {
    encoder: String,
    options: Vec<String>,
    filters: String,
    /// The CRC-32 of the encoder's extradata.
    headers: u32,
}

#[derive(Serialize, Deserialize)]
struct StoredBoundary {
    time: i64,
    keyframe: Option<StoredKeyframe>,
}

#[derive(Serialize, Deserialize)]
struct StoredKeyframe {
    packet: u64,
    time: i64,
}

pub fn encode_journal(journal: &Journal) -> serde_json::Result<Vec<u8>> {
    serde_json::to_vec(&StoredJournal {
        version: VERSION,
        job: journal.job.clone(),
        pins: StoredPins::from(&journal.pins[0]),
        renditions: journal.pins[1..].iter().map(StoredPins::from).collect(),
        size_search: journal.size_search.clone(),
        in_place: journal.in_place,
        cuts: journal.cuts.iter().copied().map(StoredBoundary::from).collect(),
        survey: StoredSurvey::from(&journal.survey),
    })
}

/// `None` if the bytes are not a journal.
pub fn decode_journal(bytes: &[u8]) -> Option<Journal> {
    let stored: StoredJournal = serde_json::from_slice(bytes).ok()?;
    Some(Journal {
        job: stored.job,
        pins: [stored.pins].into_iter().chain(stored.renditions).map(Pins::from).collect(),
        size_search: stored.size_search,
        in_place: stored.in_place,
        cuts: stored.cuts.into_iter().map(SegmentBoundary::from).collect(),
        survey: stored.survey.into(),
        checksum: crc32fast::hash(bytes),
    })
}

impl From<&Pins> for StoredPins {
    fn from(pins: &Pins) -> Self {
        let Pins { encoder, options, filters, extradata_checksum } = pins.clone();
        Self { encoder, options, filters, headers: extradata_checksum }
    }
}

impl From<StoredPins> for Pins {
    fn from(StoredPins { encoder, options, filters, headers }: StoredPins) -> Self {
        Self { encoder, options, filters, extradata_checksum: headers }
    }
}

impl From<SegmentBoundary> for StoredBoundary {
    fn from(boundary: SegmentBoundary) -> Self {
        let store = |Keyframe { packet, time }| StoredKeyframe { packet, time };
        Self { time: boundary.time, keyframe: boundary.keyframe.map(store) }
    }
}

impl From<StoredBoundary> for SegmentBoundary {
    fn from(stored: StoredBoundary) -> Self {
        let load = |StoredKeyframe { packet, time }| Keyframe { packet, time };
        Self { time: stored.time, keyframe: stored.keyframe.map(load) }
    }
}
