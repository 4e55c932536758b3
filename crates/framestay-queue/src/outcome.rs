//! How a job goes, and how it ends.

use crate::Clip;
use crate::job::{StoredPath, any_name};
use framestay::{ErrorKind, FetchProgress, Progress, Report};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;

/// How far a job has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JobProgress {
    /// From 0 to 1, if that is known.
    pub share: Option<f64>,
    /// How long the rest will take, if that is known.
    pub time_left: Option<Duration>,
    /// The frames a second, for a job that makes any.
    pub fps: Option<f64>,
}

impl From<&Progress> for JobProgress {
    fn from(progress: &Progress) -> Self {
        let fps = (progress.frames > 0).then(|| progress.fps());
        Self { share: progress.share(), time_left: progress.time_left(), fps }
    }
}

impl From<&FetchProgress> for JobProgress {
    fn from(progress: &FetchProgress) -> Self {
        let time_left = progress.share.and_then(|share| {
            let missing = progress.bytes as f64 * (1.0 - share) / share;
            let fetched = (progress.bytes - progress.reused_bytes) as f64;
            Duration::try_from_secs_f64(progress.elapsed.as_secs_f64() * missing / fetched).ok()
        });
        Self { share: progress.share, time_left, fps: None }
    }
}

/// How a worker has ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    /// The job's output is whole.
    Finished(Finished),
    /// The sample is written.
    Sampled(Sampled),
    /// There is no output.
    Failed {
        /// Why the job wrote no output.
        failure: Failure,
        /// The output for which work is kept, if any is.
        kept_for: Option<StoredPath>,
    },
}

/// What a finished job did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finished {
    /// The file that it wrote.
    #[serde(with = "any_name")]
    pub output: PathBuf,
    /// The size before, if it read a file.
    pub input_bytes: Option<u64>,
    /// The size after.
    pub output_bytes: u64,
    /// The time that its last run took.
    pub seconds: f64,
    /// The way that its frames took, if it decoded any.
    pub route: Option<String>,
    /// Whether any GPU took part.
    pub used_gpu: bool,
    /// Whether the frames never left it.
    pub stayed_on_gpu: bool,
    /// How many segments an earlier run had finished.
    pub reused_segments: u32,
    /// Each step down from a better route, with its reason.
    pub fallbacks: Vec<String>,
    /// What the user should know about the result.
    pub warnings: Vec<String>,
}

impl Finished {
    pub(crate) fn of_conversion(output: PathBuf, report: Report) -> Self {
        let fallbacks = report.fallbacks.iter().map(|step| format!("{}: {}", step.what, step.why));
        Self {
            output,
            input_bytes: report.input_bytes,
            output_bytes: report.output_bytes.unwrap_or(0),
            seconds: report.seconds,
            route: Some(report.route.to_string()),
            used_gpu: !report.route.gpus.is_empty(),
            stayed_on_gpu: report.stayed_on_gpu(),
            reused_segments: report.segments.reused,
            fallbacks: fallbacks.collect(),
            warnings: report.warnings,
        }
    }
}

/// What a sample says of its whole job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sampled {
    /// The output's size.
    pub bytes: u64,
    /// The time in one lane. With several it takes less.
    pub seconds: f64,
    /// The size that each output must fit, if the job has a target.
    pub most_bytes: Option<u64>,
    /// The output's video in words, if it has any.
    pub video: Option<String>,
}

impl Sampled {
    /// What `all` of some clips would come to, if each byte of the others cost what one of the `sampled` clip does.
    pub fn for_all(&self, sampled: &Clip, all: &[Clip]) -> Self {
        let times = |clip: &Clip| clip.bytes.max(1) as f64 / sampled.bytes.max(1) as f64;
        let bytes = |clip| {
            ((self.bytes as f64 * times(clip)) as u64).min(self.most_bytes.unwrap_or(u64::MAX))
        };
        Self {
            bytes: all.iter().map(bytes).sum(),
            seconds: self.seconds * all.iter().map(times).sum::<f64>(),
            ..self.clone()
        }
    }
}

/// Why a job has no output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The broad cause.
    pub kind: FailureKind,
    /// What went wrong.
    pub message: String,
}

/// The broad cause of a [`Failure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    /// The job was asked to stop.
    Stopped,
    /// The job's options cannot be met.
    Settings,
    /// The input does not exist.
    Missing,
    /// The input cannot be read.
    Input,
    /// The link cannot be fetched.
    Link,
    /// The output cannot be written.
    Output,
    /// A file has its output's name.
    Exists,
    /// The machine lacks something.
    Unavailable,
    /// A codec, a device or its process has failed.
    Fault,
}

impl From<ErrorKind> for FailureKind {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Cancelled => Self::Stopped,
            ErrorKind::Usage => Self::Settings,
            ErrorKind::Input => Self::Input,
            ErrorKind::Output => Self::Output,
            ErrorKind::OutputExists => Self::Exists,
            ErrorKind::Unavailable => Self::Unavailable,
            _ => Self::Fault,
        }
    }
}

impl FailureKind {
    /// What the user can do about it.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Stopped => "Retry to go on from where it was.",
            Self::Settings => "Change the settings, and start the file again.",
            Self::Missing => "Put the file back or connect its drive, and retry.",
            Self::Input => {
                "Check that the file plays. If its recording was cut off, the task Recover may rebuild it."
            }
            Self::Link => "Check the link and the connection, and retry.",
            Self::Output => {
                "Make room on the disk, or check that the folder can be written to, and retry."
            }
            Self::Exists => "Replace that file, or move it away and retry.",
            Self::Unavailable => {
                "In Settings, choose Automatic for hardware decoding and the AI processor, and retry."
            }
            Self::Fault => "Retry. If it fails again, turn hardware decoding off in Settings.",
        }
    }
}

impl Outcome {
    /// The outcome of a worker that could not say how it ended.
    pub(crate) fn fault(message: String) -> Self {
        Self::Failed { failure: Failure { kind: FailureKind::Fault, message }, kept_for: None }
    }
}
