//! The output file, which gets its name only when it is whole.

use crate::{Error, ErrorKind, Result};
use framestay_core::codec::Container;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// The container that an output's name asks for.
pub fn container(output: &Path) -> Result<Container> {
    Container::of(output).ok_or_else(|| {
        let message = format!(
            "cannot tell the container of {}; end its name in .mp4, .mov, .mkv or .webm",
            output.display()
        );
        Error::new(ErrorKind::Usage, message)
    })
}

/// An output under a temporary name in its own folder. Dropping it removes it.
pub struct Destination {
    path: PathBuf,
    partial: NamedTempFile,
    overwrite: bool,
}

impl Destination {
    /// Fails if `output` may not be written.
    pub fn check(input: &Path, output: &Path, overwrite: bool) -> Result<()> {
        let existing = fs::metadata(output).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(Error::output(output, "it exists and is not an ordinary file"));
        }
        if existing.is_some() && same_file::is_same_file(input, output).unwrap_or(false) {
            let message =
                format!("{} is the input; choose another name for the output", output.display());
            return Err(Error::new(ErrorKind::Usage, message));
        }
        if !overwrite && output.symlink_metadata().is_ok() {
            let message = format!(
                "{} exists; choose another name, or allow overwriting (--overwrite)",
                output.display()
            );
            return Err(Error::new(ErrorKind::OutputExists, message));
        }
        Ok(())
    }

    /// Checks that `output` may be written, and creates its temporary file.
    pub fn create(input: &Path, output: &Path, overwrite: bool) -> Result<Self> {
        Self::check(input, output, overwrite)?;

        // Through a link, it is the file behind it that is replaced.
        let path = fs::canonicalize(output).unwrap_or_else(|_| output.to_owned());
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Not the builder's own way of creating it, which would make it private to this user.
        let partial = tempfile::Builder::new()
            .prefix(".framestay-")
            .suffix(".part")
            .make_in(folder, |name| fs::File::create_new(name));
        let partial = partial.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound if !folder.is_dir() => {
                Error::output(output, format_args!("there is no folder {}", folder.display()))
            }
            _ => Error::output(output, error),
        })?;
        Ok(Self { path, partial, overwrite })
    }

    /// Where to write.
    pub fn partial_path(&self) -> &Path {
        self.partial.path()
    }

    /// Makes the file durable, and gives it its name.
    pub fn commit(self) -> Result<()> {
        let Self { path, partial, overwrite } = self;
        partial.as_file().sync_all().map_err(|error| Error::output(&path, error))?;

        if let Ok(replaced) = fs::metadata(&path) {
            // Some file systems have no permissions to set, which is no reason to fail.
            let _ = partial.as_file().set_permissions(replaced.permissions());
        }
        let named =
            if overwrite { partial.persist(&path) } else { partial.persist_noclobber(&path) };
        named.map(drop).map_err(|failure| {
            // The work is done, so it is kept even though its name was taken meanwhile.
            let kept = failure
                .file
                .keep()
                .map(|(_, kept)| format!("; the finished file is {}", kept.display()));
            Error::output(&path, format_args!("{}{}", failure.error, kept.unwrap_or_default()))
        })
    }
}
