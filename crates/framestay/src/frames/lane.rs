//! One pipeline of a reader, which goes to wherever frames are wanted and stays there for the next.

use super::ReaderInput;
use super::decode_plan::OVERRUN;
use super::packer::Packer;
use crate::{CancelToken, Result};
use framestay_core::plan::Route;
use framestay_core::time::Timestamp;
use framestay_engine::demux::Span;
use framestay_engine::filter::Selection;
use framestay_engine::pipeline::{Builder, Pipeline};
use framestay_engine::runtime::{Fault, StageId, Warning};
use framestay_engine::sink::PullSink;
use framestay_engine::source::{FileSource, FrameIndex, FrameRequests, Skipping};
use framestay_interop::Frame;
use framestay_interop::tensor::{Cuda, Part};

/// The pipeline's way through the file since its last seek.
struct Run {
    requests: FrameRequests,
    /// The last picture that has come.
    picture: Option<Frame>,
    /// The last frame that it has given.
    reached: Option<usize>,
}

/// What a lane is to make next.
#[derive(Clone, Copy)]
pub struct DecodeRun<'a> {
    /// The numbers of the frames, which do not fall.
    pub frames: &'a [usize],
    /// Whether it goes on to the frames after them, in case those are wanted next.
    pub reads_ahead: bool,
    pub frame_index: &'a FrameIndex,
    pub cancel: &'a CancelToken,
}

pub struct Lane {
    run: Option<Run>,
    pub pipeline: Pipeline<FileSource, PullSink<Packer>>,
    /// The last frame that can be decoded, if the video has ended before its frame index.
    last_frame: usize,
    /// Whether a frame has failed to come. Its neighbours may then have to stand in, so none is skipped.
    has_met_a_gap: bool,
}

impl Lane {
    /// Opens the best route to tensors in `cuda`'s memory, or in the system's.
    pub fn open(
        file: &ReaderInput,
        builder: Builder,
        cuda: Option<Cuda>,
        source: FileSource,
    ) -> Result<Self> {
        let source = source.for_activity("reading");
        let packer = Packer::new(file.packing, cuda, &builder.resources.stats.traffic)?;
        let pipeline = builder.open(source, vec![PullSink::new(packer)])?;
        Ok(Self { run: None, pipeline, last_frame: usize::MAX, has_met_a_gap: false })
    }

    /// Ends the lane, and gives its source, whose decoder stays open for another.
    pub fn into_source(self) -> FileSource {
        self.pipeline.into_source()
    }

    pub fn route(&self) -> &Route {
        &self.pipeline.plan(0).route
    }

    /// The frames that it must decode before `frame`, if it is on its way there. Otherwise it must seek.
    pub fn distance_to(&self, frame: usize, frame_index: &FrameIndex) -> Option<usize> {
        let reached = self.run.as_ref()?.reached?;
        let distance = frame.checked_sub(reached)?;
        (frame_index.decoded_from(frame) <= reached + OVERRUN).then_some(distance)
    }

    pub fn is_under_way(&self) -> bool {
        self.run.is_some()
    }

    /// Makes the run's frames in turn. Each goes into the part that `claim` gives for its place in the run,
    /// which is then handed to `deliver`.
    pub fn run(
        &mut self,
        decode_run: DecodeRun,
        claim: impl Fn(usize) -> Result<Part>,
        deliver: impl Fn(usize, Part),
    ) -> Result<()> {
        let is_on_its_way =
            self.distance_to(decode_run.frames[0], decode_run.frame_index).is_some();
        match &self.run {
            Some(run) if is_on_its_way => {
                run.requests.set(self.times(decode_run), decode_run.reads_ahead)
            }
            _ => self.run = None,
        }

        let outcome = (0..decode_run.frames.len()).try_for_each(|place| {
            let rest = DecodeRun { frames: &decode_run.frames[place..], ..decode_run };
            self.make(rest, || claim(place)).map(|part| deliver(place, part))
        });
        if outcome.is_err() || !decode_run.reads_ahead {
            self.run = None;
            self.pipeline.stop();
        }
        outcome
    }

