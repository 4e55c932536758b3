//! What can go wrong.

use framestay_core::plan::PlanError;
use std::fmt::Display;
use std::path::{Path, PathBuf};

/// The result of anything that Framestay does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message for the user: what failed, on which file, and what to do next.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    kept: Option<PathBuf>,
    /// Whether the same job can only fail in the same way again.
    is_final: bool,
}

/// A path for a message. A line break in it must not pass for one of the message's own.
pub fn name_of(path: &Path) -> String {
    path.to_string_lossy().replace(char::is_control, "\u{fffd}")
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request cannot be met on any machine.
    Usage,
    /// The input cannot be read, or holds no video that can be converted.
    Input,
    /// The output cannot be written.
    Output,
    /// The output exists, and overwriting was not allowed.
    OutputExists,
    /// This machine lacks something that the request needs.
    Unavailable,
    /// A codec or a device failed during the job.
    Failed,
    /// The job was cancelled.
    Cancelled,
}

impl Error {
    /// The error's broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The folder that holds the job's finished segments, if it has any. The same job goes on from there.
    pub fn kept_work(&self) -> Option<&Path> {
        self.kept.as_deref()
    }

    /// An error of this `kind`, with a message for the user.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), kept: None, is_final: false }
    }

    #[doc(hidden)]
    pub fn usage(message: impl Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    #[doc(hidden)]
    pub fn no_frame_in_range(input: &Path) -> Self {
        Self::usage(format_args!(
            "{} has no frame in the range that was asked for",
            input.display()
        ))
        .made_final()
    }

    /// Marks it as an error that the same job can only meet again, so that no work is kept for that.
    #[doc(hidden)]
    pub fn made_final(self) -> Self {
        Self { is_final: true, ..self }
    }

    #[doc(hidden)]
    pub fn is_final(&self) -> bool {
        self.is_final
    }

    #[doc(hidden)]
    pub fn with_kept_work(self, kept: Option<PathBuf>) -> Self {
        Self { kept, ..self }
    }

    /// The file at `path` cannot be read.
    #[doc(hidden)]
    pub fn input(path: &Path, cause: impl Display) -> Self {
        Self::new(ErrorKind::Input, format_args!("cannot read {}: {cause}", name_of(path)))
    }

    /// The file at `path` cannot be written.
    #[doc(hidden)]
    pub fn output(path: &Path, cause: impl Display) -> Self {
        Self::new(ErrorKind::Output, format_args!("cannot write {}: {cause}", name_of(path)))
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "the job was cancelled")
    }

    /// A codec or a device has failed.
    #[doc(hidden)]
    pub fn failed(cause: impl Display) -> Self {
        Self::new(ErrorKind::Failed, cause)
    }
}

impl From<PlanError> for Error {
    fn from(error: PlanError) -> Self {
        match error {
            PlanError::Impossible(message) => Self::new(ErrorKind::Usage, message),
            PlanError::Unavailable(message) => Self::new(ErrorKind::Unavailable, message),
        }
    }
}
