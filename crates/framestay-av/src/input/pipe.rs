//! Reading a pipe in a way that can be given up. FFmpeg's own read would wait for a stalled writer for ever.

use crate::custom_io::CustomIo;
use crate::{Result, ff};
use std::cell::RefCell;
use std::fs::File;
use std::path::Path;

type MustStop = Box<dyn Fn() -> bool>;

thread_local! {
    static MUST_STOP: RefCell<Option<MustStop>> = const { RefCell::new(None) };
}

/// Runs `work`, whose reads from a pipe fail once `must_stop` says so, rather than wait for more.
pub fn with_reads_until<T>(must_stop: impl Fn() -> bool + 'static, work: impl FnOnce() -> T) -> T {
    let outer = MUST_STOP.replace(Some(Box::new(must_stop)));
    let outcome = work();
    MUST_STOP.set(outer);
    outcome
}

/// FFmpeg's way into a pipe. It must outlive the demuxer that reads it.
pub(super) struct PipeIo(CustomIo<Pipe>);

struct Pipe(File);

impl PipeIo {
    /// `None` unless `path` is a pipe.
    #[cfg(unix)]
    pub fn open(path: &Path) -> Result<Option<Self>> {
        use std::os::unix::fs::FileTypeExt;
        if !path.metadata().is_ok_and(|facts| facts.file_type().is_fifo()) {
            return Ok(None);
        }
        let file = File::open(path).map_err(|error| crate::Error::new(error.to_string()))?;
        Ok(Some(Self(CustomIo::with_stream(Pipe(file))?)))
    }

    /// Here FFmpeg reads a pipe itself.
    #[cfg(not(unix))]
    pub fn open(_: &Path) -> Result<Option<Self>> {
        Ok(None)
    }

    pub fn stdin() -> Result<Self> {
        #[cfg(unix)]
        let copy = std::os::fd::AsFd::as_fd(&std::io::stdin()).try_clone_to_owned();
        #[cfg(windows)]
        let copy =
            std::os::windows::io::AsHandle::as_handle(&std::io::stdin()).try_clone_to_owned();
        let file = File::from(copy.map_err(|error| crate::Error::new(error.to_string()))?);
        Ok(Self(CustomIo::with_stream(Pipe(file))?))
    }

    pub fn raw(&self) -> *mut ff::AVIOContext {
        self.0.raw()
    }
}

/// Only Unix has a way to wait for a pipe.
#[cfg(not(unix))]
impl std::io::Read for Pipe {
    fn read(&mut self, bytes: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(bytes)
    }
}

#[cfg(unix)]
impl std::io::Read for Pipe {
    fn read(&mut self, bytes: &mut [u8]) -> std::io::Result<usize> {
        use std::os::fd::AsRawFd;
        const CHECK_MILLISECONDS: i32 = 50;

        let mut wanted = libc::pollfd { fd: self.0.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the list has one entry, whose file is open.
        while unsafe { libc::poll(&mut wanted, 1, CHECK_MILLISECONDS) } <= 0 {
            if MUST_STOP.with_borrow(|must_stop| must_stop.as_ref().is_some_and(|ask| ask())) {
                return Err(std::io::ErrorKind::Interrupted.into());
            }
        }
        self.0.read(bytes)
    }
}
