//! The stage that turns packets into frames, each with its format and its time in the output.

use super::boundary::CHECKED_FRAMES;
use super::decode_log::DecodeLog;
use super::decoder::PrimedDecoder;
use super::long_gaps::LongGaps;
use super::{Geometry, Input, Interpreter, Skipping, Wanted};
use crate::codec::{Decoded, PacketFeed};
use crate::demux::{Damage, EntryPoint, LEADING_FRAMES, Placed, Span, Timing, Trimmer};
use crate::runtime::{Error, Result, Shared, Warning, Worker};
use crossbeam_channel::{Receiver, Sender};
use framestay_av::{self as av, Packet};
use framestay_core::dynamic_hdr::DynamicHdr;
use framestay_core::outliers::OutlierFilter;
use framestay_core::pixel::PictureFormat;
use framestay_core::size::Size;
use framestay_core::time::{Fraction, Timestamp};
use framestay_interop::{Frame, FrameInfo, Memory};
use std::ops::ControlFlow;

const VIDEO_FAULT: &str = "the video is damaged";
const VIDEO_OUTCOME: &str = "what cannot be decoded is patched or left out";

/// Where one run's decoding begins, and what it is for.
pub struct DecodeStart {
    pub span: Span,
    /// The keyframe that the packets begin at, if they begin at one.
    pub entry: Option<EntryPoint>,
    /// Whether the run follows a seek. Then it has no neighbour to be checked against, as a segment has.
    pub is_seek: bool,
    pub skipping: Option<Skipping>,
    pub wanted: Wanted,
    pub log: Shared<DecodeLog>,
}

/// The demuxer's queue.
struct QueueFeed<'a> {
    worker: &'a Worker,
    packets: &'a Receiver<Packet>,
    skipping: Option<Skipping>,
    has_fed: bool,
}

impl PacketFeed for QueueFeed<'_> {
    fn next_packet(&mut self) -> Result<Option<Packet>> {
        self.has_fed = true;
        let mut packets = std::iter::from_fn(|| self.worker.receive(self.packets));
        let packet = match &mut self.skipping {
            Some(skipping) => skipping.next(packets),
            None => packets.next(),
        };
        if self.worker.must_stop() { Err(Error::cancelled()) } else { Ok(packet) }
    }

    fn step<T>(&self, call: impl FnOnce() -> T) -> Result<T> {
        self.worker.step(|| Ok(call()))
    }
}

pub struct Decode<'a> {
    input: &'a Input,
    start: &'a DecodeStart,
    worker: &'a Worker,
    output: &'a Sender<Frame>,
    interpreter: Interpreter,
    /// The geometry of the frames which gave the output its size, unless the user did.
    largest: Option<Geometry>,
    outliers: OutlierFilter<av::Frame>,
    long_gaps: Option<LongGaps>,
    trimmer: Trimmer<av::Frame>,
    timing: Timing,
    last_time: Timestamp,
    damage: Damage,
    /// Whether a packet has come from the demuxer. Until then it may not have passed on the audio that
    /// comes before a keyframe, which a run that started there would miss.
    is_fed: bool,
    /// How many more frames may come before the keyframe that this run starts from, until that has come.
    awaits_entry: Option<usize>,
    /// The frames that are still wanted from the span's end on.
    trailing: usize,
    /// After a seek, whether the last frame before the span is damaged. It may still be on screen at the span's start.
    is_held_frame_damaged: bool,
}

impl<'a> Decode<'a> {
    pub fn new(
        input: &'a Input,
        start: &'a DecodeStart,
        worker: &'a Worker,
        output: &'a Sender<Frame>,
    ) -> Self {
        let wanted = &start.wanted;
        let survey = &input.video.survey;
        let timing = Timing::of(&input.video.stream);
        let time_base = timing.time_base;
        let mut trimmer = Trimmer::new(input.trim, input.window, time_base);
        let mut trailing = input.window.look_ahead + 1;
        if start.is_seek {
            trimmer = trimmer.passing_over(start.span.start.map(|time| time.ticks_of(time_base)));
        } else {
            trailing = trailing.max(CHECKED_FRAMES);
        }

        Self {
            input,
            start,
            worker,
            output,
            interpreter: input.video.interpreter().keeping_alpha(wanted.keeps_alpha),
            largest: if wanted.keeps_size { survey.largest.or(survey.first) } else { None },
            outliers: OutlierFilter::new(time_base),
            long_gaps: wanted.limits_gaps.and_then(|written| long_gaps(input, written)),
            trimmer,
            timing,
            last_time: Timestamp::new(-1, time_base),
            damage: input.damage().within(start.span),
            is_fed: false,
            awaits_entry: start.entry.as_ref().map(|_| LEADING_FRAMES),
            trailing,
            is_held_frame_damaged: false,
        }
    }

