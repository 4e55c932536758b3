//! The queue's jobs in their order, and the changes that are made to them.

use crate::job::StoredPath;
use crate::{Failure, Finished, Job, JobProgress};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::SystemTime;

/// What tells a job from all others that its queue has or has had.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct JobId(u64);

/// Where a job stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// The job is to be run, or is running.
    Waiting,
    /// The job is passed over until it is resumed, and keeps its finished segments.
    Paused,
    /// The user gave the job up, and its segments are deleted.
    Cancelled,
    /// The job's output is whole.
    Finished(Finished),
    /// The job ended without an output.
    Failed(Failure),
}

impl State {
    /// Whether the job has yet to finish, now or after a pause.
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Waiting | Self::Paused)
    }
}

/// A job in the queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The number by which the queue knows the job.
    pub id: JobId,
    /// The work to be done.
    pub job: Job,
    /// Whether the job waits, is paused or has ended.
    pub state: State,
    /// The output beside which it may have left work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) kept_for: Option<StoredPath>,
}

/// One line of the journal.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Change {
    /// Adds an entry at the end, or replaces the one of its number.
    Put(Box<Entry>),
    Move {
        id: JobId,
        to: usize,
    },
    Remove(Vec<JobId>),
    Pause(bool),
}

/// What a queue holds.
#[derive(Default)]
pub struct List {
    order: Vec<JobId>,
    entries: HashMap<JobId, Entry>,
    next_id: JobId,
    /// Whether no job runs until the queue is resumed.
    pub is_paused: bool,
    /// The job that is running, and how far it has come.
    pub running: Option<(JobId, JobProgress)>,
    /// Why the last changes are not on the disk, if they are not.
    pub save_error: Option<String>,
}

impl List {
    /// The jobs' numbers, in the order in which they run.
    pub fn order(&self) -> &[JobId] {
        &self.order
    }

    /// The job of this number, unless it has been removed.
    pub fn get(&self, id: JobId) -> Option<&Entry> {
        self.entries.get(&id)
    }

    /// The jobs, in order.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.order.iter().map(|id| &self.entries[id])
    }

    /// The inputs and the outputs of the jobs that have yet to finish, which no other job may write.
    pub fn files_in_use(&self) -> Vec<PathBuf> {
        let jobs = self.entries().filter(|entry| entry.state.is_open()).map(|entry| &entry.job);
        jobs.flat_map(|job| [job.input.clone(), job.output.clone()]).collect()
    }

    /// Numbers follow the clock, so that of a job which has been removed does not come again.
    pub(crate) fn next_id(&self) -> JobId {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        self.next_id.max(JobId(now.as_micros() as u64))
    }

    pub(crate) fn apply(&mut self, change: Change) {
        match change {
            Change::Put(entry) => {
                let id = entry.id;
                self.next_id = self.next_id.max(JobId(id.0.saturating_add(1)));
                if self.entries.insert(id, *entry).is_none() {
                    self.order.push(id);
                }
            }
            Change::Move { id, to } if self.entries.contains_key(&id) => {
                self.order.retain(|other| *other != id);
                self.order.insert(to.min(self.order.len()), id);
            }
            Change::Move { .. } => {}
            Change::Remove(ids) => {
                for id in &ids {
                    self.entries.remove(id);
                }
                self.order.retain(|id| self.entries.contains_key(id));
            }
            Change::Pause(is_paused) => self.is_paused = is_paused,
        }
    }

    /// The fewest changes that make it of an empty list.
    pub(crate) fn as_changes(&self) -> Vec<Change> {
        let entries = self.entries().map(|entry| Change::Put(entry.clone().into()));
        entries.chain(self.is_paused.then_some(Change::Pause(true))).collect()
    }
}
