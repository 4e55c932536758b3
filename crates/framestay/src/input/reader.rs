//! A file's packets, with a look ahead that loses none of them.
//!
//! Inspecting a video and trying decoders on it all need its first packets, and so does the job.

use crate::{Error, Result};
use framestay_av::{self as av, Packet, Stream};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How much is read in search of a first picture: minutes of most video, and many frames of any.
const LOOK_AHEAD_BYTES: usize = 1 << 30;

pub struct Reader {
    path: PathBuf,
    input: av::Input,
    streams: Vec<Arc<Stream>>,
    ahead: VecDeque<Packet>,
    ahead_bytes: usize,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        // The system's words for a missing file are plainer than FFmpeg's.
        match path.metadata() {
            Err(error) => return Err(Error::input(path, error)),
            Ok(metadata) if metadata.is_dir() => return Err(Error::input(path, "it is a folder")),
            Ok(_) => {}
        }

        let input = av::Input::open(path).map_err(|error| Error::input(path, error))?;
        let streams = input
            .streams()
            .map_err(|error| Error::input(path, error))?
            .into_iter()
            .map(Arc::new)
            .collect();
        Ok(Self { path: path.to_owned(), input, streams, ahead: VecDeque::new(), ahead_bytes: 0 })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// An error that names the file.
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::input(&self.path, cause)
    }

    pub fn container(&self) -> &av::Input {
        &self.input
    }

    pub fn streams(&self) -> &[Arc<Stream>] {
        &self.streams
    }

    /// The packet that comes `index` places after the next, without taking it. `None` is the end.
    pub fn peek(&mut self, index: usize) -> Result<Option<&Packet>> {
        while self.ahead.len() <= index {
            if self.ahead_bytes > LOOK_AHEAD_BYTES {
                return Err(self.error("no picture could be decoded from its first gigabyte"));
            }
            let Some(packet) = self.input.read().map_err(|error| self.error(error))? else { break };
            self.ahead_bytes += packet.data().len();
            self.ahead.push_back(packet);
        }
        Ok(self.ahead.get(index))
    }

    /// Takes the next packet. `None` is the end.
    pub fn read(&mut self) -> av::Result<Option<Packet>> {
        let Some(packet) = self.ahead.pop_front() else { return self.input.read() };
        self.ahead_bytes -= packet.data().len();
        Ok(Some(packet))
    }

    /// Goes to about the keyframe before `ticks` of `stream`, and says whether the container could.
    pub fn seek(&mut self, stream: &Stream, ticks: i64) -> bool {
        (self.ahead, self.ahead_bytes) = (VecDeque::new(), 0);
        self.input.seek(stream, ticks).inspect_err(|error| tracing::debug!("{error}")).is_ok()
    }
}
