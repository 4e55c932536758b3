//! Pictures with any names as the packets of one video. FFmpeg reads only those that are numbered, so it describes the
//! first and we read them all.

use crate::stream::raw_streams;
use crate::{Error, Packet, PacketTiming, Result, ff};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) struct PictureList {
    paths: Arc<[PathBuf]>,
    /// The place of the picture that is read next, which is also its time.
    next: usize,
}

impl PictureList {
    /// Fails unless all the pictures are of one format, as one decoder gets them all.
    pub fn new(paths: &Arc<[PathBuf]>) -> Result<Self> {
        let first = format_of(&paths[0]);
        match paths.iter().find(|path| format_of(path) != first) {
            Some(other) => Err(Error::new(format!(
                "the pictures of a sequence must have one format, and {} has another",
                other.display()
            ))),
            None => Ok(Self { paths: Arc::clone(paths), next: 0 }),
        }
    }

    /// Gives the `demuxer` of the first picture the length of them all.
    pub fn state_length(&self, demuxer: &mut ff::AVFormatContext) {
        let count = self.paths.len() as i64;
        demuxer.duration = demuxer.duration.max(0).saturating_mul(count);
        for &stream in raw_streams(demuxer) {
            // SAFETY: the context owns its streams.
            let stream = unsafe { &mut *stream };
            stream.duration = count;
            stream.nb_frames = count;
        }
    }

    pub fn read(&mut self) -> Result<Option<Packet>> {
        let Some(path) = self.paths.get(self.next) else { return Ok(None) };
        let mut bytes = std::fs::read(path)
            .map_err(|error| Error::new(format!("reading {}: {error}", path.display())))?;
        // An empty packet would end the stream. This one cannot be decoded, and so keeps its place.
        if bytes.is_empty() {
            bytes.push(0);
        }
        let pts = self.next as i64;
        let timing = PacketTiming { pts, dts: Some(pts), duration: 1, is_keyframe: true };
        let mut packet = Packet::new(&bytes, timing)?;
        packet.raw_mut().pos = pts;
        self.next += 1;
        Ok(Some(packet))
    }

    pub fn seek(&mut self, ticks: i64) {
        self.next = (ticks.max(0) as usize).min(self.paths.len() - 1);
    }
}

/// The extension of a picture's name, in its usual spelling.
fn format_of(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    extension.replace("jpeg", "jpg").replace("tiff", "tif")
}
