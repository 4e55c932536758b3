//! Subtitle files whose lines end in a carriage return alone. WebVTT allows that, and old Macs wrote it,
//! but FFmpeg's readers then take cues for a part of the header.

use crate::input::Reader;
use framestay_av::{Location, StreamKind};
use std::fs;
use std::sync::Arc;

/// In bytes. Larger files hold bitmaps, and are not worth reading twice.
const LONGEST_SCRIPT: u64 = 64 << 20;

/// A reader of the same text with line feeds, if the file is such a one.
pub fn mended(file: &Reader) -> Option<Reader> {
    let is_script = matches!(file.streams(), [only] if only.kind == StreamKind::Subtitle);
    let is_small = |about: fs::Metadata| about.is_file() && about.len() <= LONGEST_SCRIPT;
    if !is_script || !fs::metadata(file.path()).is_ok_and(is_small) {
        return None;
    }
    let text = with_line_feeds(&fs::read(file.path()).ok()?)?;
    Reader::open(Location::Memory(Arc::new(text))).ok()
}

/// `None` unless it is text whose only line ends are carriage returns.
fn with_line_feeds(bytes: &[u8]) -> Option<Vec<u8>> {
    let (carriage_return, line_feed, null): (&[u8], &[u8], &[u8]) = match bytes {
        [0xff, 0xfe, ..] => (b"\r\0", b"\n\0", b"\0\0"),
        [0xfe, 0xff, ..] => (b"\0\r", b"\0\n", b"\0\0"),
        _ => (b"\r", b"\n", b"\0"),
    };
    let units = bytes.chunks(line_feed.len());
    let has = |wanted| units.clone().any(|unit| unit == wanted);
    if has(line_feed) || has(null) || !has(carriage_return) {
        return None;
    }
    let units = units.map(|unit| if unit == carriage_return { line_feed } else { unit });
    Some(units.flatten().copied().collect())
}
