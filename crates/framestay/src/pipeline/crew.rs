//! A job's threads: starting them, stopping them all when one fails, and measuring who waits for whom.

use crate::{Error, Fallback, Result, Stage};
use crossbeam_channel::{Receiver, Sender, bounded};
use framestay_core::pool::Generation;
use framestay_interop::FrameInfo;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// How long a job that has failed or was cancelled waits for its threads. An encoder cannot be
/// interrupted inside a frame, and one that takes longer is left to end by itself.
const GRACE: Duration = Duration::from_millis(500);

/// A bridge also waits for slots that slow kernels hold, so only this share of its time counts.
const BRIDGE_SHARE: f64 = 0.8;

/// A thread's place in the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Post {
    Demux,
    Decode,
    BridgeIn,
    Filter,
    BridgeOut,
    Encode,
    Sound,
    Mux,
}

impl Post {
    fn stage(self) -> Stage {
        match self {
            Self::Demux => Stage::Demux,
            Self::Decode => Stage::Decode,
            Self::BridgeIn | Self::BridgeOut => Stage::Bridge,
            Self::Filter => Stage::Filter,
            Self::Encode => Stage::Encode,
            Self::Sound => Stage::Sound,
            Self::Mux => Stage::Mux,
        }
    }
}

#[derive(Default)]
struct State {
    first_error: Option<Error>,
    busy: BTreeMap<Post, Duration>,
    frames: u64,
    position: Duration,
    warnings: Vec<String>,
    fallbacks: Vec<Fallback>,
}

/// What a job's threads tell its caller.
#[derive(Clone, Default)]
pub struct Shared(Arc<Mutex<State>>);

impl Shared {
    /// The number of finished frames, and where the last one ends.
    pub fn position(&self) -> (u64, Duration) {
        let state = self.0.lock();
        (state.frames, state.position)
    }

    pub fn notes(&self) -> (Vec<String>, Vec<Fallback>) {
        let state = self.0.lock();
        (state.warnings.clone(), state.fallbacks.clone())
    }

    /// The stage that spent the least time waiting on its queues.
    pub fn bottleneck(&self) -> Stage {
        let state = self.0.lock();
        tracing::debug!("time at work: {:?}", state.busy);
        let weigh = |post: &Post, busy: &Duration| {
            busy.mul_f64(if post.stage() == Stage::Bridge { BRIDGE_SHARE } else { 1.0 })
        };
        state
            .busy
            .iter()
            .max_by_key(|(post, busy)| weigh(post, busy))
            .map_or(Stage::Decode, |(post, _)| post.stage())
    }
}

/// One thread's link to its job.
pub struct Worker {
    post: Post,
    job: Generation,
    shared: Shared,
}

impl Worker {
    /// Whether the job has failed or was cancelled.
    pub fn must_stop(&self) -> bool {
        self.job.is_retired()
    }

    /// The items of a queue, until it closes or the job stops.
    pub fn each<T>(&self, queue: &Receiver<T>) -> impl Iterator<Item = T> {
        queue.iter().take_while(|_| !self.must_stop())
    }

    /// Runs `work`, and counts its time towards this stage.
    pub fn work<T>(&self, work: impl FnOnce() -> T) -> T {
        self.work_for(self.post, work)
    }

    /// Runs `work`, and counts its time towards another stage.
    pub fn work_for<T>(&self, post: Post, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        *self.shared.0.lock().busy.entry(post).or_default() += started.elapsed();
        result
    }

    /// Counts a frame as finished.
    pub fn count(&self, frame: &FrameInfo) {
        let mut state = self.shared.0.lock();
        state.frames += 1;
        state.position = frame.time.to_duration() + frame.duration.to_duration();
    }

    pub fn warn(&self, warning: String) {
        self.shared.0.lock().warnings.push(warning);
    }

    pub fn fall_back(&self, fallback: Fallback) {
        self.shared.0.lock().fallbacks.push(fallback);
    }
}

/// A job's threads. Dropping it ends the job.
pub struct Crew {
    job: Generation,
    shared: Shared,
    threads: Vec<JoinHandle<()>>,
}