    /// Makes the run's first frame, with as many seeks and routes as that takes.
    fn make(&mut self, decode_run: DecodeRun, claim: impl Fn() -> Result<Part>) -> Result<Part> {
        let DecodeRun { frames, frame_index, cancel, .. } = decode_run;
        let mut claimed = None;
        loop {
            let frame = frames[0].min(self.last_frame);
            let mut run = self.run.take().map_or_else(|| self.seek(decode_run), Ok)?;
            self.advance(&mut run, frame_index.time(frame), cancel)?;
            let has_come = run
                .picture
                .as_ref()
                .is_some_and(|picture| picture.info.time == frame_index.time(frame));
            if !has_come && self.pipeline.source.skipping.is_some() {
                self.has_met_a_gap = true;
                continue;
            }
            let Some(picture) = &run.picture else {
                self.last_frame = self.last_frame_before(frame, &run, frame_index)?;
                continue;
            };
            if picture.info.time != frame_index.time(frames[0]) {
                self.pipeline
                    .builder
                    .resources
                    .stats
                    .warn(Warning::MissingFrame { frame: frames[0] });
            }

            let mut part = claimed.take().map_or_else(&claim, Ok)?;
            let Err(error) = self.pipeline.sinks[0].consumer.pack(picture, &mut part) else {
                self.run = Some(Run { reached: Some(frame), ..run });
                return Ok(part);
            };
            claimed = Some(part);
            drop(run);
            self.pipeline.recover(Fault { place: StageId::BridgeOut.into(), error })?;
        }
    }

    /// Gives the run its first picture from `time` on, or none if the video ends before that.
    fn advance(&mut self, run: &mut Run, time: Timestamp, cancel: &CancelToken) -> Result<()> {
        while run.picture.as_ref().is_none_or(|picture| picture.info.time.ticks < time.ticks) {
            // Its slot may be the one that the next picture waits for.
            run.picture = None;
            let Some(next) = self.pipeline.next_frame(|| cancel.check())? else { break };
            run.picture = Some(next);
        }
        Ok(())
    }

    /// The last frame of a `run` that has ended before `frame`, as it does where the video's end is missing.
    fn last_frame_before(
        &self,
        frame: usize,
        run: &Run,
        frame_index: &FrameIndex,
    ) -> Result<usize> {
        let last = run.requests.latest().map(|time| frame_index.at(time.to_duration()));
        if let Some(last) = last
            && last < frame
        {
            return Ok(last);
        }
        let input = &self.pipeline.source.input;
        input.check_unchanged()?;
        Err(input.error(format_args!("frame {frame} cannot be decoded")))
    }

    fn times(&self, DecodeRun { frames, frame_index, .. }: DecodeRun) -> Vec<Timestamp> {
        frames.iter().map(|&frame| frame_index.time(frame.min(self.last_frame))).collect()
    }

    fn skipping(&self, frame_index: &FrameIndex, requests: &FrameRequests) -> Option<Skipping> {
        if self.has_met_a_gap {
            return None;
        }
        let skipping = frame_index.skipping(&self.pipeline.source.input, requests)?;
        Some(if self.route().decoder_gpu().is_some() { skipping } else { skipping.ending_early() })
    }

    fn seek(&mut self, decode_run: DecodeRun) -> Result<Run> {
        let input = &self.pipeline.source.input;
        input.check_unchanged()?;
        let time_base = input.video.stream.time_base;
        let times = self.times(decode_run);
        let mut span = Span { start: Some(times[0].on(time_base)), ..Span::default() };
        if !decode_run.reads_ahead {
            let last = times[times.len() - 1].ticks_of(time_base);
            span.end = Some(Timestamp::new(last.saturating_add(1), time_base));
        }

        let requests = FrameRequests::default();
        requests.set(times, decode_run.reads_ahead);
        let selection = Selection::Requested(requests.clone());
        self.pipeline.source.skipping = self.skipping(decode_run.frame_index, &requests);
        self.pipeline.seek(&decode_run.frame_index.seeker, span, selection, decode_run.cancel)?;
        Ok(Run { requests, picture: None, reached: None })
    }
}
