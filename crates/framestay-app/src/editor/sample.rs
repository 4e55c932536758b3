//! A few seconds of a job, converted by a worker into a folder that goes when nobody needs it.

use super::Services;
use crate::background::Background;
use crate::words;
use framestay_queue::{Job, Message, Order, Outcome, Sampled, Worker};
use std::path::PathBuf;
use std::time::Duration;
use tempfile::TempDir;

/// A sample that is written.
pub struct Sample {
    pub facts: Sampled,
    pub file: PathBuf,
    _folder: TempDir,
}

/// A sample that is being made. Dropping it stops the worker.
pub struct Sampling {
    result: Background<Result<Sample, String>>,
    _worker: Option<Worker>,
}

impl Sampling {
    /// Samples `length` of the `job`'s output, from this time of its input on.
    pub fn start(services: &Services, job: &Job, start: Duration, length: Duration) -> Self {
        let (result, deliver) = Background::awaited(&services.context);
        let folder = match std::fs::create_dir_all(&services.samples)
            .and_then(|()| TempDir::new_in(&services.samples))
        {
            Ok(folder) => folder,
            Err(error) => {
                deliver(Err(format!("There is no room for a sample: {error}.")));
                return Self { result, _worker: None };
            }
        };
        let file =
            folder.path().join("sample").with_extension(job.output.extension().unwrap_or_default());
        let order =
            Order::Sample { job: Job { output: file.clone(), ..job.clone() }, start, length };

        // The folder lasts until the worker has ended, whether or not anyone still waits.
        let mut ending = Some((deliver, folder));
        let listen = move |message| {
            let Message::End(outcome) = message else { return };
            let Some((deliver, folder)) = ending.take() else { return };
            deliver(match outcome {
                Outcome::Sampled(facts) => {
                    Ok(Sample { facts, file: file.clone(), _folder: folder })
                }
                Outcome::Failed { failure, .. } => Err(words::sentence(&failure.message)),
                Outcome::Finished(_) => Err("The worker made no sample.".into()),
            });
        };
        Self { result, _worker: Some(Worker::start(&services.launcher, &order, listen)) }
    }

    /// The sample, once, or why there is none.
    pub fn take(&mut self) -> Option<Result<Sample, String>> {
        self.result.take()
    }
}
