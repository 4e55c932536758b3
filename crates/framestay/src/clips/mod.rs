//! Batches of clips from many files, for training and evaluating models.
//!
//! An epoch's [`order`] says which file each visit reads, and the [`sampler`] which frames. The [`schedule`] hands that
//! work to the lanes' [`worker`]s, and the [`epoch`] gathers their clips in order, so nothing depends on who made them.

mod batch;
mod epoch;
mod machine;
mod options;
mod order;
mod random;
mod sampler;
mod schedule;
mod surveys;
mod worker;

pub use batch::{Clip, ClipBatch, LoaderPosition, LoaderReport, Notice};
pub use epoch::Epoch;
pub use options::{LoaderOptions, Padding, Sampling};

use crate::{CancelToken, Error, Result, VideoSource};
use batch::POSITION_VERSION;
use framestay_core::sync::{Mutex, PerProcess};
use framestay_engine::pipeline::Backends;
use framestay_interop::tensor::Heap;
use machine::Machine;
use order::Order;
use schedule::{Place, Schedule};
use std::sync::Arc;
use surveys::Surveys;
use worker::{CLIPS_PER_TASK, Work};

/// The tasks that may be ahead for each lane, so that the others go on while one has a slow file.
const TASKS_PER_LANE: usize = 8;

/// Reads batches of clips from many files, with all of a GPU's decoders and the CPU together. The same files and
/// options give the same clips in the same order, whichever decoder makes them.
///
/// ```
#[doc = include_str!("../example_clip.md")]
/// use framestay::{ClipLoader, LoaderOptions, Size};
///
/// let mut options = LoaderOptions::new(8, Size::new(112, 112));
/// options.batch_size = 2;
/// let loader = ClipLoader::new([&path, &path, &path], &options)?;
///
/// for batch in loader.read_from(&loader.start_of(0))? {
///     let batch = batch?;
///     assert_eq!(batch.tensor.shape()[1..], [8, 3, 112, 112]);
///     println!("file {} from {:?}", batch.clips[0].file, batch.clips[0].times[0]);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ClipLoader {
    sources: Arc<[VideoSource]>,
    options: LoaderOptions,
    backends: Backends,
    surveys: PerProcess<Arc<Surveys>>,
    report: PerProcess<Arc<Mutex<LoaderReport>>>,
}

impl ClipLoader {
    /// Checks the options and the device. No file is opened before its turn.
    pub fn new(
        sources: impl IntoIterator<Item = impl Into<VideoSource>>,
        options: &LoaderOptions,
    ) -> Result<Self> {
        Self::on(Backends::default(), sources.into_iter().map(Into::into).collect(), options)
    }

    pub(crate) fn on(
        backends: Backends,
        sources: Arc<[VideoSource]>,
        options: &LoaderOptions,
    ) -> Result<Self> {
        options.check()?;
        if sources.is_empty() {
            return Err(Error::usage("a loader needs at least one file"));
        }
        let loader = Self {
            sources,
            options: options.clone(),
            backends,
            surveys: PerProcess::new(),
            report: PerProcess::new(),
        };
        loader.open_machine(&CancelToken::new())?;
        Ok(loader)
    }

    /// The number of batches in an epoch if no file is bad. `None` for strided clips, which only the files can count.
    pub fn batch_count(&self) -> Option<usize> {
        let LoaderOptions { sampling, clips, batch_size, drops_last, .. } = self.options;
        let clips = order::visits(&self.options, self.sources.len()) * clips;
        let batches = if drops_last { clips / batch_size } else { clips.div_ceil(batch_size) };
        (sampling != Sampling::Strided).then_some(batches)
    }

    /// The position at the start of an `epoch`.
    pub fn start_of(&self, epoch: u64) -> LoaderPosition {
        LoaderPosition {
            version: POSITION_VERSION,
            epoch,
            visit: 0,
            clip: 0,
            given: 0,
            files: self.sources.len(),
            seed: self.options.seed,
            world_size: self.options.world_size,
            rank: self.options.rank,
            clips: (self.options.sampling != Sampling::Strided).then_some(self.options.clips),
        }
    }

    /// Fails unless a loader like this one has saved the `position`.
    pub fn check(&self, position: &LoaderPosition) -> Result<()> {
        if position.version != POSITION_VERSION {
            return Err(Error::usage("the position was saved by a later release of Framestay"));
        }
        let facts = |position: &LoaderPosition| {
            let LoaderPosition { files, seed, world_size, clips, .. } = position;
            let clips = clips.map_or("strided".into(), |count| count.to_string());
            format!("{files} files, {clips} clips of each, seed {seed} and world_size {world_size}")
        };
        let saved = facts(position);
        let own = facts(&self.start_of(0));
        if saved != own {
            return Err(Error::usage(format_args!(
                "the position was saved with {saved}, and this loader has {own}"
            )));
        }
        if position.rank != self.options.rank && !order::is_levelled(&self.options) {
            let rank = position.rank;
            return Err(Error::usage(format_args!(
                "the position is rank {rank}'s, and only random clips can go on from another rank's"
            )));
        }
        let counts = [position.visit, position.clip, position.given];
        if counts.iter().any(|&count| u32::try_from(count).is_err()) {
            return Err(Error::usage("the position is damaged"));
        }
        Ok(())
    }

    /// The batches from a `position` to the end of its epoch. The lanes begin at once.
    pub fn read_from(&self, position: &LoaderPosition) -> Result<Epoch> {
        self.check(position)?;
        let position = self.as_own(*position);
        let options = self.options.clone();
        let cancel = CancelToken::new();
        let machine = self.open_machine(&cancel)?;

        let is_strided = options.sampling == Sampling::Strided;
        let task_clips =
            if is_strided { CLIPS_PER_TASK } else { options.clips.min(CLIPS_PER_TASK) };
        let task_bytes = options.clip_bytes()? * task_clips;
        let useful = (TASKS_PER_LANE * machine.lanes()).max(2 * options.batch_size / task_clips);
        let window = useful.min((machine.budget / task_bytes as u64) as usize);

        let order = Order::new(&options, self.sources.len(), position.epoch);
        let start = Place { visit: position.visit, clip: position.clip };
        let work = Work {
            sources: Arc::clone(&self.sources),
            backends: self.backends.clone(),
            surveys: Arc::clone(self.surveys.get(Arc::default)),
            heap: Heap::new(machine.cuda, task_bytes * window.max(1)),
            schedule: Schedule::new(start, order.visits, window),
            options,
            order,
            machine,
            cancel,
        };
        Epoch::start(work, position, Arc::clone(self.shared_report()))
    }

    /// What the loader has done so far in this process.
    pub fn report(&self) -> LoaderReport {
        LoaderReport { version: crate::FORMAT_VERSION, ..self.shared_report().lock().clone() }
    }

    /// Turns another rank's `position` into this rank's, by the clips given, since the two skip different bad files.
    fn as_own(&self, position: LoaderPosition) -> LoaderPosition {
        let LoaderOptions { rank, clips, .. } = self.options;
        if position.rank == rank {
            return position;
        }
        LoaderPosition {
            rank,
            visit: position.given / clips,
            clip: position.given % clips,
            ..position
        }
    }

    fn shared_report(&self) -> &Arc<Mutex<LoaderReport>> {
        self.report.get(Arc::default)
    }

    fn open_machine(&self, cancel: &CancelToken) -> Result<Machine> {
        let machine = Machine::open(&self.options, &self.backends, cancel)?;
        let mut report = self.shared_report().lock();
        report.lanes = machine.lanes();
        report.memory = machine.budget;
        Ok(machine)
    }
}
