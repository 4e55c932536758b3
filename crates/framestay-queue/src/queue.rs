//! The queue, as those who fill and steer it see it.

use crate::journal::Journal;
use crate::list::Change;
use crate::runner::{Event, Runner, Shared};
use crate::{Entry, Job, JobId, Launcher, List, State};
use anyhow::{Context, Result, bail};
use crossbeam_channel::{Sender, unbounded};
use framestay_options::Preferences;
use parking_lot::Mutex;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

/// Jobs that run one after the other, each in a process of its own. No method waits for a disk or for a job.
///
/// Dropping it stops the job that is running. That goes on from its finished segments when the queue is next opened, as it
/// does after a crash.
pub struct Queue {
    shared: Arc<Mutex<Shared>>,
    events: Sender<Event>,
    runner: Option<JoinHandle<()>>,
    _lock: File,
}

impl Queue {
    /// The folder of this user's queue.
    pub fn usual_folder() -> Result<PathBuf> {
        let data = dirs::data_local_dir().context("this user has no folder for a queue")?;
        Ok(data.join("framestay").join("queue"))
    }

    /// Opens the queue in `folder`, which one process can have at a time, and goes on with its jobs. `on_change` is called
    /// on another thread whenever there is something new to read.
    pub fn open(
        folder: &Path,
        launcher: Launcher,
        on_change: impl Fn() + Send + 'static,
    ) -> Result<Self> {
        let unusable = || format!("cannot use the queue in {}", folder.display());
        let lock = open_lock(folder).with_context(unusable)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("Framestay is already open in another window, which has the queue")
            }
            locked => locked.with_context(unusable)?,
        }
        let (journal, list) = Journal::open(folder.join("queue.jsonl"))?;
        let shared = Arc::new(Mutex::new(Shared::new(list)));
        let (events, inbox) = unbounded();
        let runner = Runner {
            shared: Arc::clone(&shared),
            journal,
            launcher,
            worker_lock: folder.join("worker.lock"),
            events: events.clone(),
            on_change: Box::new(on_change),
        };
        let runner =
            thread::Builder::new().name("Queue".into()).spawn(move || runner.run(&inbox))?;
        Ok(Self { shared, events, runner: Some(runner), _lock: lock })
    }

    /// Looks at the jobs. `look` must not call the queue.
    pub fn read<T>(&self, look: impl FnOnce(&List) -> T) -> T {
        look(&self.shared.lock().list)
    }

    fn change(&self, change: impl FnOnce(&mut Shared)) {
        change(&mut self.shared.lock());
        _ = self.events.send(Event::Changed);
    }

    /// Adds jobs at the end, and returns the number of the first.
    pub fn add(&self, jobs: Vec<Job>) -> Option<JobId> {
        let mut first = None;
        self.change(|shared| {
            for job in jobs {
                let id = shared.list.next_id();
                shared.change(Change::Put(
                    Entry { id, job, state: State::Waiting, kept_for: None }.into(),
                ));
                first = first.or(Some(id));
            }
        });
        first
    }

    /// Stops the running job and starts no other, or goes on.
    pub fn set_paused(&self, is_paused: bool) {
        self.change(|shared| shared.change(Change::Pause(is_paused)));
    }

    /// Passes over a job, and stops it if it is running. It keeps its finished segments.
    pub fn pause(&self, id: JobId) {
        self.edit(id, |entry| {
            if entry.state == State::Waiting {
                entry.state = State::Paused;
            }
        });
    }

    /// Lets a job go on that was paused.
    pub fn resume(&self, id: JobId) {
        self.edit(id, |entry| {
            if entry.state == State::Paused {
                entry.state = State::Waiting;
            }
        });
    }

    /// Runs a job again that was cancelled or has failed. Another file may have its output's name by now, so it may
    /// replace one only if it is told to `overwrite` again.
    pub fn retry(&self, id: JobId, overwrite: bool) {
        self.edit(id, |entry| {
            if matches!(entry.state, State::Cancelled | State::Failed(_)) {
                entry.state = State::Waiting;
                entry.job.overwrite = overwrite;
            }
        });
    }

    fn edit(&self, id: JobId, edit: impl FnOnce(&mut Entry)) {
        self.change(|shared| shared.edit(id, edit));
    }

    /// Gives up those of these jobs that have yet to run or are running, with their finished segments.
    pub fn cancel(&self, ids: &[JobId]) {
        self.change(|shared| {
            for &id in ids {
                if shared.list.get(id).is_some_and(|entry| entry.state.is_open()) {
                    shared.give_up_work(id);
                    shared.edit(id, |entry| entry.state = State::Cancelled);
                }
            }
        });
    }

    /// Takes jobs off the list, and gives up what they have not finished. Outputs stay.
    pub fn remove(&self, ids: Vec<JobId>) {
        self.change(|shared| {
            for &id in &ids {
                shared.give_up_work(id);
            }
            shared.change(Change::Remove(ids));
        });
    }

    /// Gives a job another place in the list. The one that is running goes on.
    pub fn move_to(&self, id: JobId, place: usize) {
        self.change(|shared| shared.change(Change::Move { id, to: place }));
    }

    /// Makes the running job follow the load of the `new` preferences, once those are saved. It keeps its finished segments.
    /// The choice of hardware waits for the next job, since another encoder could not go on from them.
    pub fn follow(&self, old: &Preferences, new: &Preferences) {
        // A running job can be told a level of load, and no number of lanes or choice of GPUs.
        if new.gpus != old.gpus || (new.lanes.is_some() && new.lanes != old.lanes) {
            _ = self.events.send(Event::Restart);
        } else if new.load != old.load || new.lanes != old.lanes {
            _ = self.events.send(Event::Load(new.load));
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        _ = self.events.send(Event::Close);
        if let Some(runner) = self.runner.take() {
            _ = runner.join();
        }
    }
}

/// The folder is the user's alone, since it names their files and holds samples of them.
fn open_lock(folder: &Path) -> std::io::Result<File> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    File::options().create(true).append(true).read(true).open(folder.join("queue.lock"))
}
