//! One pass through a loader's files, whose clips are gathered into batches as they come due.

use super::batch::{ClipBatch, LoaderPosition, LoaderReport, Notice};
use super::schedule::{Next, Place};
use super::worker::{Made, Outcome, Work};
use crate::report::fallbacks;
use crate::{Error, ErrorKind, Result, Tensor};
use framestay_core::sync::Mutex;
use framestay_core::traffic::Traffic;
use framestay_engine::runtime::name_of;
use framestay_interop::tensor::{Heap, TensorTransfer};
use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// The batches whose memory is kept for reuse once the user has let go of them.
const SPARE_BATCHES: usize = 4;

/// An iterator over the batches of one epoch. It ends after an error, and dropping it stops the decoding.
pub struct Epoch {
    work: Arc<Work>,
    lanes: Vec<JoinHandle<()>>,
    heap: Heap,
    transfer: TensorTransfer,
    report: Arc<Mutex<LoaderReport>>,
    /// The clips and errors that have come due, each with the place that follows it.
    due: VecDeque<(Result<Made>, Place)>,
    /// The clips of the next batch.
    gathered: Vec<Made>,
    /// The position after those clips.
    position: LoaderPosition,
    /// The first of the visits in a row that have given no clip.
    first_bad_visit: usize,
    /// The number of such visits that shows that the rank has no good file.
    cycle: usize,
    notices: Vec<Notice>,
    failure: Option<Error>,
    is_exhausted: bool,
    process: u32,
}

impl Epoch {
    pub(super) fn start(
        work: Work,
        position: LoaderPosition,
        report: Arc<Mutex<LoaderReport>>,
    ) -> Result<Self> {
        let machine = &work.machine;
        let spare_bytes =
            work.options.clip_bytes()?.saturating_mul(SPARE_BATCHES * work.options.batch_size);
        let mut epoch = Self {
            lanes: Vec::new(),
            heap: Heap::new(machine.cuda, spare_bytes),
            transfer: TensorTransfer::new(machine.cuda, &Traffic::default())
                .map_err(Error::failed)?,
            report,
            due: VecDeque::new(),
            gathered: Vec::new(),
            position,
            first_bad_visit: position.visit + usize::from(position.clip > 0),
            cycle: work.order.cycle(),
            notices: machine.warnings().into_iter().map(Notice::Warning).collect(),
            failure: None,
            is_exhausted: false,
            process: std::process::id(),
            work: Arc::new(work),
        };
        epoch.make_up_for_bad_files();

        for number in 0..epoch.work.machine.lanes() {
            let work = Arc::clone(&epoch.work);
            let lane =
                thread::Builder::new().name("Loader".into()).spawn(move || work.run_lane(number));
            let lane = lane
                .map_err(|error| Error::failed(format_args!("cannot start a thread: {error}")))?;
            epoch.lanes.push(lane);
        }
        Ok(epoch)
    }

    /// Waits up to `limit`, and says whether [`next`](Iterator::next) would now return at once.
    pub fn wait(&mut self, limit: Duration) -> bool {
        self.gather(Some(Instant::now() + limit))
    }

    /// What the user should know of the clips that have come due since the last call.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    /// Gathers the next batch's clips until the `deadline`, and says whether it has all that it will get.
    fn gather(&mut self, deadline: Option<Instant>) -> bool {
        if self.process != std::process::id() && !self.is_exhausted {
            self.fail(Error::failed(
                "an iteration cannot go on in a forked process; begin a new one there",
            ));
        }
        while !self.is_exhausted && self.gathered.len() < self.work.options.batch_size {
            if self.work.order.quota.is_some_and(|quota| self.position.given >= quota) {
                self.is_exhausted = true;
            } else if let Some((clip, next)) = self.due.pop_front() {
                self.take(clip, next);
            } else {
                let limit =
                    deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
                match self.work.schedule.next(limit) {
                    Next::Ready((outcome, next)) => self.unpack(outcome, next),
                    Next::Pending => return false,
                    Next::Ended => self.is_exhausted = true,
                }
            }
        }
        true
    }

