//! The host's part: it takes each frame through a backend's stages, and has its slice written on another thread.
//!
//! A frame is imported, given its type once the frames around it have been compared, weighed once enough later
//! frames have added to its tree, coded, and written. Each stage needs what an earlier batch brought back. What
//! happens when depends only on counts of frames, so the same frames always give the same bytes.
//!
//! One picture leaves a GPU idle for much of its time. So a B picture waits for the batch after its references',
//! and a batch codes the pictures of several groups side by side, each group at another depth.

mod fade;
mod gop;
mod numbering;
mod queue;
mod rate;
mod size_model;

use crate::backend::{Backend, Batch, Coding, Needs};
use crate::picture::{Picture, SliceType};
use crate::{Decisions, Error, Format, Options, Result, Standard};
use framestay_core::settings::Effort;
use framestay_core::threads::Threads;
use gop::GopPlanner;
use queue::{Queue, Window};
use rate::{Attempt, Outlook, RateControl, Verdict};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

/// A frame's time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    /// When the frame is shown, on any clock. Its packet has the same.
    pub pts: i64,
    /// How long it is shown.
    pub seconds: f64,
    /// Whether it must be a keyframe.
    pub is_keyframe: bool,
}

/// A coded frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Packet {
    /// The frame's slice, with a start code. The parameter sets are in [`Encoder::headers`].
    pub data: Vec<u8>,
    /// The `pts` that the frame was sent with.
    pub pts: i64,
    /// Whether a decoder can start here.
    pub is_keyframe: bool,
    /// Whether it is too large for the cap, even at the coarsest quantiser.
    pub breaks_cap: bool,
    /// The planes as a decoder will have them, if the backend gives those.
    pub decoded: Option<Vec<u16>>,
}

/// A picture that has its QP, and has not come out.
struct UnderWay {
    attempt: Attempt,
    progress: Progress,
}

enum Progress {
    /// The picture has not been submitted.
    Waiting,
    Coding(Seat),
    Writing(Writing),
}

/// A picture's place among the codings of a batch.
#[derive(Clone, Copy, PartialEq)]
struct Seat {
    batch: u64,
    place: usize,
}

struct Writing {
    batch: u64,
    decoded: Option<Vec<u16>>,
    /// `None` if the writer panicked.
    slice: mpsc::Receiver<Option<Vec<u8>>>,
}

/// An encoder, of its backend's standard.
pub struct Encoder<B: Backend> {
    backend: B,
    threads: Threads,
    format: Format,
    options: Options,
    /// How many frames are imported at once.
    batch: usize,
    /// How long a frame is shown that does not say.
    usual_seconds: f64,
    headers: Vec<u8>,
    gop: GopPlanner,
    rate: RateControl,
    has_ended: bool,

    /// The frames that wait for their batch to be full.
    arrived: Vec<B::Input>,
    /// The times of the frames that have no type, and how many of those the planner has been shown.
    timings: VecDeque<Timing>,
    shown: usize,
    queue: Queue,
    /// The pictures that have left the queue, in the order of coding.
    under_way: VecDeque<UnderWay>,
    /// The rate factors that the next group must lie within, after a picture of it has failed.
    retry_factors: Option<[f64; 2]>,
    /// The batches that have been collected, and the windows of those after them.
    collected: u64,
    in_flight: VecDeque<Window>,
}

impl<B: Backend> Encoder<B> {
    /// An encoder whose `backend` has the same `format` and `options`. Slices are written on the `threads`.
    pub fn new(backend: B, format: &Format, options: &Options, threads: Threads) -> Self {
        Self {
            backend,
            threads,
            format: *format,
            options: *options,
            batch: B::Standard::batch(format),
            usual_seconds: format.frame_rate.inverse().value(),
            headers: B::Standard::parameter_sets(format, options),
            gop: GopPlanner::new::<B::Standard>(options),
            rate: RateControl::new::<B::Standard>(options, format.frame_rate.value()),
            has_ended: false,
            arrived: Vec::new(),
            timings: VecDeque::new(),
            shown: 0,
            queue: Queue::default(),
            under_way: VecDeque::new(),
            retry_factors: None,
            collected: 0,
            in_flight: VecDeque::new(),
        }
    }

    /// The parameter sets, with start codes. They depend only on the format and the options.
    pub fn headers(&self) -> &[u8] {
        &self.headers
    }

    /// The backend that it was given.
    pub fn backend(&self) -> &B {
        &self.backend
    }

    /// Takes the next frame, once [`receive`](Self::receive) has run dry. It waits for nothing.
    pub fn send(&mut self, frame: B::Input, timing: Timing) -> Result<()> {
        self.arrived.push(frame);
        let seconds = if timing.seconds > 0.0 { timing.seconds } else { self.usual_seconds };
        self.timings.push_back(Timing { seconds, ..timing });
        if self.arrived.len() < self.batch { Ok(()) } else { self.submit() }
    }

