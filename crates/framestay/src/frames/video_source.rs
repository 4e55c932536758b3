//! Where a reader's video is.

use crate::{Error, Result};
use framestay_av::Location;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What a [`VideoReader`](super::VideoReader) reads: a path, the bytes of a whole file, or pictures.
#[derive(Clone)]
pub struct VideoSource(pub(crate) Location);

impl VideoSource {
    /// A file that is in memory. The bytes are not copied.
    pub fn bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self(Location::Memory(Arc::new(bytes)))
    }

    /// An image sequence of these files, in this order. They must be of one format, and there must be one at least.
    pub fn pictures(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Result<Self> {
        let paths: Arc<[PathBuf]> = paths.into_iter().map(Into::into).collect();
        if paths.is_empty() {
            return Err(Error::usage("a sequence needs at least one picture"));
        }
        Ok(Self(Location::Pictures(paths, None)))
    }
}

impl<P: AsRef<Path> + ?Sized> From<&P> for VideoSource {
    fn from(path: &P) -> Self {
        Self(path.into())
    }
}

impl From<PathBuf> for VideoSource {
    fn from(path: PathBuf) -> Self {
        Self(Location::Path(path))
    }
}
