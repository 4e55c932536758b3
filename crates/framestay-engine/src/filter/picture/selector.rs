//! Which output pictures the decoded frames make, and which of those the output shows. The others lie around
//! those, and are only looked at.

use super::Live;
use crate::demux::Span;
use crate::filter::{Position, Processing, RunStart};
use crate::source::FrameRequests;
use framestay_core::fields::{Arrival, OutputPicture, Sequencer};
use framestay_core::render_params::RenderParams;
use framestay_core::time::Timestamp;
use framestay_interop::{Frame, FrameInfo};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The output pictures that the output has.
#[derive(Clone, Default)]
pub enum Selection {
    /// The pictures that begin in both the trimmed range and the span. None lasts beyond the former.
    #[default]
    All,
    /// The pictures that are on screen at these times, which rise. Each lasts until the next output picture.
    At(VecDeque<Duration>),
    /// The pictures that a screen still has use for. Each lasts until the next output picture.
    Live(Live),
    /// The pictures that a reader wants.
    Requested(FrameRequests),
}

/// Removes the moments that come before the end of a picture, and counts them.
pub fn take_passed(
    moments: &mut VecDeque<Duration>,
    time: Timestamp,
    duration: Timestamp,
) -> usize {
    let end = time.span(duration).end;
    moments.drain(..moments.partition_point(|&moment| moment < end)).count()
}

/// An output picture, and what is to become of it.
pub struct RenderTask {
    pub output_picture: OutputPicture<Arc<Frame>>,
    pub params: RenderParams,
    /// The parameters of its transparency, in a job that keeps it.
    pub alpha: Option<RenderParams>,
    /// The picture to make, unless the output picture is only looked at. One that is only there to be interpolated
    /// towards, or to steady later masks, has no duration.
    pub result: Option<FrameInfo>,
    /// The output's frames before it.
    pub frames_before: u64,
}

pub struct FrameSelector {
    processing: Processing,
    selection: Selection,
    span: Span,
    /// The place after the pictures that this run or an earlier one has chosen. Earlier frames are only preroll.
    position: Position,
    /// The time of the last output picture of this run, wanted or not.
    previous: Option<Timestamp>,
    /// Whether that picture is shown.
    follows_shown: bool,
    /// The time of the last frame of the output's part whose RPU marks a new scene.
    scene_start: Option<Duration>,
    /// A frame that several output pictures need goes back to its pool with the last of them.
    sequencer: Sequencer<Arc<Frame>>,
    /// The output picture that waits to learn how long it stays on screen.
    undecided: Option<OutputPicture<Arc<Frame>>>,
}

impl FrameSelector {
    pub fn new(processing: &Processing) -> Self {
        Self {
            processing: processing.clone(),
            selection: Selection::All,
            span: Span::default(),
            position: Position::default(),
            previous: None,
            follows_shown: false,
            scene_start: None,
            sequencer: Sequencer::new(processing.field_rule, processing.field_order),
            undecided: None,
        }
    }

    /// Forgets the frames of an earlier run.
    pub fn start(&mut self, run: &RunStart) {
        let RunStart { selection, span, position } = run.clone();
        *self = Self { selection, span, position, ..Self::new(&self.processing) };
    }

    /// Whether a frame is taken apart into fields, and so may be held.
    pub fn takes_apart(&self, frame: &FrameInfo) -> bool {
        self.processing.field_rule.applies_to(frame.fields)
    }

    pub fn push(&mut self, mut frame: Frame) -> Vec<RenderTask> {
        let FrameInfo { format, fields, time, duration, .. } = frame.info;
        let arrival = Arrival {
            format,
            fields,
            time: time.on(self.processing.time_base),
            duration: duration.on(self.processing.time_base),
        };
        self.follow_scenes(&mut frame, arrival.time);
        let output_pictures = self.sequencer.push(Arc::new(frame), arrival);
        output_pictures
            .into_iter()
            .filter_map(|output_picture| self.decide(output_picture))
            .collect()
    }

    /// Tells each frame when its scene began, so that the mark of a new scene outlives a frame that is dropped.
    fn follow_scenes(&mut self, frame: &mut Frame, time: Timestamp) {
        let metadata = &mut frame.dynamic_hdr;
        let starts_scene = metadata.rpu.as_ref().is_some_and(|rpu| rpu.starts_scene());
        if starts_scene && self.is_for_span(time) {
            self.scene_start = Some(time.to_duration());
        }
        metadata.scene_start = self.scene_start;
    }

    /// Whether the first output frame from `time` on lies in the span. Just before the span, that is so where the rate
    /// drops all the pictures between.
    fn is_for_span(&self, time: Timestamp) -> bool {
        let time_base = time.time_base;
        if !self.processing.trim.range(time_base).contains(&time.ticks) {
            return false;
        }
        let span = self.span.range(time_base);
        match self.processing.cfr {
            Some(cfr) if time.ticks < span.start => {
                let nothing = Timestamp::new(0, time_base);
                let start = Timestamp::new(span.start, time_base);
                cfr.frames_through(time, nothing) == cfr.frames_through(start, nothing)
            }
            _ => span.contains(&time.ticks),
        }
    }

    /// The tasks that are still owed when the frames end.
    pub fn finish(&mut self) -> Vec<RenderTask> {
        let output_pictures = self.sequencer.finish();
        let mut tasks: Vec<_> = output_pictures
            .into_iter()
            .filter_map(|output_picture| self.decide(output_picture))
            .collect();
        tasks.extend(self.undecided.take().map(|last| self.task(last, true)));
        tasks
    }

    fn decide(&mut self, output_picture: OutputPicture<Arc<Frame>>) -> Option<RenderTask> {
        if !self.processing.looks_ahead {
            return Some(self.task(output_picture, false));
        }
        let until = output_picture.time.ticks;
        let mut previous = self.undecided.replace(output_picture)?;
        previous.duration.ticks = until.saturating_sub(previous.time.ticks);
        Some(self.task(previous, false))
    }

    fn task(&mut self, mut output_picture: OutputPicture<Arc<Frame>>, is_last: bool) -> RenderTask {
        let time = output_picture.time;
        let mut duration = output_picture.duration;
        let mut steadies_masks = false;
        let is_wanted = match &mut self.selection {
            Selection::All => {
                let trim = self.processing.trim.range(time.time_base);
                duration.ticks = duration.ticks.min(trim.end.saturating_sub(time.ticks));
                let span = self.span.range(time.time_base);
                steadies_masks = self.processing.masks && time.ticks < trim.end.min(span.end);
                trim.contains(&time.ticks) && span.contains(&time.ticks)
            }
            Selection::At(moments) => take_passed(moments, time, duration) > 0,
            Selection::Live(live) => live.wants(time.span(duration), is_last, Instant::now()),
            Selection::Requested(requests) => requests.wants(self.previous, time),
        };
        self.previous = Some(time);

        let before = self.position;
        let after = before.after(time, duration, self.processing.cfr);
        let is_shown = is_wanted && after.frames > before.frames;
        if is_shown {
            self.position = after;
        } else {
            duration.ticks = 0;
        }
        let is_made =
            is_shown || steadies_masks || (self.follows_shown && self.processing.interpolates);
        self.follows_shown = is_shown;

        let source = output_picture.main_frame().info;
        output_picture.dynamic_hdr = self.processing.dynamic_hdr(output_picture.main_frame());
        RenderTask {
            params: self.processing.params(source.format, source.shown, source.pixel_aspect),
            alpha: self.processing.alpha_params(&source),
            result: is_made.then(|| self.processing.result(&source, time, duration)),
            frames_before: before.frames,
            output_picture,
        }
    }
}
