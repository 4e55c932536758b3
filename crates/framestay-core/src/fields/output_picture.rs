//! The order for one picture of the output. `F` is any handle of a source frame.

use super::FieldOrder;
use crate::dynamic_hdr::DynamicHdr;
use crate::time::Timestamp;

/// Frames of video that 3:2 pulldown makes of four frames of film.
pub const CYCLE: usize = 5;

/// An interlaced frame, with those of its neighbours that are like it.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldWindow<F> {
    /// The frame before.
    pub previous: Option<F>,
    /// The frame itself.
    pub current: F,
    /// The frame after.
    pub next: Option<F>,
    /// Which field of each comes first.
    pub order: FieldOrder,
    /// Whether its first field may belong with a neighbour's second, as in pulldown, rather than only with its own.
    pub may_pair_across: bool,
}

impl<F> FieldWindow<F> {
    /// The three frames. A missing neighbour is stood in for by the other one, or else by the frame itself.
    pub fn frames(&self) -> [&F; 3] {
        let previous = self.previous.as_ref();
        let next = self.next.as_ref();
        let [previous, next] = [previous.or(next), next.or(previous)];
        [previous.unwrap_or(&self.current), &self.current, next.unwrap_or(&self.current)]
    }

    /// Whether it has no neighbour, so that nothing is known of its motion.
    pub fn is_alone(&self) -> bool {
        self.previous.is_none() && self.next.is_none()
    }

    /// The first row of its first field, or of its `second`.
    pub fn first_row(&self, second: bool) -> usize {
        usize::from((self.order == FieldOrder::BottomFirst) != second)
    }

    fn map<'a, G>(&'a self, mut change: impl FnMut(&'a F) -> G) -> FieldWindow<G> {
        FieldWindow {
            previous: self.previous.as_ref().map(&mut change),
            current: change(&self.current),
            next: self.next.as_ref().map(&mut change),
            order: self.order,
            may_pair_across: self.may_pair_across,
        }
    }
}

/// What a picture is made of.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject<F> {
    /// A frame as it is.
    Whole(F),
    /// A frame's first field or its second, with the rows between filled in.
    Field {
        /// The frame.
        frames: FieldWindow<F>,
        /// Whether the picture is made of the frame's second field.
        second: bool,
    },
    /// A frame of film, woven from fields that match. A whole [`CYCLE`] has one of them twice, which
    /// is dropped; a shorter one has a single frame. Its places must be made in order, from 0.
    Film {
        /// The frames of the cycle.
        cycle: Vec<FieldWindow<F>>,
        /// The picture's place among the frames of the cycle that remain.
        place: usize,
    },
}

/// One picture of the output.
#[derive(Clone, Debug, PartialEq)]
pub struct OutputPicture<F> {
    /// The source frames that the picture is made of.
    pub subject: Subject<F>,
    /// When the picture is shown.
    pub time: Timestamp,
    /// For how long the picture is shown, in the same time base.
    pub duration: Timestamp,
    /// The dynamic metadata of the picture's [main frame](Self::main_frame).
    pub dynamic_hdr: DynamicHdr,
}

impl<F> OutputPicture<F> {
    /// A picture without dynamic metadata.
    pub fn new(subject: Subject<F>, time: Timestamp, duration: Timestamp) -> Self {
        Self { subject, time, duration, dynamic_hdr: DynamicHdr::default() }
    }

    /// The picture that is one frame as it is.
    pub fn whole(frame: F, time: Timestamp, duration: Timestamp) -> Self {
        Self::new(Subject::Whole(frame), time, duration)
    }

    /// A frame whose format all of its frames share.
    pub fn main_frame(&self) -> &F {
        match &self.subject {
            Subject::Whole(frame) => frame,
            Subject::Field { frames, .. } => &frames.current,
            Subject::Film { cycle, place } => &cycle[*place].current,
        }
    }

    /// The same output picture with other handles.
    pub fn map<'a, G>(&'a self, mut change: impl FnMut(&'a F) -> G) -> OutputPicture<G> {
        let subject = match &self.subject {
            Subject::Whole(frame) => Subject::Whole(change(frame)),
            Subject::Field { frames, second } => {
                Subject::Field { frames: frames.map(change), second: *second }
            }
            Subject::Film { cycle, place } => Subject::Film {
                cycle: cycle.iter().map(|frames| frames.map(&mut change)).collect(),
                place: *place,
            },
        };
        let dynamic_hdr = self.dynamic_hdr.clone();
        OutputPicture { subject, time: self.time, duration: self.duration, dynamic_hdr }
    }
}
