//! What a job does about damage in its input.

use super::{Span, TrimRange};
use crate::runtime::{Error, JobStats, Result, Warning, Worker};
use framestay_core::time::Timestamp;
use std::path::{Path, PathBuf};

/// Tells of the first damage in one part of the input, or ends a strict job at it.
#[derive(Clone)]
pub struct Damage {
    path: PathBuf,
    strict: bool,
    trim: TrimRange,
    span: Span,
}

impl Damage {
    pub fn new(path: &Path, trim: TrimRange, strict: bool) -> Self {
        Self { path: path.to_owned(), strict, trim, span: Span::default() }
    }

    /// Tells only of damage in `span`, for a run that makes no more.
    pub fn within(self, span: Span) -> Self {
        Self { span, ..self }
    }

    /// A time of the output, as one of the input.
    pub fn seconds(&self, time: Timestamp) -> f64 {
        self.trim.start().saturating_add(time.to_duration()).as_secs_f64()
    }

    /// `fault` is at `time` on the output's timeline, and `outcome` is what becomes of it.
    pub fn found(
        &self,
        worker: &Worker,
        fault: &str,
        time: Timestamp,
        outcome: &str,
    ) -> Result<()> {
        if !self.concerns(time) {
            return Ok(());
        }
        self.tell(worker.stats(), fault, Some(self.seconds(time)), outcome)
    }

    /// Tells of a `fault` as [`found`](Self::found) does, but ends no job.
    pub fn warn(&self, stats: &JobStats, fault: &str, time: Timestamp, outcome: &str) {
        if self.concerns(time) {
            let near = Some(self.seconds(time));
            stats.warn(Warning::Damage { fault: fault.into(), near, outcome: outcome.into() });
        }
    }

    /// Whether damage at `time` affects the output. Before the span, decoding that begins in mid-stream stumbles anyway.
    fn concerns(&self, time: Timestamp) -> bool {
        let ranges = [self.trim.range(time.time_base), self.span.range(time.time_base)];
        ranges.iter().all(|range| range.contains(&time.ticks))
    }

    /// The output has less than the input declares, as `shortfall` says.
    pub fn fell_short(&self, stats: &JobStats, shortfall: &str) -> Result<()> {
        self.tell(stats, shortfall, None, "the output has what could be read")
    }

    fn tell(&self, stats: &JobStats, fault: &str, near: Option<f64>, outcome: &str) -> Result<()> {
        let warning = |outcome| Warning::Damage { fault: fault.into(), near, outcome };
        if self.strict {
            let cause = warning(format!("without --strict, {outcome}"));
            return Err(Error::input(&self.path, cause).made_final());
        }
        stats.warn(warning(outcome.into()));
        Ok(())
    }
}
