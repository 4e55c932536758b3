//! The tags, the timecode and the chapters that the output gets.

use super::left_out::Cause;
use super::{Choice, tags};
use crate::demux::{Reader, Timing, TrimRange};
use crate::source::Input;
use framestay_av::{Chapter, Tags};
use framestay_core::boxes::{Amendments, TrackAmendments};
use framestay_core::codec::Container;
use framestay_core::dynamic_hdr::DolbyVisionRecord;
use framestay_core::plan::{Request, Target};
use framestay_core::spatial::Projection;
use framestay_core::time::{Fraction, Timestamp};
use std::time::Duration;

/// The timecode track of MP4 and MOV keeps its frames a second in one byte.
const HIGHEST_TIMECODE_RATE: f64 = 255.0;

/// A first chapter that begins later than this is missed if it moves to the start.
const LATE_CHAPTER: Duration = Duration::from_millis(500);

/// What describes the whole output, and its video.
#[derive(Clone, Default)]
pub struct Metadata {
    pub tags: Tags,
    pub video_tags: Tags,
    pub chapters: Vec<Chapter>,
    /// The projection to write, in Matroska.
    pub projection: Option<Projection>,
    /// The record of the Dolby Vision that the frames get. Its level is that of each rendition.
    pub dolby_vision: Option<DolbyVisionRecord>,
    /// The boxes to add, in MP4 and MOV.
    pub amendments: Amendments,
    pub video_amendments: TrackAmendments,
}

