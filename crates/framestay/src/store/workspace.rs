//! The folder beside an output that holds it until it is whole. One run has it at a time, though
//! others may add the segments of a job that is split.

use crate::destination::{self, Destination};
use crate::{Error, Result};
use framestay_core::sync::Mutex;
use same_file::Handle;
use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// What its name has after the output's.
pub const WORKSPACE_EXTENSION: &str = "framestay";

const LOCK: &str = "lock";
const JOURNAL: &str = "journal.json";
/// The plan of a job that is split.
const ORDER: &str = "plan.json";
/// An output that is written from start to end, which is of no use to a later run.
const PARTIAL: &str = "output.part";
/// An output that segments are written straight into.
const SHARED: &str = "segments.part";
/// The extensions of a segment's own files, which are named by its number.
const RECORD: &str = "segment";
const PACKETS: &str = "packets";
/// That of a small file until it is whole.
const DRAFT: &str = "draft";

/// File systems allow a name 255 bytes.
const LONGEST_NAME: usize = 255;
/// A run that ends takes the folder away under one that begins, which then tries again.
const TRIES: usize = 8;

/// Dropping it closes it.
pub struct Workspace {
    /// The output as the user names it, and the file that this is.
    pub name: PathBuf,
    output: PathBuf,
    overwrite: bool,
    pub folder: PathBuf,
    /// Absent once it is closed.
    lock: Mutex<Option<File>>,
}

impl Workspace {
    /// Checks that `name` may be written, and takes its folder.
    pub fn open(input: &Path, name: &Path, overwrite: bool) -> Result<Self> {
        let output = destination::resolve(name);
        let folder = folder_for(&output);
        // One that exists is taken even so, to clear up after a run that was killed just as it ended.
        if !folder.is_dir() {
            Destination::check(input, name, overwrite)?;
        }

        let lock = lock(&folder).map_err(|error| match error {
            TryLockError::WouldBlock => Error::output(name, "another run is writing it"),
            TryLockError::Error(error) => destination::cannot_create(name, error),
        })?;
        let workspace =
            Self { name: name.to_owned(), output, overwrite, folder, lock: Mutex::new(Some(lock)) };
        Destination::check(input, name, overwrite).map(|()| workspace)
    }

    /// The folder of a job that is split, without taking it. It is left as it is on closing.
    pub fn visit(name: &Path) -> Self {
        let output = destination::resolve(name);
        Self {
            name: name.to_owned(),
            folder: folder_for(&output),
            output,
            overwrite: false,
            lock: Mutex::default(),
        }
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::output(&self.name, cause)
    }

    pub fn partial(&self) -> PathBuf {
        self.folder.join(PARTIAL)
    }

    pub(super) fn shared(&self) -> PathBuf {
        self.folder.join(SHARED)
    }

    pub(super) fn journal(&self) -> PathBuf {
        self.folder.join(JOURNAL)
    }

    pub(super) fn order(&self) -> PathBuf {
        self.folder.join(ORDER)
    }

    pub(super) fn record(&self, segment: usize) -> PathBuf {
        self.folder.join(format!("{segment:05}.{RECORD}"))
    }

    pub(super) fn packets(&self, segment: usize, run: Option<u64>) -> PathBuf {
        let run = run.map_or_else(String::new, |run| format!("{run:016x}."));
        self.folder.join(format!("{segment:05}.{run}{PACKETS}"))
    }

