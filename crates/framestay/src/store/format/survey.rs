//! The survey of the video, within the journal.

use framestay_core::crop::Area;
use framestay_core::fields::{FieldOrder, Scan};
use framestay_core::size::Size;
use framestay_core::time::Fraction;
use framestay_engine::codec::Ending;
use framestay_engine::demux::TrimTicks;
use framestay_engine::source::{Geometry, Survey};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredSurvey {
    single_fields: Option<FieldOrder>,
    first: Option<StoredGeometry>,
    largest: Option<StoredGeometry>,
    scan: StoredScan,
    ending: Option<StoredEnding>,
    cut: Option<StoredTrim>,
    /// Whether the segments have their frames' dynamic HDR metadata. Journals without this key have segments without it.
    dynamic_hdr: bool,
    /// Whether the segments were sized and filtered eye by eye. Journals without this key have segments that were not.
    panes: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredGeometry {
    size: Size,
    shown: Area,
    /// A numerator and a denominator.
    pixel_aspect: (i32, i32),
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredScan {
    order: Option<FieldOrder>,
    lacks_flags: bool,
    has_reversed_flags: bool,
    has_combing: bool,
    has_progressive: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredEnding {
    last_right_time: i64,
    frame_duration: i64,
}

#[derive(Serialize, Deserialize)]
struct StoredTrim {
    start: i64,
    end: Option<i64>,
}

impl From<&Survey> for StoredSurvey {
    fn from(survey: &Survey) -> Self {
        let Scan { order, lacks_flags, has_reversed_flags, has_combing, has_progressive } =
            survey.scan;
        Self {
            single_fields: survey.single_fields,
            first: survey.first.map(StoredGeometry::from),
            largest: survey.largest.map(StoredGeometry::from),
            scan: StoredScan {
                order,
                lacks_flags,
                has_reversed_flags,
                has_combing,
                has_progressive,
            },
            ending: survey.ending.map(|ending| StoredEnding {
                last_right_time: ending.last_right_time,
                frame_duration: ending.frame_duration,
            }),
            cut: survey.trim.map(|TrimTicks { start, end }| StoredTrim { start, end }),
            dynamic_hdr: !survey.ignores_dynamic_hdr,
            panes: !survey.ignores_panes,
        }
    }
}

impl From<StoredSurvey> for Survey {
    fn from(stored: StoredSurvey) -> Self {
        let StoredScan { order, lacks_flags, has_reversed_flags, has_combing, has_progressive } =
            stored.scan;
        Self {
            single_fields: stored.single_fields,
            first: stored.first.map(Geometry::from),
            largest: stored.largest.map(Geometry::from),
            scan: Scan { order, lacks_flags, has_reversed_flags, has_combing, has_progressive },
            ending: stored.ending.map(|ending| Ending {
                last_right_time: ending.last_right_time,
                frame_duration: ending.frame_duration,
            }),
            trim: stored.cut.map(|StoredTrim { start, end }| TrimTicks { start, end }),
            ignores_dynamic_hdr: !stored.dynamic_hdr,
            ignores_panes: !stored.panes,
        }
    }
}

impl From<Geometry> for StoredGeometry {
    fn from(Geometry { size, shown, pixel_aspect }: Geometry) -> Self {
        Self { size, shown, pixel_aspect: pixel_aspect.parts() }
    }
}

impl From<StoredGeometry> for Geometry {
    fn from(stored: StoredGeometry) -> Self {
        let (numerator, denominator) = stored.pixel_aspect;
        let pixel_aspect = Fraction::new(numerator, denominator).unwrap_or(Fraction::ONE);
        Self { size: stored.size, shown: stored.shown, pixel_aspect }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_goes_on_pane_by_pane_only_if_its_segments_were_made_so() {
        let read = |text: &str| Survey::from(serde_json::from_str::<StoredSurvey>(text).unwrap());
        assert!(read("{}").ignores_panes);
        assert!(
            !read(&serde_json::to_string(&StoredSurvey::from(&Survey::default())).unwrap())
                .ignores_panes
        );
    }
}
