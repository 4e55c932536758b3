//! Reading a file at any place, mostly forwards.

use std::io::{self, Read, Seek, SeekFrom};

const READ_AHEAD: usize = 4 << 20;
/// A look at the next frame is followed by another at this one.
const KEPT_BEHIND: u64 = 1 << 20;

/// A file, with the bytes around the last place that was read.
pub struct Window<R> {
    file: R,
    start: u64,
    bytes: Vec<u8>,
    /// No byte from here on is given.
    pub end: u64,
}

impl<R: Read + Seek> Window<R> {
    /// A window on all of `file`.
    pub fn new(mut file: R) -> io::Result<Self> {
        Ok(Self { end: file.seek(SeekFrom::End(0))?, file, start: 0, bytes: Vec::new() })
    }

    /// So many bytes from `place` on, or fewer at the end.
    pub fn at(&mut self, place: u64, count: usize) -> io::Result<&[u8]> {
        let count = self.end.saturating_sub(place).min(count as u64) as usize;
        if count == 0 {
            return Ok(&[]);
        }
        if place < self.start || place + count as u64 > self.start + self.bytes.len() as u64 {
            self.start = self.file.seek(SeekFrom::Start(place.saturating_sub(KEPT_BEHIND)))?;
            self.bytes.clear();
            (&mut self.file)
                .take(KEPT_BEHIND + (count + READ_AHEAD) as u64)
                .read_to_end(&mut self.bytes)?;
        }
        let bytes = self.bytes.get((place - self.start) as usize..).unwrap_or_default();
        Ok(&bytes[..count.min(bytes.len())])
    }
}
