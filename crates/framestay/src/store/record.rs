//! The record of one finished segment. A segment counts as finished once this is on disk.

use framestay_av::{self as av, Packet, PacketTiming};
use framestay_engine::runtime::{Diagnostics, Done};
use framestay_engine::source::BoundaryChecks;
use std::ops::Range;

/// Where one packet lies in its segment's file, and when it is shown.
#[derive(Clone, Copy, Debug)]
pub struct PacketEntry {
    pub offset: u64,
    /// The packet's bytes, with those of its alpha and its HDR10+.
    pub size: u32,
    pub timing: PacketTiming,
    /// The bytes of the alpha that goes beside VP9, which follow the picture's.
    pub alpha_size: u32,
    /// The bytes of the HDR10+ that goes beside VP9, which come last.
    pub hdr10_plus_size: u32,
}

impl PacketEntry {
    /// `reserve` gives the offset for so many bytes.
    pub fn new(packet: &Packet, reserve: impl FnOnce(u64) -> u64) -> Self {
        let alpha_size = packet.coded_alpha().len() as u32;
        let hdr10_plus_size = packet.hdr10_plus().len() as u32;
        let size = packet.data().len() as u32 + alpha_size + hdr10_plus_size;
        Self {
            offset: reserve(size.into()),
            size,
            timing: packet.timing(),
            alpha_size,
            hdr10_plus_size,
        }
    }

    /// The packet that was stored as these `bytes`.
    pub fn packet(self, bytes: &[u8]) -> av::Result<Packet> {
        let (bytes, hdr10_plus) =
            bytes.split_at(bytes.len().saturating_sub(self.hdr10_plus_size as usize));
        let (data, alpha) = bytes.split_at(bytes.len().saturating_sub(self.alpha_size as usize));
        Packet::new(data, self.timing)?.with_coded_alpha(alpha)?.with_hdr10_plus(hdr10_plus)
    }

    pub fn bytes(self) -> Range<u64> {
        self.offset..self.offset.saturating_add(self.size.into())
    }
}

/// What a segment's encoder made.
#[derive(Clone, Debug, Default)]
pub struct Packets {
    /// A checksum of the extradata that the encoder had on opening.
    pub extradata_checksum: u32,
    /// The extradata that came only with the first packet, as it does from some encoders.
    pub late_extradata: Option<Vec<u8>>,
    /// A checksum of all the packets' bytes, in order.
    pub checksum: u32,
    pub list: Vec<PacketEntry>,
    /// The number that tells the packets' file from those of other renditions, and in a split job of other runs.
    pub run: Option<u64>,
    /// The bytes of the input that the packets were made from, and their checksum. The first release kept none.
    pub input: Option<(Range<u64>, u32)>,
}

impl Packets {
    pub fn bytes(&self) -> u64 {
        self.list.iter().map(|packet| u64::from(packet.size)).sum()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The times of the boundaries at the segment's ends.
    pub ends: [Option<i64>; 2],
    /// The segment whose keyframe this one was decoded from.
    pub decoded_from: usize,
    pub done: Done,
    pub boundary_checks: BoundaryChecks,
    pub diagnostics: Diagnostics,
    /// The packets of each rendition. A job that discards its frames has none.
    pub packets: Vec<Packets>,
    /// In a split job, the checksum of the journal. A run may outlast the job that it was started for.
    pub journal: Option<u32>,
}
