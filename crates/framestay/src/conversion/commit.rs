//! Giving a finished output its name, its dates and its receipt.

use super::Conversion;
use crate::destination::stale_picture;
use crate::store::{Content, Receipt, Workspace};
use crate::{Error, Result};
use framestay_engine::runtime::JobStats;
use std::fs::{File, FileTimes, Metadata};
use std::io;
use std::path::PathBuf;

impl Conversion<'_> {
    /// `before` is the input as the job found it, if the output is to have a receipt.
    pub(super) fn commit(
        &self,
        workspace: &Workspace,
        files: &[PathBuf],
        before: Option<Content>,
        stats: &JobStats,
    ) -> Result<()> {
        if self.settings.keep_dates {
            let input = self.dated_by.as_deref().unwrap_or(self.input.name());
            let dates = input
                .metadata()
                .and_then(|facts| dates(&facts))
                .map_err(|error| Error::input(input, error))?;
            let set = |file| File::options().write(true).open(file)?.set_times(dates);
            files.iter().try_for_each(set).map_err(|error| workspace.error(error))?;
        }
        if let Some(before) = before {
            self.write_receipt(before, workspace, files)?;
        }
        if let Some(picture) = workspace.commit(files)? {
            stats.warn(stale_picture(&picture));
        }
        Ok(())
    }

    fn write_receipt(
        &self,
        before: Content,
        workspace: &Workspace,
        finished: &[PathBuf],
    ) -> Result<()> {
        // A job that takes only a part of its input should not have to read the rest.
        let input = if self.is_in_batch && !self.settings.is_trimmed() {
            Content::whole(&self.input, &self.observer.cancel)?
        } else {
            before.clone()
        };
        if Content::sampled(&self.input)? != before {
            let cause = "it has changed since the job began; if it is still being copied, run this again afterwards";
            return Err(Error::input(self.input.name(), cause));
        }

        let options = Receipt::options(&self.settings, &self.models()?)?;
        Receipt::new(input, options, finished, workspace.is_split())
            .and_then(|receipt| receipt.write(&workspace.name, workspace.readers))
            .map_err(|error| workspace.error(error))
    }

    /// Keeps `join` from taking the output of an earlier job for this one's, even if this one fails to split.
    pub(super) fn disown_other_join(&mut self) {
        let Some(output) = self.output.clone() else { return };
        if !Receipt::read(&output).is_ok_and(|receipt| receipt.is_joined) {
            return;
        }
        self.models = self.models().ok();
        if !self.is_done() {
            Receipt::remove(&output);
        }
    }

    /// Whether a receipt shows that the output is this very job's.
    pub(crate) fn is_done(&self) -> bool {
        let check = |output| {
            let options = Receipt::options(&self.settings, &self.models()?)?;
            Receipt::check(output, &self.input, &options, &self.observer.cancel)
        };
        matches!(self.output.as_deref().map(check), Some(Ok(None)))
    }
}

/// When a file was changed, and also when it was made on the systems that let that be set.
fn dates(file: &Metadata) -> io::Result<FileTimes> {
    #[cfg(target_os = "macos")]
    use std::os::macos::fs::FileTimesExt;
    #[cfg(windows)]
    use std::os::windows::fs::FileTimesExt;

    let dates = FileTimes::new().set_modified(file.modified()?);
    #[cfg(any(windows, target_os = "macos"))]
    let dates = file.created().map_or(dates, |created| dates.set_created(created));
    Ok(dates)
}
