//! Keeping a job's caller informed.

use crate::{CancelToken, Progress, Result};
use framestay_engine::runtime::{JobStats, ProgressState};
use std::time::{Duration, Instant};

/// How often progress is reported and cancellation is noticed.
const HEARTBEAT: Duration = Duration::from_millis(100);

/// The caller's side of a job.
pub struct Observer<'a> {
    pub cancel: CancelToken,
    pub progress: Box<dyn FnMut(&Progress) + Send + 'a>,
    pub warning: Box<dyn FnMut(&str) + Send + 'a>,
    /// How many of its job's warnings it has been given.
    warned: usize,
}

impl Default for Observer<'_> {
    fn default() -> Self {
        Self {
            cancel: CancelToken::new(),
            progress: Box::new(|_| ()),
            warning: Box::new(|_| ()),
            warned: 0,
        }
    }
}

impl Observer<'_> {
    /// Gives it those of a job's warnings that it has not had.
    pub fn pass_on_warnings(&mut self, stats: &JobStats) {
        for warning in stats.diagnostics().warnings.iter().skip(self.warned) {
            (self.warning)(&warning.to_string());
            self.warned += 1;
        }
    }
}

/// An observer, and when it is told of progress.
pub struct ProgressReporter<'job, 'a> {
    observer: &'job mut Observer<'a>,
    stats: JobStats,
    /// How long the output should turn out.
    pub length: Option<Duration>,
    started: Instant,
    next_beat: Instant,
}

impl<'job, 'a> ProgressReporter<'job, 'a> {
    pub fn new(
        observer: &'job mut Observer<'a>,
        stats: &JobStats,
        length: Option<Duration>,
    ) -> Self {
        let started = Instant::now();
        Self { observer, stats: stats.clone(), length, started, next_beat: started }
    }

    pub fn until_next_beat(&self) -> Duration {
        self.next_beat.saturating_duration_since(Instant::now())
    }

    /// Reports if it is time to, and fails if the job has been cancelled.
    pub fn beat(&mut self) -> Result<()> {
        if self.until_next_beat().is_zero() {
            self.report();
        }
        self.observer.cancel.check()
    }

    pub fn report(&mut self) {
        let ProgressState { done, reused, lanes } = self.stats.progress_state();
        self.observer.pass_on_warnings(&self.stats);
        (self.observer.progress)(&Progress {
            frames: done.frames,
            position: done.length,
            length: self.length,
            elapsed: self.started.elapsed(),
            reused_frames: reused.frames,
            reused: reused.length,
            lanes,
        });
        self.next_beat = Instant::now() + HEARTBEAT;
    }
}
