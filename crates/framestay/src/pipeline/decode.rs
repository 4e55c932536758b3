//! The stage that turns packets into frames, each with its format and its time in the output.

use super::crew::Worker;
use super::damage::Damage;
use crate::input::{Interpreter, Placed, Primed, Timing, Trim, VideoInput};
use crate::setup::{Input, Processing};
use crate::{Error, Result};
use crossbeam_channel::{Receiver, Sender};
use framestay_av::{self as av, Packet};
use framestay_core::color::HdrMetadata;
use framestay_core::fields::FieldOrder;
use framestay_core::pixel::PictureFormat;
use framestay_core::time::Timestamp;
use framestay_interop::{Frame, FrameInfo};
use std::ops::ControlFlow;
use std::path::PathBuf;

/// Errors in a row, with no packet in between, after which a decoder is taken to be stuck.
const ERRORS_IN_A_ROW: usize = 64;

const VIDEO_FAULT: &str = "the video is damaged";
const VIDEO_OUTCOME: &str = "what cannot be decoded is patched or left out";

pub struct Decode {
    path: PathBuf,
    video: VideoInput,
    primed: Primed,
    interpreter: Interpreter,
    /// The first frame's format, for a job whose frames go to the encoder as they are.
    preserved: Option<PictureFormat>,
    unflagged_fields: Option<FieldOrder>,
    /// Whether interlaced frames would go out as progressive, and nobody has been told.
    loses_fields: bool,
    trim: Trim<av::Frame>,
    timing: Timing,
    /// The stream's, not each frame's: most files repeat it only on keyframes.
    hdr: HdrMetadata,
    last_time: Timestamp,
    damage: Damage,
}

impl Decode {
    pub fn new(input: &Input, primed: Primed, processing: &Processing) -> Self {
        let (stream, source) = (&input.video.stream, &input.video.source);
        Self {
            path: input.reader.path().to_owned(),
            video: input.video.clone(),
            primed,
            interpreter: Interpreter::new(stream, Some(source.format.size)),
            preserved: processing.preserve.then_some(source.format),
            unflagged_fields: stream.unflagged_fields(),
            loses_fields: source.fields.is_none() && processing.loses_fields(),
            trim: Trim::new(input.cut, input.margin, stream.tick),
            timing: Timing::of(stream),
            hdr: source.hdr,
            last_time: Timestamp::new(-1, stream.tick),
            damage: Damage::new(input),
        }
    }

    /// How many packets the decoder had while it was being opened.
    pub fn packets_had(&self) -> usize {
        self.primed.packets
    }

    pub fn run(
        mut self,
        worker: &Worker,
        packets: &Receiver<Packet>,
        output: &Sender<Frame>,
    ) -> Result<()> {
        let mut packets = worker.each(packets);
        while self.drain(worker, output)?.is_continue() {
            if self.primed.drained {
                let last = self.trim.finish();
                return self.pass_on(worker, last, output).map(drop);
            }

            let packet = packets.next();
            self.primed.drained = packet.is_none();
            let sent = worker.work(|| self.primed.decoder.send(packet.as_ref()));
            sent.or_else(|error| self.tolerate(worker, &error))?;
        }
        Ok(())
    }

    /// Passes on every frame that is ready, and says whether more are wanted.
    fn drain(&mut self, worker: &Worker, output: &Sender<Frame>) -> Result<ControlFlow<()>> {
        let mut errors = 0;
        while errors < ERRORS_IN_A_ROW && !worker.must_stop() {
            let next = self.primed.first.take().map_or_else(
                || worker.work(|| self.primed.decoder.receive()),
                |first| Ok(Some(first)),
            );
            match next {
                Ok(None) => return Ok(ControlFlow::Continue(())),
                Ok(Some(frame)) => {
                    let (time, duration) =
                        (frame.time(), frame.duration().unwrap_or(self.timing.usual_duration()));
                    let kept = self.trim.push(frame, time, duration);
                    if self.pass_on(worker, kept, output)?.is_break() || self.trim.has_ended() {
                        return Ok(ControlFlow::Break(()));
                    }
                }
                Err(error) => {
                    self.tolerate(worker, &error)?;
                    errors += 1;
                }
            }
        }
        if worker.must_stop() {
            Ok(ControlFlow::Break(()))
        } else {
            Err(Error::input(&self.path, "its decoder is stuck"))
        }
    }

    fn pass_on(
        &mut self,
        worker: &Worker,
        frames: impl IntoIterator<Item = Placed<av::Frame>>,
        output: &Sender<Frame>,
    ) -> Result<ControlFlow<()>> {
        for Placed { frame, time, duration } in frames {
            let interpreted = match self.preserved {
                Some(format) => Ok((frame, format)),
                None => worker.work(|| self.interpreter.interpret(frame)),
            };
            let (frame, format) = interpreted.map_err(|cause| Error::input(&self.path, cause))?;
            let [time, duration] =
                [time, duration].map(|ticks| Timestamp::new(ticks, self.timing.tick));
            self.last_time = time;
            if frame.is_damaged() {
                self.damage.found(worker, VIDEO_FAULT, time, VIDEO_OUTCOME)?;
            }

            let (shown, fields) = (frame.shown(), frame.fields().or(self.unflagged_fields));
            if fields.is_some() && std::mem::take(&mut self.loses_fields) {
                let seconds = time.to_duration().as_secs_f64();
                worker.warn(format!("the video turns interlaced at {seconds:.2} s but the output stays progressive, so motion will show combing"));
            }
            let pixel_aspect = self.video.pixel_aspect(&frame);
            let info =
                FrameInfo { format, shown, pixel_aspect, fields, time, duration, hdr: self.hdr };
            if output.send(Frame { info, memory: frame.into() }).is_err() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Goes on past damaged data, with one warning, and fails on anything else.
    fn tolerate(&mut self, worker: &Worker, error: &av::Error) -> Result<()> {
        let seconds = self.last_time.to_duration().as_secs_f64();
        if !error.is_damage() {
            return Err(Error::failed(format_args!(
                "{} failed near {seconds:.2} s: {error}",
                self.path.display()
            )));
        }
        self.damage.found(worker, VIDEO_FAULT, self.last_time, VIDEO_OUTCOME)
    }
}
