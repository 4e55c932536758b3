//! The queue's thread: it saves each change, and keeps the right job running.

use crate::job::StoredPath;
use crate::journal::Journal;
use crate::list::Change;
use crate::{
    Entry, FailureKind, JobId, JobKind, JobProgress, Launcher, List, Message, Order, Outcome,
    State, Worker,
};
use crossbeam_channel::{Receiver, Sender};
use framestay::Load;
use parking_lot::Mutex;
use std::path::PathBuf;
use std::sync::Arc;

/// What the thread shares with the queue's handle. Nobody waits for a disk or a process while holding it.
#[derive(Default)]
pub struct Shared {
    pub list: List,
    unsaved: Vec<Change>,
    /// The outputs whose kept work is to go, once their jobs have stopped.
    unwanted_work: Vec<(JobId, PathBuf)>,
}

impl Shared {
    pub fn new(list: List) -> Self {
        Self { list, ..Self::default() }
    }

    pub fn change(&mut self, change: Change) {
        self.unsaved.push(change.clone());
        self.list.apply(change);
    }

    /// Changes the entry of this number, if it is still there.
    pub fn edit(&mut self, id: JobId, edit: impl FnOnce(&mut Entry)) {
        if let Some(mut entry) = self.list.get(id).cloned() {
            edit(&mut entry);
            self.change(Change::Put(entry.into()));
        }
    }

    pub fn give_up_work(&mut self, id: JobId) {
        if let Some(StoredPath(output)) = self.list.get(id).and_then(|entry| entry.kept_for.clone())
        {
            self.unwanted_work.push((id, output));
            self.edit(id, |entry| entry.kept_for = None);
        }
    }

    /// Makes the work that is kept for an `output` this job's alone. An earlier job may have had the same one.
    fn claim_work(&mut self, id: JobId, output: StoredPath) {
        let output = Some(output);
        let earlier: Vec<_> = self
            .list
            .entries()
            .filter(|entry| entry.kept_for == output)
            .map(|entry| entry.id)
            .collect();
        for other in earlier {
            self.edit(other, |entry| entry.kept_for = None);
        }
        self.edit(id, |entry| entry.kept_for = output);
    }
}

pub enum Event {
    /// The handle has changed the list.
    Changed,
    Load(Load),
    /// The running job is to stop and start again, with the settings file as it now is.
    Restart,
    Worker(Message),
    Close,
}

struct Running {
    id: JobId,
    worker: Worker,
    is_stopping: bool,
}

impl Running {
    fn stop(&mut self) {
        self.is_stopping = true;
        self.worker.stop();
    }
}

pub struct Runner {
    pub shared: Arc<Mutex<Shared>>,
    pub journal: Journal,
    pub launcher: Launcher,
    pub worker_lock: PathBuf,
    pub events: Sender<Event>,
    pub on_change: Box<dyn Fn() + Send>,
}

impl Runner {
    pub fn run(mut self, events: &Receiver<Event>) {
        let mut running: Option<Running> = None;
        let mut is_closing = false;
        loop {
            self.discard_work(running.as_ref().map(|running| running.id));
            match &mut running {
                Some(running) if is_closing || !self.should_run(running.id) => running.stop(),
                None if !is_closing => running = self.start_next(),
                _ => {}
            }
            self.save();
            (self.on_change)();
            if is_closing && running.is_none() {
                return;
            }

            let Ok(event) = events.recv() else { return };
            match (event, &mut running) {
                (Event::Close, _) => is_closing = true,
                (Event::Load(load), Some(running)) => running.worker.set_load(load),
                (Event::Restart, Some(running)) => running.stop(),
                (Event::Worker(Message::Progress(progress)), Some(running)) => {
                    self.shared.lock().list.running = Some((running.id, progress));
                }
                (Event::Worker(Message::End(outcome)), Some(ended)) => {
                    self.record(ended, outcome);
                    running = None;
                }
                _ => {}
            }
        }
    }

    fn should_run(&self, id: JobId) -> bool {
        let list = &self.shared.lock().list;
        !list.is_paused && list.get(id).is_some_and(|entry| entry.state == State::Waiting)
    }

    fn start_next(&mut self) -> Option<Running> {
        let mut shared = self.shared.lock();
        if shared.list.is_paused {
            return None;
        }
        let Entry { id, job, .. } =
            shared.list.entries().find(|entry| entry.state == State::Waiting)?.clone();
        if job.kind == JobKind::Convert {
            shared.claim_work(id, StoredPath(job.output.clone()));
        }
        shared.list.running = Some((id, JobProgress::default()));
        drop(shared);

        let events = self.events.clone();
        let order = Order::Run { id, job, lock: self.worker_lock.clone() };
        let worker = Worker::start(&self.launcher, &order, move |message| {
            _ = events.send(Event::Worker(message))
        });
        Some(Running { id, worker, is_stopping: false })
    }

    fn record(&mut self, ended: &Running, outcome: Outcome) {
        let mut shared = self.shared.lock();
        shared.list.running = None;
        match outcome {
            // An output that is whole counts, even if the job was being stopped just then.
            Outcome::Finished(finished) => shared.edit(ended.id, |entry| {
                entry.state = State::Finished(finished);
                entry.kept_for = None;
            }),
            Outcome::Failed { failure, kept_for } => {
                let is_wanted =
                    shared.list.get(ended.id).is_some_and(|entry| entry.state != State::Cancelled);
                match kept_for {
                    Some(output) if is_wanted => shared.claim_work(ended.id, output),
                    Some(StoredPath(output)) => shared.unwanted_work.push((ended.id, output)),
                    None => {}
                }
                // A system that shuts down may signal the worker before the window.
                let is_interrupted = ended.is_stopping || failure.kind == FailureKind::Stopped;
                shared.edit(ended.id, |entry| {
                    if entry.state == State::Waiting && !is_interrupted {
                        entry.state = State::Failed(failure);
                    }
                });
            }
            Outcome::Sampled(_) => {}
        }
    }

    fn discard_work(&mut self, running: Option<JobId>) {
        let is_idle = |(id, _): &mut (JobId, _)| Some(*id) != running;
        let unwanted: Vec<_> = self.shared.lock().unwanted_work.extract_if(.., is_idle).collect();
        for (_, output) in unwanted {
            framestay::discard_kept_work(output);
        }
    }

    fn save(&mut self) {
        let mut shared = self.shared.lock();
        let mut changes = std::mem::take(&mut shared.unsaved);
        if self.journal.needs_everything() {
            changes = shared.list.as_changes();
        } else if changes.is_empty() {
            return;
        }
        drop(shared);
        let error = self.journal.save(&changes).err();
        self.shared.lock().list.save_error = error.map(|error| format!("{error:#}"));
    }
}
