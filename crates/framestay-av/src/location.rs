//! Where a container's bytes are: in a file or several, in a pipe, or in memory.

use crate::custom_io::CustomIo;
use crate::spanned::SpannedFile;
use crate::{Chapter, Result, Stream};
use framestay_core::numbered::NumberedName;
use framestay_core::settings::Settings;
use framestay_core::time::{Fraction, Timestamp};
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The name that stands for standard input, or output.
pub const STANDARD_STREAM: &str = "-";

/// A whole file in memory.
pub type Bytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// What an [`Input`](crate::Input) reads.
#[derive(Clone)]
pub enum Location {
    /// A file, or a pipe or the like.
    Path(PathBuf),
    /// Bytes that a file would have.
    Memory(Bytes),
    /// Standard input, where that is no file.
    Stdin,
    /// The pictures from this one on, with their rate if the user gives it.
    Sequence(PathBuf, Option<Fraction>),
    /// An image sequence as a list of one or more files, with its frame rate if the user gives one.
    Pictures(Arc<[PathBuf]>, Option<Fraction>),
    /// One stream of bytes that a camera has cut into several files.
    Spanned(Arc<[PathBuf]>),
    /// Clips that are played one after the other. An `Input` reads only the first.
    Clips(Arc<Clips>),
}

/// Clips whose video is alike, and the tracks that they make together.
pub struct Clips {
    /// The clips, at least one.
    pub clips: Vec<Clip>,
    /// The first clip's tracks, and then those that only later ones have.
    pub streams: Vec<Arc<Stream>>,
    /// The audio tracks that are to be decoded, so that they can be joined to the sample.
    pub decoded: BTreeSet<usize>,
    /// The chapters of all the clips, on the first one's timeline.
    pub chapters: Vec<Chapter>,
}

/// One of several [`Clips`].
pub struct Clip {
    /// Where the clip is.
    pub location: Location,
    /// The time at which its own timeline begins.
    pub origin: Timestamp,
    /// The time from there to the end of its video.
    pub length: Timestamp,
    /// For each of its tracks, the one that it continues.
    pub tracks: Vec<Option<usize>>,
}

impl Location {
    /// The input's name in messages, which is that of its first file if it has any.
    pub fn name(&self) -> &Path {
        match self {
            Self::Path(path) | Self::Sequence(path, _) => path,
            Self::Memory(_) => Path::new("the video in memory"),
            Self::Stdin => Path::new("standard input"),
            Self::Pictures(paths, _) | Self::Spanned(paths) => &paths[0],
            Self::Clips(joined) => joined.clips[0].location.name(),
        }
    }

    /// This location, or the image sequence that it begins if the `settings` say so.
    pub fn as_set(self, settings: &Settings) -> Self {
        match self {
            Self::Path(path) if settings.sequence => {
                let pattern = if path.exists() { None } else { NumberedName::of(&path) };
                let first = pattern.map(|names| names.first());
                Self::Sequence(
                    first.unwrap_or(path),
                    settings.input_fps.map(|rate| rate.fraction()),
                )
            }
            Self::Pictures(paths, _) => {
                Self::Pictures(paths, settings.input_fps.map(|rate| rate.fraction()))
            }
            other => other,
        }
    }

    /// Whether each of its frames is a file.
    pub fn is_sequence(&self) -> bool {
        matches!(self, Self::Sequence(..) | Self::Pictures(..))
    }

    /// Whether it has a name in the file system.
    pub fn is_named(&self) -> bool {
        !matches!(self, Self::Memory(_) | Self::Stdin)
    }

    /// Whether it is there, and can be read only once.
    pub fn is_pipe(&self) -> bool {
        !self.can_be_read_again() && (!self.is_named() || self.name().exists())
    }

    /// The file's bytes, for a reader beside FFmpeg's.
    pub(crate) fn open(&self) -> io::Result<Box<dyn ReadSeek>> {
        Ok(match self {
            Self::Memory(bytes) => Box::new(Cursor::new(Shared(Arc::clone(bytes)))),
            Self::Spanned(paths) => Box::new(SpannedFile::open(paths)?),
            Self::Stdin => return Err(io::ErrorKind::NotSeekable.into()),
            _ => Box::new(File::open(self.name())?),
        })
    }

    /// How many bytes its container has. A pipe has none.
    pub fn length(&self) -> u64 {
        let end = || self.open()?.seek(io::SeekFrom::End(0));
        if self.can_be_read_again() { end().unwrap_or(0) } else { 0 }
    }

    /// Whether it is no pipe or the like.
    pub fn can_be_read_again(&self) -> bool {
        match self {
            Self::Memory(_) => true,
            Self::Stdin => false,
            _ => self.name().is_file(),
        }
    }
}

/// The names of the sequence that begins with `first`, and how many there are. None may be missing.
pub(crate) fn sequence(first: &Path) -> Result<(NumberedName, u64)> {
    let names = NumberedName::of(first).filter(|names| names.first() == first);
    let names =
        names.ok_or_else(|| crate::Error::new("its name has no number to count on from"))?;
    let numbers = names.existing().map_err(|error| crate::Error::new(error.to_string()))?;
    let mut expected = (u64::from(names.number)..).zip(&numbers);
    match expected.find(|(expected, found)| expected != *found) {
        Some((missing, _)) => {
            let name = names.with(missing);
            Err(crate::Error::new(format!("{} is missing from the sequence", name.display())))
        }
        None => Ok((names, numbers.len() as u64)),
    }
}

/// `-` is standard input.
impl<P: AsRef<Path> + ?Sized> From<&P> for Location {
    fn from(path: &P) -> Self {
        // Where that is a file, this name lets it be read like any other.
        let redirected = Path::new("/dev/stdin");
        match path.as_ref() {
            path if path.as_os_str() != STANDARD_STREAM => Self::Path(path.to_owned()),
            _ if cfg!(target_os = "linux") && redirected.is_file() => Self::Path(redirected.into()),
            _ => Self::Stdin,
        }
    }
}

impl From<&Location> for Location {
    fn from(location: &Self) -> Self {
        location.clone()
    }
}

pub(crate) trait ReadSeek: Read + Seek {}

impl<T: Read + Seek> ReadSeek for T {}

pub(crate) struct Shared(Bytes);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

/// FFmpeg's way into [`Bytes`].
pub(crate) type MemoryFile = CustomIo<Cursor<Shared>>;

impl MemoryFile {
    pub fn new(bytes: &Bytes) -> Result<Self> {
        let bytes = Shared(Arc::clone(bytes));
        let length = bytes.as_ref().len() as u64;
        Self::with_reader(Cursor::new(bytes), length)
    }
}