impl Choice<'_> {
    pub(super) fn metadata(
        &mut self,
        input: &Input,
        target: &Target,
        request: Request,
    ) -> Metadata {
        let video_tags = self.track_tags(&input.video.stream);
        let video_amendments = self.track_amendments(&input.video.stream, &video_tags);
        let mut metadata = Metadata { video_tags, video_amendments, ..Metadata::default() };
        self.add_dynamic_hdr(&input.video, target, &mut metadata);
        self.add_presentation(input, target, &mut metadata);

        let mut tags = self.file_tags();
        let label = self.timecode(input, request);
        if let Some(label) = &label {
            metadata.video_tags = metadata.video_tags.with("timecode", label);
        }
        let own_reel =
            if self.settings.strip_metadata { None } else { self.inventory.reel.clone() };
        let reel = self.settings.reel.clone().or(own_reel);
        // MP4 and MOV name the reel in the timecode's track.
        match reel.as_deref() {
            Some(_) if !self.container.holds_timecode() => {
                self.left_out.add("the reel's name", Cause::NoPlace)
            }
            Some(reel)
                if self.container == Container::Mxf || (self.is_quicktime() && label.is_none()) =>
            {
                tags = tags.with("reel_name", reel)
            }
            Some(reel) => metadata.video_tags = metadata.video_tags.with("reel_name", reel),
            None => {}
        }

        self.describe_file(tags, &mut metadata);
        metadata.amendments.reel = reel;
        metadata
    }

    /// Gives the `metadata` the file's `tags`, its boxes and its chapters.
    pub(super) fn describe_file(&mut self, mut tags: Tags, metadata: &mut Metadata) {
        if let Some(title) = &self.settings.title {
            tags = tags.filtered(|name| !name.starts_with("title")).with("title", title);
        }
        if self.settings.strip_metadata {
            metadata.tags = tags;
            return;
        }

        if self.is_quicktime() {
            metadata.amendments = self.file_amendments(&tags);
        } else {
            self.left_out.add_boxes("the file's", &self.inventory.boxes.names(), Cause::NoPlace);
            tags = self.with_xmp(tags);
        }
        let bound = &self.inventory.boxes.bound;
        self.left_out.add_boxes("the file's", bound, super::boxes::BOUND);

        let has_own_place = |name: &[u8]| [&b"creation_time"[..], b"reel_name"].contains(&name);
        if !self.container.holds_tags() && tags.iter().any(|(name, _)| !has_own_place(name)) {
            self.left_out.add("the file's list of tags", Cause::NoPlace);
        }
        metadata.tags = tags.filtered(|name| tags::is_usual(&tags, name, self.container));
        metadata.chapters = self.chapters();
    }

    /// Matroska has no element for XMP, but takes a tag of any text.
    fn with_xmp(&mut self, tags: Tags) -> Tags {
        let Some(xmp) = &self.inventory.xmp else { return tags };
        match str::from_utf8(xmp).map(|text| text.trim_end_matches('\0')) {
            Ok(text) if !text.contains('\0') => tags.with("xmp", text),
            _ => {
                self.left_out.add("the XMP", Cause::NoPlace);
                tags
            }
        }
    }

    /// The timecode of the output's first frame.
    fn timecode(&mut self, input: &Input, request: Request) -> Option<String> {
        let video = input.video_info();
        let rate = video.output_timing(request).rate;
        let is_given = self.settings.timecode.is_some();
        if !is_given {
            let own = self.inventory.timecode.as_ref()?;
            if self.settings.strip_metadata {
                return None;
            }
            if video
                .timecode
                .is_none_or(|label| label.frames_after(label.zero(), video.timing.rate).is_none())
            {
                self.left_out.add("the timecode", format!("'{own}' is none at this frame rate"));
                return None;
            }
        }
        if !self.container.holds_timecode() {
            if !is_given {
                self.left_out.add("the timecode", Cause::NoPlace);
            }
            return None;
        }
        if self.is_quicktime() && rate.value() > HIGHEST_TIMECODE_RATE {
            let cause = format!(
                "a .{} file has none above {HIGHEST_TIMECODE_RATE} frames a second",
                self.container
            );
            self.left_out.add("the timecode", cause);
            return None;
        }
        // The first frame is the one at or after the trimmed start.
        let time_base = video.timing.time_base;
        let almost_half = (Timing::new(time_base, Some(rate)).usual_duration() - 1) * 9 / 20;
        Some(video.timecode_at(Timestamp::new(almost_half, time_base), request).to_string())
    }

    fn chapters(&mut self) -> Vec<Chapter> {
        let mut chapters = chapters_in_cut(self.trim, self.reader);
        if !chapters.is_empty() && !self.container.holds_chapters() {
            self.left_out.add("the list of chapters", Cause::NoPlace);
            return Vec::new();
        }
        if let Some(odd) = chapters.iter().find(|chapter| !chapter.tags.is_text()) {
            self.check_text(&odd.tags, "a chapter");
        }
        if !self.is_quicktime() {
            return chapters;
        }

        // There chapters are a track of titles, which begins at zero and skips any that has none.
        for chapter in chapters.iter_mut().filter(|chapter| chapter.tags.get("title").is_none()) {
            chapter.tags = chapter.tags.clone().with("title", "");
        }
        if chapters.first().is_some_and(|first| first.start.to_duration() > LATE_CHAPTER) {
            let container = self.container;
            self.left_out.note(format_args!(
                "the first chapter moves to the start, as a .{container} file needs"
            ));
        }
        chapters
    }
}

/// The parts of the chapters that lie in the trimmed range.
fn chapters_in_cut(trim: TrimRange, reader: &Reader) -> Vec<Chapter> {
    const TIME_BASE: Fraction = Fraction::new(1, 1000).unwrap();
    let zero = trim.zero().ticks_of(TIME_BASE);
    let end = trim.range(TIME_BASE).end;

    let place = |time: Timestamp| {
        let ticks = time.ticks_of(TIME_BASE).saturating_sub(zero).clamp(0, end);
        Timestamp::new(trim.speed.played_ticks(ticks), TIME_BASE)
    };
    let trim = |chapter: Chapter| {
        let start = place(chapter.start);
        let stop = place(chapter.end);
        // Some files have marks that take no time.
        let is_mark_inside =
            (0..end).contains(&chapter.start.ticks_of(TIME_BASE).saturating_sub(zero));
        (start.ticks < stop.ticks || is_mark_inside).then(|| Chapter {
            start,
            end: Timestamp::new(stop.ticks.max(start.ticks), TIME_BASE),
            ..chapter
        })
    };
    reader.chapters().into_iter().filter_map(trim).collect()
}
