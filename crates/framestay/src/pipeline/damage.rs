//! What a job does about damage in its input.

use super::crew::Worker;
use crate::setup::Input;
use crate::{Error, Result};
use framestay_core::time::Timestamp;
use std::path::PathBuf;
use std::time::Duration;

/// Tells of the first damage in one part of the input, or ends a strict job at it.
#[derive(Clone)]
pub struct Damage {
    path: PathBuf,
    strict: bool,
    /// Where the output begins in the input.
    start: Duration,
}

impl Damage {
    pub fn new(input: &Input) -> Self {
        Self { path: input.path.clone(), strict: input.strict, start: input.cut.start() }
    }

    /// `fault` is at `time` on the output's timeline, and `outcome` is what becomes of it.
    pub fn found(
        &self,
        worker: &Worker,
        fault: &str,
        time: Timestamp,
        outcome: &str,
    ) -> Result<()> {
        // Decoding that begins in the middle of a stream stumbles, on frames that are not wanted anyway.
        if time.ticks < 0 && !self.start.is_zero() {
            return Ok(());
        }

        let is_news = worker.tally().is_news(fault);
        let fault = format!(
            "{fault} near {:.2} s",
            self.start.saturating_add(time.to_duration()).as_secs_f64()
        );
        if self.strict {
            return Err(Error::input(
                &self.path,
                format_args!("{fault}; without --strict, {outcome}"),
            ));
        }
        if is_news {
            worker.tally().warn(format!("{fault}; {outcome}"));
        }
        Ok(())
    }
}
