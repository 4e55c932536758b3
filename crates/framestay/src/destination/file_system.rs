//! Syncing, renaming and locking, in ways that SMB, NFS, exFAT and FUSE mounts allow too.

use same_file::Handle;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tempfile::TempPath;

/// Makes a file durable, as far as its file system has a way to.
pub fn sync(file: &File) -> io::Result<()> {
    // On a Mac the first is F_FULLFSYNC, which most SMB servers refuse.
    sync_by(|| file.sync_all(), || plain_sync(file))
}

fn sync_by(
    full: impl FnOnce() -> io::Result<()>,
    plain: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    let synced = match full() {
        Err(error) if is_unsupported(&error) => plain(),
        synced => synced,
    };
    match synced {
        Err(error) if is_unsupported(&error) => Ok(()),
        synced => synced,
    }
}

#[cfg(unix)]
fn plain_sync(file: &File) -> io::Result<()> {
    Ok(rustix::fs::fsync(file)?)
}

#[cfg(not(unix))]
fn plain_sync(file: &File) -> io::Result<()> {
    file.sync_data()
}

#[cfg(unix)]
fn is_unsupported(error: &io::Error) -> bool {
    use rustix::io::Errno;
    let refusals = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOSYS, Errno::NOTTY, Errno::INVAL];
    Errno::from_io_error(error).is_some_and(|number| refusals.contains(&number))
}

#[cfg(not(unix))]
fn is_unsupported(error: &io::Error) -> bool {
    const ERROR_INVALID_FUNCTION: i32 = 1;
    const ERROR_NOT_SUPPORTED: i32 = 50;
    matches!(error.raw_os_error(), Some(ERROR_INVALID_FUNCTION | ERROR_NOT_SUPPORTED))
}

/// Makes the names in a folder durable, on the systems and file systems that have a way to.
pub fn sync_folder(folder: &Path) {
    _ = File::open(folder).and_then(|folder| sync(&folder));
}

/// Renames a file. On Windows, virus scanners and indexers hold a new file for a moment, so that is tried again.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    const PAUSE: Duration = Duration::from_millis(100);
    const ERROR_ACCESS_DENIED: i32 = 5;
    const ERROR_SHARING_VIOLATION: i32 = 32;

    let retries = if cfg!(windows) { 20 } else { 0 };
    for _ in 0..retries {
        match fs::rename(from, to) {
            Err(error)
                if matches!(
                    error.raw_os_error(),
                    Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION)
                ) =>
            {
                std::thread::sleep(PAUSE);
            }
            renamed => return renamed,
        }
    }
    fs::rename(from, to)
}

/// Renames a file, unless its new name is taken.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    rename_new_by(from, to, || {
        let mut from = TempPath::try_from_path(from)?;
        from.disable_cleanup(true);
        from.persist_noclobber(to).map_err(|failure| failure.error)
    })
}

/// Some file systems have neither an `exclusive` rename nor hard links, and each says so in its own way.
fn rename_new_by(
    from: &Path,
    to: &Path,
    exclusive: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    match exclusive() {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => match to.symlink_metadata() {
            Ok(_) => Err(ErrorKind::AlreadyExists.into()),
            Err(absence) if absence.kind() == ErrorKind::NotFound => rename(from, to),
            Err(_) => Err(error),
        },
        renamed => renamed,
    }
}

/// A locked file, which is removed when this is dropped. The system lets go of it when its process ends, however it does.
pub struct Lock {
    path: PathBuf,
    /// It is closed after its name is gone. NFS keeps a `.nfs` file in the folder until then.
    file: Option<File>,
}

impl Lock {
    /// A holder that ends removes the file under one that begins, which then tries again.
    const TRIES: usize = 8;

    pub fn take(path: &Path) -> Result<Self, TryLockError> {
        for _ in 0..Self::TRIES {
            let opened = File::options().create(true).append(true).read(true).open(path);
            let file = opened.map_err(TryLockError::Error)?;
            match file.try_lock() {
                Err(TryLockError::Error(error)) => {
                    tracing::debug!("this file system has no locks: {error}")
                }
                locked => locked?,
            }
            let ours = file.try_clone().and_then(Handle::from_file).map_err(TryLockError::Error)?;
            if Handle::from_path(path).is_ok_and(|named| named == ours) {
                return Ok(Self { path: path.to_owned(), file: Some(file) });
            }
        }
        Err(TryLockError::WouldBlock)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Lets go of the file, and leaves it there.
    pub fn leave(mut self) {
        self.file = None;
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.file.is_some() {
            _ = fs::remove_file(&self.path);
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use rustix::io::Errno;

    fn fails(number: Errno) -> impl FnOnce() -> io::Result<()> {
        move || Err(number.into())
    }

    #[test]
    fn a_sync_that_is_refused_steps_down_and_only_a_real_failure_counts() {
        for refusal in [Errno::NOTSUP, Errno::NOTTY, Errno::INVAL, Errno::NOSYS] {
            assert!(sync_by(fails(refusal), || Ok(())).is_ok());
            assert!(sync_by(fails(refusal), fails(refusal)).is_ok());
            assert!(sync_by(fails(refusal), fails(Errno::NOSPC)).is_err());
        }
        assert!(sync_by(fails(Errno::IO), || Ok(())).is_err());
    }

    #[test]
    fn without_an_exclusive_rename_a_free_name_is_taken_and_a_taken_one_is_spared() {
        for refusal in [Errno::NOTSUP, Errno::PERM, Errno::NOSYS] {
            let folder = tempfile::tempdir().unwrap();
            let [new, taken, free] = ["new", "taken", "free"].map(|name| folder.path().join(name));
            fs::write(&new, "new").unwrap();
            fs::write(&taken, "mine").unwrap();

            let error = rename_new_by(&new, &taken, fails(refusal)).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::AlreadyExists);
            rename_new_by(&new, &free, fails(refusal)).unwrap();
            assert_eq!(
                [taken, free].map(|file| fs::read_to_string(file).unwrap()),
                ["mine", "new"]
            );
        }
    }
}
