//! Running a job: a thread for each stage, joined by short queues.
//!
//! ```text
//! demux -> decode -> bridge in -> filter -> bridge out -> encode -> mux
//!      \-> sound ---------------------------------------------------^
//! ```
//!
//! A full queue holds back the stages before it, so memory does not grow with the file. A stage
//! ends when its input does. Muxing and the callbacks run on the caller's thread.

mod crew;
mod decode;
mod demux;
mod encode;
mod filter;
mod mux;
mod sound;

pub use filter::treatment;

use crate::setup::{OpenFilters, Parts};
use crate::{CancelToken, Error, ErrorKind, Fallback, PixelBytes, Progress, Result, Stage};
use crew::{Crew, Post};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use framestay_av::{Packet, Track};
use framestay_core::plan::Filters;
use framestay_core::traffic::Traffic;
use framestay_interop::{Accepts, Crossing, Frame};
use mux::Muxer;
use std::path::Path;
use std::time::{Duration, Instant};

/// Frames that wait between two stages.
const FRAME_QUEUE: usize = 2;
/// Frames that wait for the encoder. Software encoders take them in bursts.
const ENCODER_QUEUE: usize = 8;
/// Packets that wait between two stages.
const PACKET_QUEUE: usize = 16;

/// The most frames in one submission: the one that was waited for, and the queue behind it.
const BATCH: usize = 1 + FRAME_QUEUE;
/// Slots on each side of the kernels: a batch, a queue, and the one that is crossing the bridge.
pub const GPU_SLOTS: usize = BATCH + FRAME_QUEUE + 1;
/// The most of a decoder's frames that are out at once: two queues, and the three stages around them.
pub const DECODED_FRAMES_HELD: usize = 2 * FRAME_QUEUE + 3;
const _: () = assert!(FRAME_QUEUE + 2 + Crossing::FRAMES_HELD <= DECODED_FRAMES_HELD);

/// How often progress is reported and cancellation is noticed.
const HEARTBEAT: Duration = Duration::from_millis(100);

/// The caller's side of a job.
pub struct Observer<'a> {
    pub cancel: CancelToken,
    pub progress: Box<dyn FnMut(&Progress) + Send + 'a>,
    pub warning: Box<dyn FnMut(&str) + Send + 'a>,
}

/// What happened while a job ran.
pub struct Outcome {
    pub frames: u64,
    pub pixel_bytes: PixelBytes,
    pub fallbacks: Vec<Fallback>,
    pub warnings: Vec<String>,
    pub bottleneck: Stage,
}

/// Runs the job. `file` is the path to write to, and the name to call it by in errors.
pub fn run(parts: Parts, file: Option<(&Path, &Path)>, observer: &mut Observer) -> Result<Outcome> {
    let mut muxer = file.map(|(path, name)| Muxer::start(path, name, &parts)).transpose()?;
    let (input, length) = (parts.input.reader.path().to_owned(), parts.input.length);
    let (mut crew, traffic) = (Crew::new(&parts.job), Traffic::default());

    let packets = start_stages(&mut crew, parts, muxer.as_ref(), &traffic)?;
    supervise(&crew, packets, muxer.as_mut(), length, observer)?;
    let shared = crew.finish()?;

    let (frames, _) = shared.position();
    if frames == 0 {
        let message = format!("{} has no frame in the range that was asked for", input.display());
        return Err(Error::new(ErrorKind::Usage, message));
    }
    muxer.map(Muxer::finish).transpose()?;

    let (warnings, fallbacks) = shared.notes();
    Ok(Outcome {
        frames,
        pixel_bytes: traffic.totals(),
        fallbacks,
        warnings,
        bottleneck: shared.bottleneck(),
    })
}

