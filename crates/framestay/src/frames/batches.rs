//! Frames in batches, which lanes fill side by side and ahead of their turn.

use super::decode_plan::{DecodePlan, FrameRequest};
use super::lane::{DecodeRun, Lane};
use super::{DecoderPool, FrameList, Frames, ReaderInput};
use crate::{CancelToken, Error, Result};
use framestay_core::sync::{Condvar, Mutex};
use framestay_engine::runtime::{Change, Fallback};
use framestay_interop::tensor::{Part, Unfinished};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// A batch that is being filled.
struct Open {
    block: Unfinished,
    /// The parts that no lane has claimed.
    parts: Vec<Option<Part>>,
    missing: usize,
}

#[derive(Default)]
struct Progress {
    /// The batches that have been given out.
    given: usize,
    open: BTreeMap<usize, Open>,
    /// The first batch that cannot be made, and why.
    failure: Option<(usize, Error)>,
}

struct Job {
    file: Arc<ReaderInput>,
    frame_list: Arc<FrameList>,
    decoder_pool: Arc<DecoderPool>,
    frames: Vec<usize>,
    batch: usize,
    decode_plan: DecodePlan,
    /// The first run belongs to the first lane.
    next_run: AtomicUsize,
    progress: Mutex<Progress>,
    has_room: Condvar,
    has_batch: Condvar,
    cancel: CancelToken,
}

/// An iterator over frames, a batch at a time. It ends after an error, and dropping it stops the decoding.
pub struct Batches {
    job: Arc<Job>,
    workers: Vec<JoinHandle<()>>,
    left: usize,
    process: u32,
}

impl Batches {
    pub(super) fn start(
        file: &Arc<ReaderInput>,
        frame_list: &Arc<FrameList>,
        decoder_pool: Arc<DecoderPool>,
        frames: Vec<usize>,
        batch: usize,
    ) -> Result<Self> {
        let budget =
            (decoder_pool.budget / file.picture.bytes() as u64).try_into().unwrap_or(usize::MAX);
        let frame_index = &frame_list.stored;
        let decoded_from = |frame| frame_index.decoded_from(frame);
        let stored: Vec<_> = frames.iter().map(|&frame| frame_list.stored_frame(frame)).collect();
        let decode_plan =
            DecodePlan::new(&stored, batch, decoder_pool.most_lanes, budget, decoded_from);
        let left = frames.len().div_ceil(batch);
        let lanes = decode_plan.lanes.min(decode_plan.runs.len());
        let job = Arc::new(Job {
            file: Arc::clone(file),
            frame_list: Arc::clone(frame_list),
            decoder_pool,
            frames,
            batch,
            decode_plan,
            next_run: 1.into(),
            progress: Mutex::default(),
            has_room: Condvar::default(),
            has_batch: Condvar::default(),
            cancel: CancelToken::new(),
        });

        let mut batches = Self { job, workers: Vec::new(), left, process: std::process::id() };
        for is_first in (0..lanes).map(|number| number == 0) {
            let job = Arc::clone(&batches.job);
            let lane = job
                .decoder_pool
                .take_lane(is_first.then(|| job.decode_plan.requests[0].frame), frame_index);
            let worker = thread::Builder::new()
                .name("Reader".into())
                .spawn(move || job.work(lane, is_first));
            let worker = worker
                .map_err(|error| Error::failed(format_args!("cannot start a thread: {error}")))?;
            batches.workers.push(worker);
        }
        Ok(batches)
    }

    /// Waits up to `limit`, and says whether [`next`](Iterator::next) would now return at once.
    pub fn wait(&self, limit: Duration) -> bool {
        if self.left == 0 || self.process != std::process::id() {
            return true;
        }
        let progress = self.job.progress.lock();
        self.job
            .has_batch
            .wait_until(progress, Some(limit), |progress| progress.is_ready())
            .is_ready()
    }

    /// Returns once the lanes are back with the reader.
    fn stop(&mut self) {
        self.left = 0;
        if self.process != std::process::id() {
            return std::mem::forget((Arc::clone(&self.job), std::mem::take(&mut self.workers)));
        }
        self.job.cancel.cancel();
        drop(self.job.progress.lock());
        self.job.has_room.notify_all();
        for worker in self.workers.drain(..) {
            drop(worker.join());
        }
    }
}

impl Iterator for Batches {
    type Item = Result<Frames>;