    /// Says that no frame follows, so that [`receive`](Self::receive) gives all packets.
    pub fn finish(&mut self) {
        self.has_ended = true;
    }

    /// The next packet in the order of decoding, or `None` until more is sent.
    pub fn receive(&mut self) -> Result<Option<Packet>> {
        loop {
            // The GPU has one batch to work on, and the other threads the slices of another.
            let slack = u64::from(!self.is_careful());
            let has_work = self.queue.ready() > self.most_taken() + self.batch
                || (self.has_ended && self.has_work());
            let is_draining = self.has_ended && !has_work;
            let is_due = |writing: &Writing| {
                writing.batch + slack < self.collected || (is_draining && self.in_flight.is_empty())
            };

            if self.first_writing().is_some_and(is_due) {
                if let Some(packet) = self.finish_writing()? {
                    return Ok(Some(packet));
                }
            } else if self.in_flight.len() as u64 > slack
                || (is_draining && !self.in_flight.is_empty())
            {
                self.collect()?;
            } else if has_work {
                self.submit()?;
            } else {
                return Ok(None);
            }
        }
    }

    /// The most pictures that are taken from the queue for one batch. It is enough to catch up.
    fn most_taken(&self) -> usize {
        self.batch + self.batch / 2
    }

    /// Whether each group's size is to be known before the next is coded.
    fn is_careful(&self) -> bool {
        let is_unsure =
            self.has_ended || !self.rate.is_experienced() || self.retry_factors.is_some();
        self.rate.uses_sizes() && self.queue.has_begun() && is_unsure
    }

    fn first_writing(&self) -> Option<&Writing> {
        match &self.under_way.front()?.progress {
            Progress::Writing(writing) => Some(writing),
            _ => None,
        }
    }

    /// Whether the planner has been shown the last frame.
    fn has_shown_all(&self) -> bool {
        self.has_ended && self.shown == self.timings.len()
    }

    /// Whether the last frame has its type.
    fn has_planned_all(&self) -> bool {
        self.has_ended && self.timings.is_empty()
    }

    /// Whether a batch would have anything in it, after the end.
    fn has_work(&self) -> bool {
        let can_plan =
            self.has_shown_all() && !(self.timings.is_empty() && self.queue.is_settled());
        let can_code = self.queue.ready() > 0
            || self.under_way.iter().any(|one| matches!(one.progress, Progress::Waiting));
        !self.arrived.is_empty() || can_plan || can_code
    }

    fn submit(&mut self) -> Result<()> {
        self.take_ready();
        let codings = self.next_codings();
        let estimates = self.plan();
        let lookahead = if self.has_shown_all() { 0 } else { lookahead(self.options.effort) };
        let (window, pictures) = self.queue.next_window(lookahead);

        let imports = std::mem::take(&mut self.arrived);
        self.backend.submit(Batch {
            imports,
            codings,
            estimates,
            window: pictures,
            settled: window.settled,
        })?;
        self.in_flight.push_back(window);
        Ok(())
    }

    /// Gives types to all frames that can have them.
    fn plan(&mut self) -> Vec<Picture> {
        let mut pictures = Vec::new();
        while let Some(group) = self.gop.plan(self.has_shown_all()) {
            let first = self.queue.planned();
            let timings: Vec<_> = self.timings.drain(..group.len()).collect();
            self.shown -= group.len();
            for planned in group {
                let timing = timings[(planned.picture.frame - first) as usize];
                pictures.push(planned.picture);
                self.queue.push(planned, timing);
            }
        }
        pictures
    }

    /// Gives the next pictures their QPs.
    fn take_ready(&mut self) {
        let count = if self.is_careful() {
            self.queue.first_group()
        } else {
            self.queue.ready().min(self.most_taken())
        };
        if count == 0 {
            return;
        }
        let factor =
            self.rate.factor(&outlook(&self.under_way, &self.queue, self.has_planned_all()), count);
        let factor = self.retry_factors.map_or(factor, |[least, most]| factor.clamp(least, most));
        for weighed in self.queue.take(count) {
            let earlier = self.under_way.iter().map(|one| &one.attempt);
            let attempt = self.rate.attempt(weighed, factor, earlier);
            self.under_way.push_back(UnderWay { attempt, progress: Progress::Waiting });
        }
    }

