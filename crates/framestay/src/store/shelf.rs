//! Where finished segments stand: saving them, checking them, and reading them back.

use super::flusher::Flusher;
use super::space::Space;
use super::{Journal, Packets, Record, Stored, Workspace};
use crate::{CancelToken, Result};
use framestay_av::Output;
use parking_lot::Mutex;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::PathBuf;
use std::sync::Arc;

pub struct Shelf {
    pub workspace: Arc<Workspace>,
    /// The checksum of the codec headers that every segment must have.
    pub headers: u32,
    /// That of the output, if the segments are written straight into it.
    pub space: Option<Mutex<Space>>,
    /// For the same file.
    pub(super) flusher: Option<Flusher>,
}

impl Shelf {
    /// With the record of each segment that is finished and whole.
    pub fn open(
        workspace: &Arc<Workspace>,
        journal: &Journal,
        cancel: &CancelToken,
    ) -> Result<(Self, Vec<Option<Record>>)> {
        let space = journal.in_place.then(Mutex::default);
        let headers = journal.pins.headers;
        let mut shelf = Self { workspace: Arc::clone(workspace), headers, space, flusher: None };
        let records: Vec<_> = (0..=journal.cuts.len())
            .map(|segment| shelf.load(segment, cancel))
            .collect::<Result<_>>()?;

        if let Some(space) = &shelf.space {
            let file = File::options().create(true).append(true).open(workspace.shared());
            shelf.flusher =
                Some(file.and_then(Flusher::start).map_err(|error| workspace.error(error))?);
            let taken = records.iter().flatten().flat_map(|record| &record.packets.list);
            *space.lock() =
                Space::around(Output::HEADER_ROOM, taken.map(|packet| packet.bytes()).collect());
        }
        Ok((shelf, records))
    }

    /// The file that becomes the output.
    pub fn output(&self) -> PathBuf {
        if self.space.is_some() { self.workspace.shared() } else { self.workspace.partial() }
    }

    /// The file that has a segment's packets.
    pub(super) fn file_of(&self, segment: usize) -> PathBuf {
        if self.space.is_some() { self.workspace.shared() } else { self.workspace.packets(segment) }
    }

    /// Its packets must be on disk already.
    pub(super) fn save(&self, segment: usize, record: &Record) -> Result<()> {
        let bytes = record.to_bytes().map_err(|error| self.workspace.error(error))?;
        self.workspace.write_durably(&self.workspace.record(segment), &bytes)
    }

    /// Removes a segment, finished or not, whose packets these are.
    pub fn discard(&self, segment: usize, packets: &[Stored]) {
        _ = fs::remove_file(self.workspace.record(segment));
        match &self.space {
            Some(space) => {
                let mut space = space.lock();
                packets.iter().for_each(|packet| space.give_back(packet.bytes()));
            }
            None => _ = fs::remove_file(self.workspace.packets(segment)),
        }
    }

    pub fn read(&self, segment: usize) -> io::Result<PacketReader> {
        let file = BufReader::with_capacity(1 << 18, File::open(self.file_of(segment))?);
        Ok(PacketReader { file, position: 0, bytes: Vec::new(), sum: crc32fast::Hasher::new() })
    }

    fn load(&self, segment: usize, cancel: &CancelToken) -> Result<Option<Record>> {
        let Ok(bytes) = fs::read(self.workspace.record(segment)) else { return Ok(None) };
        let is_whole = |Record { packets, .. }: &Record| {
            self.read(segment).is_ok_and(|mut reader| {
                packets
                    .list
                    .iter()
                    .all(|&packet| !cancel.is_cancelled() && reader.read(packet).is_ok())
                    && reader.has_read(packets)
            })
        };
        let record = Record::from_bytes(&bytes).filter(is_whole);
        cancel.check()?;
        if record.is_none() {
            tracing::debug!("segment {segment} is damaged");
            self.discard(segment, &[]);
        }
        Ok(record)
    }
}

pub struct PacketReader {
    file: BufReader<File>,
    position: u64,
    bytes: Vec<u8>,
    sum: crc32fast::Hasher,
}

impl PacketReader {
    pub fn read(&mut self, packet: Stored) -> io::Result<&[u8]> {
        self.bytes.resize(packet.size() as usize, 0);
        self.file.seek_relative(packet.bytes().start.wrapping_sub(self.position) as i64)?;
        self.file.read_exact(&mut self.bytes)?;
        self.position = packet.bytes().end;
        self.sum.update(&self.bytes);
        Ok(&self.bytes)
    }

    /// Whether what it has read is just what was written of these.
    pub fn has_read(self, packets: &Packets) -> bool {
        self.sum.finalize() == packets.checksum
    }
}