    fn next(&mut self) -> Option<Result<Frames>> {
        self.left = self.left.checked_sub(1)?;
        let next = if self.process == std::process::id() {
            self.job.take()
        } else {
            Err(Error::failed(
                "an iteration cannot go on in a forked process; begin a new one there",
            ))
        };
        if self.left == 0 || next.is_err() {
            self.stop();
        }
        Some(next)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left.min(1), Some(self.left))
    }
}

impl Drop for Batches {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Progress {
    fn is_ready(&self) -> bool {
        self.open.get(&self.given).is_some_and(|open| open.missing == 0)
            || self.failure.as_ref().is_some_and(|(batch, _)| *batch <= self.given)
    }
}

impl Job {
    fn frames_of(&self, batch: usize) -> &[usize] {
        self.frames.chunks(self.batch).nth(batch).unwrap_or_default()
    }

    fn take(&self) -> Result<Frames> {
        let mut progress =
            self.has_batch.wait_until(self.progress.lock(), None, |progress| progress.is_ready());
        let batch = progress.given;
        if let Some((_, error)) = progress.failure.as_ref().filter(|(failed, _)| *failed <= batch) {
            return Err(error.clone());
        }
        let open = progress.open.remove(&batch).expect("it is ready");
        progress.given += 1;
        drop(progress);
        self.has_room.notify_all();

        Ok(Frames::new(open.block, self.frames_of(batch), &self.file, &self.frame_list))
    }

    /// A lane that cannot be opened leaves its share to the others, unless it is the first.
    fn work(&self, lane: Option<Lane>, is_first: bool) {
        let next_request = std::cell::Cell::new(0);
        let work = || {
            let mut lane =
                match lane.map_or_else(|| self.decoder_pool.new_lane(&self.file, is_first), Ok) {
                    Err(error) if !is_first => {
                        self.decoder_pool
                            .stats()
                            .fall_back_once(Fallback::new(Change::FewerLanes, error));
                        return Ok(());
                    }
                    lane => lane?,
                };

            let later = std::iter::repeat_with(|| self.next_run.fetch_add(1, Relaxed));
            let mut runs = is_first
                .then_some(0)
                .into_iter()
                .chain(later)
                .map_while(|run| self.decode_plan.runs.get(run));
            let outcome = runs.try_for_each(|run| {
                next_request.set(run.start);
                let requests = &self.decode_plan.requests[run.clone()];
                let frames: Vec<_> = requests.iter().map(|request| request.frame).collect();
                let reads_ahead = run.end == self.decode_plan.requests.len();
                let decode_run = DecodeRun {
                    frames: &frames,
                    reads_ahead,
                    frame_index: &self.frame_list.stored,
                    cancel: &self.cancel,
                };
                let deliver = |place: usize, part| {
                    next_request.set(run.start + place + 1);
                    self.deliver(requests[place], part);
                };
                self.cancel.check()?;
                lane.run(decode_run, |place| self.claim(requests[place]), deliver)
            });
            if outcome.is_ok() || self.cancel.is_cancelled() {
                self.decoder_pool.put_back(lane);
            }
            outcome
        };

        let crashed = |_| Err(Error::failed("a lane of the reader crashed"));
        if let Err(error) = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(crashed) {
            let batch = self.decode_plan.first_batch_from(next_request.get()).unwrap_or(usize::MAX);
            let mut progress = self.progress.lock();
            progress.failure.take_if(|(known, _)| *known > batch);
            progress.failure.get_or_insert((batch, error));
            self.has_batch.notify_all();
        }
    }

    /// Waits until the request's batch may exist.
    fn claim(&self, request: FrameRequest) -> Result<Part> {
        let mut progress = self.has_room.wait_until(self.progress.lock(), None, |progress| {
            request.batch < progress.given + self.decode_plan.window || self.cancel.is_cancelled()
        });
        self.cancel.check()?;

        let open = match progress.open.entry(request.batch) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(room) => {
                let missing = self.frames_of(request.batch).len();
                let lack = |cause| {
                    Error::failed(format_args!("a batch of {missing} frames has no room: {cause}"))
                };
                let (block, parts) = self
                    .decoder_pool
                    .heap
                    .take(missing, self.file.picture.bytes())
                    .map_err(lack)?;
                room.insert(Open { block, parts: parts.into_iter().map(Some).collect(), missing })
            }
        };
        Ok(open.parts[request.place].take().expect("each request has a part of its own"))
    }

    fn deliver(&self, request: FrameRequest, part: Part) {
        drop(part);
        let mut progress = self.progress.lock();
        progress.open.entry(request.batch).and_modify(|open| open.missing -= 1);
        if progress.is_ready() {
            self.has_batch.notify_all();
        }
    }
}
