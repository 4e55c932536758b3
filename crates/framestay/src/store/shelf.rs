//! Where finished segments stand: saving them, checking them, and reading them back.

use super::flusher::Flusher;
use super::space::Space;
use super::{Journal, Packets, Record, Stored, Workspace};
use crate::{CancelToken, Result};
use framestay_av::Output;
use framestay_core::sync::Mutex;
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
    /// The checksum of the journal.
    pub(super) journal: u32,
    /// Whether other processes may be making the same segments.
    pub(super) is_split: bool,
}

impl Shelf {
    /// One that has not looked at what is on it.
    pub fn new(workspace: &Arc<Workspace>, journal: &Journal) -> Self {
        Self {
            workspace: Arc::clone(workspace),
            headers: journal.pins.headers,
            space: journal.in_place.then(Mutex::default),
            flusher: None,
            journal: journal.checksum,
            is_split: workspace.is_split(),
        }
    }

    /// With the record of each segment that is finished and whole.
    pub fn open(
        workspace: &Arc<Workspace>,
        journal: &Journal,
        cancel: &CancelToken,
    ) -> Result<(Self, Vec<Option<Record>>)> {
        let mut shelf = Self::new(workspace, journal);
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
    pub(super) fn file_of(&self, segment: usize, packets: &Packets) -> PathBuf {
        if self.space.is_some() {
            self.workspace.shared()
        } else {
            self.workspace.packets(segment, packets.run)
        }
    }

    /// Its packets must be on disk already.
    pub(super) fn save(&self, segment: usize, record: &Record) -> Result<()> {
        let bytes = record.to_bytes().map_err(|error| self.workspace.error(error))?;
        self.workspace.write_durably(&self.workspace.record(segment), &bytes)
    }

    /// Removes a finished segment, whose packets these are.
    pub fn discard(&self, segment: usize, packets: &Packets) {
        _ = fs::remove_file(self.workspace.record(segment));
        self.discard_packets(segment, packets);
    }

    pub(super) fn discard_packets(&self, segment: usize, packets: &Packets) {
        match &self.space {
            Some(space) => {
                let mut space = space.lock();
                packets.list.iter().for_each(|packet| space.give_back(packet.bytes()));
            }
            None => _ = fs::remove_file(self.file_of(segment, packets)),
        }
    }

    pub fn read(&self, segment: usize, packets: &Packets) -> io::Result<PacketReader> {
        let file = BufReader::with_capacity(1 << 18, File::open(self.file_of(segment, packets))?);
        Ok(PacketReader { file, position: 0, bytes: Vec::new(), sum: crc32fast::Hasher::new() })
    }

    /// The record of a segment that is finished and whole. Any other is removed.
    pub fn load(&self, segment: usize, cancel: &CancelToken) -> Result<Option<Record>> {
        let Ok(bytes) = fs::read(self.workspace.record(segment)) else { return Ok(None) };
        let is_ours =
            |record: &Record| record.journal.is_none_or(|journal| journal == self.journal);
        let is_whole = |Record { packets, .. }: &Record| {
            self.read(segment, packets).is_ok_and(|mut reader| {
                packets
                    .list
                    .iter()
                    .all(|&packet| !cancel.is_cancelled() && reader.read(packet).is_ok())
                    && reader.has_read(packets)
            })
        };
        let record = Record::from_bytes(&bytes).filter(is_ours).filter(is_whole);
        cancel.check()?;
        if record.is_none() {
            tracing::debug!("segment {segment} is damaged");
            self.discard(segment, &Packets::default());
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
