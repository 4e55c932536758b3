//! Frames in batches, which lanes fill side by side and ahead of their turn.

use super::itinerary::{Itinerary, Wish};
use super::lane::{Errand, Lane};
use super::{Catalog, Frames, Opened, Plant};
use crate::{CancelToken, Error, Fallback, Result};
use framestay_core::sync::{Condvar, Mutex};
use framestay_interop::tensor::{Part, Unfinished};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// A batch that is being filled.
struct Open {
    block: Unfinished,
    /// Those that no lane has claimed.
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
    file: Arc<Opened>,
    catalog: Arc<Catalog>,
    plant: Arc<Plant>,
    frames: Vec<usize>,
    batch: usize,
    itinerary: Itinerary,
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
        (file, catalog): (&Arc<Opened>, &Arc<Catalog>),
        plant: Arc<Plant>,
        frames: Vec<usize>,
        batch: usize,
    ) -> Result<Self> {
        let budget = (plant.budget / file.picture.bytes() as u64).try_into().unwrap_or(usize::MAX);
        let decoded_from = |frame| catalog.decoded_from(frame);
        let itinerary = Itinerary::new(&frames, batch, (plant.most_lanes, budget), decoded_from);
        let (left, lanes) =
            (frames.len().div_ceil(batch), itinerary.lanes.min(itinerary.runs.len()));
        let (progress, has_room, has_batch, cancel) = Default::default();
        let job = Arc::new(Job {
            file: Arc::clone(file),
            catalog: Arc::clone(catalog),
            plant,
            frames,
            batch,
            itinerary,
            next_run: 1.into(),
            progress,
            has_room,
            has_batch,
            cancel,
        });

        let mut batches = Self { job, workers: Vec::new(), left, process: std::process::id() };
        for is_first in (0..lanes).map(|number| number == 0) {
            let job = Arc::clone(&batches.job);
            let lane =
                job.plant.take_lane(is_first.then(|| job.itinerary.wishes[0].frame), catalog);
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
        self.workers.drain(..).for_each(|worker| drop(worker.join()));
    }
}

impl Iterator for Batches {
    type Item = Result<Frames>;

    fn next(&mut self) -> Option<Result<Frames>> {
        self.left = self.left.checked_sub(1)?;
        let next = match self.process == std::process::id() {
            true => self.job.take(),
            false => Err(Error::failed(
                "an iteration cannot go on in a forked process; begin a new one there",
            )),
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

        Ok(Frames::new(open.block, self.frames_of(batch), &self.file, &self.catalog))
    }

    /// A lane that cannot be opened leaves its share to the others, unless it is the first.
    fn work(&self, lane: Option<Lane>, is_first: bool) {
        let next_wish = std::cell::Cell::new(0);
        let work = || {
            let mut lane = match lane.map_or_else(|| self.plant.new_lane(&self.file, is_first), Ok)
            {
                Err(error) if !is_first => {
                    let fallback =
                        Fallback { what: "lanes fewer".into(), why: error.to_string(), frame: 0 };
                    self.plant.tally.fall_back_once(fallback);
                    return Ok(());
                }
                lane => lane?,
            };

            let later = std::iter::repeat_with(|| self.next_run.fetch_add(1, Relaxed));
            let mut runs = is_first
                .then_some(0)
                .into_iter()
                .chain(later)
                .map_while(|run| self.itinerary.runs.get(run));
            let outcome = runs.try_for_each(|run| {
                next_wish.set(run.start);
                let wishes = &self.itinerary.wishes[run.clone()];
                let frames: Vec<_> = wishes.iter().map(|wish| wish.frame).collect();
                let reads_ahead = run.end == self.itinerary.wishes.len();
                let errand = Errand {
                    frames: &frames,
                    reads_ahead,
                    catalog: &self.catalog,
                    cancel: &self.cancel,
                };
                let deliver = |place: usize, part| {
                    next_wish.set(run.start + place + 1);
                    self.deliver(wishes[place], part);
                };
                self.cancel.check()?;
                lane.run(errand, &self.plant, |place| self.claim(wishes[place]), deliver)
            });
            if outcome.is_ok() || self.cancel.is_cancelled() {
                self.plant.put_back(lane);
            }
            outcome
        };

        let crashed = |_| Err(Error::failed("a lane of the reader crashed"));
        if let Err(error) = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(crashed) {
            let batch = self.itinerary.first_batch_from(next_wish.get()).unwrap_or(usize::MAX);
            let mut progress = self.progress.lock();
            progress.failure.take_if(|(known, _)| *known > batch);
            progress.failure.get_or_insert((batch, error));
            self.has_batch.notify_all();
        }
    }

    /// Waits until the wish's batch may exist.
    fn claim(&self, wish: Wish) -> Result<Part> {
        let mut progress = self.has_room.wait_until(self.progress.lock(), None, |progress| {
            wish.batch < progress.given + self.itinerary.window || self.cancel.is_cancelled()
        });
        self.cancel.check()?;

        let open = match progress.open.entry(wish.batch) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(room) => {
                let missing = self.frames_of(wish.batch).len();
                let lack = |cause| {
                    Error::failed(format_args!("a batch of {missing} frames has no room: {cause}"))
                };
                let (block, parts) =
                    self.plant.heap.take(missing, self.file.picture.bytes()).map_err(lack)?;
                room.insert(Open { block, parts: parts.into_iter().map(Some).collect(), missing })
            }
        };
        Ok(open.parts[wish.place].take().expect("each wish has a part of its own"))
    }

    fn deliver(&self, wish: Wish, part: Part) {
        drop(part);
        let mut progress = self.progress.lock();
        progress.open.entry(wish.batch).and_modify(|open| open.missing -= 1);
        if progress.is_ready() {
            self.has_batch.notify_all();
        }
    }
}
