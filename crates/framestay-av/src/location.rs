//! Where a container's bytes are: in a file, or in memory.

use crate::error::allocated;
use crate::{Result, ff};
use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::sync::Arc;

/// That of FFmpeg's own files.
const BUFFER_BYTES: usize = 32 << 10;

/// A whole file in memory.
pub type Bytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// What an [`Input`](crate::Input) reads.
#[derive(Clone)]
pub enum Location {
    /// A file, or a pipe or the like.
    Path(PathBuf),
    /// Bytes that a file would have.
    Memory(Bytes),
}

impl Location {
    /// What messages call it.
    pub fn name(&self) -> &Path {
        match self {
            Self::Path(path) => path,
            Self::Memory(_) => Path::new("the video in memory"),
        }
    }

    /// Whether it is no pipe or the like.
    pub fn can_be_read_again(&self) -> bool {
        if let Self::Path(path) = self { path.is_file() } else { true }
    }
}

impl<P: AsRef<Path> + ?Sized> From<&P> for Location {
    fn from(path: &P) -> Self {
        Self::Path(path.as_ref().to_owned())
    }
}

impl From<&Location> for Location {
    fn from(location: &Self) -> Self {
        location.clone()
    }
}

struct Cursor {
    bytes: Bytes,
    position: usize,
}

/// FFmpeg's way into [`Bytes`]. It must outlive the demuxer that reads it.
pub(crate) struct MemoryFile(NonNull<ff::AVIOContext>, NonNull<Cursor>);

impl MemoryFile {
    pub fn new(bytes: &Bytes) -> Result<Self> {
        // SAFETY: the context owns the buffer, and we own it and the cursor that its callbacks are given.
        unsafe {
            let buffer = allocated(ff::av_malloc(BUFFER_BYTES))?.as_ptr();
            let cursor = Box::into_raw(Box::new(Cursor { bytes: Arc::clone(bytes), position: 0 }));
            let (size, opaque) = (BUFFER_BYTES as c_int, cursor.cast());
            let raw = ff::avio_alloc_context(
                buffer.cast(),
                size,
                0,
                opaque,
                Some(read),
                None,
                Some(seek),
            );
            if raw.is_null() {
                ff::av_free(buffer);
                drop(Box::from_raw(cursor));
            }
            Ok(Self(allocated(raw)?, allocated(cursor)?))
        }
    }

    pub fn raw(&self) -> *mut ff::AVIOContext {
        self.0.as_ptr()
    }
}

impl Drop for MemoryFile {
    fn drop(&mut self) {
        // SAFETY: we own all three. FFmpeg may have replaced the buffer.
        unsafe {
            ff::av_free(self.0.as_ref().buffer.cast());
            ff::avio_context_free(&mut self.0.as_ptr());
            drop(Box::from_raw(self.1.as_ptr()));
        }
    }
}

unsafe extern "C" fn read(opaque: *mut c_void, buffer: *mut u8, room: c_int) -> c_int {
    // SAFETY: it is the file's cursor, which only its demuxer's thread uses.
    let Cursor { bytes, position } = unsafe { &mut *opaque.cast::<Cursor>() };
    let rest = (**bytes).as_ref().get(*position..).unwrap_or_default();
    let count = rest.len().min(room.max(0) as usize);
    // SAFETY: the buffer has that much room.
    unsafe { buffer.copy_from_nonoverlapping(rest.as_ptr(), count) };
    *position += count;
    if count == 0 { ff::AVERROR_EOF } else { count as c_int }
}

unsafe extern "C" fn seek(opaque: *mut c_void, offset: i64, whence: c_int) -> i64 {
    // SAFETY: as above.
    let Cursor { bytes, position } = unsafe { &mut *opaque.cast::<Cursor>() };
    let len = (**bytes).as_ref().len() as i64;
    let from = match whence & !ff::AVSEEK_FORCE {
        ff::AVSEEK_SIZE => return len,
        libc::SEEK_CUR => *position as i64,
        libc::SEEK_END => len,
        _ => 0,
    };
    match from.checked_add(offset).and_then(|target| usize::try_from(target).ok()) {
        Some(target) => {
            *position = target;
            target as i64
        }
        None => ff::AVERROR(libc::EINVAL).into(),
    }
}
