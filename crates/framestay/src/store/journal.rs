//! The journal: which job the segments belong to, how they are encoded, and where they are cut. It is
//! written once, before the first of them.

use super::{Identity, Workspace, format};
use crate::Result;
use framestay_av::Description;
use framestay_core::plan::{Constraints, Filters, Route, SizeSearch, StoredEncoding};
use framestay_core::settings::FilterChoice;
use framestay_engine::demux::Keyframe;
use framestay_engine::source::Survey;
use std::fs;
use std::ops::Range;

/// Where one segment ends and the next begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SegmentBoundary {
    /// On the output's timeline, in the video's ticks.
    pub time: i64,
    /// Where decoding for the next begins, if not where the whole job's does.
    pub keyframe: Option<Keyframe>,
}

/// What must stay the same for segments to make one track.
#[derive(Clone, Debug, PartialEq)]
pub struct Pins {
    pub(super) encoder: String,
    pub options: Vec<String>,
    pub(super) filters: String,
    pub extradata_checksum: u32,
}

impl Pins {
    pub fn new(route: &Route, video: &Description) -> Self {
        let setup = route.encoder.iter();
        Self {
            encoder: setup.clone().map(|setup| setup.encoder.name()).collect(),
            options: setup
                .flat_map(|setup| &setup.options)
                .map(|(key, value)| format!("{key}={value}"))
                .collect(),
            filters: route.filters.name().into(),
            extradata_checksum: crc32fast::hash(video.headers()),
        }
    }

    /// Keeps a job from taking a better route than these. A GPU is not forced, as that would admit a software adapter.
    pub fn constraints(&self) -> Constraints {
        let stored = StoredEncoding {
            options: self.options.clone(),
            extradata_checksum: self.extradata_checksum,
        };
        Constraints {
            encoder: self.encoder.parse().ok(),
            filters: (self.filters == Filters::Cpu.name()).then_some(FilterChoice::Cpu),
            stored: Some(stored),
            ..Constraints::default()
        }
    }

    /// What `now` lacks of these, if anything.
    pub fn missing_from(&self, now: &Self) -> Option<String> {
        let encoder = &self.encoder;
        if *encoder != now.encoder {
            Some(format!("they were encoded by {encoder}, which is not available"))
        } else if self.filters != now.filters {
            Some(format!("they went through the {} filters, which are not available", self.filters))
        } else {
            (self != now).then(|| {
                format!("{encoder} no longer has the settings or the headers that it had for them")
            })
        }
    }
}

#[derive(Debug)]
pub struct Journal {
    pub job: Identity,
    /// The pins of each rendition.
    pub pins: Vec<Pins>,
    /// For a job with a target size, the search that these segments are an attempt of.
    pub size_search: Option<SizeSearch>,
    /// Whether the segments' packets are in the output itself, rather than in files of their own.
    pub in_place: bool,
    pub cuts: Vec<SegmentBoundary>,
    /// What the video was found to be. The segments of a journal without one went by its first frame and its flags.
    pub survey: Survey,
    /// The checksum of the file that the journal was read from, which tells it from another job with the same output.
    pub checksum: u32,
}

impl Journal {
    pub fn new(
        job: Identity,
        pins: Vec<Pins>,
        cuts: Vec<SegmentBoundary>,
        survey: &Survey,
    ) -> Self {
        Self {
            job,
            pins,
            size_search: None,
            in_place: false,
            cuts,
            survey: survey.clone(),
            checksum: 0,
        }
    }

    /// Reads the journal. `None` if it is damaged.
    pub fn read(workspace: &Workspace) -> Result<Option<Self>> {
        let bytes = fs::read(workspace.journal()).map_err(|error| workspace.error(error))?;
        super::check_version(&bytes, workspace)?;
        let is_in_order =
            |journal: &Self| journal.cuts.is_sorted_by(|one, next| one.time < next.time);
        Ok(format::decode_journal(&bytes).filter(is_in_order))
    }

    /// The bytes of the input that each segment is made from. A keyframe's number is its place in the file.
    pub(super) fn input_ranges(&self) -> Vec<Range<u64>> {
        /// How far a job that is trimmed is taken to reach beyond its first and its last cut.
        const REACH: u64 = 256 << 20;

        let keyframes =
            || self.cuts.iter().filter_map(|cut| cut.keyframe.map(|keyframe| keyframe.packet));
        let first = keyframes().min().unwrap_or(0);
        let last = keyframes().max().unwrap_or(0);
        let job_start = if self.job.sets("start") { first.saturating_sub(REACH) } else { 0 };
        let job_end = if self.job.sets("duration") { last.saturating_add(REACH) } else { u64::MAX };

        let place = |cut: &SegmentBoundary, unknown| {
            cut.keyframe.map_or(unknown, |keyframe| keyframe.packet)
        };
        let starts =
            [job_start].into_iter().chain(self.cuts.iter().map(|cut| place(cut, job_start)));
        let ends = self.cuts.iter().map(|cut| place(cut, first)).chain([job_end]);
        // A cut lies a little after its keyframe.
        let with_overlap =
            |(start, end): (u64, u64)| start..end.saturating_add(end.saturating_sub(start) / 4);
        starts.zip(ends).map(with_overlap).collect()
    }

    pub fn write(&self, workspace: &Workspace) -> Result<()> {
        let json = format::encode_journal(self).map_err(|error| workspace.error(error))?;
        workspace.write_durably(&workspace.journal(), &json)
    }
}