    pub fn run(mut self, decoder: &mut PrimedDecoder, packets: &Receiver<Packet>) -> Result<()> {
        let skipping = self.start.skipping.clone();
        let mut feed = QueueFeed { worker: self.worker, packets, skipping, has_fed: false };
        while !self.worker.must_stop() {
            let decoded = match decoder.first.take() {
                Some(first) => Decoded::Frame(first),
                None => decoder.decode_loop.next(&mut feed)?,
            };
            self.is_fed = feed.has_fed;
            match decoded {
                Decoded::Frame(frame) => {
                    if self.take(frame)?.is_break() {
                        break;
                    }
                }
                Decoded::Damage(_) => self.tell_of_damage()?,
                Decoded::Failure(reason) => return Err(Error::failed(reason)),
                Decoded::End => return self.finish(),
            }
        }
        Ok(())
    }

    /// Takes a frame from the decoder, and says whether more are wanted.
    fn take(&mut self, frame: av::Frame) -> Result<ControlFlow<()>> {
        if let Some((allowed, entry)) = self.awaits_entry.zip(self.start.entry.as_ref()) {
            if entry.is(&frame) {
                self.awaits_entry = None;
                self.trimmer.timeline = entry.timeline.clone();
            } else if allowed == 0 {
                return self.miss().map(ControlFlow::Break);
            } else {
                self.awaits_entry = Some(allowed - 1);
                return Ok(ControlFlow::Continue(()));
            }
        }

        let time = frame.time();
        let mut wanted = Vec::new();
        for (frame, is_outlier) in self.outliers.push(frame, time) {
            wanted.extend(self.place(frame, is_outlier)?);
        }
        let flow = self.pass_on(wanted)?;
        Ok(if self.trimmer.has_ended() { ControlFlow::Break(()) } else { flow })
    }

    fn finish(mut self) -> Result<()> {
        if self.awaits_entry.is_some() {
            return self.miss();
        }
        let mut last = match self.outliers.finish() {
            Some(frame) => self.place(frame, false)?,
            None => Vec::new(),
        };
        last.extend(self.trimmer.finish());
        _ = self.pass_on(last)?;
        self.tell_of_held_frame()
    }

    /// The keyframe has not come. Where only an index vouched for it, the decoder is not at fault, and the run has
    /// no frames.
    fn miss(&self) -> Result<()> {
        if self.start.entry.as_ref().is_some_and(|entry| entry.is_proven) {
            return Err(Error::failed("it did not give the keyframe that it was started from"));
        }
        Ok(())
    }

    /// Puts a frame on the timeline, where its own time says unless that is stray. Returns the frames that are
    /// wanted now.
    fn place(&mut self, frame: av::Frame, is_outlier: bool) -> Result<Vec<Placed<av::Frame>>> {
        if self.trimmer.has_ended() {
            return Ok(Vec::new());
        }

        let time = if is_outlier { None } else { frame.time() };
        let mut wanted = Vec::new();
        if let Some((gaps, time)) = self.long_gaps.as_mut().zip(time) {
            let repeats = gaps.before(&frame, time).map_err(|cause| self.input.error(cause))?;
            for (frame, time, duration) in repeats {
                wanted.extend(self.trimmer.push(frame, Some(time), duration));
            }
        }

        if self.is_fed
            && !is_outlier
            && let Some(entry) = EntryPoint::at(&frame, &self.trimmer.timeline)
        {
            self.start.log.lock().note_entry(entry);
        }

        let duration = frame.duration().unwrap_or(self.timing.usual_duration());
        wanted.extend(self.trimmer.push(frame, time, duration));
        Ok(wanted)
    }

