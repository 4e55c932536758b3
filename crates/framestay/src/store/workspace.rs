//! The folder beside an output that holds it until it is whole. One run has it at a time, though
//! others may add the segments of a job that is split.

use crate::destination::file_system::{self, Lock, sync_folder};
use crate::destination::{self, Companions, Destination, Inputs, Readers};
use crate::{Error, Result};
use framestay_av::Location;
use framestay_core::sync::Mutex;
use framestay_engine::runtime::name_of;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// What its name has after the output's.
const EXTENSION: &str = "framestay";

const LOCK: &str = "lock";
const JOURNAL: &str = "journal.json";
/// The plan of a job that is split.
const ORDER: &str = "plan.json";
/// An output that is written from start to end, which is of no use to a later run.
const PARTIAL: &str = "output.part";
/// A folder for the files of an output that has many, and for samples.
const PARTS: &str = "files.part";
/// An output that segments are written straight into.
const SHARED: &str = "segments.part";
/// The extensions of a segment's own files, which are named by its number.
const RECORD: &str = "segment";
const PACKETS: &str = "packets";
/// The name of a small file until it is whole.
const DRAFT: &str = "draft";

/// A run that ends takes the folder away under one that begins, which then tries again.
const TRIES: usize = 8;

/// Dropping it closes it.
pub struct Workspace {
    /// The output as the user names it, and the file that this is.
    pub name: PathBuf,
    output: PathBuf,
    overwrite: bool,
    pub folder: PathBuf,
    /// The video that the job reads, if that is known and is one file.
    pub(super) input: Option<PathBuf>,
    /// Who may read what is in it.
    pub readers: Readers,
    /// Absent once it is closed.
    lock: Mutex<Option<Lock>>,
}

