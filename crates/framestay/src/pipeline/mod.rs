//! Running a job: a thread for each stage, joined by short queues.
//!
//! ```text
//! demux -> decode -> bridge in -> filter -> bridge out -> encode -> mux
//!      \-> sound and subtitles -------------------------------------^
//! ```
//!
//! A full queue holds back the stages before it, so memory does not grow with the file. A stage
//! ends when its input does. Muxing and the callbacks run on the caller's thread.

mod crew;
mod damage;
mod decode;
mod demux;
mod encode;
mod filter;
mod mux;
mod side_tracks;

pub use filter::take_passed;

use crate::setup::{OpenFilters, Parts};
use crate::{CancelToken, Error, Fallback, PixelBytes, Progress, Result, Stage};
use crew::{Crew, Post};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use filter::{Director, Showing};
use framestay_av::{Packet, Track};
use framestay_core::plan::Filters;
use framestay_core::traffic::Traffic;
use framestay_interop::{Accepts, Crossing, Frame};
use mux::Muxer;
use std::collections::VecDeque;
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

impl Default for Observer<'_> {
    fn default() -> Self {
        Self { cancel: CancelToken::new(), progress: Box::new(|_| ()), warning: Box::new(|_| ()) }
    }
}

/// Where a job's pictures go.
pub enum Outlet<'a> {
    /// Through its encoder to `path`, which errors call by `name`.
    File {
        path: &'a Path,
        name: &'a Path,
    },
    Discard,
    /// Those that are on screen at these times of the output, in system memory, to a function.
    Pictures(VecDeque<Duration>, Box<dyn FnMut(Frame) -> Result<()> + Send>),
}

/// What happened while a job ran.
pub struct Outcome {
    pub frames: u64,
    pub pixel_bytes: PixelBytes,
    pub fallbacks: Vec<Fallback>,
    pub warnings: Vec<String>,
    pub bottleneck: Stage,
}

/// Runs the job. If it has no frame, a file is left unfinished.
pub fn run(parts: Parts, outlet: Outlet, observer: &mut Observer) -> Result<Outcome> {
    let mut muxer = match outlet {
        Outlet::File { path, name } => Some(Muxer::start(path, name, &parts)?),
        _ => None,
    };
    let (mut crew, traffic, length) =
        (Crew::new(&parts.job), Traffic::default(), parts.input.length);

    let packets = start_stages(&mut crew, parts, outlet, muxer.as_ref(), &traffic)?;
    supervise(&crew, packets, muxer.as_mut(), length, observer)?;
    let shared = crew.finish()?;

    let (frames, _) = shared.position();
    muxer.filter(|_| frames > 0).map(Muxer::finish).transpose()?;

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
    outlet: Outlet,
    muxer: Option<&Muxer>,
    traffic: &Traffic,
) -> Result<Receiver<(Track, Packet)>> {
    let Parts { input, route, processing, decoder, filters, encoder, contents, job, .. } = parts;
    let crossing = |accepts| Crossing::new(accepts, route.bridge, traffic, &job);
    let (to_mux, coded) = bounded(PACKET_QUEUE);

    let sound = side_tracks::SideTracks::new(
        contents.tracks,
        muxer.map_or(&[], |muxer| &muxer.others),
        &input,
    );
    let (preserve, tick) = (processing.preserve, input.timing().tick);
    let showing = match &outlet {
        Outlet::Pictures(moments, _) => Showing::At(moments.clone()),
        _ => Showing::Between(input.cut.range(tick)),
    };
    let decode = decode::Decode::new(&input, decoder.primed, &processing);
    let director = move || Director::new(processing, tick, showing);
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
                filter::on_gpu(*filters, director(), worker, &frames, &output)
            })?
        }
        OpenFilters::Host => {
            let frames = if route.filters == Filters::Cpu {
                bridge(crew, Post::BridgeIn, decoded, crossing(Accepts::System), FRAME_QUEUE)?
            } else {
                decoded
            };
            let filter =
                filter::OnHost::new(route.filters, preserve, crossing(Accepts::System), &job);
            crew.stage(Post::Filter, FRAME_QUEUE, move |worker, output| {
                filter.run(director(), worker, &frames, &output)
            })?
        }
    };

    let mut bridge_out =
        |frames, accepts| bridge(crew, Post::BridgeOut, frames, crossing(accepts), ENCODER_QUEUE);
    match (encoder.zip(muxer), outlet) {
        (Some((open, muxer)), _) => {
            let (frames, track) = (
                if preserve { filtered } else { bridge_out(filtered, open.accepts)? },
                muxer.video,
            );
            crew.spawn(Post::Encode, move |worker| {
                encode::run(open.encoder, track, worker, &frames, &to_mux)
            })?;
        }
        (None, Outlet::Pictures(_, take)) => {
            let frames = bridge_out(filtered, Accepts::System)?;
            crew.spawn(Post::Encode, move |worker| {
                encode::hand_over(take, worker, &frames, to_mux)
            })?;
        }
        (None, _) => {
            crew.spawn(Post::BridgeOut, move |worker| {
                encode::hand_over(|_| Ok(()), worker, &filtered, to_mux)
            })?;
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