impl Crew {
    pub fn new(job: &Generation) -> Self {
        Self { job: job.clone(), shared: Shared::default(), threads: Vec::new() }
    }

    pub fn shared(&self) -> &Shared {
        &self.shared
    }

    pub fn worker(&self, post: Post) -> Worker {
        Worker { post, job: self.job.clone(), shared: self.shared.clone() }
    }

    /// Runs `body` on a thread of its own. If it fails, the job ends with its error.
    pub fn spawn(
        &mut self,
        post: Post,
        body: impl FnOnce(&Worker) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let worker = self.worker(post);
        let run = move || {
            let panicked = |_| {
                Err(Error::failed(format_args!(
                    "the {} stage crashed; this is a bug in Framestay",
                    post.stage()
                )))
            };
            if let Err(error) =
                catch_unwind(AssertUnwindSafe(|| body(&worker))).unwrap_or_else(panicked)
            {
                worker.shared.0.lock().first_error.get_or_insert(error);
                worker.job.retire();
            }
        };

        let thread = thread::Builder::new().name(format!("{post:?}")).spawn(run);
        self.threads.push(
            thread
                .map_err(|error| Error::failed(format_args!("cannot start a thread: {error}")))?,
        );
        Ok(())
    }

    /// As [`spawn`](Self::spawn), for a stage that fills a queue of `capacity`.
    pub fn stage<T: Send + 'static>(
        &mut self,
        post: Post,
        capacity: usize,
        body: impl FnOnce(&Worker, Sender<T>) -> Result<()> + Send + 'static,
    ) -> Result<Receiver<T>> {
        let (sender, receiver) = bounded(capacity);
        self.spawn(post, move |worker| body(worker, sender)).map(|()| receiver)
    }

    /// Fails if any stage has.
    pub fn check(&self) -> Result<()> {
        self.shared.0.lock().first_error.clone().map_or(Ok(()), Err)
    }

    /// Waits for every thread. A stage's queue closes before its error is known, so only this
    /// tells a job that came to its end from one that broke off.
    pub fn finish(mut self) -> Result<Shared> {
        for thread in self.threads.drain(..) {
            // Its panic was caught and recorded inside.
            let _ = thread.join();
        }
        self.check().map(|()| self.shared.clone())
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.job.retire();
        let deadline = Instant::now() + GRACE;
        while self.threads.iter().any(|thread| !thread.is_finished()) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(2));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failing_stage_ends_the_others_and_its_error_is_the_jobs() {
        let mut crew = Crew::new(&Generation::default());
        let endless = |_: &Worker, output: Sender<u32>| {
            while output.send(0).is_ok() {}
            Ok(())
        };
        let numbers = crew.stage(Post::Demux, 1, endless).unwrap();
        let failing = move |_: &Worker, _: Sender<u32>| {
            numbers.recv().map_err(Error::failed).and(Err(Error::failed("it broke")))
        };
        let nothing = crew.stage(Post::Decode, 1, failing).unwrap();
        crew.spawn(Post::Encode, move |worker| {
            worker.each(&nothing).for_each(drop);
            Ok(())
        })
        .unwrap();

        assert_eq!(crew.finish().err().unwrap().to_string(), "it broke");
    }

    #[test]
    fn a_panic_becomes_an_error() {
        let mut crew = Crew::new(&Generation::default());
        crew.spawn(Post::Filter, |_| panic!("on purpose")).unwrap();
        assert!(crew.finish().err().unwrap().to_string().contains("filter stage crashed"));
    }

    #[test]
    fn the_busiest_stage_is_the_bottleneck_and_a_bridge_must_lead_clearly() {
        let bottleneck = |times: [(Post, u64); 3]| {
            let busy = times.map(|(post, seconds)| (post, Duration::from_secs(seconds))).into();
            Shared(Arc::new(Mutex::new(State { busy, ..State::default() }))).bottleneck()
        };
        assert_eq!(
            bottleneck([(Post::Decode, 5), (Post::BridgeIn, 10), (Post::Filter, 9)]),
            Stage::Filter
        );
        assert_eq!(
            bottleneck([(Post::Decode, 5), (Post::BridgeOut, 10), (Post::Encode, 6)]),
            Stage::Bridge
        );
    }
}
