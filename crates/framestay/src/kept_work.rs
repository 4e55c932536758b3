//! Giving up what a stopped job has kept.

use crate::store::Workspace;
use std::path::Path;

/// Removes the [work](crate::Error::kept_work) that a stopped conversion or download has kept for `output`. It leaves
/// alone the work of a job that is running or is split, and any file that is not a job's own.
pub fn discard_kept_work(output: impl AsRef<Path>) {
    Workspace::visit(output.as_ref(), None).discard();
    crate::fetch::discard(output.as_ref());
}