    /// Writes a small file so that it outlasts a power cut, and is never seen in part.
    pub(super) fn write_durably(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let draft = self.folder.join(format!("{:016x}.{DRAFT}", unique()));
        let written = File::create(&draft)
            .and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all()))
            .and_then(|()| fs::rename(&draft, path));
        if written.is_err() {
            _ = fs::remove_file(draft);
        }
        written.map(|()| sync_folder(&self.folder)).map_err(|error| self.error(error))
    }

    /// Whether it has finished segments, or the plan of a job that is split.
    pub fn has_work(&self) -> bool {
        let is_record = |file: PathBuf| file.extension() == Some(RECORD.as_ref());
        !self.is_given_up() && (self.is_split() || self.own_files().any(is_record))
    }

    pub fn is_split(&self) -> bool {
        self.order().exists()
    }

    /// Whether its job is over, one way or another. Storage that does not answer is no sign of that.
    pub fn is_given_up(&self) -> bool {
        matches!(self.journal().try_exists(), Ok(false))
    }

    /// Those of so many segments that have no record.
    pub fn missing(&self, segments: usize) -> Vec<usize> {
        (0..segments).filter(|&segment| !self.record(segment).exists()).collect()
    }

    /// Removes a segment that came too late for its job, and the folder if nothing else is in it.
    pub fn forget(&self, segment: usize) {
        let start = format!("{segment:05}.");
        let is_its = |file: &PathBuf| {
            file.file_name().and_then(OsStr::to_str).is_some_and(|name| name.starts_with(&start))
        };
        self.own_files().filter(is_its).for_each(|file| _ = fs::remove_file(file));
        _ = fs::remove_dir(&self.folder);
    }

    /// Clears up after a join that was killed just as it ended, unless a run has the folder.
    pub fn sweep(&self) {
        if self.is_split()
            && self.is_given_up()
            && self.output.is_file()
            && let Ok(lock) = lock(&self.folder)
        {
            *self.lock.lock() = Some(lock);
            self.close(None);
        }
    }

    /// Gives up all work.
    pub fn clear(&self) -> Result<()> {
        // Without the journal the rest counts for nothing, however far this gets. The plan goes last,
        // so that it marks a folder that is still to be swept.
        let rest = self.own_files().filter(|file| *file != self.order());
        let mut files = [self.journal()].into_iter().chain(rest).chain([self.order()]);
        let gone = |error: io::Error| {
            if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
        };
        files
            .try_for_each(|file| fs::remove_file(file).or_else(gone))
            .map_err(|error| self.error(error))
    }

    /// Gives the finished file, which is one of its own, the output's name.
    pub fn commit(&self, finished: &Path) -> Result<()> {
        let mut finished = TempPath::try_from_path(finished).map_err(|error| self.error(error))?;
        finished.disable_cleanup(true);
        destination::commit(finished, &self.output, self.overwrite)?;
        _ = fs::remove_file(self.journal());
        sync_folder(destination::folder_of(&self.output));
        Ok(())
    }

    /// Removes all that a later run has no use for, and returns the folder if that leaves any work in it.
    /// An `error` that would only come again gives the work up, unless other machines have a share in it.
    pub fn close(&self, error: Option<&Error>) -> Option<PathBuf> {
        // A thread that is slow to stop may keep the workspace long after another run has taken the folder.
        let _lock = self.lock.lock().take()?;
        _ = fs::remove_file(self.partial());
        if self.has_work() && (self.is_split() || !error.is_some_and(Error::is_final)) {
            return Some(self.folder_as_named());
        }
        _ = self.clear();
        _ = fs::remove_file(self.folder.join(LOCK));
        _ = fs::remove_dir(&self.folder);
        None
    }

    /// Its folder in the user's own terms, where those still lead to it.
    fn folder_as_named(&self) -> PathBuf {
        let named = folder_for(&self.name);
        let leads_to_it = same_file::is_same_file(&named, &self.folder).unwrap_or(false);
        if leads_to_it { named } else { self.folder.clone() }
    }

    /// All but the lock. Whatever else has been put there is not ours.
    fn own_files(&self) -> impl Iterator<Item = PathBuf> {
        let has_digits = |text: &str, count, radix| {
            text.len() == count && text.chars().all(|digit| digit.is_digit(radix))
        };
        let is_ours = move |name: &str| match name.split('.').collect::<Vec<_>>()[..] {
            [number, RECORD | PACKETS] => has_digits(number, 5, 10),
            [number, run, PACKETS] => has_digits(number, 5, 10) && has_digits(run, 16, 16),
            [run, DRAFT] => has_digits(run, 16, 16),
            _ => [JOURNAL, ORDER, PARTIAL, SHARED].contains(&name),
        };
        let files =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        files.filter(move |file| file.file_name().and_then(OsStr::to_str).is_some_and(is_ours))
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        self.close(None);
    }
}

/// A number that no other run has, on any machine. A fork has its parent's random keys, but not its number.
pub(super) fn unique() -> u64 {
    RandomState::new().hash_one(std::process::id())
}

fn folder_for(output: &Path) -> PathBuf {
    let mut name = output.file_name().unwrap_or_default().to_owned();
    if name.len() + 1 + WORKSPACE_EXTENSION.len() > LONGEST_NAME {
        let start: String = name.to_string_lossy().chars().take(48).collect();
        name = format!("{start}-{:08x}", crc32fast::hash(name.as_encoded_bytes())).into();
    }
    name.extend([OsStr::new("."), WORKSPACE_EXTENSION.as_ref()]);
    output.with_file_name(name)
}

/// The system lets go of the lock when its process ends, however it does.
fn lock(folder: &Path) -> std::result::Result<File, TryLockError> {
    let path = folder.join(LOCK);
    for _ in 0..TRIES {
        match fs::create_dir(folder) {
            Ok(()) => sync_folder(destination::folder_of(folder)),
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                return Err(TryLockError::Error(error));
            }
            Err(_) if folder.symlink_metadata().is_ok_and(|existing| !existing.is_dir()) => {
                return Err(TryLockError::Error(io::Error::other(format!(
                    "{} is in the way",
                    folder.display()
                ))));
            }
            Err(_) => {}
        }

        let file = match File::options().create(true).append(true).read(true).open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            opened => opened.map_err(TryLockError::Error)?,
        };
        match file.try_lock() {
            Err(TryLockError::Error(error)) => {
                tracing::debug!("this file system has no locks: {error}")
            }
            locked => locked?,
        }
        let ours = file.try_clone().and_then(Handle::from_file).map_err(TryLockError::Error)?;
        if Handle::from_path(&path).is_ok_and(|named| named == ours) {
            return Ok(file);
        }
    }
    Err(TryLockError::WouldBlock)
}

/// Makes the names in a folder durable, on the systems and file systems that have a way to.
fn sync_folder(folder: &Path) {
    _ = File::open(folder).and_then(|folder| folder.sync_all());
}
