//! Running a job: a thread for each stage, joined by short queues.
//!
//! ```text
//! demux -> decode -> bridge in -> filter -> bridge out -> encode -> mux
//!      \-> sound and subtitles -------------------------------------^
//! ```
//!
//! A full queue holds back the stages before it, so memory does not grow with the file. A stage
//! ends when its input does. Muxing and the callbacks run on the caller's thread.
//!
//! The stages from demux to bridge out are a [`leg`], which is replaced when one of them fails. The
//! others belong to a [`pass`] over the output, and outlast it. [`recovery`] decides what replaces what.

mod crew;
mod damage;
mod decode;
mod deliver;
mod demux;
mod encode;
mod filter;
mod integrity;
mod ledger;
mod leg;
mod mux;
mod pass;
mod recovery;
mod side_tracks;
mod tally;
mod watch;

pub use filter::take_passed;
pub use tally::Post;
pub use watch::Observer;

use crate::setup::Setup;
use crate::{Fallback, PixelBytes, Result, Route, Stage};
use framestay_av as av;
use framestay_interop::{Crossing, FrameInfo};
use pass::Pass;
use recovery::{Breakdown, Recovery};
use std::collections::VecDeque;
use std::path::Path;
use std::time::Duration;
use tally::Tally;
use watch::Watch;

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
/// The most of a decoder's frames that are out at once: two queues, the three stages around them, and
/// one whose time is in doubt.
pub const DECODED_FRAMES_HELD: usize = 2 * FRAME_QUEUE + 4;
const _: () = assert!(FRAME_QUEUE + 3 + Crossing::FRAMES_HELD <= DECODED_FRAMES_HELD);

/// A file to write at `path`, which errors call by `name`.
#[derive(Clone, Copy)]
pub struct OutputFile<'a> {
    pub path: &'a Path,
    pub name: &'a Path,
}

/// A function that is given pictures in system memory.
pub type Taker = Box<dyn FnMut(&FrameInfo, av::Frame) -> Result<()> + Send>;

/// Where a job's pictures go.
pub enum Outlet<'a> {
    /// Through its encoder.
    File(OutputFile<'a>),
    Discard,
    /// Only those that are on screen at these times of the output.
    Pictures(VecDeque<Duration>, Taker),
}

/// What happened while a job ran.
pub struct Outcome {
    pub frames: u64,
    /// The route that finished it, and what that did to the pictures.
    pub route: Route,
    pub picture: Vec<String>,
    pub pixel_bytes: PixelBytes,
    /// These two include the plan's.
    pub fallbacks: Vec<Fallback>,
    pub warnings: Vec<String>,
    pub bottleneck: Stage,
}

/// Runs the job. If it has no frame, a file is left unfinished.
pub fn run(setup: Setup, outlet: Outlet, observer: &mut Observer) -> Result<Outcome> {
    let Setup { plan, mut router, mut parts, encoder, contents } = setup;
    let tally = Tally::new(plan.warnings, plan.fallbacks);
    let mut watch = Watch::new(observer, &tally, router.input.length);
    watch.beat()?;

    let mut pass = Pass::start(&router, outlet, encoder, contents, &tally)?;
    let (mut recovery, mut entry) = (Recovery::default(), None);
    loop {
        let (route, gpu) = (parts.route.clone(), parts.filters.gpu());
        let picture = parts.processing.steps(&router.input, route.filters);
        if let Some(fault) = pass.run_leg(&router.input, parts, entry, &mut watch)? {
            let breakdown =
                Breakdown { fault, route, device_is_lost: gpu.is_some_and(|gpu| gpu.is_lost()) };
            (pass, parts, entry) = recovery.recover(breakdown, pass, &mut router, &tally)?;
            continue;
        }

        let frames = pass.finish(&mut watch)?;
        let (warnings, fallbacks) = tally.notes();
        return Ok(Outcome {
            frames,
            route: Route::new(&route, &router.machine),
            picture,
            pixel_bytes: tally.traffic.totals(),
            fallbacks,
            warnings,
            bottleneck: tally.bottleneck(),
        });
    }
}
