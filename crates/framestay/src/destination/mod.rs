//! The output file, which gets its name only when it is whole.

mod companions;
pub mod file_system;
mod inputs;
mod readers;

pub use companions::{Companions, files_in, first_picture, stale_picture};
pub use inputs::Inputs;
pub use readers::Readers;

use crate::{Error, ErrorKind, Result};
use file_system::Lock;
use framestay_core::codec::Container;
use framestay_engine::runtime::{Access, check_not_in_use, name_of};
use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

/// File systems allow a name 255 bytes.
const LONGEST_NAME: usize = 255;

/// The container that an output's name asks for.
pub fn container(output: &Path) -> Result<Container> {
    Container::of(output).ok_or_else(|| {
        let cause = match output.extension() {
            Some(extension) => format!("Framestay writes no .{} files", extension.display()),
            None => "it has no extension to choose a container by".into(),
        };
        let name = name_of(output);
        let message =
            format!("cannot write {name}: {cause}; end its name in {}", Container::list(|_| true));
        Error::new(ErrorKind::Usage, message)
    })
}

/// An output under a temporary name in its own folder. Dropping it removes it.
///
/// The temporary name follows from the output's, so the next run clears up after one that was killed.
pub struct Destination {
    path: PathBuf,
    partial: PathBuf,
    overwrite: bool,
    readers: Readers,
    /// Shows that the temporary name is in use. It is a file of its own, as some systems refuse writes to one that is locked.
    _lock: Lock,
}

impl Destination {
    /// Fails if `output` may not be written.
    pub fn check(inputs: impl Into<Inputs>, output: &Path, overwrite: bool) -> Result<()> {
        let name = name_of(output);
        if let Err(error) = output.symlink_metadata()
            && error.kind() == io::ErrorKind::InvalidFilename
        {
            return Err(Error::output(output, error));
        }
        if fs::metadata(output).is_ok_and(|existing| !existing.is_file()) {
            return Err(Error::output(output, "it exists and is not an ordinary file"));
        }
        if inputs.into().contains(output) {
            let message = format!(
                "{name} is the input, or a file that is read with it; choose another name for the output"
            );
            return Err(Error::new(ErrorKind::Usage, message));
        }
        if !overwrite && output.symlink_metadata().is_ok() {
            let message =
                format!("{name} exists; choose another name, or allow overwriting (--overwrite)");
            return Err(Error::new(ErrorKind::OutputExists, message));
        }
        check_not_in_use(output, Access::Replacing).map_err(|cause| Error::output(output, cause))
    }

    /// Checks that `output` may be written, and creates its temporary file.
    pub fn create(inputs: impl Into<Inputs>, output: &Path, overwrite: bool) -> Result<Self> {
        let inputs = inputs.into();
        Self::check(&inputs, output, overwrite)?;

        let path = resolve(output);
        let lock = lock_temporary_name(&path).map_err(|error| cannot_create(output, error))?;
        let partial = lock.path().with_extension("part");
        Self::check(&inputs, &partial, true)?;

        let readers = inputs.readers();
        let destination = Self { path, partial, overwrite, readers, _lock: lock };
        destination.clear();
        let created = destination
            .readers_meanwhile()
            .open(File::options().write(true).create_new(true), &destination.partial);
        created.map_err(|error| cannot_create(output, error))?;
        Ok(destination)
    }

    /// Where to write.
    pub fn partial_path(&self) -> &Path {
        &self.partial
    }

    /// Makes a folder for the steps on the way to the output. It goes when the destination does.
    pub fn make_scratch_folder(&self) -> io::Result<PathBuf> {
        let folder = self.scratch_folder();
        self.readers_meanwhile().create_folder(&folder)?;
        Ok(folder)
    }

    /// Makes the file durable, and gives it its name.
    pub fn commit(self) -> Result<()> {
        commit(&self.partial, &self.path, self.overwrite, self.readers)
    }

    /// Gives their names to the pictures of an image sequence in `folder`, of which this output is the first. Returns the
    /// first picture that remains of an earlier, longer sequence.
    pub fn commit_sequence(self, first: &Path, folder: &Path) -> Result<Option<PathBuf>> {
        let finished = folder.join(first.file_name().unwrap_or_default());
        let later: Vec<_> = files_in(folder).into_iter().filter(|file| *file != finished).collect();
        let companions = Companions::of(first).expect("a sequence has companions");
        let stale = companions.commit(&later, self.overwrite, self.readers)?;
        commit(&finished, &self.path, self.overwrite, self.readers)?;
        Ok(stale)
    }

    fn readers_meanwhile(&self) -> Readers {
        self.readers.and(Readers::of(&self.path))
    }

    fn scratch_folder(&self) -> PathBuf {
        self.partial.with_extension("work")
    }

    fn clear(&self) {
        _ = fs::remove_file(&self.partial);
        _ = fs::remove_dir_all(self.scratch_folder());
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        self.clear();
    }
}

/// Takes the first of an output's temporary names that no other writer has.
fn lock_temporary_name(output: &Path) -> io::Result<Lock> {
    let checksum = crc32fast::hash(output.file_name().unwrap_or_default().as_encoded_bytes());
    for number in 0..u8::MAX {
        match Lock::take(&output.with_file_name(format!(".framestay-{checksum:08x}-{number}.lock")))
        {
            Err(TryLockError::WouldBlock) => {}
            taken => return Ok(taken?),
        }
    }
    Err(io::Error::other("other runs are writing it"))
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

/// `path` with one more extension. A name that has no room for it is shortened.
pub fn with_added_extension(path: &Path, extension: &str) -> PathBuf {
    let mut name = path.file_name().unwrap_or_default().to_owned();
    if name.len() + 1 + extension.len() > LONGEST_NAME {
        let start: String = name.to_string_lossy().chars().take(48).collect();
        name = format!("{start}-{:08x}", crc32fast::hash(name.as_encoded_bytes())).into();
    }
    name.extend([OsStr::new("."), extension.as_ref()]);
    path.with_file_name(name)
}

/// Explains why nothing could be made beside `output`.
pub fn cannot_create(output: &Path, error: io::Error) -> Error {
    match folder_of(output) {
        folder if !folder.exists() => {
            Error::output(output, format_args!("there is no folder {}", name_of(folder)))
        }
        _ => Error::output(output, error),
    }
}

/// Makes a finished file durable, and names it `path`.
pub fn commit(partial: &Path, path: &Path, overwrite: bool, readers: Readers) -> Result<()> {
    let synced =
        File::options().write(true).open(partial).and_then(|file| file_system::sync(&file));
    synced.map_err(|error| Error::output(path, error))?;
    readers.set_permissions(partial, path);

    let named = if overwrite {
        file_system::rename(partial, path)
    } else {
        file_system::rename_new(partial, path)
    };
    named.map_err(|error| {
        // The work is done, so it is kept even though its name was taken meanwhile.
        let kept = keep_beside(partial, path)
            .map(|kept| format!("; the finished file is {}", name_of(&kept)));
        Error::output(path, format_args!("{error}{}", kept.unwrap_or_default()))
    })
}

/// Gives a finished file a name that no later run clears away.
fn keep_beside(partial: &Path, output: &Path) -> io::Result<PathBuf> {
    let extension = format!(".{}", output.extension().unwrap_or_default().display());
    let mut names = tempfile::Builder::new();
    names.prefix("framestay-finished-").suffix(&extension);
    let mut kept = names.tempfile_in(folder_of(output))?.into_temp_path();
    file_system::rename(partial, &kept)?;
    kept.disable_cleanup(true);
    Ok(kept.to_path_buf())
}
