//! Writing one segment's packets.

use super::workspace::unique;
use super::{PacketEntry, Packets, SegmentStore};
use crate::destination::file_system;
use crate::{Error, Result};
use crossbeam_channel::Receiver;
use framestay_av::{Description, Packet};
use framestay_engine::runtime::{StageGroup, Worker};
use framestay_engine::sink::{FileSpace, PacketSink, SideQueue};
use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::sync::Arc;

/// Packets are written in runs of this many bytes. Where lanes share a file, each then has stretches
/// that a player reads without seeking.
const SHARED_RUN: usize = 16 << 20;
const OWN_RUN: usize = 1 << 18;

/// Dropping it unfinished removes what it wrote.
pub struct SegmentWriter {
    store: Arc<SegmentStore>,
    segment: usize,
    rendition: usize,
    file: Option<BufWriter<File>>,
    /// The free space of a file of its own.
    space: FileSpace,
    position: u64,
    run: Vec<Packet>,
    run_bytes: usize,
    sum: crc32fast::Hasher,
    packets: Packets,
    /// Whether it has refused an encoder for its headers.
    pub met_other_extradata: bool,
}

impl SegmentWriter {
    pub fn new(store: &Arc<SegmentStore>, segment: usize, rendition: usize) -> Self {
        Self {
            store: Arc::clone(store),
            segment,
            rendition,
            file: None,
            space: FileSpace::default(),
            position: 0,
            run: Vec::new(),
            run_bytes: 0,
            sum: crc32fast::Hasher::new(),
            packets: Packets::default(),
            met_other_extradata: false,
        }
    }

    /// Makes the packets durable, of which there must be one for each of so many `frames`.
    pub(super) fn finish(&mut self, frames: u64) -> Result<Packets> {
        self.write_run()
            .and_then(file_system::sync)
            .map_err(|error| self.store.workspace.error(error))?;
        let packets = self.packets.list.len();
        if packets as u64 != frames {
            return Err(Error::failed(format_args!(
                "the encoder made {packets} frames of {frames}"
            )));
        }

        Ok(Packets { checksum: self.sum.clone().finalize(), ..self.packets.clone() })
    }

    /// Leaves its packets where they are, now that they have a record.
    pub(super) fn keep(&mut self) {
        self.file = None;
    }

    fn write(&mut self, packet: Packet) -> io::Result<()> {
        if self.packets.late_extradata.is_none() {
            self.packets.late_extradata = packet.new_extradata().map(<[u8]>::to_vec);
        }
        self.run_bytes += packet.data().len();
        self.run.push(packet);

        let full_run = if self.store.space.is_some() { SHARED_RUN } else { OWN_RUN };
        if self.run_bytes >= full_run {
            self.write_run()?;
            if let Some(flusher) = &self.store.flusher {
                flusher.nudge();
            }
        }
        Ok(())
    }

    fn write_run(&mut self) -> io::Result<&File> {
        let file = self.file.as_mut().ok_or_else(|| io::Error::other("a segment was not begun"))?;
        let first = self.packets.list.len();
        {
            let mut shared = self.store.space.as_ref().map(|space| space.lock());
            let space = shared.as_deref_mut().unwrap_or(&mut self.space);
            let place = |packet| PacketEntry::new(packet, |size| space.take(size));
            self.packets.list.extend(self.run.iter().map(place));
        }

        self.run_bytes = 0;
        for (packet, stored) in self.run.drain(..).zip(&self.packets.list[first..]) {
            if stored.bytes().start != self.position {
                file.seek(SeekFrom::Start(stored.bytes().start))?;
            }
            for bytes in [packet.data(), packet.coded_alpha(), &packet.hdr10_plus()] {
                file.write_all(bytes)?;
                self.sum.update(bytes);
            }
            self.position = stored.bytes().end;
        }
        file.flush().map(|()| file.get_ref())
    }
}

impl PacketSink for SegmentWriter {
    fn begin(&mut self, track: &Description, _: &mut StageGroup) -> Result<Option<SideQueue>> {
        *self = Self::new(&self.store, self.segment, self.rendition);
        self.packets.extradata_checksum = crc32fast::hash(track.headers());
        if self.packets.extradata_checksum != self.store.extradata_checksums[self.rendition] {
            self.met_other_extradata = true;
            return Err(Error::failed(
                "the encoder has other headers than it had for the first segment",
            ));
        }

        self.packets.run = self
            .store
            .is_split
            .then(unique)
            .or((self.rendition > 0).then_some(self.rendition as u64));
        let path = self.store.file_of(self.segment, &self.packets);
        let is_own = self.store.space.is_none();
        let file = self
            .store
            .workspace
            .open_file(File::options().write(true).create(is_own).truncate(is_own), &path);
        self.file = Some(BufWriter::with_capacity(
            1 << 16,
            file.map_err(|error| self.store.workspace.error(error))?,
        ));
        Ok(None)
    }

    fn write_all(&mut self, worker: &Worker, groups: &Receiver<Vec<Packet>>) -> Result<()> {
        for packet in worker.each(groups).flatten() {
            worker
                .step(|| self.write(packet).map_err(|error| self.store.workspace.error(error)))?;
        }
        Ok(())
    }
}

impl Drop for SegmentWriter {
    fn drop(&mut self) {
        if let Some(file) = self.file.take() {
            // What a failed write left in the buffer must not land on bytes that another lane has taken.
            drop(file.into_parts());
            self.store.discard_packets(self.segment, &self.packets);
        }
    }
}