impl Workspace {
    /// Checks that `name` may be written, and takes its folder. `inputs` are `input` and all that is read with it.
    pub fn open(input: &Location, inputs: &Inputs, name: &Path, overwrite: bool) -> Result<Self> {
        let mut workspace = Self::visit(name, Some(input));
        workspace.overwrite = overwrite;
        workspace.readers = inputs.readers().and(Readers::of(&workspace.output));
        // One that exists is taken even so, to clear up after a run that was killed just as it ended.
        if workspace.folder.is_dir() {
            workspace.check_is_ours(inputs)?;
        } else {
            Destination::check(inputs, name, overwrite)?;
        }

        let lock = workspace.take_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::output(name, "another run is writing it"),
            TryLockError::Error(error) => destination::cannot_create(name, error),
        })?;
        workspace.lock = Mutex::new(Some(lock));
        if workspace.has_work() {
            workspace.readers.restrict(&workspace.folder);
        }
        Destination::check(inputs, name, overwrite)?;
        Companions::of(name).map_or(Ok(()), |companions| companions.check(inputs, overwrite))?;
        Ok(workspace)
    }

    /// The folder of a job that is split, without taking it. It is left as it is on closing.
    pub fn visit(name: &Path, input: Option<&Location>) -> Self {
        let output = destination::resolve(name);
        let folder = folder_for(&output);
        // An NFS client remembers for up to a minute that a name was missing. Opening its folder ends that.
        _ = fs::read_dir(destination::folder_of(&folder));
        _ = fs::read_dir(&folder);
        Self {
            name: name.to_owned(),
            output,
            overwrite: false,
            readers: Readers::of(&folder),
            folder,
            input: match input {
                Some(Location::Path(path)) => Some(path.clone()),
                _ => None,
            },
            lock: Mutex::default(),
        }
    }

    /// Fails if the folder has a file of the user's under a name that the job would write or remove.
    fn check_is_ours(&self, inputs: &Inputs) -> Result<()> {
        let lock = self.folder.join(LOCK);
        let is_ours =
            is_marked(&self.folder) || is_stored(&self.journal()) || is_stored(&self.split_plan());
        let mut in_the_way: Vec<_> =
            self.own_files().filter(|file| inputs.contains(file)).collect();
        if !is_ours {
            in_the_way.extend(
                [JOURNAL, ORDER, PARTIAL, PARTS, SHARED].map(|name| self.folder.join(name)),
            );
        }
        if lock.metadata().is_ok_and(|lock| lock.len() > 0) {
            in_the_way.push(lock);
        }

        match in_the_way.iter().find(|file| file.symlink_metadata().is_ok()) {
            // Another run may have begun since the first look.
            Some(file) if inputs.contains(file) || !is_marked(&self.folder) => {
                let name = name_of(file);
                Err(self.error(format_args!(
                    "{name} is in the way of its work; move that, or choose another name"
                )))
            }
            _ => Ok(()),
        }
    }

    /// Whether a folder is one that a run is using, or has left its work in.
    pub fn is_one(folder: &Path) -> bool {
        folder.extension() == Some(EXTENSION.as_ref()) && is_marked(folder)
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::output(&self.name, cause)
    }

    /// Creates the file for an output that is written from start to end, since FFmpeg would let anyone read it.
    pub fn partial(&self) -> PathBuf {
        let path = self.folder.join(PARTIAL);
        // Whoever opens it next meets the same failure, and tells of it.
        _ = self.open_file(File::options().create(true).append(true), &path);
        path
    }

    /// Makes its folder for further files, with nothing in it.
    pub fn parts(&self) -> Result<PathBuf> {
        let path = self.folder.join(PARTS);
        _ = fs::remove_dir_all(&path);
        self.readers.create_folder(&path).map(|()| path).map_err(|error| self.error(error))
    }

    pub(super) fn open_file(&self, options: &mut OpenOptions, path: &Path) -> io::Result<File> {
        self.readers.open(options, path)
    }

    pub(super) fn shared(&self) -> PathBuf {
        self.folder.join(SHARED)
    }

    pub(super) fn journal(&self) -> PathBuf {
        self.folder.join(JOURNAL)
    }

    pub(super) fn split_plan(&self) -> PathBuf {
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
        let written = self
            .open_file(File::options().write(true).create_new(true), &draft)
            .and_then(|mut file| file.write_all(bytes).and_then(|()| file_system::sync(&file)))
            .and_then(|()| file_system::rename(&draft, path));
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
        self.split_plan().exists()
    }

    /// Whether its job is over, one way or another. Storage that does not answer is no sign of that.
    pub fn is_given_up(&self) -> bool {
        matches!(self.journal().try_exists(), Ok(false))
    }

    /// The segments, of so many, that have no record.
    pub fn missing(&self, segments: usize) -> Vec<usize> {
        // Asked for each name, an NFS client would answer from what it remembers.
        let files: HashSet<_> = self.own_files().collect();
        (0..segments).filter(|&segment| !files.contains(&self.record(segment))).collect()
    }

    /// Removes a segment that came too late for its job, and the folder if nothing else is in it.
    pub fn forget(&self, segment: usize) {
        let start = format!("{segment:05}.");
        let is_its = |file: &PathBuf| {
            file.file_name().and_then(OsStr::to_str).is_some_and(|name| name.starts_with(&start))
        };
        for file in self.own_files().filter(is_its) {
            _ = fs::remove_file(file);
        }
        _ = fs::remove_dir(&self.folder);
    }

    /// Clears up after a join that was killed just as it ended, unless a run has the folder.
    pub fn sweep(&self) {
        if self.is_split()
            && self.is_given_up()
            && self.output.is_file()
            && is_stored(&self.split_plan())
            && let Ok(lock) = self.take_lock()
        {
            *self.lock.lock() = Some(lock);
            self.close(None);
        }
    }

    /// Gives up all work and removes the folder, unless a run has it or other machines have a share in it.
    pub fn discard(&self) {
        if Self::is_one(&self.folder)
            && !self.is_split()
            && let Ok(lock) = self.take_lock()
        {
            *self.lock.lock() = Some(lock);
            _ = self.clear();
            self.close(None);
        }
    }

    /// Gives up all work.
    pub fn clear(&self) -> Result<()> {
        // Without the journal the rest counts for nothing, however far this gets. The plan goes last,
        // so that it marks a folder that is still to be swept.
        let rest = self.own_files().filter(|file| *file != self.split_plan());
        let mut files = [self.journal()].into_iter().chain(rest).chain([self.split_plan()]);
        let gone = |error: io::Error| {
            if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
        };
        files
            .try_for_each(|file| fs::remove_file(file).or_else(gone))
            .map_err(|error| self.error(error))
    }

    /// Gives the first of the `finished` files, which are its own, the output's name, once any others have theirs. It
    /// returns the first picture that remains of an earlier sequence.
    pub fn commit(&self, finished: &[PathBuf]) -> Result<Option<PathBuf>> {
        let remains = match Companions::of(&self.name) {
            Some(companions) => companions.commit(&finished[1..], self.overwrite, self.readers)?,
            None => None,
        };
        destination::commit(&finished[0], &self.output, self.overwrite, self.readers)?;
        _ = fs::remove_file(self.journal());
        sync_folder(destination::folder_of(&self.output));
        Ok(remains)
    }

    /// Removes all that a later run has no use for, and returns the folder if that leaves any work in it.
    /// An `error` that would only come again gives the work up, unless other machines have a share in it.
    pub fn close(&self, error: Option<&Error>) -> Option<PathBuf> {
        // A thread that is slow to stop may keep the workspace long after another run has taken the folder.
        let lock = self.lock.lock().take()?;
        _ = fs::remove_file(self.folder.join(PARTIAL));
        _ = fs::remove_dir_all(self.folder.join(PARTS));
        if self.has_work() && (self.is_split() || !error.is_some_and(Error::is_final)) {
            lock.leave();
            return Some(self.folder_as_named());
        }
        _ = self.clear();
        // NFS does not remove a folder while a file that was in it is open.
        drop(lock);
        _ = fs::remove_dir(&self.folder);
        None
    }

    fn take_lock(&self) -> std::result::Result<Lock, TryLockError> {
        for _ in 0..TRIES {
            self.make_folder().map_err(TryLockError::Error)?;
            match Lock::take(&self.folder.join(LOCK)) {
                Err(TryLockError::Error(error)) if error.kind() == io::ErrorKind::NotFound => {}
                taken => return taken,
            }
        }
        Err(TryLockError::WouldBlock)
    }

    fn make_folder(&self) -> io::Result<()> {
        match self.readers.create_folder(&self.folder) {
            Ok(()) => sync_folder(destination::folder_of(&self.folder)),
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
            Err(_) if self.folder.symlink_metadata().is_ok_and(|existing| !existing.is_dir()) => {
                return Err(io::Error::other(format!("{} is in the way", name_of(&self.folder))));
            }
            Err(_) => {}
        }
        Ok(())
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
    destination::with_added_extension(output, EXTENSION)
}

/// A run makes the lock first and removes it last, and writes nothing into it.
fn is_marked(folder: &Path) -> bool {
    folder.join(LOCK).metadata().is_ok_and(|lock| lock.len() == 0)
}

/// Whether a file is a journal or a plan. A copy of a folder may lack the lock.
fn is_stored(path: &Path) -> bool {
    let json = fs::read(path)
        .ok()
        .and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
    let has_keys = |json: serde_json::Value| {
        [["job", "pins"], ["input", "settings"]]
            .iter()
            .any(|keys| keys.iter().all(|key| json.get(key).is_some()))
    };
    json.is_some_and(has_keys)
}
