//! `NNNNN.segment`: a line with the format's version and a checksum of the rest, and then JSON.

use super::VERSION;
use crate::store::{PacketEntry, Packets, Record};
use framestay_av::PacketTiming;
use framestay_engine::runtime::{Change, Diagnostics, Done, Fallback, Warning};
use framestay_engine::source::{BoundaryCheck, BoundaryChecks, FrameDigest};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::time::Duration;

#[derive(Serialize, Deserialize)]
struct StoredRecord {
    ends: [Option<i64>; 2],
    decoded_from: usize,
    done: StoredAmount,
    seams: StoredChecks,
    notes: StoredDiagnostics,
    packets: StoredPackets,
    /// The packets of a ladder's further renditions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    renditions: Vec<StoredPackets>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    journal: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct StoredAmount {
    frames: u64,
    length: Duration,
}

#[derive(Serialize, Deserialize)]
struct StoredChecks {
    opening: Vec<StoredDigest>,
    closing: Vec<StoredDigest>,
}

#[derive(Serialize, Deserialize)]
struct StoredDigest {
    time: i64,
    packet: Option<u64>,
    format: u32,
    luma: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct StoredDiagnostics {
    /// Each warning's topic and message.
    warnings: Vec<(String, String)>,
    fallbacks: Vec<StoredFallback>,
}

#[derive(Serialize, Deserialize)]
struct StoredFallback {
    what: String,
    why: String,
    frame: u64,
}

#[derive(Serialize, Deserialize)]
struct StoredPackets {
    /// The CRC-32 of the encoder's extradata.
    headers: u32,
    /// The extradata that came only with the first packet.
    late_headers: Option<Vec<u8>>,
    checksum: u32,
    list: Vec<StoredPacket>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    run: Option<u64>,
    /// The first release wrote none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    input: Option<(Range<u64>, u32)>,
}

/// A packet's offset, size, pts, dts and duration, whether it is a keyframe, and the sizes of its alpha and its
/// HDR10+. Sizes of zero are left off the end.
#[derive(Serialize, Deserialize)]
struct StoredPacket(
    u64,
    u32,
    i64,
    Option<i64>,
    i64,
    bool,
    #[serde(default, skip_serializing_if = "Option::is_none")] Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")] Option<u32>,
);

pub fn encode_record(record: &Record) -> serde_json::Result<Vec<u8>> {
    let json = serde_json::to_vec(&StoredRecord::from(record))?;
    Ok([heading(&json).as_bytes(), &json].concat())
}

/// `None` if the bytes are damaged.
pub fn decode_record(bytes: &[u8]) -> Option<Record> {
    let line_end = bytes.iter().position(|&byte| byte == b'\n')?;
    let (stated, json) = bytes.split_at(line_end + 1);
    if stated != heading(json).as_bytes() {
        return None;
    }
    let stored: StoredRecord = serde_json::from_slice(json).ok()?;
    Some(stored.into())
}

fn heading(json: &[u8]) -> String {
    format!("framestay segment {VERSION} {:08x}\n", crc32fast::hash(json))
}

impl From<&Record> for StoredRecord {
    fn from(record: &Record) -> Self {
        Self {
            ends: record.ends,
            decoded_from: record.decoded_from,
            done: StoredAmount { frames: record.done.frames, length: record.done.length },
            seams: StoredChecks {
                opening: store_check(&record.boundary_checks.opening),
                closing: store_check(&record.boundary_checks.closing),
            },
            notes: StoredDiagnostics::from(&record.diagnostics),
            packets: StoredPackets::from(&record.packets[0]),
            renditions: record.packets[1..].iter().map(StoredPackets::from).collect(),
            journal: record.journal,
        }
    }
}

impl From<StoredRecord> for Record {
    fn from(stored: StoredRecord) -> Self {
        Self {
            ends: stored.ends,
            decoded_from: stored.decoded_from,
            done: Done { frames: stored.done.frames, length: stored.done.length },
            boundary_checks: BoundaryChecks {
                opening: load_check(stored.seams.opening),
                closing: load_check(stored.seams.closing),
            },
            diagnostics: stored.notes.into(),
            packets: [stored.packets]
                .into_iter()
                .chain(stored.renditions)
                .map(Packets::from)
                .collect(),
            journal: stored.journal,
        }
    }
}

impl From<&Diagnostics> for StoredDiagnostics {
    fn from(Diagnostics { warnings, fallbacks }: &Diagnostics) -> Self {
        let store = |fallback: &Fallback| StoredFallback {
            what: fallback.change.to_string(),
            why: fallback.reason.clone(),
            frame: fallback.frame,
        };
        Self {
            warnings: warnings
                .iter()
                .map(|warning| (warning.topic(), warning.to_string()))
                .collect(),
            fallbacks: fallbacks.iter().map(store).collect(),
        }
    }
}

impl From<StoredDiagnostics> for Diagnostics {
    fn from(StoredDiagnostics { warnings, fallbacks }: StoredDiagnostics) -> Self {
        let load_warning = |(topic, message)| Warning::Recorded { topic, message };
        let load_fallback = |StoredFallback { what, why, frame }| {
            Fallback::new(Change::Recorded(what), why).at_frame(frame)
        };
        Self {
            warnings: warnings.into_iter().map(load_warning).collect(),
            fallbacks: fallbacks.into_iter().map(load_fallback).collect(),
        }
    }
}

fn store_check(check: &BoundaryCheck) -> Vec<StoredDigest> {
    let store =
        |&FrameDigest { time, packet, format, luma }| StoredDigest { time, packet, format, luma };
    check.frames.iter().map(store).collect()
}

fn load_check(stored: Vec<StoredDigest>) -> BoundaryCheck {
    let load =
        |StoredDigest { time, packet, format, luma }| FrameDigest { time, packet, format, luma };
    BoundaryCheck { frames: stored.into_iter().map(load).collect() }
}

impl From<&Packets> for StoredPackets {
    fn from(packets: &Packets) -> Self {
        Self {
            headers: packets.extradata_checksum,
            late_headers: packets.late_extradata.clone(),
            checksum: packets.checksum,
            list: packets.list.iter().copied().map(StoredPacket::from).collect(),
            run: packets.run,
            input: packets.input.clone(),
        }
    }
}

impl From<StoredPackets> for Packets {
    fn from(stored: StoredPackets) -> Self {
        Self {
            extradata_checksum: stored.headers,
            late_extradata: stored.late_headers,
            checksum: stored.checksum,
            list: stored.list.into_iter().map(PacketEntry::from).collect(),
            run: stored.run,
            input: stored.input,
        }
    }
}

impl From<PacketEntry> for StoredPacket {
    fn from(entry: PacketEntry) -> Self {
        let PacketEntry { offset, size, timing, alpha_size, hdr10_plus_size } = entry;
        let PacketTiming { pts, dts, duration, is_keyframe } = timing;
        let hdr10_plus = (hdr10_plus_size > 0).then_some(hdr10_plus_size);
        let alpha = (alpha_size > 0 || hdr10_plus.is_some()).then_some(alpha_size);
        Self(offset, size, pts, dts, duration, is_keyframe, alpha, hdr10_plus)
    }
}

impl From<StoredPacket> for PacketEntry {
    fn from(stored: StoredPacket) -> Self {
        let StoredPacket(offset, size, pts, dts, duration, is_keyframe, alpha, hdr10_plus) = stored;
        let timing = PacketTiming { pts, dts, duration, is_keyframe };
        Self {
            offset,
            size,
            timing,
            alpha_size: alpha.unwrap_or(0),
            hdr10_plus_size: hdr10_plus.unwrap_or(0),
        }
    }
}
