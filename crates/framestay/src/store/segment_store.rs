//! Where finished segments stand: saving them, checking them, and reading them back.

use super::flusher::Flusher;
use super::{Journal, PacketEntry, Packets, Record, SegmentWriter, Workspace, checksum, format};
use crate::{CancelToken, Error, Result};
use framestay_av::Output;
use framestay_engine::runtime::Shared;
use framestay_engine::sink::{FileSpace, OutputFile};
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

pub struct SegmentStore {
    pub workspace: Arc<Workspace>,
    /// The checksum of the codec headers that every segment must have, for each rendition.
    pub extradata_checksums: Vec<u32>,
    /// The free space of the output, if the segments are written straight into it.
    pub space: Option<Shared<FileSpace>>,
    /// The flusher of that same file.
    pub(super) flusher: Option<Flusher>,
    /// The checksum of the journal.
    journal: u32,
    /// Whether other processes may be making the same segments.
    pub(super) is_split: bool,
    /// The bytes of the input that each segment is made from.
    input_ranges: Vec<Range<u64>>,
}

impl SegmentStore {
    /// A store that has not yet looked for finished segments.
    pub fn new(workspace: &Arc<Workspace>, journal: &Journal) -> Self {
        Self {
            workspace: Arc::clone(workspace),
            extradata_checksums: journal.pins.iter().map(|pins| pins.extradata_checksum).collect(),
            space: journal.in_place.then(Shared::default),
            flusher: None,
            journal: journal.checksum,
            is_split: workspace.is_split(),
            input_ranges: journal.input_ranges(),
        }
    }

    /// With the record of each segment that is finished and whole.
    pub fn open(
        workspace: &Arc<Workspace>,
        journal: &Journal,
        cancel: &CancelToken,
    ) -> Result<(Self, Vec<Option<Record>>)> {
        let mut store = Self::new(workspace, journal);
        let records: Vec<_> = (0..=journal.cuts.len())
            .map(|segment| store.load(segment, cancel))
            .collect::<Result<_>>()?;

        if let Some(space) = &store.space {
            let file =
                workspace.open_file(File::options().create(true).append(true), &workspace.shared());
            store.flusher =
                Some(file.and_then(Flusher::start).map_err(|error| workspace.error(error))?);
            let taken = records.iter().flatten().flat_map(|record| &record.packets[0].list);
            *space.lock() = FileSpace::around(
                Output::HEADER_ROOM,
                taken.map(|packet| packet.bytes()).collect(),
            );
        }
        Ok((store, records))
    }

    /// Makes `file` the one that the segments are written straight into, if there is one.
    pub fn share_with(&self, file: &mut OutputFile) {
        if self.space.is_some() {
            file.path = self.workspace.shared();
            file.space = self.space.clone();
        }
    }

    /// The file that has a segment's packets.
    pub(super) fn file_of(&self, segment: usize, packets: &Packets) -> PathBuf {
        if self.space.is_some() {
            self.workspace.shared()
        } else {
            self.workspace.packets(segment, packets.run)
        }
    }

    /// Makes the packets of each rendition's writer durable, and then their `record`, which it completes.
    pub fn save(
        &self,
        segment: usize,
        record: &mut Record,
        writers: &[Shared<SegmentWriter>],
    ) -> Result<()> {
        let packets = writers.iter().map(|writer| writer.lock().finish(record.done.frames));
        record.packets = packets.collect::<Result<_>>()?;
        record.packets[0].input = self.input_checksum(record.decoded_from, segment)?;
        record.journal = self.is_split.then_some(self.journal);

        let bytes = format::encode_record(record).map_err(|error| self.workspace.error(error))?;
        self.workspace.write_durably(&self.workspace.record(segment), &bytes)?;
        for writer in writers {
            writer.lock().keep();
        }
        Ok(())
    }

    /// Removes a finished segment, whose packets these are.
    pub fn discard(&self, segment: usize, renditions: &[Packets]) {
        _ = fs::remove_file(self.workspace.record(segment));
        for packets in renditions {
            self.discard_packets(segment, packets);
        }
    }

    pub(super) fn discard_packets(&self, segment: usize, packets: &Packets) {
        match &self.space {
            Some(space) => {
                let mut space = space.lock();
                for packet in &packets.list {
                    space.give_back(packet.bytes());
                }
            }
            None => _ = fs::remove_file(self.file_of(segment, packets)),
        }
    }

    pub fn read(&self, segment: usize, packets: &Packets) -> io::Result<PacketReader> {
        let file = BufReader::with_capacity(1 << 18, File::open(self.file_of(segment, packets))?);
        Ok(PacketReader { file, position: 0, bytes: Vec::new(), sum: crc32fast::Hasher::new() })
    }

    /// The input's bytes from the start of segment `first` to the end of `last`, with their checksum. They have just
    /// been read, so the system still has them.
    fn input_checksum(&self, first: usize, last: usize) -> Result<Option<(Range<u64>, u32)>> {
        let Some(input) = &self.workspace.input else { return Ok(None) };
        let range = self.input_ranges[first].start..self.input_ranges[last].end;
        let sum = checksum::of_range(input, range.clone(), || false);
        Ok(Some((range, sum.map_err(|error| Error::input(input, error))?)))
    }

    /// The record of a segment that is finished and whole, and whose part of the input is as it was. Any other is removed.
    ///
    /// Storage that does not answer is no sign of damage, so that fails and removes nothing.
    pub fn load(&self, segment: usize, cancel: &CancelToken) -> Result<Option<Record>> {
        let unreadable =
            |error| self.workspace.error(format_args!("segment {segment} cannot be read: {error}"));
        let bytes = match fs::read(self.workspace.record(segment)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(unreadable)?,
        };

        if let Some(record) = format::decode_record(&bytes)
            && record.journal.is_none_or(|journal| journal == self.journal)
        {
            let mut is_whole = record.packets.len() == self.extradata_checksums.len();
            for packets in &record.packets {
                let has_packets = self.has_packets(segment, packets, cancel);
                cancel.check()?;
                is_whole &= has_packets.map_err(unreadable)?;
            }
            if is_whole && self.has_same_input(&record, cancel)? {
                return Ok(Some(record));
            }
        }
        tracing::debug!("segment {segment} is damaged, or its part of the input has changed");
        self.discard(segment, &[Packets::default()]);
        Ok(None)
    }

    fn has_packets(
        &self,
        segment: usize,
        packets: &Packets,
        cancel: &CancelToken,
    ) -> io::Result<bool> {
        let compare = || {
            let mut reader = self.read(segment, packets)?;
            for &packet in packets.list.iter().take_while(|_| !cancel.is_cancelled()) {
                reader.read(packet)?;
            }
            io::Result::Ok(reader.has_read(packets))
        };
        match compare() {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::UnexpectedEof
                ) =>
            {
                Ok(false)
            }
            compared => compared,
        }
    }

    fn has_same_input(&self, record: &Record, cancel: &CancelToken) -> Result<bool> {
        let (Some(input), Some((range, stored))) =
            (&self.workspace.input, &record.packets[0].input)
        else {
            return Ok(true);
        };
        let sum = checksum::of_range(input, range.clone(), || cancel.is_cancelled());
        cancel.check()?;
        Ok(sum.map_err(|error| Error::input(input, error))? == *stored)
    }
}

pub struct PacketReader {
    file: BufReader<File>,
    position: u64,
    bytes: Vec<u8>,
    sum: crc32fast::Hasher,
}

impl PacketReader {
    pub fn read(&mut self, packet: PacketEntry) -> io::Result<&[u8]> {
        self.bytes.resize(packet.size as usize, 0);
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
