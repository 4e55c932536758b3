//! A conversion into standard output.

use super::Conversion;
use crate::{Container, Error, ErrorKind, Rate, Report, Result};
use framestay_av::STANDARD_STREAM;
use framestay_engine::runtime::JobStats;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

impl Conversion<'_> {
    pub(super) fn goes_to_stdout(&self) -> bool {
        self.output.as_deref() == Some(Path::new(STANDARD_STREAM))
    }

    pub(super) fn container_of_stdout(&self) -> Result<Container> {
        let message = match self.container {
            None => "standard output has no name to choose a container by; give one, such as --container mkv".into(),
            Some(kind) if kind.is_adaptive() || kind.is_sequence() => {
                format!("a .{kind} output is many files, and cannot go to standard output")
            }
            Some(_) if self.settings.keep_dates => "standard output has no dates; leave out --keep-dates".into(),
            Some(kind) => return Ok(kind),
        };
        Err(Error::new(ErrorKind::Usage, message))
    }

    /// Whether it goes to standard output, and must be finished in a temporary file first.
    pub(super) fn is_spooled(&self) -> Result<bool> {
        let has_attempts = matches!(self.settings.rate, Some(Rate::TargetSize(_)));
        Ok(self.goes_to_stdout()
            && (has_attempts || !self.container_of_stdout()?.can_be_streamed()))
    }

    pub(super) fn run_spooled(mut self, stats: &JobStats) -> Result<Report> {
        let unwritable = |error| Error::output(Path::new("standard output"), error);
        let folder = tempfile::Builder::new().prefix("framestay-").tempdir().map_err(unwritable)?;
        let path = folder.path().join(format!("output.{}", self.container_of_stdout()?));
        self.output = Some(path.clone());
        self.container = None;
        let report = self.run_with(stats).map_err(|error| error.with_kept_work(None))?;

        let mut stdout = io::stdout().lock();
        File::open(path)
            .and_then(|mut file| io::copy(&mut file, &mut stdout))
            .map_err(unwritable)?;
        stdout.flush().map(|()| report).map_err(unwritable)
    }
}