/// Starts every stage but the muxer, and returns the queue that leads to it. It closes when all are done.
fn start_stages(
    crew: &mut Crew,
    parts: Parts,
    muxer: Option<&Muxer>,
    traffic: &Traffic,
) -> Result<Receiver<(Track, Packet)>> {
    let Parts { input, route, decoder, filters, encoder, sound, job, .. } = parts;
    let crossing = |accepts| Crossing::new(accepts, route.bridge, traffic, &job);
    let (to_mux, coded) = bounded(PACKET_QUEUE);

    let sound = sound::Sound::new(sound, muxer.map_or(&[], |muxer| &muxer.sound), input.cut);
    let decode = decode::Decode::new(&input, decoder.primed);
    let (orientation, target) = (input.video.source.orientation, route.target.format);
    let demux = demux::Demux::new(input, decode.packets_had(), sound.streams());

    let (to_sound, sound_packets) = bounded(PACKET_QUEUE);
    let packets = crew.stage(Post::Demux, PACKET_QUEUE, move |worker, to_decode| {
        demux.run(worker, &to_decode, &to_sound)
    })?;
    let sound_to_mux: Sender<_> = to_mux.clone();
    crew.spawn(Post::Sound, move |worker| sound.run(worker, &sound_packets, &sound_to_mux))?;
    let decoded = crew.stage(Post::Decode, FRAME_QUEUE, move |worker, output| {
        decode.run(worker, &packets, &output)
    })?;

    let filtered = match filters {
        OpenFilters::Gpu(filters, inputs) => {
            let frames =
                bridge(crew, Post::BridgeIn, decoded, crossing(Accepts::Gpu(inputs)), FRAME_QUEUE)?;
            crew.stage(Post::Filter, FRAME_QUEUE, move |worker, output| {
                filter::on_gpu(*filters, worker, &frames, &output)
            })?
        }
        OpenFilters::Host => {
            let planned = route.filters == Filters::Cpu;
            let frames = if planned {
                bridge(crew, Post::BridgeIn, decoded, crossing(Accepts::System), FRAME_QUEUE)?
            } else {
                decoded
            };
            let filter =
                filter::OnHost::new(orientation, target, planned, crossing(Accepts::System), &job);
            crew.stage(Post::Filter, FRAME_QUEUE, move |worker, output| {
                filter.run(worker, &frames, &output)
            })?
        }
    };

    match encoder.zip(muxer) {
        Some((open, muxer)) => {
            let (frames, track) = (
                bridge(crew, Post::BridgeOut, filtered, crossing(open.accepts), ENCODER_QUEUE)?,
                muxer.video,
            );
            crew.spawn(Post::Encode, move |worker| {
                encode::run(open.encoder, track, worker, &frames, &to_mux)
            })?;
        }
        None => {
            crew.spawn(Post::BridgeOut, move |worker| encode::discard(worker, &filtered, to_mux))?
        }
    }
    Ok(coded)
}

/// Starts a stage that carries frames through `crossing`.
fn bridge(
    crew: &mut Crew,
    post: Post,
    input: Receiver<Frame>,
    mut crossing: Crossing,
    queue: usize,
) -> Result<Receiver<Frame>> {
    crew.stage(post, queue, move |worker, output| {
        for mut frame in worker.each(&input) {
            filter::wait_for_kernels(worker, &mut frame)?;
            let frame = worker.work(|| crossing.carry(frame)).map_err(Error::failed)?;
            if output.send(frame).is_err() {
                break;
            }
        }
        Ok(())
    })
}

/// Writes packets and keeps the observer informed, until the stages are done or one has failed.
fn supervise(
    crew: &Crew,
    packets: Receiver<(Track, Packet)>,
    mut muxer: Option<&mut Muxer>,
    length: Option<Duration>,
    observer: &mut Observer,
) -> Result<()> {
    let (started, worker) = (Instant::now(), crew.worker(Post::Mux));
    let (mut next_beat, mut warned, mut done) = (started, 0, false);

    while !done {
        match (packets.recv_deadline(next_beat), &mut muxer) {
            (Ok((track, packet)), Some(muxer)) => worker.work(|| muxer.write(track, packet))?,
            (Err(RecvTimeoutError::Disconnected), _) => done = true,
            _ => {}
        }
        observer.cancel.check()?;
        crew.check()?;

        if done || Instant::now() >= next_beat {
            let ((frames, position), (warnings, _)) =
                (crew.shared().position(), crew.shared().notes());
            warnings[warned..].iter().for_each(|warning| (observer.warning)(warning));
            (observer.progress)(&Progress { frames, position, length, elapsed: started.elapsed() });
            (next_beat, warned) = (Instant::now() + HEARTBEAT, warnings.len());
        }
    }
    Ok(())
}