    /// Notes what a task has met, and queues its clips. `next` is the place that follows the task.
    fn unpack(&mut self, Outcome { place, file, clips, stats }: Outcome, next: Place) {
        let diagnostics = stats.diagnostics();
        let name = name_of(self.work.sources[file].0.name());
        for warning in diagnostics.messages() {
            self.notices.push(Notice::Warning(format!("{name}: {warning}")));
        }

        let mut report = self.report.lock();
        let traffic = stats.traffic.totals();
        report.pixel_bytes.to_host += traffic.to_host;
        report.pixel_bytes.to_gpu += traffic.to_gpu;
        for fallback in fallbacks(&diagnostics) {
            if report.fallbacks.iter().all(|known| known.what != fallback.what) {
                report.fallbacks.push(fallback);
            }
        }

        let count = clips.len();
        for (taken, clip) in (1..).zip(clips) {
            if let Ok(made) = &clip {
                *report.decoders.entry(made.decoder.clone()).or_default() += 1;
            }
            let within = Place { clip: place.clip + taken, ..place };
            self.due.push_back((clip, if taken == count { next } else { within }));
        }
        drop(report);
        // A position may lie past the last clip of a file that has become shorter.
        if count == 0 {
            self.move_to(next);
        }
    }

    /// Takes the clip that is due, which `next` follows.
    fn take(&mut self, clip: Result<Made>, next: Place) {
        let visit = self.position.visit;
        self.move_to(next);
        match clip {
            Ok(made) => {
                self.gathered.push(made);
                self.position.given += 1;
                self.first_bad_visit = visit + 1;
            }
            Err(error)
                if error.kind() == ErrorKind::Input && !self.work.options.stops_at_bad_files =>
            {
                self.notices.push(Notice::Skipped { file: self.work.order.file(visit), error });
                self.make_up_for_bad_files();
            }
            Err(error) => self.fail(error),
        }
    }

    fn move_to(&mut self, Place { visit, clip }: Place) {
        self.position.visit = visit;
        self.position.clip = clip;
    }

    /// Has a rank with a quota visit as many more files as it needs for that.
    fn make_up_for_bad_files(&mut self) {
        let Work { order, options, schedule, .. } = &*self.work;
        let Some(quota) = order.quota else { return };
        let LoaderPosition { visit, clip, given, .. } = self.position;
        if visit >= self.first_bad_visit + self.cycle {
            let message = format!("rank {} can read none of its files", options.rank);
            return self.fail(Error::new(ErrorKind::Input, message));
        }
        schedule.extend_to(visit + (clip + quota.saturating_sub(given)).div_ceil(options.clips));
    }

    fn fail(&mut self, error: Error) {
        self.failure = Some(error);
        self.is_exhausted = true;
    }

    fn pack(&mut self, clips: Vec<Made>) -> Result<ClipBatch> {
        let options = &self.work.options;
        let lack = |cause| {
            Error::failed(format_args!("a batch of {} clips has no room: {cause}", clips.len()))
        };
        let (block, parts) = self.heap.take(clips.len(), options.clip_bytes()?).map_err(lack)?;
        for (made, mut part) in clips.iter().zip(parts) {
            self.transfer.copy(made.block.span(), &mut part).map_err(Error::failed)?;
        }

        let picture = options.reader.packing().shape(options.size()?);
        let tensor = Tensor {
            block: block.finish().expect("each part has been dropped"),
            data_type: options.reader.data_type,
            shape: [clips.len(), options.frames].into_iter().chain(picture).collect(),
        };
        let clips = clips.into_iter().map(|made| made.clip).collect();
        Ok(ClipBatch { tensor, clips, position: self.position })
    }

    /// Returns once the lanes have ended.
    fn stop(&mut self) {
        self.is_exhausted = true;
        self.gathered.clear();
        if self.process != std::process::id() {
            // A fork has none of the lanes' threads, and must leave their decoders and locks alone.
            std::mem::forget(Arc::clone(&self.work));
            std::mem::forget(std::mem::take(&mut self.lanes));
            return;
        }
        self.work.cancel.cancel();
        self.work.schedule.stop();
        for lane in self.lanes.drain(..) {
            drop(lane.join());
        }
    }
}

impl Iterator for Epoch {
    type Item = Result<ClipBatch>;

    fn next(&mut self) -> Option<Result<ClipBatch>> {
        self.gather(None);
        let clips = std::mem::take(&mut self.gathered);
        let options = &self.work.options;
        let fewest = if options.drops_last { options.batch_size } else { 1 };
        let next = match self.failure.take() {
            Some(error) => Some(Err(error)),
            None if clips.len() < fewest => None,
            None => Some(self.pack(clips)),
        };
        if self.is_exhausted || matches!(next, Some(Err(_))) {
            self.stop();
        }
        next
    }
}

impl Drop for Epoch {
    fn drop(&mut self) {
        self.stop();
    }
}