    /// Under a cap no picture waits, since all that are under way may have to be coded again.
    fn next_codings(&mut self) -> Vec<Coding> {
        let batch = self.collected + self.in_flight.len() as u64;
        let can_wait = !self.is_careful() && self.options.cap.is_none();
        let mut codings = Vec::new();
        let mut unfinished = Vec::new();
        for UnderWay { attempt, progress } in &mut self.under_way {
            if !matches!(progress, Progress::Waiting) {
                continue;
            }
            let picture = attempt.weighed.picture();
            let is_early =
                picture.references.iter().flatten().any(|frame| unfinished.contains(frame));
            unfinished.push(picture.frame);
            if !(can_wait && is_early && picture.slice_type() == SliceType::B) {
                *progress = Progress::Coding(Seat { batch, place: codings.len() });
                let intra_rounds = B::Standard::intra_rounds(
                    self.options.effort,
                    picture.slice_type(),
                    B::Standard::grid(&self.format),
                    attempt.weighed.totals,
                );
                codings.push(Coding { picture, qp: self.rate.qp(attempt), intra_rounds });
            }
        }
        codings
    }

    /// Waits for the oldest batch, and passes on what it brings.
    fn collect(&mut self) -> Result<()> {
        let outcome = self.backend.collect()?;
        for matches in &outcome.matches {
            self.gop.push(matches, self.timings[self.shown].is_keyframe);
            self.shown += 1;
        }
        if let Some(window) = self.in_flight.pop_front()
            && let Some(keyframe) = self.queue.note(window, outcome.totals)
        {
            self.gop.note_keyframe(keyframe);
        }

        // Pictures that have been put back are in no batch any more.
        let batch = self.collected;
        let mut decoded = outcome.decoded.into_iter();
        for (place, decisions) in outcome.decisions.into_iter().enumerate() {
            let decoded = decoded.next();
            let seat = Seat { batch, place };
            let is_this =
                |one: &&mut UnderWay| matches!(one.progress, Progress::Coding(its) if its == seat);
            if let Some(one) = self.under_way.iter_mut().find(is_this) {
                let slice = start_writing::<B::Standard>(
                    &self.threads,
                    self.format,
                    &one.attempt,
                    decisions,
                );
                one.progress = Progress::Writing(Writing { batch, decoded, slice });
            }
        }
        self.collected += 1;
        self.release();
        Ok(())
    }

    /// Lets go of the frames that no picture needs which may still be coded.
    fn release(&mut self) {
        let may_be_coded =
            |one: &&UnderWay| self.rate.uses_sizes() || matches!(one.progress, Progress::Waiting);
        let under_way =
            self.under_way.iter().filter(may_be_coded).map(|one| one.attempt.weighed.picture());
        let pictures = under_way.chain(self.queue.pictures()).collect();
        self.backend.release(&Needs { pictures, first_unplanned: self.queue.planned() });
    }

    /// Waits for the first slice. It gives no packet if it has to be coded again.
    fn finish_writing(&mut self) -> Result<Option<Packet>> {
        let Some(UnderWay { attempt, progress: Progress::Writing(writing) }) =
            self.under_way.pop_front()
        else {
            unreachable!("the first picture is being written");
        };
        let data = writing.slice.recv().ok().flatten().ok_or(Error::Garbled)?;

        let outlook = outlook(&self.under_way, &self.queue, self.has_planned_all());
        let verdict = self.rate.judge(&attempt, 8.0 * data.len() as f64, &outlook);
        if let Verdict::Again { factors } = verdict {
            for later in self.under_way.drain(..).rev() {
                self.queue.put_back(later.attempt.weighed);
            }
            self.queue.put_back(attempt.weighed);
            self.retry_factors = Some(factors);
            return Ok(None);
        }

        self.retry_factors = None;
        Ok(Some(Packet {
            data,
            pts: attempt.weighed.timing.pts,
            is_keyframe: attempt.weighed.picture().slice_type() == SliceType::I,
            breaks_cap: verdict == Verdict::BreaksCap,
            decoded: writing.decoded,
        }))
    }
}

/// How many later pictures add to a picture's tree.
fn lookahead(effort: Effort) -> usize {
    match effort {
        Effort::Fast => 24,
        _ => 40,
    }
}

fn outlook<'a>(
    under_way: &'a VecDeque<UnderWay>,
    queue: &'a Queue,
    has_planned_all: bool,
) -> Outlook<'a> {
    let (waiting, are_all) = queue.measured();
    Outlook {
        attempts: under_way.iter().map(|one| &one.attempt).collect(),
        waiting,
        is_complete: has_planned_all && are_all,
    }
}

fn start_writing<S: Standard>(
    threads: &Threads,
    format: Format,
    attempt: &Attempt,
    decisions: Decisions<S::Unit>,
) -> mpsc::Receiver<Option<Vec<u8>>> {
    let (sender, slice) = mpsc::channel();
    let picture = attempt.weighed.picture();
    let numbering = attempt.weighed.numbering.clone();
    threads.spawn(move || {
        let write = || S::slice(&format, &picture, &numbering, &decisions);
        _ = sender.send(catch_unwind(AssertUnwindSafe(write)).ok());
    });
    slice
}
