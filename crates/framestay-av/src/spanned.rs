//! Several files that are read as one.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

pub(crate) struct SpannedFile {
    /// Each file, with the position at which it ends.
    parts: Vec<(File, u64)>,
    position: u64,
}

impl SpannedFile {
    pub fn open(paths: &[PathBuf]) -> io::Result<Self> {
        let mut parts = Vec::new();
        let mut end = 0;
        for path in paths {
            let file = File::open(path)?;
            end += file.metadata()?.len();
            parts.push((file, end));
        }
        Ok(Self { parts, position: 0 })
    }

    /// Where the part of this `index` begins, or the last one ends.
    fn start_of(&self, index: usize) -> u64 {
        index.checked_sub(1).map_or(0, |before| self.parts[before].1)
    }
}

impl Read for SpannedFile {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let index = self.parts.partition_point(|&(_, end)| end <= self.position);
        let offset = self.position - self.start_of(index);
        let Some((file, end)) = self.parts.get_mut(index) else { return Ok(0) };
        file.seek(SeekFrom::Start(offset))?;
        let count = file.take(*end - self.position).read(bytes)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for SpannedFile {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.start_of(self.parts.len()).checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
