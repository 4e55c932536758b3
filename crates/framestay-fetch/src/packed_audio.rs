//! HLS audio that has no container, and says in an ID3 tag when it begins (RFC 8216, 3.4).

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const OWNER: &[u8] = b"com.apple.streaming.transportStreamTimestamp\0";

/// The tag lies within so many bytes of the start, unless it has a picture.
const SEARCHED_BYTES: u64 = 64 << 10;

/// The time of the first sample of a downloaded `track`, in ticks of 90 kHz, if it is packed audio.
pub fn packed_audio_start(track: &Path) -> io::Result<Option<i64>> {
    let mut start = Vec::new();
    File::open(track)?.take(SEARCHED_BYTES).read_to_end(&mut start)?;
    let Some(tag) = start.strip_prefix(b"ID3") else { return Ok(None) };
    let frame =
        tag.windows(OWNER.len() + 8).find_map(|bytes| bytes.strip_prefix(OWNER)?.first_chunk());
    Ok(frame.map(|&ticks| i64::from_be_bytes(ticks) & ((1 << 33) - 1)))
}
