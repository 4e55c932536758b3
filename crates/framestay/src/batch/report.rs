//! What a batch says about itself, while it runs and afterwards.

use crate::report::as_text;
use crate::{Error, Progress, Report};
use serde::{Serialize, Serializer};
use std::path::PathBuf;

/// How far a batch has come.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BatchProgress {
    /// How many files it has to convert. Those that it skips do not count.
    pub files: usize,
    /// How many of them have been converted or have failed.
    pub finished: usize,
    /// The inputs that are being converted now.
    pub running: Vec<(PathBuf, Progress)>,
}

/// What a finished batch did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BatchReport {
    /// The version of this format.
    pub version: u32,
    /// The time that the whole batch took.
    pub seconds: f64,
    /// How many files it converted.
    pub converted: usize,
    /// How many it skipped, since they had their outputs already.
    pub skipped: usize,
    /// How many it could not convert.
    pub failed: usize,
    /// How many it would convert, in a dry run.
    pub planned: usize,
    /// The size of the inputs that it converted.
    pub input_bytes: u64,
    /// The size of their outputs.
    pub output_bytes: u64,
    /// Each file, in the order of the inputs.
    pub files: Vec<BatchFile>,
    /// Files in its folders that it has not taken for inputs: those that are excluded or whose names are not those of videos, and with
    /// [`skip_existing`](super::Batch::skip_existing) those that lie in the output folder.
    #[serde(serialize_with = "all_as_text")]
    pub ignored: Vec<PathBuf>,
}

/// What became of one input.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BatchFile {
    /// As it was given, or below the folder that was.
    #[serde(serialize_with = "as_text")]
    pub input: PathBuf,
    /// The name that it has, or would have had.
    #[serde(serialize_with = "as_text")]
    pub output: PathBuf,
    /// In JSON, `status`, with `report` or `error`.
    #[serde(flatten)]
    pub status: FileStatus,
}

/// How one file of a batch ended.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
#[non_exhaustive]
pub enum FileStatus {
    /// The input was converted.
    Converted {
        /// How.
        report: Box<Report>,
    },
    /// The input's output was there already.
    Skipped,
    /// The input would be converted, but for the dry run.
    Planned,
    /// The input has no new output.
    Failed {
        /// Why.
        #[serde(serialize_with = "as_message")]
        error: Error,
    },
}

fn all_as_text<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

fn as_message<S: Serializer>(error: &Error, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(error)
}
