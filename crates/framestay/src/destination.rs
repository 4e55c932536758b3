//! The output file, which gets its name only when it is whole.

use crate::{Error, ErrorKind, Result};
use framestay_core::codec::Container;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempPath};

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

        let path = resolve(output);
        let partial = temporary_beside(&path).map_err(|error| cannot_create(output, error))?;
        Ok(Self { path, partial, overwrite })
    }

    /// Where to write.
    pub fn partial_path(&self) -> &Path {
        self.partial.path()
    }

    /// Makes the file durable, and gives it its name.
    pub fn commit(self) -> Result<()> {
        commit(self.partial.into_temp_path(), &self.path, self.overwrite)
    }
}

/// The file that is written for `output`. Through a link, it is the one behind it that is replaced.
/// It is absolute, since the process may change its folder before the file gets its name.
pub fn resolve(output: &Path) -> PathBuf {
    let absolute = fs::canonicalize(output).or_else(|_| std::path::absolute(output));
    absolute.unwrap_or_else(|_| output.to_owned())
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Explains why nothing could be made beside `output`.
pub fn cannot_create(output: &Path, error: io::Error) -> Error {
    match folder_of(output) {
        folder if !folder.exists() => {
            Error::output(output, format_args!("there is no folder {}", folder.display()))
        }
        _ => Error::output(output, error),
    }
}

fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    // Not the builder's own way of creating it, which would make it private to this user.
    tempfile::Builder::new()
        .prefix(".framestay-")
        .suffix(".part")
        .make_in(folder_of(path), |name| fs::File::create_new(name))
}

/// Makes a finished file durable, and names it `path`.
pub fn commit(partial: TempPath, path: &Path, overwrite: bool) -> Result<()> {
    let synced = fs::File::options().write(true).open(&partial).and_then(|file| file.sync_all());
    synced.map_err(|error| Error::output(path, error))?;
    if let Ok(replaced) = fs::metadata(path) {
        // Some file systems have no permissions to set, which is no reason to fail.
        let _ = fs::set_permissions(&partial, replaced.permissions());
    }

    let named = if overwrite { partial.persist(path) } else { partial.persist_noclobber(path) };
    named.map_err(|failure| {
        // The work is done, so it is kept even though its name was taken meanwhile.
        let keep = || {
            let kept = temporary_beside(path)?.into_temp_path();
            fs::rename(&failure.path, &kept)?;
            io::Result::Ok(format!("; the finished file is {}", kept.keep()?.display()))
        };
        Error::output(path, format_args!("{}{}", failure.error, keep().unwrap_or_default()))
    })
}
