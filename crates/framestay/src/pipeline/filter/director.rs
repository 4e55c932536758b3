//! Which shots the decoded frames make, and which of those the output shows. The others lie around the
//! cut, and are only looked at.

use super::{Live, Wishes};
use crate::pipeline::ledger::Position;
use crate::setup::Processing;
use framestay_core::fields::{Arrival, Sequencer, Shot};
use framestay_core::pace::Pace;
use framestay_core::time::{Fraction, Timestamp};
use framestay_core::treatment::Treatment;
use framestay_interop::{Frame, FrameInfo};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// A frame that several shots may need. It goes back to its pool with the last of them.
pub type Shared = Rc<RefCell<Frame>>;

/// The shots that the output has.
#[derive(Clone)]
pub enum Showing {
    /// Those that begin in both of these ranges of the output's ticks. None lasts beyond the cut.
    Between { cut: Range<i64>, span: Range<i64> },
    /// Those that are on screen at these times, which rise. Each lasts until the next shot.
    At(VecDeque<Duration>),
    /// Those that a screen still has use for. Each lasts until the next shot.
    Live(Live),
    /// Those that a reader wants.
    Wished(Wishes),
}

impl Showing {
    /// The time that a seek is for.
    pub fn first_time(&self) -> Option<Duration> {
        match self {
            Self::Live(live) => Some(live.range.start),
            Self::Wished(wishes) => wishes.first().map(Timestamp::to_duration),
            Self::Between { .. } | Self::At(_) => None,
        }
    }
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

/// A shot, and what is to become of it.
pub struct Order {
    pub shot: Shot<Shared>,
    pub treatment: Treatment,
    /// That of its transparency, in a job that keeps it.
    pub alpha: Option<Treatment>,
    /// The picture to make, unless the shot is only looked at.
    pub result: Option<FrameInfo>,
    /// The output's frames before it.
    pub frames_before: u64,
}

pub struct Director {
    processing: Processing,
    tick: Fraction,
    showing: Showing,
    pace: Option<Pace>,
    /// Past the pictures that have been ordered, by this leg or an earlier one.
    position: Position,
    sequencer: Sequencer<Shared>,
    /// The shot that waits to learn how long it stays on screen.
    undecided: Option<Shot<Shared>>,
}

impl Director {
    /// `tick` is the pictures' clock. Those before `position` are only looked at.
    pub fn new(
        processing: Processing,
        tick: Fraction,
        showing: Showing,
        pace: Option<Pace>,
        position: Position,
    ) -> Self {
        let sequencer = Sequencer::new(processing.field_rule, processing.field_order);
        Self { processing, tick, showing, pace, position, sequencer, undecided: None }
    }

    /// Whether a frame is taken apart into fields, and so may be held.
    pub fn takes_apart(&self, frame: &FrameInfo) -> bool {
        self.processing.field_rule.applies_to(frame.fields)
    }

    pub fn push(&mut self, frame: Frame) -> Vec<Order> {
        let FrameInfo { format, fields, time, duration, .. } = frame.info;
        let arrival =
            Arrival { format, fields, time: time.on(self.tick), duration: duration.on(self.tick) };
        let shots = self.sequencer.push(Rc::new(RefCell::new(frame)), arrival);
        shots.into_iter().filter_map(|shot| self.decide(shot)).collect()
    }

    /// The orders that are still owed when the frames end.
    pub fn finish(&mut self) -> Vec<Order> {
        let shots = self.sequencer.finish();
        let mut orders: Vec<_> = shots.into_iter().filter_map(|shot| self.decide(shot)).collect();
        orders.extend(self.undecided.take().map(|last| self.order(last, true)));
        orders
    }

    fn decide(&mut self, shot: Shot<Shared>) -> Option<Order> {
        if !self.processing.looks_ahead {
            return Some(self.order(shot, false));
        }
        let until = shot.time.ticks;
        let mut previous = self.undecided.replace(shot)?;
        previous.duration.ticks = until.saturating_sub(previous.time.ticks);
        Some(self.order(previous, false))
    }

    fn order(&mut self, shot: Shot<Shared>, is_last: bool) -> Order {
        let (time, mut duration) = (shot.time, shot.duration);
        let is_wanted = match &mut self.showing {
            Showing::Between { cut, span } => {
                duration.ticks = duration.ticks.min(cut.end.saturating_sub(time.ticks));
                cut.contains(&time.ticks) && span.contains(&time.ticks)
            }
            Showing::At(moments) => take_passed(moments, time, duration) > 0,
            Showing::Live(live) => live.wants(time.span(duration), is_last, Instant::now()),
            Showing::Wished(wishes) => wishes.grant(time),
        };

        let before = self.position;
        let after = before.after(time, duration, self.pace);
        let is_shown = is_wanted && after.frames > before.frames;
        if is_shown {
            self.position = after;
        }

        let source = shot.main_frame().borrow().info;
        Order {
            treatment: self.processing.treatment(source.format, source.shown, source.pixel_aspect),
            alpha: self.processing.alpha_treatment(&source),
            result: is_shown.then(|| self.processing.result(&source, time, duration)),
            frames_before: before.frames,
            shot,
        }
    }
}