    fn pass_on(&mut self, frames: Vec<Placed<av::Frame>>) -> Result<ControlFlow<()>> {
        for placed in frames {
            let frame = self.describe(placed)?;
            if !self.worker.send(self.output, frame) || self.trailing == 0 {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Makes it a frame that the filters can read, and tells of what is wrong with it.
    fn describe(
        &mut self,
        Placed { mut frame, time, duration }: Placed<av::Frame>,
    ) -> Result<Frame> {
        let video = &self.input.video;
        let wanted = &self.start.wanted;
        let stats = self.worker.stats();
        let time = Timestamp::new(time, self.timing.time_base);
        let duration = Timestamp::new(duration, self.timing.time_base);
        self.last_time = time;
        if self.seek_time().is_some_and(|start| time.ticks <= start.ticks) {
            self.is_held_frame_damaged = false;
        }
        self.tell_of_held_frame()?;
        for observe in wanted.taps.iter().filter_map(|tap| tap.on_frame.as_ref()) {
            observe(&frame, time, stats);
        }

        let dynamic_hdr = std::mem::take(&mut frame.dynamic_hdr);
        self.tell_of_metadata(&dynamic_hdr, time);
        let alpha = wanted.keeps_alpha.then(|| frame.alpha()).transpose();
        let alpha = alpha.map_err(|cause| self.input.error(cause))?;
        let (frame, format) = if wanted.preserves {
            (frame, video.source.format)
        } else {
            let interpreted = self.worker.step(|| Ok(self.interpreter.interpret(frame)))?;
            interpreted.map_err(|cause| self.input.error(cause))?
        };
        if frame.is_damaged() {
            self.note_damage(time)?;
        }

        let fields = video.fields(&frame);
        if fields.is_some() && video.source.fields.is_none() && wanted.loses_fields {
            stats.warn(Warning::TurnsInterlaced { at: time.to_duration().as_secs_f64() });
        }
        self.check_size(&frame, format);
        let info = FrameInfo {
            format,
            shown: frame.shown(),
            pixel_aspect: video.pixel_aspect(&frame, format),
            fields,
            time,
            duration,
            // Most files repeat it only on keyframes.
            hdr: video.source.hdr,
        };
        self.log(&frame, &info);
        Ok(Frame { info, memory: frame.into(), alpha: alpha.map(Memory::System), dynamic_hdr })
    }

    /// Damaged metadata spoils no picture, so it does not end even a strict job.
    fn tell_of_metadata(&self, metadata: &DynamicHdr, time: Timestamp) {
        const LOST: &str = "each such frame goes without it";
        const BORROWED: &str =
            "each such frame goes without it, and takes its colours from a neighbour's";

        let stats = self.worker.stats();
        if metadata.has_damaged_rpu {
            let outcome = if self.input.video.source.needs_reshaping { BORROWED } else { LOST };
            self.damage.warn(stats, "the Dolby Vision metadata is damaged", time, outcome);
        }
        if metadata.has_damaged_hdr10_plus {
            self.damage.warn(stats, "the HDR10+ metadata is damaged", time, LOST);
        }
    }

    /// Tells of a frame that is larger than all which the survey saw, in a pipe or between its places in a large file.
    fn check_size(&mut self, frame: &av::Frame, format: PictureFormat) {
        let video = &self.input.video;
        let shown = PictureFormat { size: frame.shown().size, ..format };
        let geometry = video.geometry(shown, video.stated_aspect(frame));
        if self.largest.take_if(|largest| geometry.is_larger_than(*largest)).is_some() {
            let size = geometry.shape().fit(None, Size::new(2, 2));
            let at = self.damage.seconds(self.last_time);
            self.worker.stats().warn(Warning::LargerPictures { size, at });
        }
    }

    /// Notes a frame that is given, and adds it to the boundary checks that it belongs to.
    fn log(&mut self, frame: &av::Frame, info: &FrameInfo) {
        let span = self.start.span;
        let has_passed = |end: Option<Timestamp>| {
            end.is_some_and(|end| end.ticks_of(info.time.time_base) <= info.time.ticks)
        };
        self.trailing -= usize::from(has_passed(span.end));

        let mut log = self.start.log.lock();
        log.has_given_a_frame |= info.time.ticks < self.trimmer.timeline.end();
        if self.start.is_seek {
            return;
        }
        if has_passed(span.start) {
            log.boundary_checks.opening.note(frame, info);
        }
        if has_passed(span.end) {
            log.boundary_checks.closing.note(frame, info);
        }
    }

    /// Damage is warned of once. An earlier run has told of any before this one's keyframe, and the frames that are
    /// shown before that may refer to some that this run never had.
    fn tell_of_damage(&mut self) -> Result<()> {
        let entry_time = self.start.entry.as_ref().map(EntryPoint::time);
        if self.awaits_entry.is_some() || entry_time >= Some(self.last_time.ticks) {
            return Ok(());
        }
        self.note_damage(self.last_time)
    }

    /// The start of the span, in a run that follows a seek.
    fn seek_time(&self) -> Option<Timestamp> {
        let start = self.start.span.start?;
        self.start.is_seek.then(|| start.on(self.timing.time_base))
    }

    fn note_damage(&mut self, time: Timestamp) -> Result<()> {
        self.is_held_frame_damaged = self.seek_time().is_some_and(|start| time.ticks < start.ticks);
        self.damage.found(self.worker, VIDEO_FAULT, time, VIDEO_OUTCOME)
    }

    fn tell_of_held_frame(&mut self) -> Result<()> {
        match self.seek_time() {
            Some(start) if self.is_held_frame_damaged => self.note_damage(start),
            _ => Ok(()),
        }
    }
}

/// The filler holds a frame, which a decoder's surfaces are too few to spare for a video that has no room for a gap.
fn long_gaps(input: &Input, written: Fraction) -> Option<LongGaps> {
    let time_base = input.video.stream.time_base;
    let gaps = LongGaps::new(time_base, written);
    let length = input.length?.saturating_add(input.trim.start());
    gaps.can_be_in(Timestamp::from(length).ticks_of(time_base)).then_some(gaps)
}
